/** A run as it is stored. These shapes are part of the store's format. */
import { isEnding, type Phase } from '../../protocol/flow.js'
import type { JsonObject, Priority, RunStatus, Usage } from '../../protocol/messages.js'

/** What never changes after a run is created. */
export interface RunHeader {
  id: string
  /** The owner. */
  user: string
  /** The owner's value of `auth.tenant_claim`. A child has its parent's. */
  tenant?: string
  /** The owner's scopes, which a fallback or a child run may require. */
  scopes: readonly string[]
  agent_id: string
  action: string
  priority: Priority
  timeout_ms: number
  created_at: number
  /** It is parked until then. Present only if that is after `created_at`. */
  start_at?: number
  /** The name of the schedule that started it. */
  schedule?: string
  session_id?: string
  /** Format 1 has no `created_at` here. */
  parent?: { id: string; created_at?: number; attempt: number; depth: number; durable?: true }
  /** The run whose completed steps this one begins with, and the seed of their keys. */
  rerun_of?: RunKey & { key_seed: string }
  /** Present if the run is a turn of a conversation. */
  turn?: TurnPlace & { conversation_id: string; interrupts?: true }
  /** The edge that is owed the run's outcome, and what it needs to pass that on. */
  reply?: { edge: string; address: JsonObject }
  /** A scope whose holders may read the run, and do nothing else with it. */
  visible_to?: string
  /** The response is to show what the agent sent, and where the time went. */
  debug?: true
  /** About how much memory the request takes. Only a large one has this. */
  request_bytes?: number
}

/** Where a turn stands in its conversation. */
export interface TurnPlace {
  /** Turns are numbered from 1, in the order in which they were stored. */
  n: number
  /** The number of the turn before it on its branch, or 0. */
  follows: number
  /** How many turns its branch has, up to and with this one. */
  depth: number
  /** The id of the latest turn of its branch that did not simply follow the newest one. */
  branch_id: string
}

/**
 * Names one run for good. An id alone does not: once its run is deleted, anyone may use it again.
 * So whatever outlives a check of the caller's rights holds a key.
 */
export type RunKey = Pick<RunHeader, 'id' | 'created_at'>

export const isSameRun = (a: RunKey, b: RunKey): boolean =>
  a.id === b.id && a.created_at === b.created_at

export const isChildOf = ({ parent, user }: RunHeader, of: RunKey & { user: string }): boolean =>
  parent?.id === of.id && user === of.user && (parent.created_at ?? of.created_at) === of.created_at

/** What an edge may keep with a run that it starts. */
export type RunNotes = Pick<RunHeader, 'reply' | 'visible_to' | 'schedule'>

/** The large part of a run, read only when it is needed. */
export interface RunRequest {
  input: JsonObject
  /** What the caller put in the context. */
  context: JsonObject
  /** What the gateway adds to it. Never the scope token. */
  injected: JsonObject
}

/** An attempt that is stored, and so may have started. */
export interface SentAttempt {
  phase: Phase
  /** The digest of the contract that judges this attempt. */
  contract?: string
  /** The id of the back end that it was sent to. Format 1 has none. */
  backend?: string
  idempotent: boolean
  resumable: boolean
  /** The last of the agent's own `seq` that is in the journal. */
  agent_seq: number
  /** How many times a gateway has set out to reattach. */
  reattached: number
  sent_at: number
  handshake_ms?: number
  agent_version?: string
  /** Present if the action is durable. */
  durable?: DurableAttempt
}

export interface DurableAttempt {
  /** How many records the run's log had when the attempt was stored. */
  records: number
  /** How many steps the attempt has ended. */
  ended: number
  /** The last question that was answered or closed during the attempt. */
  settled?: string
}

/** A run's own open question. Its text and schema are in the journal, at `seq`. */
export interface AskedQuestion {
  question_id: string
  seq: number
  asked_at: number
  scope?: string
  /** Its own time limit, after which it closes and the run goes on. */
  timeout_ms?: number
  /** It outlives its attempt, and its answer is stored as a step. */
  durable?: true
}

/** The question of a run below, while it shows in this run's journal at `seq`. */
export interface ChildQuestion {
  question_id: string
  seq: number
  child_id: string
  /** Where it shows in the child's journal. */
  child_seq: number
  /** Format 2 has none. */
  shown_at?: number
}

/** What a durable run's log of step records holds. The records themselves are kept apart. */
export interface StepLog {
  records: number
  bytes: number
  /** How many steps have ended, and not been forgotten. */
  count: number
  /** The records before this one, and the attempts before that one, are an earlier agent's. */
  first_record: number
  first_attempt: number
  /** After a fallback: how many records the run's own agent stored. */
  own_records?: number
  /** The present agent has started the run as a durable one. */
  begun?: true
  /** How many attempts in a row have failed and ended no step. */
  failures: number
  /** The text that a retry restates is in the journal after `from`, up to `to`. */
  text: { from: number; to: number; restated_to: number }
  /** In a rerun: how many of the earlier run's records have been read, until all have. */
  copying?: number
}

/** A run that has no attempt, and takes no room in memory or in a queue. */
export interface Parked {
  /** When it must next have a holder, if no nudge comes sooner. */
  look_at: number
  // It wakes at the first of these.
  wake_at?: number
  question?: true
  /** It has not begun, and waits for the earlier turns of its conversation. */
  turn?: true
  /** It has not begun, and `wake_at` is its `start_at`. */
  start?: true
  children?: { paperclip_id: string; name: string }[]
  /** Its agent could not be reached, and is tried again then. */
  retry_at?: number
}

