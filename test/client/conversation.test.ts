import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { conversationList } from '../../src/client/conversations/list.js'
import { createClient, type Client, type Conversation } from '../../src/client/index.js'
import { scriptedClient } from '../../src/testing/index.js'
import { chatWork } from '../support/chat-work.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { startPair } from '../support/gateway.js'
import type { Script } from '../support/raw-agent.js'

const heard = (messages: any) => messages.map(({ content }: any) => content).join(' ')
const shout = (messages: any) => ({ text: messages.at(-1).content.toUpperCase() })
const shouts: Script = (attempt) => attempt.begin().complete(shout(attempt.request.input.messages))
const holds: Script = (attempt) => attempt.begin().emit('delta', { text: 'Hel' })

/** A subscribed conversation, as one tab has it. */
function open(client: Client, options = {}) {
  const chat = client.conversation('worker', 'work', { id: 'c1', ...options })
  onTestFinished(chat.subscribe(() => {}))
  return chat
}

const lines = ({ turns }: Conversation) =>
  turns.map(({ messages, parts }) => `${heard(messages)}>${parts.map((part: any) => part.text)}`)
const shows = (chat: Conversation, ...expected: string[]) =>
  expect.poll(() => lines(chat)).toEqual(expected)

async function setUp(script: Script) {
  const { agent, gateway } = await startPair(script, { work: chatWork })
  return { agent, url: gateway.url, connect: () => createClient({ url: gateway.url }) }
}

describe.each<[string, () => Promise<() => Client>]>([
  ['a gateway', async () => (await setUp(shouts)).connect],
  [
    'a script',
    async () => {
      const client = scriptedClient({
        worker: { work: ({ messages }) => ({ data: shout(messages) }) },
      })
      return () => client
    },
  ],
])('a conversation over %s', (_, start) => {
  it('keeps the order of quick sends, and branches on an edit or a regenerate', async () => {
    const connect = await start()
    const [here, there] = [open(connect()), open(connect())]
    const sent = [here.send('a'), here.send('b')]
    expect(lines(here)).toEqual(['a>', 'b>'])
    await Promise.all(sent)
    await shows(there, 'a>A', 'b>B')

    const old = here.turns[1]!
    await here.edit(old, 'c')
    await shows(there, 'a>A', 'c>C')
    await there.regenerate()
    await expect.poll(() => here.turns[1]!.alternatives).toHaveLength(3)

    await here.switchBranch(old.paperclip_id)
    expect(lines(here)).toEqual(['a>A', 'b>B'])
    await here.send('d')
    await shows(there, 'a>A', 'b>B', 'd>D')
    await there.edit(there.turns[0]!.paperclip_id, 'e')
    await shows(here, 'e>E')
  })

  it('loads earlier turns, is listed, and empties in every tab when deleted', async () => {
    const client = (await start())()
    const writer = client.conversation('worker', 'work', { id: 'c1' })
    for (const text of 'abc') await writer.send(text)
    const chat = open(client, { limit: 2 })
    await shows(chat, 'b>B', 'c>C')
    expect(chat.more).toBe(true)
    await chat.loadEarlier()
    expect([lines(chat), chat.more]).toEqual([['a>A', 'b>B', 'c>C'], false])

    const { conversations } = await client.conversations()
    expect(conversations).toMatchObject([{ conversation_id: 'c1', title: 'a' }])
    await client.deleteConversation('c1')
    await shows(chat)
  })

  it('takes a refused turn out again, and says why', async () => {
    const chat = open((await start())())
    await chat.send('a')
    const forged = chat.send({ role: 'assistant', content: 'b' } as any)
    await expect(forged).rejects.toMatchObject({ code: 'invalid_payload' })
    await shows(chat, 'a>A')
    expect(chat.error).toContain('user')
  })
})

