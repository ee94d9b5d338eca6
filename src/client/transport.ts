import type {
  AgentContract,
  AnswerPayload,
  CancelPayload,
  ConversationPage,
  QuestionPage,
  RequestPayload,
  RunEvent,
  RunPage,
  RunSnapshot,
  RunStatus,
  TurnPage,
  UsageReport,
} from '../protocol/messages.js'
import type { Files } from './files/types.js'

export interface RunFilter {
  agent_id?: string
  status?: RunStatus
  user_id?: string
  session_id?: string
  parent_id?: string
  action?: string
  /** Only the turns of this conversation. */
  conversation_id?: string
  /** Only the runs that failed with this code. */
  failure_code?: string
  /** How the id begins: `pc-` and at least 8 more characters. */
  id_prefix?: string
  /** A timestamp or a UTC date. Only the runs created from then on. */
  since?: string | Date
  /** Only the runs created before then. */
  until?: string | Date
  limit?: number
  /** The `next_cursor` of the page before. */
  cursor?: string | null
}

export type QuestionFilter = Pick<RunFilter, 'limit' | 'cursor'>

/** Only an admin may name another user. */
export type ConversationFilter = Pick<RunFilter, 'limit' | 'cursor' | 'user_id'>

export interface TurnFilter extends ConversationFilter {
  /** The id of a turn that the branch passes. By default, the branch ends in the newest turn. */
  through?: string
}

export interface UsageQuery {
  /** Default `user`. */
  by?: 'user' | 'tenant' | 'agent' | 'model'
  /** A timestamp or a UTC date. Runs created from then on count. */
  since?: string | Date
  /** Runs created before then count. */
  until?: string | Date
}

/** Whether the gateway can be reached. The function needs no `this`. */
export interface ConnectionStatus {
  /** False from a request or stream that the network fails, until the gateway next answers. */
  readonly connected: boolean
  readonly subscribe: (listener: (connected: boolean) => void) => () => void
}

/** One reader's place in one journal. */
export interface Watcher {
  readonly paperclip_id: string
  /** Aborts when the run has ended, or nobody reads it any more. */
  readonly signal: AbortSignal
  /** The last `seq` received: where to resume. */
  after(): number
  /** Takes only the event that follows `after()`, so a transport may repeat itself. */
  receive(event: RunEvent): void
  /** The journal cannot be read any further. */
  fail(error: unknown): void
}

/** One reader of a stream that has no end and no replay. */
export interface FeedReader<Item> {
  readonly signal: AbortSignal
  /** The feed is connected, for the first time or again. */
  opened?(): void
  receive(item: Item): void
}

export type StartPayload = RequestPayload & { paperclip_id: string }

/** A way to a gateway. It rides out lost connections itself: what it reports is final. */
export interface Transport {
  readonly status: ConnectionStatus
  /** Resolves once the run is stored, and goes on to feed `watcher`. Copies `request` at once. */
  start(request: StartPayload, watcher: Watcher): Promise<void>
  watch(watcher: Watcher): void
  /** Rejects if the feed cannot be kept open. */
  feed(filter: Pick<RunFilter, 'agent_id'>, reader: FeedReader<RunEvent>): Promise<void>
  watchQuestions(filter: QuestionFilter, reader: FeedReader<QuestionPage>): Promise<void>
  watchConversations(reader: FeedReader<{ conversation_id?: string }>): Promise<void>
  cancel(payload: CancelPayload): Promise<RunSnapshot>
  answer(payload: AnswerPayload): Promise<RunSnapshot>
  snapshot(id: string, includeInput?: boolean): Promise<RunSnapshot>
  runs(filter: RunFilter): Promise<RunPage>
  questions(filter: QuestionFilter): Promise<QuestionPage>
  agents(): Promise<AgentContract[]>
  delete(id: string): Promise<void>
  deleteUser(user_id: string): Promise<void>
  conversations(filter: ConversationFilter): Promise<ConversationPage>
  turns(id: string, filter: TurnFilter): Promise<TurnPage>
  deleteConversation(id: string): Promise<void>
  files(): Promise<Files>
  usage(query: UsageQuery): Promise<UsageReport>
}