/** A time during which the run's clock is stopped. One with no end lasts until it is removed. */
export interface Pause {
  from: number
  until?: number
}

/** What the journal does not tell of an attempt, or tells only to one who reads it all. */
export interface AttemptNote {
  /** Present for a durable run, some of whose attempts leave no note. */
  attempt?: number
  agent_id: string
  handshake_ms?: number
  traceback_id?: string
}

/** The tokens that one agent has reported for one model. */
export interface Spent extends Usage {
  agent_id: string
  model?: string
}

/** What the run's holder writes, in one step with the events that caused it. */
export interface RunState {
  status: RunStatus
  last_seq: number
  journal_bytes: number
  attempt: number
  /** Whose turn it is: the run's own agent, or a backup. */
  agent_id: string
  /** How many of the agent's fallbacks have been passed. 0 until the first one. */
  fallbacks_used: number
  /** A retry waits until then. */
  not_before?: number
  /** When a waiting run must be looked at again, to see whether it has timed out. */
  due_at: number
  sent?: SentAttempt
  /** The attempts that are over, in order. */
  past?: AttemptNote[]
  /** The latest error of a REST service, in its own words. For an admin alone. */
  error_reply?: { traceback_id: string; text: string }
  question?: AskedQuestion
  /** Never present together with `question`. */
  child_question?: ChildQuestion
  /** For how long, in all, the earlier questions of its children showed. */
  child_questions_ms?: number
  steps?: StepLog
  parked?: Parked
  sleep?: Pause
  /** The agent of a durable run is away. The run is given up at `until`. */
  outage?: Required<Pause>
  /** The `nudges` among the signals that a holder has seen to. */
  nudges_seen?: number
  /** The pauses up to this time are in `due_at`. */
  clock_at?: number
  /** The spans of time, now over, during which the run's clock was stopped. */
  pauses?: [from: number, to: number][]
  /** The `seq` of the latest question whose answer is in the journal. */
  answered?: number
  /** Over all attempts. Each change makes a new list. */
  spent?: Spent[]
  ended_at?: number
  /** Of a run that failed. */
  failure_code?: string
  /** Its result is partial. A run that ended in format 1 or 2 never has this. */
  partial?: true
  /** Set on a result that the cache may serve. */
  cache_key?: string
  /** Further metadata for the response of a run that failed. */
  metadata?: JsonObject
}

export interface CancelSignal {
  reason?: string
}

/** An answer's value may be large, so the store keeps it apart. */
export interface AnswerSignal {
  /** The `seq` of the `input_required` event that this answers. */
  seq: number
  attempt: number
  question_id: string
  /** Who answered. Format 1 has none. */
  user_id?: string
  /** That of the question. */
  scope?: string
}

/** What anyone may leave for the run's holder, who alone writes the journal. */
export interface Signals {
  cancel?: CancelSignal
  answer?: AnswerSignal
  /** Counts the times that the run was asked to look at its answer or its children. */
  nudges?: number
  /** The value of `nudges` at the last one that was about a child's question. */
  child_asked?: number
}

export interface Run {
  header: RunHeader
  state: RunState
  signals: Signals
}

/** One event of a journal. `json` is its whole payload, serialised once for every reader. */
export interface Entry {
  seq: number
  event: string
  json: string
}

export const hasEnded = (run: Pick<Run, 'state'>): boolean => isEnding(run.state.status)

/** The question that the run's readers see. */
export const shownQuestion = (state: RunState): AskedQuestion | ChildQuestion | undefined =>
  state.question ?? state.child_question

/** The seed of the keys of a run's steps. A rerun has that of the run it repeats. */
export const keySeedOf = ({ id, created_at, rerun_of }: RunHeader): string =>
  rerun_of?.key_seed ?? `${id}/${created_at}`

// Each event makes a copy of both. Naming the fields keeps one shape, at a third of a spread's cost.
export const copyState = (state: RunState): RunState =>
  ({
    status: state.status,
    last_seq: state.last_seq,
    journal_bytes: state.journal_bytes,
    attempt: state.attempt,
    agent_id: state.agent_id,
    fallbacks_used: state.fallbacks_used,
    not_before: state.not_before,
    due_at: state.due_at,
    sent: state.sent,
    past: state.past,
    error_reply: state.error_reply,
    question: state.question,
    child_question: state.child_question,
    child_questions_ms: state.child_questions_ms,
    steps: state.steps,
    parked: state.parked,
    sleep: state.sleep,
    outage: state.outage,
    nudges_seen: state.nudges_seen,
    clock_at: state.clock_at,
    pauses: state.pauses,
    answered: state.answered,
    spent: state.spent,
    ended_at: state.ended_at,
    failure_code: state.failure_code,
    partial: state.partial,
    cache_key: state.cache_key,
    metadata: state.metadata,
  }) satisfies Record<keyof RunState, unknown>

export const copySent = (sent: SentAttempt): SentAttempt =>
  ({
    phase: sent.phase,
    contract: sent.contract,
    backend: sent.backend,
    idempotent: sent.idempotent,
    resumable: sent.resumable,
    agent_seq: sent.agent_seq,
    reattached: sent.reattached,
    sent_at: sent.sent_at,
    handshake_ms: sent.handshake_ms,
    agent_version: sent.agent_version,
    durable: sent.durable,
  }) satisfies Record<keyof SentAttempt, unknown>
