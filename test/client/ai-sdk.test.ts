import { Chat } from '@ai-sdk/react'
import { build } from 'esbuild'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { createChatTransport } from '../../src/client/ai-sdk/index.js'
import { createClient, PaperclipError } from '../../src/client/index.js'
import { contract } from '../../src/gateway/backends/openai/contract.js'
import { auth, tokenFor } from '../react/users.js'
import { startPair, type Setup } from '../support/gateway.js'
import { hold, type Script } from '../support/raw-agent.js'
import { describeChats } from './ai-sdk-chats.js'

beforeEach(() => {
  const kept = new Map<string, string>()
  vi.stubGlobal('sessionStorage', { getItem: kept.get.bind(kept), setItem: kept.set.bind(kept) })
})
afterEach(() => vi.unstubAllGlobals())

const work = { input: contract.actions.chat!.input, events: { cited: {} }, idempotent: true }
const again = { retry_strategy: { type: 'exponential_backoff', base_delay_ms: 1 } }
const hello: Script = (attempt) => attempt.begin().emit('delta', { text: 'Hel' })
const done: Script = (attempt) => attempt.begin().complete({ text: 'Done' })

const partsOf = (chat: Chat<any>, type: string) =>
  chat.lastMessage?.role === 'assistant'
    ? chat.lastMessage.parts.filter((part: any) => part.type === type)
    : []
const textOf = (chat: Chat<any>) =>
  partsOf(chat, 'text')
    .map((part: any) => part.text)
    .join('|')
const shows = (chat: Chat<any>, text: string) => expect.poll(() => textOf(chat)).toBe(text)

async function setUp(script: Script, setup: Setup = {}) {
  const { agent, gateway } = await startPair(script, { work, ...setup })
  const connect = (options = {}) => createClient({ url: gateway.url, ...options })
  /** With a client of its own, this is the chat after a reload. */
  const open = ({ client = connect(), user, ...init }: any = {}) =>
    new Chat<any>({
      id: 'chat',
      transport: createChatTransport(client, 'worker', 'work', { user }),
      ...init,
    })
  const client = connect()
  return { agent, connect, open, client, chat: open({ client }) }
}

