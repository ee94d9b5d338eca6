import { once } from 'node:events'
import compression from 'compression'
import express from 'express'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { httpHandler, serveHttp } from '../../src/agent/index.js'
import { contract, fixture } from './fixture.js'
import { open, post, run, standalone } from './http.js'
import { cancelOf, gate, message, outline, request, startChild } from './wire.js'

async function inExpress(agent) {
  const app = express().use(compression({ threshold: 0, filter: () => true }), express.json())
  const server = app.use('/paperclip', httpHandler(agent)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

describe.each([standalone, inExpress])('$name', (serve) => {
  it('describes itself', async () => {
    const response = await post(await serve(fixture().agent), message('describe'))
    expect(await response.json()).toEqual(message('contract', { ...contract, resumable: true }))
  })

  it('sends a handshake, then numbered events, and ignores unknown fields', async () => {
    const sent = { ...request('spell', { word: '你好' }, { attempt: 2, novel: 1 }), novel: 1 }
    const stream = await open(await serve(fixture().agent), { ...sent, version: 'v1.2' })
    const [handshake, ...events] = (await stream.done).map(({ payload }) => payload)
    const to = { paperclip_id: sent.payload.paperclip_id, attempt: 2 }
    expect(stream.response.headers.get('content-type')).toBe('application/x-ndjson')
    expect(handshake).toMatchObject({ ...to, status: 'accepted', agent_version: '2.1.0' })
    expect(events).toEqual([
      { ...to, seq: 1, event: 'started', payload: {} },
      { ...to, seq: 2, event: 'delta', payload: { text: '你' } },
      { ...to, seq: 3, event: 'delta', payload: { text: '好' } },
      { ...to, seq: 4, event: 'spelled', payload: { word: '你好' } },
      { ...to, seq: 5, event: 'completed', payload: { data: { letters: 2 } } },
    ])
  })

  it('streams as it goes, and cancels only the attempt that is named', async () => {
    const { agent, seen } = fixture()
    const url = await serve(agent)
    const sent = request('wait')
    const stream = await open(url, sent)
    await expect.poll(() => outline(stream.lines)).toEqual(['accepted', 'started', 'progress'])
    expect((await post(url, cancelOf(sent, { attempt: 2 }))).status).toBe(404)
    expect(seen.aborts).toEqual([])
    expect((await post(url, cancelOf(sent, { reason: 'Stop' }))).status).toBe(204)
    expect((await post(url, cancelOf(sent))).status).toBe(204)
    expect(outline(await stream.done).slice(3)).toEqual(['failed'])
    expect(seen.aborts).toEqual(['Stop'])
  })

  it('aborts the work when the connection breaks, if it is not resumable', async () => {
    const { agent, seen } = fixture({}, { resumable: false })
    const caller = new AbortController()
    await open(await serve(agent), request('wait'), { signal: caller.signal })
    await expect.poll(() => seen.calls).toBe(1)
    caller.abort()
    await expect.poll(() => seen.aborts).toEqual(['The connection to the gateway was lost.'])
  })

  it.each([
    [403, { headers: { 'content-type': 'application/json', origin: 'null' } }],
    [415, { headers: { 'content-type': 'text/plain' } }],
    [405, { method: 'GET', body: null }],
  ])('answers %i to what a browser page could send', async (status, init) => {
    const { agent, seen } = fixture()
    const response = await post(await serve(agent), request('spell', { word: 'a' }), init)
    expect([response.status, (await response.json()).type]).toEqual([status, 'response'])
    expect(seen.calls).toBe(0)
  })
})

it.each([
  ['tool_unavailable', '"spell"', request('spel')],
  ['tool_unavailable', 'no action', request('constructor')],
  ['invalid_payload', 'input/word must be a string', request('spell', { word: 1 })],
  ['invalid_request', 'payload/input must be an object', request('spell', [])],
  ['unsupported_version', '1.0 and 1.2', { ...request('wait'), version: '1.1' }],
  ['unknown_run', 'resume', request('wait', {}, { resume_after: 0, epoch: 2 })],
])('rejects with %s: %s', async (code, text, sent) => {
  const { agent, seen } = fixture()
  const { paperclip_id } = sent.payload
  const failure = { code, error: expect.stringContaining(text) }
  expect(await run(await standalone(agent), sent)).toMatchObject([
    { type: 'handshake', payload: { paperclip_id, status: 'rejected', failure } },
  ])
  expect(seen.calls).toBe(0)
})

it('rejects a request whose cancel came first', async () => {
  const url = await standalone(fixture().agent)
  const sent = request('wait')
  expect((await post(url, cancelOf(sent))).status).toBe(404)
  expect((await run(url, sent))[0].payload.failure.code).toBe('cancelled')
  expect((await post(url, cancelOf(sent))).status).toBe(204)
})

it('runs an attempt once, whether it is live or has ended', async () => {
  const { agent, seen } = fixture()
  const url = await standalone(agent)
  const [live, ended] = [request('wait'), request('spell', { word: 'a' })]
  await open(url, live)
  await run(url, ended)
  for (const sent of [live, ended]) {
    expect((await run(url, sent))[0].payload.failure.code).toBe('conflict')
  }
  expect(seen).toEqual({ calls: 2, aborts: [] })
  ended.payload.attempt = 2
  expect(outline(await run(url, ended)).at(-1)).toBe('completed')
})

it.each([
  [400, '{"version":'],
  [400, '[]'],
  [400, message('watch')],
  [400, message('cancel')],
  [413, request('spell', { word: 'a'.repeat(5_000_000) })],
])('answers %i to a bad body (%#)', async (status, body) => {
  const url = await standalone(fixture({ max_message_bytes: 1000 }).agent)
  expect((await post(url, body)).status).toBe(status)
})

it('keeps a quiet stream alive with blank lines', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  onTestFinished(() => void vi.useRealTimers())
  const stream = await open(await standalone(fixture().agent), request('wait'))
  vi.advanceTimersByTime(5000)
  vi.useRealTimers()
  await expect.poll(() => stream.raw).toContain('\n\n')
})

it('listens on loopback, and aborts its runs when it closes', async () => {
  const { agent, seen } = fixture()
  const server = await serveHttp(agent, { port: 0, host: '' })
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/)
  const stream = await open(server.url, request('wait'))
  await expect.poll(() => seen.calls).toBe(1)
  await server.close()
  expect(await stream.done).toBe('broken')
  await expect.poll(() => seen.aborts).toHaveLength(1)
})

