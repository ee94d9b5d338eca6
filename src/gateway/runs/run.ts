/** A run as it is stored. These shapes are part of the store's format. */
import { isEnding, type Phase } from '../../protocol/flow.js'
import type { JsonObject, Priority, RunStatus } from '../../protocol/messages.js'

/** What never changes after a run is created. */
export interface RunHeader {
  id: string
  /** The owner. */
  user: string
  /** The owner's scopes, which a fallback or a child run may require. */
  scopes: readonly string[]
  agent_id: string
  action: string
  priority: Priority
  timeout_ms: number
  created_at: number
  session_id?: string
  /** Format 1 has no `created_at` here. */
  parent?: { id: string; created_at?: number; attempt: number; depth: number }
  /** The edge that is owed the run's outcome, and what it needs to pass that on. */
  reply?: { edge: string; address: JsonObject }
  /** A scope whose holders may read the run, and do nothing else with it. */
  visible_to?: string
  /** The response is to show what the agent sent, and where the time went. */
  debug?: true
  /** About how much memory the request takes. Only a large one has this. */
  request_bytes?: number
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
export type RunNotes = Pick<RunHeader, 'reply' | 'visible_to'>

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
  /** The open question. Its text and schema are in the journal, at `seq`. */
  question?: { question_id: string; seq: number; asked_at: number }
}

/** What the journal does not tell of an attempt, or tells only to one who reads it all. */
export interface AttemptNote {
  agent_id: string
  handshake_ms?: number
  traceback_id?: string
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
  /** The spans of time during which a question, now closed, stopped the run's clock. */
  pauses?: [from: number, to: number][]
  /** The `seq` of the latest question whose answer is in the journal. */
  answered?: number
  ended_at?: number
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
}

/** What anyone may leave for the run's holder, who alone writes the journal. */
export interface Signals {
  cancel?: CancelSignal
  answer?: AnswerSignal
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
    pauses: state.pauses,
    answered: state.answered,
    ended_at: state.ended_at,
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
    question: sent.question,
  }) satisfies Record<keyof SentAttempt, unknown>
