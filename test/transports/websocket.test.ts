/** What is particular to a WebSocket. The rest is in the caller suite. */
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { Agent, createServer, request as httpRequest, type Server } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { json } from 'node:stream/consumers'
import express from 'express'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { WebSocket, WebSocketServer } from 'ws'
import { createGateway, type GatewayOptions } from '../../src/gateway/index.js'
import { inSeconds, jwt, login, sign, startSecured } from '../auth/rig.js'
import { caller, envelope, newId, request } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { startPair, withTestDefaults } from '../support/gateway.js'
import { checkJournal } from '../support/journal.js'
import { nginx, startNginx } from '../support/nginx.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { openSocket } from './websocket-caller.js'

const HOLD = { input: { hold: true } }
const TIED = { ...HOLD, meta: { on_disconnect: 'cancel' } }
const watch = (paperclip_id: string, after = 0) => envelope('watch', { paperclip_id, after })

type RawSocket = Awaited<ReturnType<typeof openSocket>>
const works = async (socket: RawSocket) =>
  checkJournal(await socket.until(socket.start(), 'completed'))

/** A gateway in an Express app, under `/ai`. */
async function mounted(options: GatewayOptions = {}, before: express.Handler[] = []) {
  const agent = await rawAgent(echoOrHold)
  const config = {
    ...(!options.authenticate && { auth: 'none' }),
    agents: { worker: agent.config },
  }
  const gateway = await createGateway(withTestDefaults(config, tempFolder()), {
    log: { write() {} },
    ...options,
  })
  const server = createServer(express().use('/ai', ...before, gateway.middleware()))
  onTestFinished(() => gateway.close().then(() => server.close().closeAllConnections()))
  await Promise.all([once(server.listen(0, '127.0.0.1'), 'listening'), gateway.ready()])
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return { agent, gateway, server, origin, url: `${origin}/ai` }
}

describe('opening', () => {
  it("takes its own and listed origins, and refuses another site's page", async () => {
    const server = { cors: ['https://app.example.com'] }
    const { url } = (await startPair(echoOrHold, { auth: 'none', server })).gateway
    for (const origin of [url, ...server.cors]) await works(await openSocket(url, { origin }))
    for (const origin of ['https://other.example.com', 'null']) {
      await expect(openSocket(url, { origin })).rejects.toThrow(/^403 .*server\.cors/)
    }
  })

  it.each([{ host: 'other.example.com' }, { 'x-forwarded-for': '192.0.2.1' }])(
    'with no auth, refuses %j',
    async (headers) => {
      const { gateway } = await startPair()
      await expect(openSocket(gateway.url, { headers })).rejects.toThrow(/^403 .*Without auth/)
    },
  )

  it.each([[[]], [['chat']], [['bearer.abc']]])(
    'refuses the subprotocols %j',
    async (protocols) => {
      const { gateway } = await startPair()
      await expect(openSocket(gateway.url, { protocols })).rejects.toThrow(/^400 .*subprotocol/)
    },
  )

  it('tells a plain GET what a proxy must pass on', async () => {
    const { gateway } = await startPair()
    const { status, metadata } = await gateway.get('/ws')
    expect([status, metadata.error]).toEqual([400, expect.stringContaining('Upgrade')])
  })

  it('neither echoes nor logs the token, even if it is offered first', async () => {
    const { gateway } = await startSecured({ paperclip: { log_level: 'debug' } })
    const token = await sign()
    const socket = await openSocket(gateway.url, { protocols: [`bearer.${token}`, 'paperclip'] })
    await works(socket)
    expect(socket.ws.protocol).toBe('paperclip')
    expect(JSON.stringify([socket.headers, socket.received, gateway.logs])).not.toContain(token)
  })

  it('takes a token from a header or a cookie, and closes on a stranger with 1008', async () => {
    const { gateway, agent } = await startSecured({ auth: { jwt, cookie: 'session' } })
    const stranger = await openSocket(gateway.url)
    stranger.start()
    expect([await stranger.closed, (await stranger.refusal()).code]).toEqual([1008, 'unauthorized'])
    expect(agent.attempts).toEqual([])
    for (const headers of [await login(), { cookie: `session=${await sign()}` }]) {
      await works(await openSocket(gateway.url, { headers }))
    }
  })
})