it('sends the handshake before a handler blocks', async () => {
  const [url] = await once(startChild('http').stdout, 'data')
  const blocker = gate()
  const stream = await open(String(url).trim(), request('block', blocker.input))
  await expect.poll(() => outline(stream.lines)).toEqual(['accepted', 'started'])
  blocker.open()
  expect(outline(await stream.done).at(-1)).toBe('completed')
})

describe('batching', () => {
  it('fills batches, and holds back neither the handshake nor the ending', async () => {
    const url = await standalone(fixture({ max_events_per_batch: 3, max_buffer_ms: 1e6 }).agent)
    const lines = await run(url, request('spell', { word: 'abcdef' }))
    expect(lines.map((line) => line.length ?? 'alone')).toEqual(['alone', 'alone', 3, 3, 2])
    const waiting = await open(url, request('wait'))
    await expect.poll(() => outline(waiting.lines)).toEqual(['accepted', 'started'])
  })

  it('sends a part batch after max_buffer_ms', async () => {
    const url = await standalone(fixture({ max_buffer_ms: 5 }).agent)
    const stream = await open(url, request('wait'))
    await expect.poll(() => outline(stream.lines)).toContain('progress')
  })

  it('keeps every line within max_message_bytes', async () => {
    const url = await standalone(fixture({ max_buffer_ms: 50, max_message_bytes: 1000 }).agent)
    const lines = await run(url, request('spell', { word: '字', times: 50 }))
    const sizes = lines.map((line) => Buffer.byteLength(JSON.stringify(line)))
    expect(Math.max(...sizes)).toBeLessThanOrEqual(1000)
    expect(lines.flat()).toHaveLength(54)
  })
})
