/** What goes into the machine and what comes out of it. The rules are in machine.ts. */
import type {
  Failure,
  Question,
  ResultPayload,
  StepRecord,
  UsageEvent,
} from '../../../protocol/messages.js'
import type { Pinned } from '../../agents/contracts.js'
import type { AgentSettings } from '../../agents/settings.js'
import type { Closure } from '../../backends/backend.js'
import type { OutboxMessage } from '../../stores/store.js'
import type { WebhookEvent } from '../../webhooks/settings.js'
import type { AnswerSignal, Entry, RunHeader, RunState, Signals } from '../run.js'
import type { RunSettings } from '../settings.js'
import type { FailedStep } from './outcome.js'

/** All that the holder of one lease knows of its run. Only `run` is stored. */
export interface State {
  header: RunHeader
  run: RunState
  /** Whether the lease has one of the agent's slots. Without one, no attempt may be sent. */
  slot: boolean
  stage: Stage
  /** Whether the agent may be working on the attempt, and so must be told if it is ended. */
  working: boolean
  /** The contract that judges the attempt. */
  terms: Terms
  /** The agent has said `deferred`, and may still say `accepted`. */
  deferred: boolean
  /** The ids of the attempt's questions so far, unless it is durable. */
  asked: readonly string[]
  /** The latest that others have left for the run. */
  signals: Signals
  /** The `seq` of the last question whose answer this holder has seen to. */
  answer_read: number
  /** The last `child_asked` for which this holder has read the children, and whether it is doing so. */
  child_asked_read: number
  reading_child: boolean
  /** Until the attempt has started: the question that has outlived the one before it. */
  carried?: Question
  /** This gateway is about to stop. */
  draining: boolean
  /** Present from a broken connection until the agent accepts a reattachment: when to give up. */
  reattach_until?: number
  /** How long the next reattachment waits. */
  reattach_delay_ms: number
  connected_at: number
  /** In the stage `choosing_next`: what went wrong. */
  setback?: Setback
}

type Stage =
  /** Reading the run's clock, its signals, and whether its parent still wants it. */
  | 'checking'
  /** Waiting for the agent, or for what a reattachment needs. */
  | 'preparing'
  /** The attempt is stored, and has no connection. */
  | 'disconnected'
  | 'connected'
  /** The attempt has failed, and the deadline, the fallbacks or the text so far are being looked at. */
  | 'choosing_next'
  /** The run has ended, or the lease has been released or lost. */
  | 'done'

export interface Terms {
  pinned?: Pinned
  /** Present if the cache may keep the result. */
  cache_key?: string
}

export interface Setback {
  failure: Failure
  raw: unknown
  /** A retry that waits for the run's clock to be read. The agent asked for at least `asked_ms`. */
  doubtful_retry?: { delay_ms: number; asked_ms?: number }
  /** The delay of a retry that would come after the run's deadline, and so is the last choice. */
  late_retry_ms?: number
  /** The delay of a durable run's retry, which waits for the text to be read. */
  restating_ms?: number
  /** The step that a retry runs again. */
  step?: FailedStep
  may_fall_back: boolean
}

/** An event that a durable run says again after `retrying`. */
export interface Restated {
  event: string
  payload: object
  step?: string
}

/** What the children of a run ask now, and what became of the question that it showed at `about`. */
export interface ChildNews {
  about?: number
  answer?: { value: unknown; user_id?: string }
  asking?: { child_id: string; child_seq: number; payload: Question }
}

/** A run's deadline, once the time that it and the runs below it have been paused is added. */
export interface Clock {
  due_at: number
  read_at: number
  /** One of the runs is paused, so the clock is not running. */
  stopped: boolean
  /** It is not expected to run again before this time. */
  stopped_until: number
}

export type Timer = 'deadline' | 'answer' | 'reattach'

