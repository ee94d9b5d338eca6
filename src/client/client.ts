import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import type { PaperclipError } from '../protocol/failures.js'
import type { FileReference } from '../protocol/file-reference.js'
import type {
  AgentContract,
  ConversationPage,
  JsonObject,
  QuestionPage,
  ResultPayload,
  RunEvent,
  RunPage,
  RunSnapshot,
  TurnPage,
  UsageReport,
} from '../protocol/messages.js'
import type { CallOptions } from './call-options.js'
import type { Conversation, ConversationOptions } from './conversations/types.js'
import type { UploadOptions } from './files/types.js'
import type { Run } from './run.js'
import type {
  ConnectionStatus,
  ConversationFilter,
  QuestionFilter,
  RunFilter,
  TurnFilter,
  UsageQuery,
} from './transport.js'

export type { CallOptions }

/** Every promise here rejects with a `PaperclipError`. */
export interface Client {
  /** Starts a run and waits for its result. */
  call<Data = unknown>(
    agent_id: string,
    action: string,
    input?: object,
    options?: CallOptions,
  ): Promise<ResultPayload<Data>>
  call<C extends Contract, A extends ActionName<C>>(
    contract: C,
    action: A,
    input: InputOf<C, A>,
    options?: CallOptions,
  ): Promise<ResultPayload<OutputOf<C, A>>>

  /** Starts a run and returns it at once. It never throws: a refusal fails the run. */
  start<Data = unknown, Declared = Record<never, never>>(
    agent_id: string,
    action: string,
    input?: object,
    options?: CallOptions,
  ): Run<Data, Declared>
  start<C extends Contract, A extends ActionName<C>>(
    contract: C,
    action: A,
    input: InputOf<C, A>,
    options?: CallOptions,
  ): Run<OutputOf<C, A>, EventsOf<C, A>>

  /** An existing run: one object for each id, with no I/O until it is awaited or watched. */
  run: <Data = unknown, Declared = Record<never, never>>(id: string) => Run<Data, Declared>
  /**
   * Passes on the new events of every run that the caller may see. There is no replay: events are
   * missed while it reconnects or gives way to other tabs, and `onOpen` is called each time that it
   * opens. Returns the way to stop.
   */
  feed(
    options: { agent_id?: string; onOpen?: () => void },
    onEvent: (event: RunEvent) => void,
    onError?: (error: PaperclipError) => void,
  ): () => void
  snapshot(id: string, options?: { include_input?: boolean }): Promise<RunSnapshot>
  /** One page of runs, newest first. */
  runs(filter?: RunFilter): Promise<RunPage>
  /** One page of the open questions that the caller may answer, oldest first. */
  questions(filter?: QuestionFilter): Promise<QuestionPage>
  /** Passes on that page, and again after each change or reconnection. Returns the way to stop. */
  watchQuestions(
    filter: QuestionFilter,
    onPage: (page: QuestionPage) => void,
    onError?: (error: PaperclipError) => void,
  ): () => void
  agents(): Promise<AgentContract[]>
  /** Cancelling an ended run changes nothing. */
  cancel(id: string, reason?: string): Promise<RunSnapshot>
  /**
   * The first valid answer wins. Repeating it is harmless; a different one gets `conflict`. A
   * supervisor who may not read the run gets only its `paperclip_id` in the place of the snapshot.
   */
  answer(id: string, question_id: string, value: unknown): Promise<RunSnapshot>
  /** Cancels the run, then erases it with its journal and children. */
  delete(id: string): Promise<void>
  /** Erases all of a user's runs, conversations and files. Only an admin may name another user. */
  deleteUser(user_id: string): Promise<void>

  /** A conversation that the gateway keeps. It does no I/O until it is used or subscribed to. */
  conversation<C extends Contract, A extends ActionName<C>>(
    contract: C,
    action: A,
    options?: ConversationOptions,
  ): Conversation<InputOf<C, A>, OutputOf<C, A>>
  conversation<Data = unknown>(
    agent_id: string,
    action: string,
    options?: ConversationOptions,
  ): Conversation<JsonObject, Data>
  /** One page of the caller's conversations, the latest first. */
  conversations(filter?: ConversationFilter): Promise<ConversationPage>
  /** The last turns of one branch, oldest first. A conversation with none is `unknown_run`. */
  turns(conversation_id: string, filter?: TurnFilter): Promise<TurnPage>
  /**
   * Calls `onChange` with the id of each conversation that gains a turn, has one emptied or is
   * deleted. A call with no id means that any may have changed: one comes at first, and one each time
   * that the stream opens. All watchers share one stream, which outlasts any outage. Returns the way
   * to stop.
   */
  watchConversations(
    onChange: (conversation_id?: string) => void,
    onError?: (error: PaperclipError) => void,
  ): () => void
  /** Cancels its live turns, then erases it with their runs. */
  deleteConversation(conversation_id: string): Promise<void>
  /** The tokens of the runs that the caller may see, the largest total first. */
  usage(query?: UsageQuery): Promise<UsageReport>

  /** Uploads a file ahead of a call. A call does this by itself for each `File` or `Blob` in it. */
  upload(blob: Blob, options?: UploadOptions): Promise<FileReference>
  /** Gives a file's content as a stream, which goes on after a lost connection. */
  download(file: FileReference, options?: { signal?: AbortSignal }): Promise<Response>
  deleteFile(file: FileReference): Promise<void>
  readonly connection: ConnectionStatus
}