describe('an open socket', () => {
  it('is pinged, and is dropped only if it gives no answer', async () => {
    const { gateway, agent } = await startPair(echoOrHold, { server: { heartbeat_ms: 50 } })
    const [alive, dead] = [await openSocket(gateway.url), await openSocket(gateway.url)]
    let pings = 0
    alive.ws.on('ping', () => pings++)
    const id = dead.start(TIED)
    await dead.until(id, 'started')
    dead.ws.pause()
    await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id: id }])
    await expect.poll(() => pings).toBeGreaterThan(6)
    alive.ws.ping('hello')
    expect(String(await once(alive.ws, 'pong'))).toBe('hello')
    await works(alive)
  })

  it('closes with 1008 when its token expires, and its run goes on', async () => {
    const { gateway, agent } = await startSecured()
    const first = await openSocket(gateway.url, { token: await sign({ exp: inSeconds(3) }) })
    const id = first.start(TIED)
    const seen = await first.until(id, 'started')
    expect(await first.closed).toBe(1008)

    const second = await openSocket(gateway.url, { token: await sign() })
    second.send(watch(id, seen.at(-1).seq))
    agent.attempts[0].complete()
    checkJournal([...seen, ...(await second.until(id, 'completed'))])
    expect(agent.cancels).toEqual([])
  })

  it('takes a message at the size limit, and closes with 1009 one byte past it', async () => {
    const paperclip = { max_message_bytes: 4_000 }
    const { gateway, agent } = await startPair(echoOrHold, { paperclip })
    const socket = await openSocket(gateway.url)
    const paperclip_id = newId()
    const text = JSON.stringify(request({ paperclip_id })).padEnd(4_000)
    socket.send(text)
    await socket.until(paperclip_id, 'completed')
    await socket.until(socket.start(TIED), 'started')
    socket.ws.send(text, { fin: false })
    socket.ws.send(' ')
    expect([await socket.closed, (await socket.refusal()).code]).toEqual([1009, 'too_large'])
    await expect.poll(() => agent.cancels).toHaveLength(1)
  })

  it('holds little for a slow reader, who later gets everything and delays nobody', async () => {
    const { agent, gateway, server, url } = await mounted()
    gateway.attach(server)
    const accepted = once(server, 'connection') as Promise<[Socket]>
    const [slow, quick] = [await openSocket(url), await openSocket(url)]
    const [gatewaySide] = await accepted
    const id = slow.start(HOLD)
    await slow.until(id, 'started')
    slow.ws.pause()
    quick.send(watch(id))

    const text = 'x'.repeat(64 * 1024)
    for (let n = 0; n < 400; n++) agent.attempts[0].emit('delta', { text })
    agent.attempts[0].complete()
    const journal = await quick.until(id, 'completed')
    expect(gatewaySide.writableNeedDrain).toBe(true)
    expect(gatewaySide.writableLength).toBeLessThan(3_000_000)
    await works(quick)

    slow.ws.resume()
    const late = await slow.until(id, 'completed')
    expect(checkJournal(late)).toHaveLength(402)
    expect(late.map(({ seq }) => seq)).toEqual(journal.map(({ seq }) => seq))
  })

  it('refuses a run past 1,000, still cancels, and then has room again', async () => {
    const { gateway } = await startPair(echoOrHold, { worker: { max_concurrent: 1 } })
    const socket = await openSocket(gateway.url)
    const ids = Array.from({ length: 1_000 }, () => socket.start(HOLD))
    await expect.poll(() => socket.payloads('handshake').length).toBe(1_000)
    const paperclip_id = socket.start(HOLD)
    expect(await socket.refusal()).toMatchObject({ code: 'overloaded', paperclip_id })
    socket.send(envelope('cancel', { paperclip_id: ids.at(-1) }))
    await socket.until(ids.at(-1)!, 'cancelled')
    socket.start(HOLD)
    await expect.poll(() => socket.payloads('handshake').length).toBe(1_001)
  })

  it('closes with 1001 when the gateway stops, which waits for no deaf peer', async () => {
    const { gateway } = await startPair()
    const [socket, deaf] = [await openSocket(gateway.url), await openSocket(gateway.url)]
    deaf.ws.pause()
    await gateway.instance.close()
    expect(await socket.closed).toBe(1001)
  })
})

