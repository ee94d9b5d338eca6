/** Makes a client of any transport. */
import type { Contract } from '../protocol/contract.js'
import { refusal, type PaperclipError } from '../protocol/failures.js'
import type { JsonObject } from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
import { checkConversationId, checkId, checkJson, sendAnswer } from './checks.js'
import type { CallOptions, Client } from './client.js'
import { sharedChanges } from './conversations/changes.js'
import { createConversation } from './conversations/conversation.js'
import type { ConversationOptions } from './conversations/types.js'
import { ignore } from './quiet.js'
import { createRun, readingOf, unsent, type Run } from './run.js'
import type { StartPayload, Transport, Watcher } from './transport.js'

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
    const { signal, timeout_ms, priority, on_disconnect, rerun_of, start_at } = options
    const { conversation_id, follows, on_busy } = options
    let paperclip_id: string
    try {
      paperclip_id = options.paperclip_id ?? newPaperclipId()
    } catch (error) {
      return createRun(NO_ID, transport, () => Promise.reject(error as Error))
    }
    // Always a new object: only the gateway knows whether a reused id joins or conflicts.
    const run = createRun(paperclip_id, transport, (watcher, onProgress) => {
      if (signal?.aborted) throw unsent()
      const context = { ...(device ??= deviceContext()), ...sharedContext, ...options.context }
      const hasFiles = checkJson('invalid_payload', 'input', input, [])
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
        // Each transport writes JSON, in which a Date becomes a timestamp.
        start_at: start_at as string | undefined,
        conversation_id,
        follows,
        on_busy,
      }
      const request = { agent_id, action, input: input as JsonObject, context, paperclip_id, meta }
      const send = () =>
        agent_id ? transport.start(request, watcher) : startByAction(request, watcher)
      const sendInTurn = () => options['~after']?.then(send) ?? send()
      if (!hasFiles) return sendInTurn()
      onProgress({ percent: 0 })
      return transport.files().then(async (files) => {
        const earlier = options.paperclip_id && transport.snapshot(paperclip_id, true)
        request.input = await files.attach(request.input, {
          signal: watcher.signal,
          onProgress,
          earlier,
        })
        return sendInTurn()
      })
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
    answer: (id, question_id, value) => sendAnswer(transport, id, question_id, value),
    async delete(id) {
      await transport.delete(checkId(id))
      known.delete(id)
    },
    deleteUser: (id) => transport.deleteUser(id),
    conversation: (agent: Contract | string, action: string, options: ConversationOptions = {}) =>
      createConversation(client, agent, action, () => options),
    conversations: (filter = {}) => transport.conversations(filter),
    turns: async (id, filter = {}) => transport.turns(checkConversationId(id), filter),
    watchConversations: (onChange, onError) => changes({ onChange, onError }),
    deleteConversation: async (id) => transport.deleteConversation(checkConversationId(id)),
    usage: (query = {}) => transport.usage(query),
    upload: async (blob, options) => (await transport.files()).upload(blob, options),
    download: async (file, options) => (await transport.files()).get(file, options?.signal),
    deleteFile: async (file) => (await transport.files()).delete(file),
    connection: transport.status,
  }
  return client
}
