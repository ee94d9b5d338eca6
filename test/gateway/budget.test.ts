import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { describe, expect, it } from 'vitest'
import { envelope, newId, request } from '../support/caller.js'
import { onSharedStore } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { echoOrHold, hold, type Script } from '../support/raw-agent.js'
import { MB, openSocket, postBytes, sendAndStall, smallHeapPair } from '../support/small-heap.js'

/** Enough 9 MB messages to overfill the heap. */
const MANY = 16
/** For what only the edges decide, which need not be shown on each store. */
const itOnSqlite = it.skipIf(onSharedStore)
const text = 'x'.repeat(9 * MB)
const patiently = { timeout: 50_000, interval: 100 }

const times = <Value>(count: number, make: (index: number) => Value): Value[] =>
  Array.from({ length: count }, (_, index) => make(index))

/** Starts, and keeps only the length of the input, to spare the test's own memory. */
const measure: Script = (attempt) => {
  attempt.request.input = { length: attempt.request.input.text?.length }
  attempt.begin()
}

type Pair = Awaited<ReturnType<typeof smallHeapPair>>

/** Posts a message until it is not refused as `overloaded`, and gives the status. */
async function insist({ gateway }: Pair, message: Buffer): Promise<number> {
  for (;;) {
    const status = await postBytes(gateway.url, message)
    if (status !== 503) return status
  }
}

describe('large inputs', () => {
  const message = JSON.stringify(request({ input: { text } }))
  const bytes = Buffer.from(message)

  async function expectAllArrived({ agent, memory, bytesInFlight }: Pair, count = MANY) {
    await expect.poll(() => agent.attempts.length, patiently).toBe(count)
    expect(agent.attempts.map((one) => one.request.input.length)).toEqual(
      times(count, () => 9 * MB),
    )
    await expect.poll(bytesInFlight).toBe(0)
    await expect.poll(memory).toBeLessThan(70 * MB)
  }

  it('are taken from many callers at once, and are not kept while their runs live', async () => {
    const pair = await smallHeapPair(measure)
    const replies = await Promise.all(times(MANY, () => insist(pair, bytes)))
    expect(replies).toEqual(times(MANY, () => 202))
    await expectAllArrived(pair)
  })

  itOnSqlite('are taken from many WebSockets at once, and are not kept', async () => {
    const pair = await smallHeapPair(measure)
    for (const ws of await Promise.all(times(MANY, () => openSocket(pair.gateway.url))))
      ws.send(bytes, { binary: false })
    await expectAllArrived(pair)
  })

  itOnSqlite('are not kept for callers who wait, in any dialect', async () => {
    const pair = await smallHeapPair(measure, { bridges: ['mcp', 'a2a'] })
    const { url } = pair.gateway
    const call = { name: 'worker__work', arguments: { text } }
    const posts = {
      '/api/paperclip': () => request({ input: { text } }),
      '/api/agent/execute': () => ({
        version: 'v1.3',
        requestId: `req_${randomUUID()}`,
        action: 'work',
        payload: { text },
      }),
      '/mcp': () => ({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: call }),
      '/a2a/worker': () => ({
        jsonrpc: '2.0',
        id: 1,
        method: 'SendMessage',
        params: { message: { messageId: randomUUID(), parts: [{ data: { text } }] } },
      }),
    }
    let sent = 0
    for (const [path, body] of Object.entries(posts)) {
      for (let count = 0; count < MANY / 4; count++) {
        const accept = path === '/mcp' ? 'application/json, text/event-stream' : '*/*'
        const headers = { 'content-type': 'application/json', 'a2a-version': '1.0', accept }
        fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body()) })
          .then((reply) => reply.text())
          .catch(() => {})
        await pair.agent.attempt(sent++)
      }
    }
    await expectAllArrived(pair, sent)
  })

  it('leave a long queue a few at a time', async () => {
    const pair = await smallHeapPair(measure, { worker: { max_concurrent: MANY } })
    await Promise.all(times(MANY, () => pair.gateway.start()))
    await pair.agent.attempt(MANY - 1)
    for (let count = 0; count < MANY; count++) await insist(pair, bytes)
    for (const attempt of pair.agent.attempts.splice(0)) attempt.complete()
    await expectAllArrived(pair)
  })

  itOnSqlite('wait for a sender who has stalled only until it is cut off', async () => {
    const pair = await smallHeapPair(measure, { paperclip: { max_bytes_in_flight: MB } })
    const start = message.slice(0, MB)
    const stalled = sendAndStall(pair.gateway.url, 'POST /api/paperclip', start, message.length)
    await expect.poll(pair.bytesInFlight).toBe(message.length)
    const closed = new Promise((resolve) => stalled.resume().on('close', resolve))
    expect((await pair.gateway.post(message, { prefer: 'respond-async' })).status).toBe(202)
    await closed
  })

  itOnSqlite('are refused once they have waited too long, while small ones pass', async () => {
    const pair = await smallHeapPair(echoOrHold, { paperclip: { max_bytes_in_flight: MB } })
    const { gateway } = pair
    const slow = sendAndStall(gateway.url, 'POST /api/paperclip', text.slice(0, MB), 10 * MB)
    const trickle = setInterval(() => slow.write(text.slice(0, 20_000)), 100)
    slow.on('close', () => clearInterval(trickle))
    await expect.poll(pair.bytesInFlight).toBe(10 * MB)
    const large = gateway.post(message)
    expect((await gateway.call({ input: { n: 1 } })).data).toEqual({ n: 1 })
    const refused = await large
    expect(refused).toMatchObject({ status: 503, code: 'overloaded' })
    expect(refused.metadata.error).toContain('paperclip.max_bytes_in_flight')
    slow.destroy()
    await expect.poll(pair.bytesInFlight).toBe(0)
  })
})