describe('mounted in Express', () => {
  it("passes the app's middleware, and asks authenticate at each message", async () => {
    const sessions = new Map([['id=1', 'ada']])
    const session: express.Handler = (incoming, _, next) => {
      Object.assign(incoming, { session: incoming.get('cookie') })
      next()
    }
    const authenticate = ({ session }: any) =>
      sessions.has(session) ? { sub: sessions.get(session) } : undefined
    const { gateway, server, url } = await mounted({ authenticate }, [express.json(), session])
    gateway.attach(server)
    expect(await (await openSocket(url)).closed).toBe(1008)

    const headers = { cookie: 'id=1' }
    const socket = await openSocket(url, { headers })
    const [{ paperclip_id }] = await socket.until(socket.start(), 'completed')
    expect((await caller(url).get(`/runs/${paperclip_id}`, headers)).body.user_id).toBe('ada')
    sessions.clear()
    socket.start()
    expect([await socket.closed, (await socket.refusal()).code]).toEqual([1008, 'unauthorized'])
  })

  it('closes with 1013 if the login cannot be checked', async () => {
    const authenticate = () => Promise.reject(new Error('The session store is down.'))
    const { gateway, server, url } = await mounted({ authenticate })
    gateway.attach(server)
    expect(await (await openSocket(url)).closed).toBe(1013)
  })

  it("gives the app's own refusal, and its 404 outside the prefix", async () => {
    const refuse: express.Handler = (_, response) => void response.status(429).send('Slow down')
    const { gateway, server, origin, url } = await mounted({}, [refuse])
    gateway.attach(server)
    await expect(openSocket(url)).rejects.toThrow('429 Slow down')
    await expect(openSocket(origin)).rejects.toThrow(/^404/)
  })

  const chats: Record<string, (server: Server) => WebSocketServer> = {
    'on one path': (server) => new WebSocketServer({ server, path: '/chat' }),
    'on every path': (server) => new WebSocketServer({ server }),
    'routed by hand': (server) => {
      const chat = new WebSocketServer({ noServer: true })
      server.on('upgrade', (incoming, socket, head) => {
        if (incoming.url !== '/chat') socket.destroy()
        else chat.handleUpgrade(incoming, socket, head, (ws) => chat.emit('connection', ws))
      })
      return chat
    },
  }

  describe.each(Object.keys(chats))("beside the app's WebSocket server, %s", (kind) => {
    it.each(['before', 'after'])('attached %s it', async (order) => {
      const { gateway, server, origin, url } = await mounted()
      if (order === 'before') gateway.attach(server)
      chats[kind](server).on('connection', (ws) => ws.close(4000))
      if (order === 'after') gateway.attach(server)
      await works(await openSocket(url))
      const [code] = await once(new WebSocket(`${origin.replace('http', 'ws')}/chat`), 'close')
      expect(code).toBe(4000)
    })
  })

  it('names attach when it was forgotten', async () => {
    await expect(openSocket((await mounted()).url)).rejects.toThrow(/^400 .*gateway\.attach/)
  })
})

it('serves POSTs that offer h2c as plain ones, many on one connection', async () => {
  const { gateway } = await startPair()
  const warned = vi.spyOn(process, 'emitWarning')
  const agent = new Agent({ keepAlive: true, maxSockets: 1 })
  onTestFinished(() => void (agent.destroy(), warned.mockRestore()))
  const headers = {
    'content-type': 'application/json',
    connection: 'Upgrade, HTTP2-Settings',
    upgrade: 'h2c',
    'http2-settings': '',
  }
  for (let n = 0; n < 15; n++) {
    const input = { text: 'é'.repeat(n % 5 ? n : 200_000) }
    const post = httpRequest(`${gateway.url}/api/paperclip`, { method: 'POST', agent, headers })
    if (n % 2) post.write(' ') // which makes it chunked
    const [response] = await once(post.end(JSON.stringify(request({ input }))), 'response')
    expect(await json(response)).toMatchObject({ payload: { data: input } })
    expect(post.reusedSocket).toBe(n > 0)
  }
  expect(warned).not.toHaveBeenCalled()
})

it.skipIf(!nginx).each(['docs/guides/deploy.md', 'examples/cluster/nginx.conf'])(
  'passes through the nginx of %s',
  async (file) => {
    const { gateway } = await startSecured({ server: { trust_proxy: true } })
    const text = readFileSync(new URL(`../../${file}`, import.meta.url), 'utf8')
    const [location] = /location ~ .*?}/s.exec(text)!
    const block = location.replace(/proxy_pass .*;/, `proxy_pass ${gateway.url};`)
    const [url, token] = [await startNginx(gateway.url, block), await sign()]
    await works(await openSocket(url, { token, origin: url }))
    expect((await caller(url, token).call()).status).toBe(200)
  },
)
