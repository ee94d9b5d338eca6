import type { Chat as Chat6 } from '@ai-sdk/react'
import { describe, expect, it, vi } from 'vitest'
import { createChatTransport } from '../../src/client/ai-sdk/index.js'
import { createClient } from '../../src/client/index.js'
import { chatWork } from '../support/chat-work.js'
import { startPair } from '../support/gateway.js'
import type { Script } from '../support/raw-agent.js'

const call = { id: 'call', name: 'find' }
const usage = { input_tokens: 3, output_tokens: 1 }
const looksUp: Script = (attempt) =>
  attempt
    .begin()
    .emit('delta', { text: 'Checking.' })
    .emit('paperclip_tool', { ...call, status: 'running', input: { order: 7 } })
const found = { ...call, status: 'completed', output: 'sent' }
const shouts: Script = (attempt) =>
  attempt.begin().complete({ text: attempt.request.input.messages.at(-1).content.toUpperCase() })

const partsOf = ({ parts }: any): string[] =>
  parts
    .filter(({ type }: any) => type !== 'data-completed')
    .map(({ type, text, state, errorText }: any) => text ?? errorText ?? state ?? type)

/** What holds for each version of the SDK. `notice` is what it shows of a withdrawn attempt. */
export function describeChats(Chat: typeof Chat6, notice?: string): void {
  async function setUp(script: Script) {
    const work = { ...chatWork, events: { cited: {} }, idempotent: true }
    const { agent, gateway } = await startPair(script, { work })
    /** The chat as another device opens it. */
    async function open(init = {}) {
      const client = createClient({ url: gateway.url })
      const transport = createChatTransport(client, 'worker', 'work', { conversation: true })
      return new Chat<any>({ id: 'c1', transport, messages: await transport.load('c1'), ...init })
    }
    const heard = () => agent.attempts.at(-1)!.request.input.messages.map((one: any) => one.content)
    return { agent, open, heard }
  }

  describe('a chat that is a conversation', () => {
    it('has tool calls in their place, live, resumed and loaded', async () => {
      const { agent, open } = await setUp(looksUp)
      const onToolCall = vi.fn()
      const chat = await open({ onToolCall })
      const sent = chat.sendMessage({ text: 'Where?' })
      await expect.poll(() => partsOf(chat.lastMessage)).toEqual(['Checking.', 'input-available'])
      const joined = await open()
      const resumed = joined.resumeStream()
      agent.attempts[0]!.emit('paperclip_tool', found)
        .emit('paperclip_tool', { ...call, status: 'failed', error: 'No stock.' })
        .emit('delta', { text: 'Shipped.' })
        .emit('paperclip_usage', usage)
        .complete({ text: 'Shipped.' })
      await Promise.all([sent, resumed])

      for (const { messages } of [chat, joined, await open()]) {
        expect(messages.map(partsOf)).toEqual([
          ['Where?'],
          ['Checking.', 'output-available', 'No stock.', 'Shipped.'],
        ])
        const tool = { type: 'tool-find', toolCallId: 'call', input: { order: 7 }, output: 'sent' }
        expect(messages[1].parts[1]).toMatchObject(tool)
        expect(messages[1].metadata).toEqual({ usage })
      }
      expect(onToolCall).not.toHaveBeenCalled()
    })

    it('sends only what is new, and branches on a regenerate or an edit', async () => {
      const { open, heard } = await setUp(shouts)
      const [chat, other] = [await open(), await open()]
      await other.sendMessage({ text: 'a' })
      await chat.sendMessage({ text: 'b' })
      expect(heard()).toEqual(['a', 'A', 'b'])

      const loaded = await open()
      await loaded.regenerate()
      expect(heard()).toEqual(['a', 'A', 'b'])
      await loaded.sendMessage({ text: 'c', messageId: loaded.messages[0].id })
      expect(heard()).toEqual(['c'])
      const reloaded = await open()
      await reloaded.resumeStream()
      expect(reloaded.messages.map(partsOf)).toEqual([['c'], ['C']])
    })

    it('withdraws the text and tool calls of a failed attempt, and keeps its events', async () => {
      const { agent, open } = await setUp(looksUp)
      const chat = await open()
      const sent = chat.sendMessage({ text: 'Where?' })
      await expect.poll(() => partsOf(chat.lastMessage)).toHaveLength(2)
      agent.script = shouts
      const retry_strategy = { type: 'exponential_backoff', base_delay_ms: 1 }
      agent.attempts[0]!.emit('cited', {}).fail({ retry_strategy })
      await sent
      const withdrawn = notice ? [`Checking.\n\n${notice}\n\n`, notice] : []
      expect(partsOf(chat.lastMessage)).toEqual([...withdrawn, 'data-cited', 'WHERE?'])
    })
  })
}