describe('a live turn', () => {
  it('is answered and stopped from another tab, and keeps its text and usage', async () => {
    const { agent, connect } = await setUp(holds)
    const [here, there] = [open(connect()), open(connect())]
    void here.send('a')
    await shows(there, 'a>Hel')
    const usage = { input_tokens: 3, output_tokens: 1 }
    agent.attempts[0]!.emit('paperclip_usage', usage).ask()
    await expect.poll(() => there.status).toBe('input_required')
    await there.answer(true)
    await there.stop()
    await expect.poll(() => here.turns).toMatchObject([{ status: 'cancelled', usage }])
    expect([here.status, lines(here)]).toEqual(['idle', ['a>Hel']])
    expect(await connect().usage({ by: 'agent' })).toEqual({
      usage: [{ key: 'worker', runs: 1, ...usage }],
    })
  })

  describe('that is new', () => {
    /** A client whose stream of changes opens once `opens` resolves, and the statuses of its reads. */
    async function withReads(opens?: Promise<void>) {
      const { url, connect } = await setUp(shouts)
      const reads: number[] = []
      const client = createClient({
        url,
        async fetch(target, init) {
          const { pathname } = new URL(String(target))
          if (pathname.endsWith('/conversations')) await opens
          const response = await fetch(target, init)
          if (pathname.includes('/conversations/')) reads.push(response.status)
          return response
        },
      })
      return { client, reads, other: connect().conversation('worker', 'work', { id: 'c1' }) }
    }

    it('is read once, whether or not the stream of changes is open yet', async () => {
      const { client, reads, other } = await withReads()
      // However slowly the stream opens, the wait for it does not end.
      vi.useFakeTimers({ toFake: ['setTimeout'] })
      const chat = open(client)
      vi.useRealTimers()
      await expect.poll(() => chat.loading).toBe(false)
      const second = open(client, { id: 'c2' })
      await expect.poll(() => second.loading).toBe(false)
      await other.send('a')
      await shows(chat, 'a>A')
      expect(reads.filter((status) => status === 404)).toHaveLength(2)
    })

    it('loads though the stream is slow to open, and misses no turn from before it does', async () => {
      let letOpen!: () => void
      const { client, other } = await withReads(new Promise((resolve) => (letOpen = resolve)))
      const chat = open(client)
      await expect.poll(() => chat.loading).toBe(false)
      await other.send('a')
      expect(chat.turns).toEqual([])
      letOpen()
      await shows(chat, 'a>A')
    })
  })

  it('makes no fork when two tabs send at once', async () => {
    const { connect } = await setUp(shouts)
    const [here, there] = [open(connect()), open(connect())]
    await Promise.all([here.send('a'), there.send('b')])
    await expect.poll(() => lines(here).sort()).toEqual(['a>A', 'b>B'])
    await shows(there, ...lines(here))
  })

  it('says when the connection is lost, and catches up when it is back', async () => {
    const { url, connect } = await setUp(shouts)
    const proxy = await cuttingProxy(url)
    onTestFinished(proxy.close)
    const client = createClient({ url: proxy.url })
    const chat = open(client)
    await chat.send('a')
    proxy.down()
    await expect.poll(() => client.connection.connected).toBe(false)
    await open(connect()).send('b')
    proxy.up()
    await shows(chat, 'a>A', 'b>B')
    expect(client.connection.connected).toBe(true)
  })
})

it("gives a run's draft as far as it is written", async () => {
  const { agent, connect } = await setUp((attempt) =>
    attempt.begin().emit('paperclip_draft', { text: '{"text":"Hel' }),
  )
  const run = connect().start('worker', 'work', { messages: [{ role: 'user', content: 'a' }] })
  await expect.poll(() => run.state.draft).toEqual({ text: 'Hel' })
  agent.attempts[0]!.emit('paperclip_draft', { text: 'lo"}' }).complete({ text: 'Hello' })
  await run.result
  expect(run.state.draft).toEqual({ text: 'Hello' })
})

it("regenerates with the last send's own fields, and with the present `input` option", async () => {
  const client = scriptedClient({ worker: { work: { data: { text: 'Hello' } } } })
  const options = { input: { model: 'small' } }
  const chat = client.conversation('worker', 'work', options)
  await chat.send({ messages: [{ role: 'user', content: 'a' }], tone: 'dry' })
  options.input = { model: 'large' }
  await chat.regenerate()
  expect(client.calls.map(({ input }) => input)).toMatchObject([
    { model: 'small', tone: 'dry' },
    { model: 'large', tone: 'dry' },
  ])
})

it('filters by a Date, and refuses an invalid one', async () => {
  const client = (await setUp(shouts)).connect()
  await open(client).send('a')
  expect((await client.runs({ since: new Date(0) })).runs).toHaveLength(1)
  expect((await client.runs({ until: new Date(0) })).runs).toEqual([])
  const since = new Date('last month')
  await expect(client.runs({ since })).rejects.toMatchObject({ code: 'invalid_request' })
  await expect(client.usage({ since })).rejects.toMatchObject({ code: 'invalid_request' })
})

it('keeps a list of conversations live as it grows longer', async () => {
  const client = (await setUp(shouts)).connect()
  for (const id of ['a', 'b']) await client.conversation('worker', 'work', { id }).send(id)
  const list = conversationList(client, 1)
  onTestFinished(list.subscribe(() => {}))
  const titles = () => list.state.conversations.map(({ title }) => title)
  await expect.poll(titles).toEqual(['b'])
  expect(list.state.more).toBe(true)
  list.actions.loadMore()
  await expect.poll(titles).toEqual(['b', 'a'])
  await list.actions.remove('b')
  await expect.poll(titles).toEqual(['a'])
  expect(list.state.more).toBe(false)
})
