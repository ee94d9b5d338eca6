import type {
  AgentContract,
  AnswerPayload,
  CancelPayload,
  QuestionPage,
  RequestPayload,
  RunEvent,
  RunPage,
  RunSnapshot,
  RunStatus,
} from '../protocol/messages.js'

export interface RunFilter {
  agent_id?: string
  status?: RunStatus
  user_id?: string
  session_id?: string
  parent_id?: string
  limit?: number
  /** The `next_cursor` of the page before. */
  cursor?: string | null
}

export type QuestionFilter = Pick<RunFilter, 'limit' | 'cursor'>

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
  /** Resolves once the run is stored, and goes on to feed `watcher`. Copies `request` at once. */
  start(request: StartPayload, watcher: Watcher): Promise<void>
  watch(watcher: Watcher): void
  /** Rejects if the feed cannot be kept open. */
  feed(filter: Pick<RunFilter, 'agent_id'>, reader: FeedReader<RunEvent>): Promise<void>
  watchQuestions(filter: QuestionFilter, reader: FeedReader<QuestionPage>): Promise<void>
  cancel(payload: CancelPayload): Promise<RunSnapshot>
  answer(payload: AnswerPayload): Promise<RunSnapshot>
  snapshot(id: string, includeInput?: boolean): Promise<RunSnapshot>
  runs(filter: RunFilter): Promise<RunPage>
  questions(filter: QuestionFilter): Promise<QuestionPage>
  agents(): Promise<AgentContract[]>
  delete(id: string): Promise<void>
}
