/** The adapter behind `gateway.fetch`, before handlers that show what it does to them. */
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { setImmediate } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { expect, it, onTestFinished } from 'vitest'
import { createFetchServer } from '../../src/gateway/edges/fetch/server.js'
import { createLog } from '../../src/gateway/log.js'
import { CHUNK_BYTES, countedBody, ORIGIN } from './fetch-rig.js'

function serving(handler: RequestListener = () => {}) {
  const calls: { request: IncomingMessage; response: ServerResponse }[] = []
  const server = createFetchServer((request, response) => {
    calls.push({ request, response })
    handler(request, response)
  }, createLog('error'))
  onTestFinished(server.close)
  const send = (init?: RequestInit) =>
    server.fetch(new Request(`${ORIGIN}/a%20b?c=d`, { duplex: 'half', ...init } as RequestInit))
  const arrived = async () => (await expect.poll(() => calls).toHaveLength(1), calls[0])
  return { ...server, send, calls, arrived }
}

/** Each write crosses in one turn of the event loop, so this many would move all that can move. */
async function settle() {
  for (let turn = 0; turn < 500; turn++) await setImmediate()
}

const echo: RequestListener = (request, response) => void request.pipe(response)
const endless: RequestListener = (_, response) => void response.write('first')

it.each(['POST', 'DELETE'])('carries the body of a %s both ways, and hangs up', async (method) => {
  const { send, calls } = serving(echo)
  const body = Buffer.from(Array.from({ length: 300_000 }, (_, n) => n % 251))
  const reply = Buffer.from(await (await send({ method, body })).arrayBuffer())
  expect(reply.equals(body)).toBe(true)
  expect(calls[0].request).toMatchObject({ method, url: '/a%20b?c=d' })
  await expect.poll(() => calls[0].request.socket.destroyed).toBe(true)
})

it('keeps cookies apart, and passes on no header of a connection', async () => {
  const { send, calls } = serving((_, response) =>
    response.setHeader('set-cookie', ['a=1, 2', 'b=3']).end('text'),
  )
  const cookie = `long=${'x'.repeat(20_000)}`
  const { headers } = await send({
    headers: {
      cookie,
      connection: 'upgrade',
      expect: '100-continue',
      'transfer-encoding': 'chunked',
      'content-length': '5',
    },
  })
  expect(calls[0].request.headers).toEqual({ cookie, host: 'app.test', connection: 'keep-alive' })
  expect(headers.getSetCookie()).toEqual(['a=1, 2', 'b=3'])
  expect([...new Set(headers.keys())]).toEqual(['content-length', 'date', 'set-cookie'])
})

it.each([
  ['HEAD', 200],
  ['GET', 204],
  ['GET', 304],
])('gives no body for a %s with the status %i', async (method, status) => {
  const { send } = serving((_, response) => response.writeHead(status, { etag: '"1"' }).end())
  const response = await send({ method })
  expect([response.status, response.body, response.headers.get('etag')]).toEqual([
    status,
    null,
    '"1"',
  ])
})

it('reads a request no faster than the route does', async () => {
  const { send, arrived } = serving()
  const { body, seen } = countedBody(200)
  const replied = send({ method: 'POST', body })
  const { request, response } = await arrived()
  await settle()
  expect(seen.chunks).toBeLessThan(10)
  expect((await buffer(request)).length).toBe(200 * CHUNK_BYTES)
  response.end()
  expect([(await replied).status, seen.cancelled]).toEqual([200, false])
})

it('takes even one large write no faster than the body is read, and counts how far it is', async () => {
  const size = 200 * CHUNK_BYTES
  const { send, calls } = serving((_, response) => response.end(Buffer.alloc(size)))
  const response = await send()
  await settle()
  const socket = calls[0].request.socket as any
  expect(socket.bytesSent).toBeLessThan(10 * CHUNK_BYTES)
  expect(calls[0].response.writableFinished).toBe(false)
  expect((await response.arrayBuffer()).byteLength).toBe(size)
  expect(socket.bytesSent).toBeGreaterThan(size)
})

it('closes the response when its body is cancelled', async () => {
  const { send, calls } = serving(endless)
  await (await send()).body!.cancel()
  await expect.poll(() => calls[0].response.closed).toBe(true)
})

it('lets a route cut off a reader who has stalled', async () => {
  const { send, calls } = serving((_, response) => response.end(Buffer.alloc(200 * CHUNK_BYTES)))
  const response = await send()
  // Set any earlier, the timer could fire before the head has crossed.
  calls[0].response.setTimeout(20, () => calls[0].response.destroy())
  await expect.poll(() => calls[0].response.closed).toBe(true)
  await expect(response.arrayBuffer()).rejects.toThrow('aborted')
})

it('follows the signal of a request that the app has let go of', async () => {
  const { send, calls } = serving(endless)
  const leaving = new AbortController()
  const text = (await send({ signal: leaving.signal })).text()
  await setImmediate()
  setFlagsFromString('--expose-gc')
  runInNewContext('gc')()
  leaving.abort(new Error('Left'))
  await expect(text).rejects.toThrow('Left')
  await expect.poll(() => calls[0].response.closed).toBe(true)
})

it('answers an aborted request with 499, and cancels its body', async () => {
  const { send, arrived } = serving()
  expect((await send({ signal: AbortSignal.abort() })).status).toBe(499)
  const leaving = new AbortController()
  const { body, seen } = countedBody()
  const replied = send({ method: 'POST', body, signal: leaving.signal })
  const { request } = await arrived()
  leaving.abort()
  expect((await replied).status).toBe(499)
  await expect(buffer(request)).rejects.toThrow('aborted')
  expect(seen.cancelled).toBe(true)
})

it('never takes a broken body, in either direction, for a whole one', async () => {
  const { send, arrived } = serving(endless)
  let source!: ReadableStreamDefaultController
  const body = new ReadableStream({ start: (one) => (source = one).enqueue(Buffer.from('half')) })
  const response = await send({ method: 'POST', body })
  source.error(new Error('Cut'))
  await expect(buffer((await arrived()).request)).rejects.toThrow('aborted')
  await expect(response.text()).rejects.toThrow('Cut')

  const cutting = serving((_, response) => response.write('half', () => response.destroy()))
  await expect((await cutting.send()).text()).rejects.toThrow('aborted')
})

it.each([1, 500])('rejects a body that lacks its Content-Length of %i', async (length) => {
  const { send, calls } = serving()
  const body = 'xGET /second HTTP/1.1\r\nhost: a\r\n\r\n'
  const headers = { 'content-length': String(length) }
  await expect(send({ method: 'POST', body, headers })).rejects.toThrow('Content-Length')
  await settle()
  expect(calls.map(({ request }) => request.url)).not.toContain('/second')
})

it('names a body that the app has already read', async () => {
  const request = new Request(ORIGIN, { method: 'POST', body: '{}' })
  await request.json()
  await expect(serving().fetch(request)).rejects.toThrow('body parser')
})

it('answers 503 for a request that its close cuts off', async () => {
  const { send, arrived, close } = serving()
  const { body, seen } = countedBody()
  const replied = send({ method: 'POST', body })
  await arrived()
  await close()
  const response = await replied
  expect([response.status, seen.cancelled]).toEqual([503, true])
  expect((await response.json()).payload.metadata.code).toBe('overloaded')
})
