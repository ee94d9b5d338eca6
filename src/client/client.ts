import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import { refusal, type PaperclipError } from '../protocol/failures.js'
import type {
  AgentContract,
  ConversationPage,
  JsonObject,
  QuestionPage,
  RequestMeta,
  ResultPayload,
  RunEvent,
  RunPage,
  RunSnapshot,
  TurnPage,
  UsageReport,
} from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
import { checkAnswer, checkConversationId, checkId, checkJson } from './checks.js'
import { sharedChanges } from './conversations/changes.js'
import { createConversation } from './conversations/conversation.js'
import type { Conversation, ConversationOptions } from './conversations/types.js'
import { ignore } from './quiet.js'
import { createRun, readingOf, type Run } from './run.js'
import type {
  ConnectionStatus,
  ConversationFilter,
  QuestionFilter,
  RunFilter,
  StartPayload,
  Transport,
  TurnFilter,
  UsageQuery,
  Watcher,
} from './transport.js'

export interface CallOptions extends RequestMeta {
  /** The idempotency key: the same call under the same id joins the existing run. */
  paperclip_id?: string
  /** Laid over the client's own context. */
  context?: JsonObject
  /** Aborting cancels the run. */
  signal?: AbortSignal
}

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
   * Names each conversation that gains a turn, has one emptied or is deleted. No name stands for
   * any, and comes at first and each time that the stream opens. All watchers share one stream, which
   * outlasts any outage. Returns the way to stop.
   */
  watchConversations(
    onChange: (conversation_id?: string) => void,
    onError?: (error: PaperclipError) => void,
  ): () => void
  /** Cancels its live turns, then erases it with their runs. */
  deleteConversation(conversation_id: string): Promise<void>
  /** The tokens of the runs that the caller may see, the largest total first. */
  usage(query?: UsageQuery): Promise<UsageReport>
  readonly connection: ConnectionStatus
}

/** Of a run that failed because no id could be made. */
const NO_ID = 'pc-00000000-0000-0000-0000-000000000000'

function deviceContext(): JsonObject {
  const { timeZone, locale } = Intl.DateTimeFormat().resolvedOptions()
  return { timezone: timeZone, preferred_language: globalThis.navigator?.language ?? locale }
}

function stoppable(
  read: (signal: AbortSignal) => Promise<void>,
  onError: (error: PaperclipError) => void = ignore,
): () => void {
  const reading = new AbortController()
  read(reading.signal).catch(onError)
  return () => reading.abort()
}

/** By a client's `run` function, which a copy of the client shares. */
const forgetters = new WeakMap<Client['run'], () => void>()

/** From now on runs and changes are read anew, so that the gateway decides who may see them. */
export const forgetRuns = (client: Client): void => forgetters.get(client.run)?.()

export function clientOver(transport: Transport, sharedContext?: JsonObject): Client {
  // A run that is being followed is held by its transport; any other, only by its users.
  const known = new Map<string, WeakRef<Run>>()
  // React Native has no FinalizationRegistry, so there only the ids stay.
  const collected =
    globalThis.FinalizationRegistry &&
    new FinalizationRegistry<string>((id) => {
      if (!known.get(id)?.deref()) known.delete(id)
    })
  let device: JsonObject | undefined
  let changes = sharedChanges(transport)

  /** The object that stands for `id`, which is `make()` unless there is one already. */
  function share(id: string, make: () => Run): Run {
    let run = known.get(id)?.deref()
    if (!run || readingOf(run).spent) {
      run = make()
      known.set(id, new WeakRef(run))
      collected?.register(run, id)
    }
    return run
  }

  /** `useAgent` may name no agent. The action then goes to the first one that has it. */
  async function startByAction(request: StartPayload, watcher: Watcher): Promise<void> {
    const { action } = request
    const found = (await transport.agents()).find(({ actions }) => Object.hasOwn(actions, action))
    if (!found) throw refusal('tool_unavailable', `No agent has the action "${action}".`)
    await transport.start({ ...request, agent_id: found.agent_id }, watcher)
  }

  function start(
    agent: Contract | string,
    action: string,
    input: object = {},
    // A conversation's turn is sent once the one before it is stored, so that they keep their order.
    options: CallOptions & { '~after'?: Promise<void> } = {},
  ): Run {
    const { signal, timeout_ms, priority, on_disconnect, rerun_of } = options
    const { conversation_id, follows, on_busy } = options
    let paperclip_id: string
    try {
      paperclip_id = options.paperclip_id ?? newPaperclipId()
    } catch (error) {
      return createRun(NO_ID, transport, () => Promise.reject(error as Error))
    }
    // Always a new object: only the gateway knows whether a reused id joins or conflicts.
    const run = createRun(paperclip_id, transport, (watcher) => {
      if (signal?.aborted) throw refusal('cancelled', 'The run was cancelled before it was sent.')
      const context = { ...(device ??= deviceContext()), ...sharedContext, ...options.context }
      checkJson('invalid_payload', 'input', input)
      checkJson('invalid_request', 'context', context)

      const abort = () =>
        void run.cancel(typeof signal?.reason === 'string' ? signal.reason : undefined)
      signal?.addEventListener('abort', abort)
      watcher.signal.addEventListener('abort', () => signal?.removeEventListener('abort', abort))

      const agent_id = typeof agent === 'string' ? agent : agent.agent_id
      const meta = {
        timeout_ms,
        priority,
        on_disconnect,
        rerun_of,
        conversation_id,
        follows,
        on_busy,
      }
      const request = { agent_id, action, input: input as JsonObject, context, paperclip_id, meta }
      const send = () =>
        agent_id ? transport.start(request, watcher) : startByAction(request, watcher)
      return options['~after']?.then(send) ?? send()
    })
    share(paperclip_id, () => run)
    return run
  }

  const run = ((id) => share(id, () => createRun(id, transport))) as Client['run']
  forgetters.set(run, () => {
    known.clear()
    changes = sharedChanges(transport)
  })

  const client: Client = {
    start,
    call: (...call: Parameters<typeof start>) => start(...call).result,
    run,
    feed: ({ agent_id, onOpen }, receive, onError) =>
      stoppable(
        (signal) => transport.feed({ agent_id }, { signal, opened: onOpen, receive }),
        onError,
      ),
    watchQuestions: (filter, receive, onError) =>
      stoppable((signal) => transport.watchQuestions(filter, { signal, receive }), onError),
    snapshot: async (id, options) => transport.snapshot(checkId(id), options?.include_input),
    runs: (filter = {}) => transport.runs(filter),
    questions: (filter = {}) => transport.questions(filter),
    agents: () => transport.agents(),
    cancel: async (id, reason) => transport.cancel({ paperclip_id: checkId(id), reason }),
    answer: async (id, question_id, value) => transport.answer(checkAnswer(id, question_id, value)),
    async delete(id) {
      await transport.delete(checkId(id))
      known.delete(id)
    },
    conversation: (agent: Contract | string, action: string, options: ConversationOptions = {}) =>
      createConversation(client, agent, action, () => options),
    conversations: (filter = {}) => transport.conversations(filter),
    turns: async (id, filter = {}) => transport.turns(checkConversationId(id), filter),
    watchConversations: (onChange, onError) => changes({ onChange, onError }),
    deleteConversation: async (id) => transport.deleteConversation(checkConversationId(id)),
    usage: (query = {}) => transport.usage(query),
    connection: transport.status,
  }
  return client
}
