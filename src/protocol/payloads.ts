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
  /** The run is parked until then, up to a year ahead. A past time starts it now. */
  start_at?: string
  /** A failed or cancelled run of the same request, whose completed steps this one keeps. */
  rerun_of?: string
  /** Makes the run a turn of this conversation of the user's, which begins if it is new. */
  conversation_id?: string
  /** The turn before this one, or null for none. By default, the newest. */
  follows?: string | null
  /** If a turn is live: wait for it (the default), be refused, or cancel it. */
  on_busy?: 'queue' | 'reject' | 'interrupt'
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
  /** Present if the action is durable. */
  durable?: {
    /** A secret that names this request in later messages. */
    connection_id: string
    /** How many step records will follow the handshake. */
    records: number
    /** With a step's name, this makes the step's key. */
    key_seed: string
    /** The gateway's time, in milliseconds since 1970. */
    now: number
  }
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
  /** For a durable request: names the process, so that its attempts can share a `stored`. */
  process_id?: string
}

export interface Progress {
  percent?: number
  message?: string
}

export interface Question {
  question_id: string
  question: string
  schema?: JsonSchema
  /** Only a user with this scope, or an admin, may answer. The run's own user may not. */
  scope?: string
  /** After this long the question closes, and the run goes on. */
  timeout_ms?: number
  /** The run that asks, if it is one below this run. */
  paperclip_id?: string
}

/** A question that waits for an answer. */
export interface OpenQuestion {
  question_id: string
  question: string
  schema?: JsonSchema
  /** Only a user with this scope, or an admin, may answer. The run's own user may not. */
  scope?: string
  /** After this long the question closes, and the run goes on. */
  timeout_ms?: number
  paperclip_id: string
  asked_at: string
}

export interface QuestionPage {
  questions: OpenQuestion[]
  next_cursor: string | null
}

/** The payload of each built-in event, as a caller receives it. */
export interface BuiltInEvents<Data = unknown> {
  started: Record<string, never>
  progress: Progress
  delta: { text: string; channel?: 'text' | 'reasoning' }
  input_required: Question
  queued: {
    /** The run sleeps until then. */
    wake_at?: string
  }
  answered: { question_id: string; value: unknown; user_id?: string }
  /** The question is over with no answer, and the run goes on. */
  paperclip_question_closed: { question_id: string; reason: 'timeout' | 'withdrawn' }
  paperclip_tool: ToolEvent
  paperclip_usage: UsageEvent
  paperclip_draft: {
    /** The next piece of the output's JSON. */
    text: string
  }
  paperclip_step: { name: string; status: 'completed' | 'failed'; duration_ms: number }
  /** Readers discard the text, tool calls, draft and progress of the attempt that has just ended. */
  retrying: { attempt: number; agent_id: string; delay_ms: number; failure: Failure }
  completed: ResultPayload<Data>
  failed: Failure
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
  /** The step whose body sent the event. */
  step?: string
}

/** An event as an agent sends it. `seq` counts from 1 within the attempt. */
export interface AgentEventPayload {
  paperclip_id: string
  event: string
  payload?: JsonObject
  timestamp?: string
  seq?: number
  attempt?: number
  /** The step whose body sent the event. */
  step?: string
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
  /** Toward an agent only: who answered. */
  user_id?: string
}

export interface QuestionClosedPayload {
  paperclip_id: string
  question_id: string
  reason: 'timeout' | 'withdrawn'
  /** Toward an agent only. */
  attempt?: number
  scope_token?: string
}

/** One record in a durable run's log of steps. */
export type StepRecord =
  | {
      kind: 'step' | 'sleep' | 'ask' | 'call'
      name: string
      status: 'started' | 'completed' | 'failed' | 'forgotten'
      result?: unknown
      error?: JsonObject
      duration_ms?: number
      /** Of a sleep that has started. */
      wake_at?: number
      /** The child of a call that has started. */
      paperclip_id?: string
      marks?: string[]
    }
  | { kind: 'checkpoint'; marks: string[] }

