/** What the client and `useChat` make of a durable run. */
import { Chat } from '@ai-sdk/react'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { createChatTransport } from '../../src/client/ai-sdk/index.js'
import { createClient, type Client } from '../../src/client/index.js'
import { scriptedClient } from '../../src/testing/index.js'
import { DAY_MS, durablePair, park, step } from '../support/durable-agent.js'

beforeEach(() => {
  const kept = new Map<string, string>()
  vi.stubGlobal('sessionStorage', { getItem: kept.get.bind(kept), setItem: kept.set.bind(kept) })
})
afterEach(() => vi.unstubAllGlobals())

it('shows when a run wakes, and reruns it with its steps', async () => {
  const { gateway, next } = await durablePair()
  const client = createClient({ url: gateway.url })
  const run = client.start('worker', 'work')
  const wakeAt = Date.now() + DAY_MS
  park(step((await next(0)).emit('delta', { text: 'a' }), 'load'), { wake_at: wakeAt })
  await expect
    .poll(() => run.state)
    .toMatchObject({ status: 'queued', text: 'a', wake_at: new Date(wakeAt).toISOString() })
  await run.cancel()
  await expect.poll(() => run.state).not.toHaveProperty('wake_at')

  const again = client.call('worker', 'work', {}, { rerun_of: run.id })
  const second = await next(1)
  expect(second.records).toMatchObject([{ name: 'load' }])
  second.complete('done')
  expect((await again).data).toBe('done')
})

it("lists a scripted client's questions, live", async () => {
  const client = scriptedClient({ a: { b: async (_, run) => ({ data: await run.ask('Go?') }) } })
  const counts: number[] = []
  client.watchQuestions({}, ({ questions }) => counts.push(questions.length))
  const run = client.start('a', 'b')
  await expect.poll(() => counts).toEqual([0, 1])
  const { paperclip_id, question_id } = (await client.questions()).questions[0]!
  await client.answer(paperclip_id, question_id, true)
  expect([(await run.result).data, counts]).toEqual([true, [0, 1, 0]])
})

describe('a chat', () => {
  const ASKED = { question_id: 'q1', question: 'Go ahead?' }
  const outline = (chat: Chat<any>) =>
    chat.lastMessage?.parts.map((part: any) => part.text ?? `${part.type} ${part.data.status}`)
  const shows = (chat: Chat<any>, ...parts: unknown[]) =>
    expect.poll(() => outline(chat)).toEqual(parts)

  async function startChat() {
    const pair = await durablePair()
    const connect = () => createClient({ url: pair.gateway.url })
    const open = (client: Client) =>
      new Chat<any>({ id: 'chat', transport: createChatTransport(client, 'worker', 'work') })
    const client = connect()
    const chat = open(client)
    void chat.sendMessage({ text: 'Hi' })
    const first = step((await pair.next(0)).emit('delta', { text: 'a' }), 'load')
    await shows(chat, 'a')
    /** With the chat's own client, this is a remount. */
    async function reload(over = connect()) {
      const reloaded = open(over)
      void reloaded.resumeStream()
      return reloaded
    }
    return { ...pair, chat, client, first, reload }
  }

  it('keeps its text across a wake, after a reload too', async () => {
    const { chat, first, next, reload } = await startChat()
    park(first)
    const second = (await next(1)).emit('delta', { text: 'b' })
    await shows(chat, 'ab')
    const reloaded = await reload()
    await shows(reloaded, 'ab')
    second.complete('ab')
    for (const one of [chat, reloaded]) await shows(one, 'ab', 'data-completed success')
  })

  it('shows restated text and a restated question once', async () => {
    const { gateway, chat, client, first, next, reload } = await startChat()
    first.emit('input_required', ASKED)
    await shows(chat, 'a', 'data-input_required open')
    first.cut()
    const second = await next(1)
    await gateway.answer(first.request.paperclip_id, true)
    second.emit('delta', { text: 'b' }).complete('ab')
    await shows(chat, 'a', 'data-input_required answered', 'b', 'data-completed success')
    const reloaded = await reload(client)
    await expect.poll(() => outline(reloaded)?.length).toBeGreaterThan(2)
    expect(
      outline(reloaded)
        .filter((part: string) => !part.startsWith('data-'))
        .join(''),
    ).toBe('ab')
  })

  it('withdraws text that is not all restated', async () => {
    const { chat, first, next } = await startChat()
    first.emit('delta', { text: 'X' }, { step: 'unfinished' }).cut()
    ;(await next(1)).emit('delta', { text: 'b' }).complete('ab')
    await shows(chat, expect.stringMatching(/^aX\s+\[Withdrawn/), 'ab', 'data-completed success')
  })

  it("closes a question whose time is up, and does not send a supervisor's back", async () => {
    const { agent, chat, first } = await startChat()
    first.emit('input_required', { ...ASKED, scope: 'refunds', timeout_ms: 50 })
    await shows(chat, 'a', 'data-input_required closed')
    first.complete('a')
    await expect.poll(() => chat.status).toBe('ready')
    void chat.sendMessage({ text: 'More' })
    const { messages } = (await agent.attempt(1)).request.input
    expect(messages.map(({ content }: any) => content)).toEqual(['Hi', 'a', 'More'])
    await chat.stop()
  })
})
