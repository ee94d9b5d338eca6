import type { ChatTransport, UIMessage } from 'ai'
import type { ActionName, Contract } from '../../protocol/contract.js'
import { refusal, type PaperclipError } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import type { CallOptions, Client } from '../client.js'
import { withStorage } from '../memory.js'
import type { Run } from '../run.js'
import { chatMessages } from './messages.js'
import { replyStream } from './stream.js'

export interface ChatTransportOptions extends Pick<
  CallOptions,
  'context' | 'timeout_ms' | 'priority'
> {
  /** Each user's chats are remembered apart. It is never sent. */
  user?: string | null
}

type Sending = Parameters<ChatTransport<UIMessage>['sendMessages']>[0]

// These two are the page's, not a transport's: a component may make a new transport at each render.
const startedHere = new WeakSet<Run>()
const stopping = new Set<string>()

/**
 * The SDK aborts a resumed stream for Stop, and also just before it resumes again, as it does under
 * StrictMode. So the cancel waits a microtask, in which `reconnectToStream` may call it off.
 */
function cancelOnStop(run: Run, signal: AbortSignal | undefined): void {
  stopping.delete(run.id)
  signal?.addEventListener('abort', () => {
    stopping.add(run.id)
    queueMicrotask(() => void (stopping.delete(run.id) && run.cancel()))
  })
}

/** Refuses a request of which some would be lost. */
function check({ trigger, messages, headers, body, metadata }: Sending): void {
  const refuse = (message: string) => refusal('invalid_request', message)
  // The SDK would write the new reply into the old message.
  if (trigger === 'submit-message' && messages.at(-1)?.role === 'assistant') {
    throw refuse('The last message is already a reply. Send a new message, or call regenerate().')
  }
  if ([...new Headers(headers)].length) {
    throw refuse('A message cannot have headers of its own. Give them to createClient.')
  }
  if (body && 'messages' in body) {
    throw refuse('"body.messages" would replace the conversation. Use setMessages instead.')
  }
  if (metadata != null && !isObject(metadata)) {
    throw refuse('A request\'s "metadata" becomes the run\'s context, so it must be an object.')
  }
}

/**
 * A transport for the AI SDK's `useChat`, to an action that takes `{ messages }`. Each reply is a
 * run, and has the run's id. Stop cancels the run. A reload or an unmount does not, and
 * `resume: true` picks it up. It holds no state, so it may be made anew at each render.
 */
export function createChatTransport<C extends Contract>(
  client: Client,
  contract: C,
  action: ActionName<C>,
  options?: ChatTransportOptions,
): ChatTransport<UIMessage>
export function createChatTransport(
  client: Client,
  agent_id: string,
  action: string,
  options?: ChatTransportOptions,
): ChatTransport<UIMessage>
export function createChatTransport(
  client: Client,
  agent: Contract | string,
  action: string,
  { user, context, timeout_ms, priority }: ChatTransportOptions = {},
): ChatTransport<UIMessage> {
  const agent_id = typeof agent === 'string' ? agent : agent.agent_id
  const keyOf = (chatId: string) => `chat:${JSON.stringify([chatId, user])}`

  return {
    async sendMessages(sending) {
      check(sending)
      const input = { ...sending.body, messages: chatMessages(sending.messages) }
      const run = client.start(agent_id, action, input, {
        context: { ...context, ...(sending.metadata as object | undefined) },
        timeout_ms,
        priority,
        signal: sending.abortSignal,
      })
      startedHere.add(run)
      // Kept after the run ends, since the chat that reads the ending may have been unmounted.
      withStorage(keyOf(sending.chatId), (storage, name) => storage.setItem(name, run.id))
      return replyStream(run)
    },

    async reconnectToStream({ chatId, abortSignal }) {
      const id = withStorage(keyOf(chatId), (storage, name) => storage.getItem(name))
      if (!id) return null
      const run = client.run(id)
      cancelOnStop(run, abortSignal)
      // The request may still be on its way, and then the gateway would not know the run.
      if (startedHere.has(run) && run.state.status === 'handshaking') return replyStream(run)
      try {
        // The gateway is asked even if the client has the run, so that it decides who may see it.
        return replyStream(run, (await client.snapshot(id)).last_seq)
      } catch (error) {
        if ((error as PaperclipError).code === 'unknown_run') return null
        throw error
      }
    },
  }
}