describe('a reply', () => {
  it('has reasoning, text, progress, declared events and the result', async () => {
    const { agent, chat } = await setUp((attempt) =>
      attempt
        .begin()
        .emit('delta', { text: 'Hm', channel: 'reasoning' })
        .emit('progress', { percent: 10, message: 'Reading' })
        .emit('delta', { text: 'Hel' })
        .emit('cited', { page: 3 })
        .emit('progress', { percent: 90 })
        .emit('delta', { text: 'lo' })
        .complete({ text: 'Hello' }),
    )
    await chat.sendMessage({ text: 'Hi' })
    expect(chat.status).toBe('ready')
    expect(chat.lastMessage).toMatchObject({
      id: agent.attempts[0]!.request.paperclip_id,
      parts: [
        { type: 'reasoning', text: 'Hm', state: 'done' },
        { type: 'data-progress', data: { percent: 90, message: 'Reading' } },
        { type: 'text', text: 'Hel', state: 'done' },
        { type: 'data-cited', data: { page: 3 } },
        { type: 'text', text: 'lo', state: 'done' },
        { type: 'data-completed', data: { status: 'success', data: { text: 'Hello' } } },
      ],
    })
    agent.script = done
    await chat.sendMessage({ text: 'Thanks' })
    expect(agent.attempts[1]!.request.input.messages[1].content).toBe('Hello')
  })

  it.each([
    ['', { text: 'Whole' }, 'Whole'],
    ['', { n: 1 }, '```json\n{\n  "n": 1\n}\n```'],
    ['Who', { text: 'Whole' }, 'Whole'],
    ['Whole\n', 'Whole', 'Whole\n'],
    ['Looking.', { text: 'Found.' }, 'Looking.|Found.'],
    ['Counted.', { n: 1 }, 'Counted.'],
  ])('that streamed %j and returned %j reads %j', async (text, result, shown) => {
    const { chat } = await setUp((attempt) => {
      attempt.begin()
      if (text) attempt.emit('delta', { text })
      attempt.complete(result)
    })
    await chat.sendMessage({ text: 'Hi' })
    expect(textOf(chat)).toBe(shown)
  })

  it('keeps its text when the run fails, and is regenerated as a new run', async () => {
    const { agent, chat } = await setUp((attempt) =>
      attempt.begin().emit('delta', { text: 'Hel' }).fail({ code: 'no_credit' }),
    )
    await chat.sendMessage({ text: 'Hi' })
    expect(chat.error).toBeInstanceOf(PaperclipError)
    expect(chat.error).toMatchObject({
      code: 'no_credit',
      failure: { traceback_id: expect.any(String) },
    })
    expect(partsOf(chat, 'text')).toMatchObject([{ text: 'Hel', state: 'done' }])

    agent.script = done
    await chat.regenerate()
    const [first, second] = agent.attempts.map(({ request }) => request)
    expect(second.input).toEqual(first.input)
    expect(second.paperclip_id).not.toBe(first.paperclip_id)
    expect([chat.messages.length, textOf(chat), chat.error]).toEqual([2, 'Done', undefined])
  })

  it('marks text that a retry withdrew, and leaves it out of a replay and of history', async () => {
    const { agent, chat, open, client } = await setUp((attempt) =>
      attempt.request.attempt === 1
        ? attempt.begin().emit('progress', { percent: 50 }).emit('delta', { text: 'No' }).ask()
        : attempt.begin().emit('delta', { text: 'Yes' }).complete({ text: 'Yes' }),
    )
    const sent = chat.sendMessage({ text: 'Hi' })
    await shows(chat, 'No')
    agent.attempts[0]!.fail(again)
    await sent
    expect(chat.lastMessage.parts.slice(0, 4)).toEqual([
      expect.objectContaining({ type: 'data-progress', data: {} }),
      expect.objectContaining({
        text: 'No\n\n[Withdrawn: the agent is starting again.]\n\n',
        providerMetadata: { paperclip: { withdrawn: true } },
      }),
      expect.objectContaining({ data: expect.objectContaining({ status: 'closed' }) }),
      expect.objectContaining({ text: 'Yes' }),
    ])

    const remounted = open({ client, messages: structuredClone(chat.messages) })
    await remounted.resumeStream()
    expect(textOf(remounted)).toBe('Yes')

    agent.script = done
    await chat.sendMessage({ text: 'Sure?' })
    expect(agent.attempts[2]!.request.input.messages[1].content).toBe('Go ahead?\n\nYes')
  })

  it('asks a question, which can be answered after a reload and stays in history', async () => {
    const { agent, chat, open, connect } = await setUp((attempt) =>
      attempt.begin().emit('delta', { text: 'Ready.' }).ask('q1', { type: 'boolean' }),
    )
    void chat.sendMessage({ text: 'Hi' })
    await shows(chat, 'Ready.')
    const reloaded = open({ messages: [chat.messages[0]] })
    const resumed = reloaded.resumeStream()
    await expect
      .poll(() => partsOf(reloaded, 'data-input_required'))
      .toMatchObject([{ data: { question_id: 'q1', status: 'open', schema: { type: 'boolean' } } }])
    await connect().answer(reloaded.lastMessage.id, 'q1', true)
    agent.attempts[0]!.emit('delta', { text: 'Sent.' }).complete({ text: 'Sent.' })
    await resumed

    agent.script = done
    await reloaded.sendMessage({ text: 'Thanks' })
    expect(agent.attempts[1]!.request.input.messages).toEqual([
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: 'Ready.\n\nGo ahead?' },
      { role: 'user', content: 'true' },
      { role: 'assistant', content: 'Sent.' },
      { role: 'user', content: 'Thanks' },
    ])
  })

  it('says so when someone else cancels the run', async () => {
    const { chat, connect } = await setUp(hello)
    const sent = chat.sendMessage({ text: 'Hi' })
    await shows(chat, 'Hel')
    await connect().cancel(chat.lastMessage.id, 'Too dear')
    await sent
    expect(chat.status).toBe('ready')
    expect(partsOf(chat, 'data-cancelled')).toMatchObject([{ data: { reason: 'Too dear' } }])
  })
})

