import { once } from 'node:events'
import { connect, createServer, type AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { describe, expect, it, onTestFinished } from 'vitest'
import { createLog } from '../../src/gateway/log.js'
import { Overload } from '../../src/gateway/scheduler/overload.js'
import { envelope, request } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { echoOrHold } from '../support/raw-agent.js'

/** The line of a gateway whose clocks the test moves. Its turns are this process's own. */
async function openLine({ warm = true } = {}) {
  const clocks = { elapsedMs: 0, cpuMs: 0 }
  const overload = new Overload(createLog('silent'), () => ({ ...clocks }))
  onTestFinished(() => overload.stop())
  const line = {
    /** Of each run that has started. */
    waits: [] as number[],
    refused: 0,
    waiting: 0,
    arrive(runs: number) {
      const at = clocks.elapsedMs
      for (let run = 0; run < runs; run++) {
        line.waiting++
        void Promise.resolve(overload.admit())
          .then(
            () => line.waits.push(clocks.elapsedMs - at),
            () => line.refused++,
          )
          .finally(() => line.waiting--)
      }
    },
    spend(elapsedMs: number, cpuMs = elapsedMs) {
      clocks.elapsedMs += elapsedMs
      clocks.cpuMs += cpuMs
    },
    turn(elapsedMs: number, cpuMs?: number) {
      line.spend(elapsedMs, cpuMs)
      return nextTurn()
    },
    async drain(elapsedMs: number, cpuMs?: number) {
      while (line.waiting > 0) await line.turn(elapsedMs, cpuMs)
    },
  }
  if (warm) line.arrive(2_000)
  await line.drain(0)
  line.waits = []
  return line
}

describe('the line of new runs', () => {
  it('starts 64 in each turn, in their order', async () => {
    const line = await openLine()
    line.arrive(130)
    await line.drain(10)
    expect(line.waits).toEqual([...Array(64).fill(10), ...Array(64).fill(20), 30, 30])
  })

  it.each<[string, runs: number, elapsedMs: number, cpuMs: number]>([
    ['a burst that it can serve soon', 2_000, 10, 10],
    ['a burst whose garbage other threads collect', 2_000, 10, 40],
    ['a burst on a starved machine', 2_000, 200, 10],
    ["a laptop's sleep", 5_000, 3_600_000, 1],
  ])('refuses nothing of %s, however often', async (_, runs, elapsedMs, cpuMs) => {
    const line = await openLine()
    for (let burst = 0; burst < 3; burst++) {
      line.arrive(runs)
      await line.drain(elapsedMs, cpuMs)
    }
    expect(line.waits).toHaveLength(3 * runs)
  })

  it('refuses nothing for one long stall of its own', async () => {
    const line = await openLine()
    line.arrive(1_000)
    await line.turn(10)
    await line.turn(60_000)
    await line.drain(10)
    expect(line.waits).toHaveLength(1_000)
  })

  it('refuses nothing while it warms up', async () => {
    const line = await openLine({ warm: false })
    line.arrive(2_000)
    await line.drain(300)
    expect(line.waits).toHaveLength(2_000)
  })

  it.each([1.2, 2, 10])('keeps waits short from the start at %d times its rate', async (load) => {
    const line = await openLine()
    for (let turn = 0; turn < 300; turn++) {
      line.arrive(64 * load)
      await line.turn(20)
    }
    expect(line.waits).toHaveLength(300 * 64)
    expect(Math.max(...line.waits)).toBeLessThanOrEqual(440)
    expect(Math.max(...line.waits.slice(50 * 64))).toBeLessThanOrEqual(140)

    await line.drain(20)
    const { refused } = line
    line.arrive(1_000)
    await line.drain(20)
    expect(line.refused).toBe(refused)
  })

  it('sees the callers who wait for their connections to be accepted', async () => {
    const line = await openLine()
    // Each brings two runs and takes 2 ms, so that starting 64 in 100 ms does not keep up.
    const server = createServer((socket) => {
      socket.destroy()
      line.spend(2)
      line.arrive(2)
    })
    await once(server.listen({ host: '127.0.0.1', port: 0 }), 'listening')
    onTestFinished(() => void server.close())
    const { port } = server.address() as AddressInfo
    await Promise.all(Array.from({ length: 400 }, () => once(connect(port, '127.0.0.1'), 'close')))
    await line.drain(1)
    expect(line.refused).toBeGreaterThan(0)
    // The line moves even while connections keep coming.
    expect(line.waits.length).toBeGreaterThan(400)
    expect(line.waits.length + line.refused).toBe(800)
  })
})

/** Posts the messages in one write, so that one turn of the gateway's event loop reads them all. */
async function postAtOnce(url: string, messages: { body: object; token?: string }[]) {
  const posts = messages.map(({ body, token }, at) => {
    const json = JSON.stringify(body)
    return [
      'POST /api/paperclip HTTP/1.1',
      'host: 127.0.0.1',
      'content-type: application/json',
      'prefer: respond-async',
      ...(token ? [`authorization: Bearer ${token}`] : []),
      ...(at === messages.length - 1 ? ['connection: close'] : []),
      `content-length: ${json.length}`,
      '',
      json,
    ].join('\r\n')
  })
  const socket = connect(Number(new URL(url).port), '127.0.0.1')
  socket.write(posts.join(''))
  const replies = (await text(socket)).split('HTTP/1.1 ').slice(1)
  return { replies, statuses: replies.map((reply) => parseInt(reply)) }
}

/** Fills each turn of this process's event loop with 100 ms of work, until it is told to stop. */
function hog() {
  let turn = setImmediate(function work() {
    const until = process.cpuUsage().user + 100_000
    while (process.cpuUsage().user < until) JSON.stringify(Array(10_000).fill(0.5))
    turn = setImmediate(work)
  })
  const stop = () => clearImmediate(turn)
  onTestFinished(stop)
  return stop
}

it('sheds only new top-level runs, and only while the gateway is behind', async () => {
  const { gateway, agent } = await startPair(echoOrHold, { worker: { may_call: ['worker'] } })
  const held = { input: { hold: true } }
  const parent = await gateway.start(held)
  const token = (await agent.attempt()).request.context.scope_token
  const doomed = await gateway.start(held)
  const burst = (runs: number, fields?: object) => Array(runs).fill({ body: request(fields) })
  // These warm the gateway up, and leave no runs behind.
  const strays = await postAtOnce(gateway.url, burst(2_000, { agent_id: 'nobody' }))
  expect(strays.statuses).toEqual(Array(2_000).fill(404))

  const stop = hog()
  const { replies, statuses } = await postAtOnce(gateway.url, [
    ...burst(1_000),
    { body: request({ ...held, paperclip_id: parent }) },
    { body: request(), token },
    { body: envelope('cancel', { paperclip_id: doomed }) },
  ])
  stop()
  expect(new Set(statuses.slice(0, 1_000))).toEqual(new Set([202, 503]))
  expect(statuses.slice(1_000)).toEqual([202, 202, 200])
  expect(replies[statuses.indexOf(503)]).toMatch(/retry-after: 1.*"code":"overloaded"/s)
  const accepted = statuses.slice(0, 1_000).filter((status) => status === 202)
  expect(await gateway.list('limit=1000')).toHaveLength(2 + accepted.length + 1)

  await expect
    .poll(() => gateway.logs.map(({ msg }) => msg).join(), { timeout: 100_000 })
    .toMatch(/falling behind.*caught up/)
  expect((await postAtOnce(gateway.url, burst(130))).statuses).toEqual(Array(130).fill(202))
})
