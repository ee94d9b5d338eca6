import type { ChatTransport, UIMessage } from 'ai'
import type { ActionName, Contract } from '../../protocol/contract.js'
import { refusal, type PaperclipError } from '../../protocol/failures.js'
import { declaresFiles } from '../../protocol/file-reference.js'
import { isObject, own } from '../../protocol/json.js'
import type { CallOptions, Client } from '../client.js'
import { isLive } from '../conversations/turns.js'
import { ignore } from '../quiet.js'
import type { Run } from '../run.js'
import { readFile, unreadFiles } from './files.js'
import { chatMessages, withoutUnansweredFiles } from './messages.js'
import { replyStream } from './stream.js'
import { messagesOf, newTurn, readTurns } from './turns.js'
import { unreadReply } from './unread.js'

export interface ChatTransportOptions extends Pick<
  CallOptions,
  'context' | 'timeout_ms' | 'priority' | 'on_busy'
> {
  /** Each user's chats are remembered apart. It is never sent. */
  user?: string | null
  /** The gateway keeps the history, as the conversation that has the chat's `id`. */
  conversation?: boolean
}

export interface PaperclipChatTransport extends ChatTransport<UIMessage> {
  /** With `conversation: true`, the messages of a conversation. A new one has none. */
  readonly load: <Message extends UIMessage = UIMessage>(id: string) => Promise<Message[]>
}

type Sending = Parameters<ChatTransport<UIMessage>['sendMessages']>[0]

// These two are the page's, not a transport's: a component may make a new transport at each render.
const startedHere = new WeakSet<Run>()
const stopping = new Set<string>()

/**
 * The SDK aborts a resumed stream for Stop, and also just before it resumes again, as it does under
 * StrictMode. So the cancel waits a microtask, in which `reconnectToStream` may call it off.
 */
function onStop(key: string, signal: AbortSignal | undefined, stop: () => void): void {
  stopping.delete(key)
  signal?.addEventListener('abort', () => {
    stopping.add(key)
    queueMicrotask(() => stopping.delete(key) && stop())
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
): PaperclipChatTransport
export function createChatTransport(
  client: Client,
  agent_id: string,
  action: string,
  options?: ChatTransportOptions,
): PaperclipChatTransport
export function createChatTransport(
  client: Client,
  agent: Contract | string,
  action: string,
  { user, conversation, context, timeout_ms, priority, on_busy }: ChatTransportOptions = {},
): PaperclipChatTransport {
  const agent_id = typeof agent === 'string' ? agent : agent.agent_id
  const keyOf = (chatId: string) => `chat:${JSON.stringify([chatId, user])}`
  const unreadOf = (chatId: string) => unreadReply(client, keyOf(chatId))

  async function takesFiles(): Promise<boolean> {
    const contracts = typeof agent === 'string' ? await client.agents() : [agent]
    const contract = contracts.find((one) => one.agent_id === agent_id)
    return declaresFiles(own(contract?.actions, action)?.input)
  }

  /** The id of the run to resume: one that this tab has not read, or a turn that is live. */
  async function toResume(chatId: string): Promise<string | undefined> {
    const unread = unreadOf(chatId).get()
    if (unread || !conversation) return unread
    return (await readTurns(client, chatId, 1)).find(isLive)?.paperclip_id
  }

  return {
    resumeStreamIsReplay: true,

    async sendMessages(sending) {
      check(sending)
      const { chatId, trigger, messageId, abortSignal } = sending
      const [messages, place] = conversation
        ? newTurn(sending.messages, trigger === 'regenerate-message' || messageId !== undefined)
        : [withoutUnansweredFiles(sending.messages)]
      const attached = unreadFiles(messages)
      if (attached.length && (await takesFiles())) await Promise.all(attached.map(readFile))
      const input = { ...sending.body, messages: chatMessages(messages) }
      const run = client.start(agent_id, action, input, {
        ...(place && { conversation_id: chatId, on_busy, ...place }),
        context: { ...context, ...(sending.metadata as object | undefined) },
        timeout_ms,
        priority,
        signal: abortSignal,
      })
      startedHere.add(run)
      const unread = unreadOf(chatId)
      unread.set(run.id)
      abortSignal?.addEventListener('abort', () => unread.forget(run.id))
      return replyStream(run, unread.markRead)
    },

    async reconnectToStream({ chatId, abortSignal }) {
      const unread = unreadOf(chatId)
      const finding = toResume(chatId)
      const stop = (id?: string) => {
        if (!id) return
        unread.forget(id)
        return client.run(id).cancel()
      }
      onStop(keyOf(chatId), abortSignal, () => void finding.then(stop).catch(ignore))
      const id = await finding
      if (!id) return null
      const run = client.run(id)
      // The request may still be on its way, and then the gateway would not know the run.
      const isOnItsWay = startedHere.has(run) && run.state.status === 'handshaking'
      try {
        // The gateway is asked even if the client has the run, so that it decides who may see it.
        const joinedAt = isOnItsWay ? 0 : (await client.snapshot(id)).last_seq
        return replyStream(run, unread.markRead, joinedAt)
      } catch (error) {
        if ((error as PaperclipError).code === 'unknown_run') return null
        throw error
      }
    },

    async load<Message>(id: string) {
      if (!conversation) {
        throw refusal('invalid_request', 'load needs the transport option "conversation: true".')
      }
      const turns = await readTurns(client, id)
      // A turn that is live now may have ended by the time that the chat resumes.
      const live = turns.findLast(isLive)
      if (live) unreadOf(id).set(live.paperclip_id)
      else unreadOf(id).forget()
      return turns.flatMap(messagesOf) as Message[]
    },
  }
}