/** What a run that parks is waiting for. */
export interface ParkEvent {
  wake_at?: number
  question_id?: string
  children?: { paperclip_id: string; name: string }[]
}

export interface StepsPayload {
  paperclip_id: string
  connection_id: string
  /** How many records come before these. */
  after: number
  records: StepRecord[]
}

export interface StoredPayload {
  /** The run of the first of the `acks`. */
  paperclip_id: string
  process_id?: string
  acks: { connection_id: string; seq: number }[]
}

export interface ParkPayload {
  paperclip_id: string
  connection_id: string
}

export interface StoredStep {
  name: string
  kind: 'step' | 'sleep' | 'ask' | 'call'
  status: 'completed' | 'failed'
  result?: unknown
  error?: JsonObject
  duration_ms?: number
}

export interface StepPage {
  steps: StoredStep[]
  next_cursor: string | null
}

export interface WatchPayload {
  paperclip_id: string
  after?: number
}

export interface ActionContract {
  description?: string
  /** Doing the action twice, its child runs included, is harmless. */
  idempotent?: boolean
  /** The action keeps its side effects in steps, so a run outlives its process. */
  durable?: boolean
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
  conversation_id?: string
  parent_id?: string
  rerun_of?: string
  /** The name of the schedule that started the run. */
  schedule?: string
  /** When the run goes on, while it is parked for a sleep or for its `start_at`. */
  wake_at?: string
  ended_at?: string
  /** The `code` of the failure, if the run failed. */
  failure_code?: string
  /** The run completed with a `partial` result. */
  partial?: true
  /** Summed over all attempts. */
  usage?: Usage
  response?: ResponsePayload<Data>
  input?: JsonObject
}

export interface RunPage {
  runs: RunSnapshot[]
  next_cursor: string | null
}

export interface Usage {
  input_tokens: number
  output_tokens: number
}

export interface UsageEvent {
  input_tokens: number
  output_tokens: number
  model?: string
}

export interface UsageTotal {
  /** Null for no model or tenant, and for users who were erased. */
  key: string | null
  /** How many runs reported this usage. */
  runs: number
  input_tokens: number
  output_tokens: number
}

export interface UsageReport {
  usage: UsageTotal[]
}

export interface ToolEvent {
  id: string
  name: string
  status: 'running' | 'completed' | 'failed'
  /** Comes with `running`. */
  input?: unknown
  /** Comes with `completed`. */
  output?: unknown
  /** Comes with `failed`. */
  error?: string
}

export interface TextPart {
  type: 'text' | 'reasoning'
  text: string
}

export interface ToolPart {
  type: 'tool'
  id: string
  name: string
  status: 'running' | 'completed' | 'failed'
  input?: unknown
  output?: unknown
  error?: string
}

/** One piece of a reply: text, or a tool call. */
export type Part = TextPart | ToolPart

export interface UserMessage {
  role: 'user'
  content: string | JsonObject[]
}

/** One run of a conversation. */
export interface Turn {
  paperclip_id: string
  status: RunStatus
  /** The last event of the run that `parts` takes in. */
  last_seq: number
  /** What the user sent. Empty once the run is deleted. */
  messages: UserMessage[]
  /** The reply, in order. */
  parts: Part[]
  /** The turns that follow the same turn, this one among them, the oldest first. */
  alternatives: string[]
  usage?: Usage
  failure?: Failure
}

export interface TurnPage {
  conversation_id: string
  /** The oldest first. */
  turns: Turn[]
  /** Leads to earlier turns. */
  next_cursor: string | null
}

export interface ConversationSummary {
  conversation_id: string
  /** How its first message begins. */
  title: string
  /** When its newest turn was sent. */
  updated_at: string
}

export interface ConversationPage {
  conversations: ConversationSummary[]
  next_cursor: string | null
}