it('keeps nothing of callers who join a run with its large request, and hang up', async () => {
  const { gateway, memory, bytesInFlight } = await smallHeapPair(hold)
  const fields = { paperclip_id: newId(), input: { text: text.slice(0, MB) } }
  await gateway.reaches(await gateway.start(fields), { status: 'running' })
  const before = await memory()
  const body = JSON.stringify(request(fields))
  const callers = times(60, () => sendAndStall(gateway.url, 'POST /api/paperclip', body))
  await expect.poll(() => callers.filter((one) => one.writableLength > 0)).toEqual([])
  // Uploads take turns, so this one comes after the others.
  await gateway.start(fields)
  await expect.poll(bytesInFlight).toBe(0)
  for (const caller of callers) caller.destroy()
  await expect.poll(memory).toBeLessThan(before + 10 * MB)
  expect((await gateway.snapshot(fields.paperclip_id)).status).toBe('running')
})

describe('large results', () => {
  it('are all stored when they arrive at once', async () => {
    const { gateway, agent, bytesInFlight } = await smallHeapPair(hold)
    const lengths = times(MANY, () => gateway.call().then(({ data }) => data.text.length))
    await agent.attempt(MANY - 1)
    for (const attempt of agent.attempts) attempt.complete({ text })
    expect(await Promise.all(lengths)).toEqual(times(MANY, () => 9 * MB))
    await expect.poll(bytesInFlight).toBe(0)
  })

  const get = (path: (id: string) => string) => (url: string, id: string) =>
    sendAndStall(url, `GET /api/paperclip${path(id)}`)
  const post = (path: string, body: (id: string) => object) => (url: string, id: string) =>
    sendAndStall(url, `POST ${path}`, JSON.stringify(body(id)))
  type Reader = { destroy(): void }
  const readers: Record<string, (url: string, id: string) => Reader | Promise<Reader>> = {
    'a reply': post('/api/paperclip', (paperclip_id) => request({ paperclip_id })),
    'a journal': get((id) => `/runs/${id}/events`),
    'the feed': get(() => '/events'),
    'a WebSocket': async (url, paperclip_id) => {
      const ws = await openSocket(url)
      ws.send(JSON.stringify(envelope('watch', { paperclip_id })))
      await once(ws, 'message')
      ws.pause()
      return { destroy: () => ws.terminate() }
    },
    'an A2A task': post('/a2a/worker', (id) => ({
      jsonrpc: '2.0',
      id: 1,
      method: 'SubscribeToTask',
      params: { id },
    })),
  }

  it.each(Object.keys(readers).slice(0, onSharedStore ? 2 : undefined))(
    'are not copied for each stalled reader of %s',
    async (kind) => {
      const { gateway, agent, memory, bytesInFlight } = await smallHeapPair(hold, {
        bridges: ['a2a'],
      })
      const id = await gateway.start()
      const attempt = await agent.attempt()
      const stalled = await Promise.all(times(MANY, async () => readers[kind]!(gateway.url, id)))
      await gateway.reaches(id, { status: 'running' })
      attempt.complete({ text })
      await expect.poll(() => gateway.list('status=completed')).toEqual([id])
      await expect.poll(bytesInFlight).toBeGreaterThan(9 * MB)
      expect(await memory()).toBeLessThan(130 * MB)
      for (const reader of stalled) reader.destroy()
      await expect.poll(bytesInFlight, patiently).toBe(0)
      expect((await gateway.snapshot(id)).response.data.text.length).toBe(9 * MB)
    },
  )

  itOnSqlite('reach a caller behind a stalled reader, who is cut off', async () => {
    const { gateway, bytesInFlight } = await smallHeapPair(
      (attempt) => attempt.begin().complete({ text }),
      { paperclip: { max_bytes_in_flight: MB } },
    )
    const { id } = await gateway.run()
    await expect.poll(bytesInFlight).toBe(0)
    const stalled = sendAndStall(gateway.url, `GET /api/paperclip/runs/${id}`)
    await expect.poll(bytesInFlight).toBeGreaterThan(9 * MB)
    const events = await gateway.journal(id)
    expect(names(events)).toEqual(['started', 'completed'])
    expect(events.at(-1).payload.data.text.length).toBe(9 * MB)
    await new Promise((resolve) => stalled.resume().on('close', resolve))
    expect(stalled.bytesRead).toBeLessThan(9 * MB)
  })

  it('are read a few at a time for snapshots', async () => {
    const { gateway, memory, bytesInFlight } = await smallHeapPair((attempt) =>
      attempt.begin().complete({ text }),
    )
    const { id } = await gateway.run()
    const stalled = times(MANY, () => get(() => `/runs/${id}`)(gateway.url, id))
    await expect.poll(bytesInFlight).toBeGreaterThan(9 * MB)
    expect(await memory()).toBeLessThan(130 * MB)
    for (const socket of stalled) socket.destroy()
    await expect.poll(bytesInFlight, patiently).toBe(0)
    expect((await gateway.snapshot(id)).response.data.text.length).toBe(9 * MB)
  })

  it('are not kept for watchers who have read them, while the run goes on', async () => {
    const { gateway, agent, memory } = await smallHeapPair(hold)
    const id = await gateway.start()
    const streams = await Promise.all(times(6, () => gateway.watch(`/runs/${id}/events`)))
    const sockets = await Promise.all(times(6, () => openSocket(gateway.url)))
    const heard = sockets.map((ws) => {
      ws.send(JSON.stringify(envelope('watch', { paperclip_id: id })))
      return new Promise<void>((resolve) =>
        ws.on('message', (bytes: Buffer) => bytes.length > MB && resolve()),
      )
    })
    ;(await agent.attempt()).emit('delta', { text })
    await Promise.all([...heard, ...streams.map((stream) => stream.until('delta'))])
    await expect.poll(memory).toBeLessThan(70 * MB)
  })
})
