import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { promisify } from 'node:util'
import { SignJWT } from 'jose'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { WebSocket } from 'ws'
import { createClient, type ClientOptions } from '../../src/client/index.js'
import { webSocket } from '../../src/client/websocket/index.js'
import { newPaperclipId } from '../../src/protocol/names.js'
import { skippableClock } from '../support/clock.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { startGateway, startPair } from '../support/gateway.js'
import { echoOrHold } from '../support/raw-agent.js'
import { writer } from './contract.js'
import { useRig } from './rig.js'

const UPGRADE = 'GET /api/paperclip/ws'
const over = (url: string, options?: ClientOptions) =>
  createClient({ url, transport: webSocket(WebSocket), ...options })

describe('over a WebSocket', () => {
  const rig = useRig('Node')
  const client = (options?: ClientOptions) => over(rig.proxy.url, options)
  const upgrades = () => rig.proxy.requests.filter((line) => line === UPGRADE).length

  it('carries all runs on one socket, which closes when idle and opens again', async () => {
    const sockets: WebSocket[] = []
    class Counted extends WebSocket {
      constructor(url: string, protocols: string[]) {
        super(url, protocols)
        sockets.push(this)
      }
    }
    const { call } = client({ transport: webSocket(Counted) })
    expect(sockets).toEqual([])
    const names = Array.from({ length: 30 }, (_, index) => `é${index}`)
    const results = await Promise.all(names.map((name) => call(writer, 'greet', { name })))
    expect(results.map(({ data }) => data.greeting)).toEqual(names.map((name) => `Hello, ${name}`))
    await call(writer, 'greet', { name: 'next' })
    expect(rig.proxy.requests).toEqual([UPGRADE])
    await expect.poll(() => sockets[0]!.readyState).toBe(WebSocket.CLOSED)
    await call(writer, 'greet', { name: 'later' })
    expect(sockets).toHaveLength(2)
  })

  it('lets a script exit', async () => {
    const script = `
      import { WebSocket } from 'ws'
      import { createClient } from './src/client/index.ts'
      import { webSocket } from './src/client/websocket/index.ts'
      const client = createClient({ url: '${rig.url}', transport: webSocket(WebSocket) })
      console.log((await client.call('writer', 'greet', { name: 'Ada' })).data.greeting)`
    const args = ['--import', 'tsx', '--input-type=module', '--eval', script]
    const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 20_000 })
    expect(stdout).toBe('Hello, Ada\n')
  })

  it('gives each refusal to its own run', async () => {
    const shared = client()
    const { run, handler } = await rig.holding(shared)
    await expect(shared.call('writer', 'greet', {})).rejects.toMatchObject({
      code: 'invalid_payload',
    })
    await expect(shared.run(newPaperclipId()).result).rejects.toMatchObject({
      code: 'unknown_run',
    })
    const again = (key: string) => shared.call(writer, 'hold', { key }, { paperclip_id: run.id })
    await expect(again('another')).rejects.toMatchObject({ code: 'conflict' })
    handler.release()
    const { data } = await run.result
    expect(await again(data as string)).toMatchObject({ data })
  })

  it('leaves no gap or repeat, however often it breaks', async () => {
    const shared = client()
    const runs = [1, 2, 3].map(() => shared.start(writer, 'count', { to: 300 }))
    for await (const { seq } of runs[0]!.events()) if (seq % 40 === 0) rig.proxy.cut()
    for (const run of runs) {
      await run.result
      expect(run.state.text).toBe(Array.from({ length: 300 }, (_, at) => `${at + 1}é,`).join(''))
    }
    expect(upgrades()).toBeGreaterThan(1)
  })

  it('resends a start whose handshake was lost, which runs once', async () => {
    let lost = false
    class Losing extends WebSocket {
      override emit(event: string, ...args: unknown[]) {
        if (event !== 'message' || upgrades() > 1) return super.emit(event, ...args)
        this.terminate()
        return (lost = true)
      }
    }
    const { run, handler } = await rig.holding(client({ transport: webSocket(Losing) }))
    handler.release()
    const { data } = await run.result
    expect([lost, upgrades(), rig.held.get(data as string)!.starts]).toEqual([true, 2, 1])
  })

  it('delivers a Stop that was pressed while it was down', async () => {
    const { run } = await rig.holding(client())
    rig.proxy.down()
    const cancelling = run.cancel('stop')
    await expect.poll(rig.proxy.refused).toBeGreaterThan(0)
    rig.proxy.up()
    await cancelling
    await expect.poll(() => run.state).toMatchObject({ status: 'cancelled', reason: 'stop' })
  })

  it('keeps a quiet socket, and notices a dead one', async () => {
    const clock = skippableClock()
    let heard = 0
    class Counted extends WebSocket {
      constructor(url: string, protocols: string[]) {
        super(url, protocols)
        this.on('message', () => heard++)
      }
    }
    const idle_timeout_ms = 4_000
    const quiet = client({ idle_timeout_ms, transport: webSocket(Counted) })
    const { run, handler } = await rig.holding(quiet)
    // Each half of the time-out brings one ping, and only a ping brings a message.
    for (let halves = 0; halves < 4; halves++) {
      const before = heard
      await clock.skip(idle_timeout_ms / 2)
      await expect.poll(() => heard).toBeGreaterThan(before)
    }
    expect(upgrades()).toBe(1)

    rig.proxy.freeze()
    await clock.skip(idle_timeout_ms)
    handler.release()
    await run.result
    expect([run.state.text, upgrades()]).toEqual(['before after', 2])
  })

  it.each([2 ** 31, Infinity])('takes an idle_timeout_ms of %d', async (idle_timeout_ms) => {
    const warned = vi.spyOn(process, 'emitWarning')
    onTestFinished(() => warned.mockRestore())
    for (const one of [client({ idle_timeout_ms }), rig.client({ idle_timeout_ms })]) {
      const { data } = await one.call(writer, 'greet', { name: 'Ada' })
      expect(data.greeting).toBe('Hello, Ada')
    }
    expect(JSON.stringify(warned.mock.calls)).not.toContain('TimeoutOverflow')
  })

  it('fails if the outage lasts, and the run can be picked up later', async () => {
    const shared = client({ reconnect_timeout_ms: 100 })
    const { run, handler } = await rig.holding(shared)
    rig.proxy.down()
    await expect(run.result).rejects.toMatchObject({ kind: 'network', paperclip_id: run.id })
    rig.proxy.up()
    handler.release()
    expect(await shared.run(run.id).result).toMatchObject({ status: 'success' })
  })

  it('cancels a run that asked for it when the socket breaks', async () => {
    const { run } = await rig.holding(client(), { on_disconnect: 'cancel' })
    rig.proxy.cut()
    await expect(run.result).rejects.toMatchObject({ kind: 'cancelled' })
  })

  it('says why no socket opens', async () => {
    const proxy = createServer((incoming, outgoing) => {
      request(rig.url + incoming.url, (reply) =>
        reply.pipe(outgoing.writeHead(reply.statusCode!, reply.headers)),
      ).end()
    })
    await once(proxy.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void proxy.close())
    const call = (from: ReturnType<typeof client>) => from.call(writer, 'greet', { name: 'Ada' })
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`
    await expect(call(over(url))).rejects.toThrow('any proxy passes upgrades on')
    await expect(call(over(''))).rejects.toThrow('needs a url')
    rig.proxy.down()
    await expect(call(client())).rejects.toThrow('Cannot reach the gateway')
    vi.stubGlobal('WebSocket', undefined)
    await expect(call(client({ transport: webSocket() }))).rejects.toThrow('from "ws"')
  })
})

it('resumes on a gateway that has restarted', async () => {
  const { agent, gateway } = await startPair(echoOrHold)
  const target = new URL(gateway.url)
  const proxy = await cuttingProxy(target)
  onTestFinished(proxy.close)
  const client = over(proxy.url)
  const run = client.start('worker', 'work', { hold: true })
  ;(await agent.attempt()).emit('delta', { text: 'before' })
  await expect.poll(() => run.state.text).toBe('before')

  await gateway.instance.close()
  const waiting = client.call('worker', 'work', { n: 1 })
  const next = await startGateway({ agents: { worker: agent.config } }, gateway.folder)
  target.port = new URL(next.url).port
  expect(await waiting).toMatchObject({ data: { n: 1 } })
  await run.cancel()
  await run.result.catch(() => {})
  const stored = []
  for await (const event of createClient({ url: next.url }).run(run.id).events()) stored.push(event)
  expect(run.state.events).toEqual(stored)
})

it('fails only the request that is too large', async () => {
  const { agent, gateway } = await startPair(echoOrHold, { paperclip: { max_message_bytes: 4096 } })
  const client = over(gateway.url)
  const run = client.start('worker', 'work', { hold: true })
  const attempt = await agent.attempt()
  const large = client.call('worker', 'work', { text: '€'.repeat(2000) })
  const small = client.call('worker', 'work', { text: 'x'.repeat(2500) })
  await expect(large).rejects.toMatchObject({ code: 'too_large' })
  expect(await small).toMatchObject({ status: 'success' })
  attempt.complete('done')
  expect(await run.result).toMatchObject({ data: 'done' })
})

describe('with tokens', () => {
  const secret = 'a secret that is long enough for HS256'
  const sign = (seconds: number, sub = 'ada') =>
    new SignJWT({ sub, exp: Math.floor(Date.now() / 1000) + seconds })
      .setProtectedHeader({ alg: 'HS256' })
      .sign(new TextEncoder().encode(secret))
  const setUp = () => startPair(echoOrHold, { auth: { jwt: { secret } } })

  it('goes on under a fresh token when one expires', async () => {
    const { agent, gateway } = await setUp()
    let current = await sign(3)
    let renewals = 0
    const run = over(gateway.url, {
      async token({ refused }) {
        if (!refused) return current
        renewals++
        attempt.emit('delta', { text: 'after' }).complete()
        return (current = await sign(600))
      },
    }).start('worker', 'work', { hold: true })
    const attempt = await agent.attempt()
    attempt.emit('delta', { text: 'before, ' })
    await run.result
    expect([run.state.text, renewals]).toEqual(['before, after', 1])
  })

  it('names what is wrong with a token', async () => {
    const { gateway } = await setUp()
    const call = (token?: string) => over(gateway.url, { token }).call('worker', 'work')
    const good = await sign(600)
    expect(await call(`${good}\r\n`)).toMatchObject({ status: 'success' })
    await expect(call()).rejects.toMatchObject({ code: 'unauthorized' })
    await expect(call(await sign(-60))).rejects.toThrow('expired')
    await expect(call(`Bearer ${good}`)).rejects.toThrow('Give the token alone')
  })

  it('starts nothing as a user who has signed out', async () => {
    const { agent, gateway } = await setUp()
    let current: string | null = await sign(600)
    const client = over(gateway.url, { token: () => current })
    const held = client.start('worker', 'work', { hold: true })
    const attempt = await agent.attempt()
    current = null
    await expect(client.call('worker', 'work')).rejects.toMatchObject({ code: 'unauthorized' })
    current = await sign(600, 'bob')
    await client.call('worker', 'work')
    expect((await client.runs()).runs).toMatchObject([{ user_id: 'bob' }])
    attempt.complete('done')
    expect(await held.result).toMatchObject({ data: 'done' })
  })
})