describe('a request', () => {
  const file = (mediaType: string, url = `data:${mediaType};base64,AA==`) => ({
    text: 'Look',
    files: [{ type: 'file', mediaType, filename: 'a', url }],
  })

  it('carries system messages, images, body and metadata', async () => {
    const { agent, open } = await setUp(done)
    const system = { id: 's', role: 'system', parts: [{ type: 'text', text: 'Be brief.' }] }
    const options = { body: { temperature: 0 }, metadata: { page: 'home' } }
    await open({ messages: [system] }).sendMessage(file('image/png') as any, options)
    const { input, context } = agent.attempts[0]!.request
    const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,AA==' } }
    expect(context.page).toBe('home')
    expect(input).toEqual({
      temperature: 0,
      messages: [
        { role: 'system', content: 'Be brief.' },
        { role: 'user', content: [image, { type: 'text', text: 'Look' }] },
      ],
    })
  })

  it.each<[string, any, any?]>([
    [
      'the file "a"',
      {
        files: [
          {
            type: 'file',
            filename: 'a',
            mediaType: 'application/pdf',
            url: 'https://example.com/a',
          },
        ],
      },
    ],
    ['"data-pin" part', { parts: [{ type: 'data-pin', data: 1 }] }],
    ['already a reply', { role: 'assistant', parts: [] }],
    ['headers', { text: 'Hi' }, { headers: { a: 'b' } }],
    ['body.messages', { text: 'Hi' }, { body: { messages: [] } }],
    ['metadata', { text: 'Hi' }, { metadata: 'note' }],
    ['colour', { text: 'Hi' }, { body: { colour: 'red' } }],
  ])('is refused rather than sent in part: %s', async (cause, message, options) => {
    const { agent, chat } = await setUp(done)
    await chat.sendMessage(message, options)
    expect(chat.error).toMatchObject({ kind: 'contract', message: expect.stringContaining(cause) })
    expect([chat.messages.length, agent.attempts.length]).toEqual([1, 0])
  })
})

describe('Stop', () => {
  it('cancels the run, and keeps its text', async () => {
    const { agent, chat } = await setUp(hello)
    void chat.sendMessage({ text: 'Hi' })
    await shows(chat, 'Hel')
    await chat.stop()
    await expect.poll(() => agent.cancels).toHaveLength(1)
    expect([chat.status, textOf(chat)]).toEqual(['ready', 'Hel'])
  })

  it('cancels before the handshake', async () => {
    const { agent, chat, connect } = await setUp(() => {})
    void chat.sendMessage({ text: 'Hi' })
    const { paperclip_id } = (await agent.attempt()).request
    await chat.stop()
    await expect(connect().run(paperclip_id).result).rejects.toMatchObject({ code: 'cancelled' })
    expect([chat.status, chat.messages.length]).toEqual(['ready', 1])
  })

  it.each(['connecting', 'streaming'])('cancels a resumed run while %s', async (when) => {
    const { agent, chat, open } = await setUp(hello)
    void chat.sendMessage({ text: 'Hi' })
    await shows(chat, 'Hel')
    const reloaded = open()
    void reloaded.resumeStream()
    if (when === 'streaming') await shows(reloaded, 'Hel')
    await reloaded.stop()
    await expect.poll(() => agent.cancels).toHaveLength(1)
  })
})