export type Input =
  /** The lease has begun, or someone has left a signal since. */
  | { type: 'leased' | 'signalled'; signals: Signals }
  | { type: 'timer'; timer: Timer }
  /** This gateway will stop soon, or is stopping now. */
  | { type: 'draining' | 'stopping' }
  /** Another gateway has the run now, or the store has lost it. */
  | { type: 'lease_lost' }
  /** An effect threw. */
  | { type: 'fault'; error: unknown }
  // From the connection. `elapsed_ms` is the time since the request was sent.
  | { type: 'message'; message: unknown; elapsed_ms?: number }
  | { type: 'closed'; closure: Closure }
  | { type: 'handshake_late'; limit_ms: number }
  // The results of the effects that read something.
  | {
      type: 'checked'
      clock?: Clock
      parent_ended: boolean
      /** As in the effect. */
      nudges: number
      answer?: { signal: AnswerSignal; value: unknown }
      child_news?: ChildNews
      /** Of those that a parked run waits for. `deleted` names their calls. */
      children?: { ended: boolean; deleted: string[] }
      /** For a turn that waits: whether an earlier one is still live. */
      turn_ahead?: boolean
    }
  | { type: 'clock_read'; clock: Clock }
  | { type: 'agent_unreachable'; problem: string }
  | { type: 'attempt_prepared'; terms: Terms; refusal?: Failure; carried?: Question }
  | { type: 'reattach_prepared'; terms: Terms; asked: readonly string[]; carried?: Question }
  | { type: 'contract_read'; terms: Terms }
  | { type: 'answer_read'; answer: AnswerSignal; value: unknown }
  | { type: 'child_question_read'; news: ChildNews }
  | { type: 'text_read'; events: readonly Restated[]; question?: Question }
  /** With no `page`, the earlier run is gone. `next` is where the following page begins. */
  | { type: 'earlier_steps_read'; page?: { records: readonly StepRecord[]; next?: number } }
  /** `willing` names the backups whose contracts take the input. */
  | { type: 'fallbacks_read'; willing: readonly string[]; cached?: ResultPayload }
  /** The commit of a transition with the effect `await_commit` is durable. */
  | { type: 'committed' }

export type Effect =
  // Each of these is answered by an input.
  | {
      type: 'check'
      clock: boolean
      nudges: number
      answer?: AnswerSignal
      child_question: boolean
    }
  | { type: 'read_clock' }
  | { type: 'prepare_attempt' }
  | { type: 'prepare_reattach' }
  /** The agent's further messages wait until the contract is read. */
  | { type: 'read_contract'; version: string }
  | { type: 'read_answer'; answer: AnswerSignal }
  | { type: 'read_child_question' }
  /** The text of the step `without` is left out. */
  | { type: 'read_text'; without?: string }
  | { type: 'read_earlier_steps' }
  | { type: 'read_fallbacks'; names: readonly string[] }
  | { type: 'await_commit' }
  /** Setting a timer replaces any earlier one of its name. */
  | { type: 'set_timer'; timer: Timer; at: number }
  // Toward the agent.
  | { type: 'connect'; reattach: boolean }
  /** The agent has sent its handshake. If it is resumable, it must not fall silent from now on. */
  | { type: 'handshake_received'; resumable: boolean; first_after_ms?: number }
  /** Sends a durable attempt its step records. `process_id` is from its handshake. */
  | { type: 'send_steps'; process_id?: string }
  /** Tells the agent, once it is so, that its events up to `seq` are stored. */
  | { type: 'acknowledge'; seq: number }
  | { type: 'ask_to_park' }
  /** `finished`: the agent has sent its last message. */
  | { type: 'disconnect'; finished: boolean }
  /** For a message that cannot go through the store's outbox, as the lease is lost. */
  | { type: 'send_unstored'; message: OutboxMessage }
  | { type: 'refresh_agent' }
  /** Tells the metrics and the trace. */
  | { type: 'report_usage'; usage: UsageEvent }
  | { type: 'mark_agent_down'; problem: string }
  // At the end of the lease.
  | { type: 'log_failure'; failure: Failure; raw: unknown; agent_id: string; attempt: number }
  | { type: 'retried'; agent_id: string }
  /** Gives the run back to the queue. */
  | { type: 'release' }
  /** Stops all timers and listening. `code` is that of the attempt's failure, if it had one. */
  | { type: 'stop'; code?: string }

/** An agent, as far as the rules need to know it. */
export interface AgentFacts {
  readonly id: string
  readonly settings: AgentSettings
  /** Its latest contract. */
  readonly current?: Pinned
  /** Names its back end, so that a later holder can find the same one. */
  readonly backendId: string
  /** Whether an attempt can outlive its connection, if the contract says so too. */
  readonly reattaches: boolean
}

/** What the machine may read of the world. The same state, input and world give the same result. */
export interface World {
  readonly settings: Pick<RunSettings, 'answer_timeout_ms'>
  /** The agent whose turn it is, unless it is no longer configured. */
  readonly agent?: AgentFacts
  findAgent(id: string): AgentFacts | undefined
  /** Names the receivers that want an event of one of this agent's runs, if any do. */
  readonly webhooks?: { receiversOf(agentId: string, event: WebhookEvent): string[] | undefined }
  /** From 0 to 1. */
  random(): number
  newTracebackId(now: number): string
}

export interface Transition {
  state: State
  /** These, the outbox's messages, the step records and `state.run` are committed together, if any has changed. */
  events: readonly Entry[]
  outbox: readonly OutboxMessage[]
  steps: readonly string[]
  /** Nobody waits for this commit, so it may share one with what follows in the next moment. */
  unhurried: boolean
  effects: readonly Effect[]
}
