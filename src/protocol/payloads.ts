// Generated from schemas.ts and sent-schemas.ts by `npm run schemas`. Do not edit.

export type JsonObject = Record<string, unknown>

export type JsonSchema = JsonObject | boolean

export type Priority = 'low' | 'normal' | 'high'

export type RunStatus =
  'queued' | 'running' | 'input_required' | 'completed' | 'failed' | 'cancelled'

export interface RequestMeta {
  /** Covers the whole run, waiting and retries included, but not time spent on a question. */
  timeout_ms?: number
  priority?: Priority
  /** What happens when the connection that started the run closes first. */
  on_disconnect?: 'continue' | 'cancel'
}

export interface RequestPayload {
  agent_id: string
  action: string
  input?: JsonObject
  context?: JsonObject
  /** The idempotency key: sending the same request under the same id joins the existing run. */
  paperclip_id?: string
  meta?: RequestMeta
}

/** A request as the gateway sends it to an agent. */
export interface AgentRequestPayload {
  agent_id: string
  action: string
  input: JsonObject
  context: JsonObject
  paperclip_id: string
  meta?: RequestMeta
  attempt: number
  /** Present when reattaching: the last of the agent's `seq` that the gateway has stored. */
  resume_after?: number
  epoch?: number
}

export type RetryStrategy =
  { type: 'none' } | { type: 'exponential_backoff'; max_attempts?: number; base_delay_ms?: number }

/** One thing wrong with a value. `path` is a JSON Pointer. */
export interface Detail {
  path: string
  message: string
}

export interface Failure {
  code: string
  /** The message, fit to show to a person. */
  error: string
  /** Whether a new run could succeed. */
  retryable: boolean
  /** Finds the full cause in the gateway's log. Absent if the failure never reached a gateway. */
  traceback_id?: string
  retry_strategy: RetryStrategy
  details?: Detail[]
}

/** A failure as an agent may send it: all but the message has a default. */
export type AgentFailure = Partial<Failure> & { error: string }

export interface ResponseMetadata extends JsonObject {
  paperclip_id?: string
  agent_version?: string
  execution_time_ms?: number
  /** After a fallback: the backup's `agent_id`, or `cache`. */
  served_by?: string
}

/** The output schema binds only `success`: a `partial` result may lack any of its fields. */
export type ResultPayload<Data = unknown> =
  | { status: 'success'; data: Data; metadata: ResponseMetadata }
  | { status: 'partial'; data: Partial<Data>; metadata: ResponseMetadata }

export interface ErrorPayload {
  status: 'error'
  data: null
  metadata: ResponseMetadata & Failure
}

export type ResponsePayload<Data = unknown> = ResultPayload<Data> | ErrorPayload

export interface HandshakePayload {
  paperclip_id: string
  status: 'accepted' | 'deferred' | 'rejected'
  timestamp?: string
  version?: string
  failure?: AgentFailure
  attempt?: number
  agent_version?: string
}

export interface Progress {
  percent?: number
  message?: string
}

export interface Question {
  question_id: string
  question: string
  schema?: JsonSchema
}

/** The payload of each built-in event, as a caller receives it. */
export interface BuiltInEvents<Data = unknown> {
  started: Record<string, never>
  progress: Progress
  delta: { text: string; channel?: 'text' | 'reasoning' }
  input_required: Question
  completed: ResultPayload<Data>
  failed: Failure
  queued: Record<string, never>
  answered: { question_id: string; value: unknown }
  /** Readers discard the text and progress of the attempt that has just ended. */
  retrying: { attempt: number; agent_id: string; delay_ms: number; failure: Failure }
  cancelled: { reason?: string }
}

/** An event as a caller receives it. `seq` counts from 1 over the whole run, with no gaps. */
export interface EventPayload<Name = string, Payload = unknown> {
  paperclip_id: string
  event: Name
  payload: Payload
  timestamp: string
  seq: number
  attempt: number
}

/** An event as an agent sends it. `seq` counts from 1 within the attempt. */
export interface AgentEventPayload {
  paperclip_id: string
  event: string
  payload?: JsonObject
  timestamp?: string
  seq?: number
  attempt?: number
}

export interface CancelPayload {
  paperclip_id: string
  reason?: string
  /** Toward an agent only. */
  attempt?: number
  scope_token?: string
}

export interface AnswerPayload {
  paperclip_id: string
  question_id: string
  value: unknown
  /** Toward an agent only. */
  attempt?: number
  scope_token?: string
}

export interface WatchPayload {
  paperclip_id: string
  after?: number
}

export interface ActionContract {
  description?: string
  /** Doing the action twice, its child runs included, is harmless. */
  idempotent?: boolean
  timeout_ms?: number
  input?: JsonSchema
  output?: JsonSchema
  events?: Record<string, JsonSchema>
}

/** What an agent's actions take, emit and return. An omitted schema allows anything. */
export interface AgentContract {
  agent_id: string
  version: string
  description?: string
  resumable?: boolean
  actions: Record<string, ActionContract>
}

export interface RunSnapshot<Data = unknown> {
  paperclip_id: string
  agent_id: string
  action: string
  status: RunStatus
  attempt: number
  last_seq: number
  created_at: string
  user_id?: string
  session_id?: string
  parent_id?: string
  ended_at?: string
  response?: ResponsePayload<Data>
  input?: JsonObject
}

export interface RunPage {
  runs: RunSnapshot[]
  next_cursor: string | null
}