describe('resuming', () => {
  it('again does not cancel, and replaces the saved part of the reply', async () => {
    const { agent, chat, open } = await setUp(hello)
    void chat.sendMessage({ text: 'Hi' })
    await shows(chat, 'Hel')
    const reloaded = open({ messages: structuredClone(chat.messages) })
    void reloaded.resumeStream()
    void reloaded.resumeStream()
    await expect.poll(() => reloaded.status).toBe('streaming')
    const resumed = reloaded.resumeStream()
    agent.attempts[0]!.emit('delta', { text: 'lo' })
    await shows(reloaded, 'Hello')
    agent.attempts[0]!.complete({ text: 'Hello' })
    await resumed
    expect(partsOf(reloaded, 'data-completed')).toHaveLength(1)
    expect([reloaded.messages.length, agent.attempts.length, agent.cancels]).toEqual([2, 1, []])
  })

  it('shows a run that has ended in a few updates, however long it was', async () => {
    const { chat, open, client } = await setUp((attempt) => {
      attempt.begin()
      for (let n = 0; n < 100; n++) attempt.emit('delta', { text: 'x' }).emit('progress', {})
      attempt.complete()
    })
    await chat.sendMessage({ text: 'Hi' })
    const reloaded = open({ client })
    const update = vi.fn()
    reloaded['~registerMessagesCallback'](update)
    await reloaded.resumeStream()
    expect(reloaded.lastMessage).toEqual(chat.lastMessage)
    expect(update.mock.calls.length).toBeLessThan(10)
  })

  it.each(['completed', 'failed', 'stopped'])(
    'does not bring back a %s reply that the user has deleted',
    async (ending) => {
      const { agent, chat, open } = await setUp(hello)
      const sent = chat.sendMessage({ text: 'Hi' })
      await shows(chat, 'Hel')
      if (ending === 'stopped') await chat.stop()
      else if (ending === 'failed') agent.attempts[0]!.fail({ code: 'no_credit' })
      else agent.attempts[0]!.complete()
      await sent
      const reloaded = open({ messages: chat.messages.slice(0, 1) })
      await reloaded.resumeStream()
      expect([reloaded.status, reloaded.messages.length]).toEqual(['ready', 1])
    },
  )

  it('finds a run whose request is still on its way', async () => {
    const { agent, connect, open } = await setUp(hold)
    let release!: () => void
    const held = new Promise<void>((resolve) => (release = resolve))
    const slow: typeof fetch = async (url, init) => {
      if (init?.method === 'POST') await held
      return fetch(url, init)
    }
    const client = connect({ fetch: slow })
    const first = open({ client })
    void first.sendMessage({ text: 'Hi' })
    await expect.poll(() => first.status).toBe('submitted')
    const remounted = open({ client })
    void remounted.resumeStream()
    await expect.poll(() => remounted.status).toBe('submitted')
    release()
    ;(await agent.attempt()).complete('Late')
    await shows(remounted, 'Late')
  })

  it("finds nothing of another chat's or another user's", async () => {
    const { connect, open } = await setUp(done, { auth })
    let token = await tokenFor('ann')
    const client = connect({ token: () => token })
    const resumed = async (init: object) => {
      const chat = open({ client, ...init })
      await chat.resumeStream()
      return [chat.status, textOf(chat)]
    }
    await open({ client, user: 'ann' }).sendMessage({ text: 'Hi' })
    expect(await resumed({ user: 'ann' })).toEqual(['ready', 'Done'])
    expect(await resumed({ user: 'ann', id: 'other' })).toEqual(['ready', ''])
    expect(await resumed({ user: 'bob' })).toEqual(['ready', ''])
    token = await tokenFor('bob')
    expect(await resumed({ user: 'ann' })).toEqual(['ready', ''])
  })
})

describeChats(Chat, '[Withdrawn: the agent is starting again.]')

it('bundles for a browser with nothing but the client', async () => {
  const entryPoints = ['src/client/ai-sdk/index.ts']
  const { metafile } = await build({ entryPoints, bundle: true, metafile: true, write: false })
  const inputs = Object.keys(metafile.inputs)
  expect(inputs.filter((path) => !/^src\/(client|protocol)\//.test(path))).toEqual([])
})
