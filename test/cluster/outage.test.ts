import { describe, expect, it } from 'vitest'
import { newId } from '../support/caller.js'
import { onPostgres } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import { echoOrHold, hold, holdAndResume } from '../support/raw-agent.js'
import { cluster, missing, readiness } from './rig.js'

type Step = (servers: Awaited<ReturnType<typeof cluster>>) => unknown

const flags = ['--appendfsync', 'always']
const ofRedis: [string, Step, Step][] = [
  ['killed', ({ redis }) => redis.stop(), ({ redis }) => redis.start()],
  ['frozen', ({ redis }) => redis.signal('SIGSTOP'), ({ redis }) => redis.signal('SIGCONT')],
  [
    'full',
    ({ redis }) => redis.client.config('SET', 'maxmemory', 1),
    ({ redis }) => redis.client.config('SET', 'maxmemory', 0),
  ],
]
/** A full disk is in postgres/faults.test.ts. */
const ofPostgres: [string, Step, Step][] = [
  ['crashed', ({ postgres }) => postgres.crash(), ({ postgres }) => postgres.start()],
  ['frozen', ({ postgres }) => postgres.freeze(), ({ postgres }) => postgres.thaw()],
  [
    'read-only',
    ({ postgres }) => postgres.set('default_transaction_read_only', 'on'),
    ({ postgres }) => postgres.set('default_transaction_read_only', 'off'),
  ],
]
const outages = onPostgres ? ofPostgres : ofRedis
const itOnRedis = it.skipIf(missing || onPostgres)

describe.skipIf(missing).each(outages)('while the server is %s', (_, begin, end) => {
  it('callers get overloaded, and afterwards everything goes on', async () => {
    const servers = await cluster(echoOrHold, { flags, worker: { max_concurrent: 1 } })
    const { agent, node } = servers
    const nodes = await Promise.all([node(), node()])
    const working = await nodes[0].start({ input: { hold: true } })
    await nodes[0].reaches(working, { status: 'running' })
    const waiting = await nodes[1].start()

    await begin(servers)
    agent.attempts[0]!.emit('delta', { text: 'meanwhile' }).complete()
    for (const reply of await Promise.all(nodes.map((one) => one.call()))) {
      expect(reply).toMatchObject({ status: 503, code: 'overloaded' })
    }
    for (const one of nodes) await expect.poll(() => readiness(one)).toBe(503)
    expect((await nodes[0].call()).code).toBe('overloaded')
    expect((await fetch(`${nodes[0].url}/healthz`)).status).toBe(200)

    await end(servers)
    for (const one of nodes) await expect.poll(() => readiness(one)).toBe(200)
    const events = await nodes[1].journal(working)
    expect([textOf(events), events.at(-1).event]).toEqual(['meanwhile', 'completed'])
    expect(names(await nodes[0].journal(waiting))).toEqual(['queued', 'started', 'completed'])
    for (const one of nodes) expect((await one.call()).status).toBe(200)
    const sent = agent.attempts.map(({ request }) => request.paperclip_id)
    expect(new Set(sent).size).toBe(sent.length)
  })

  it('a gateway stops cleanly, and its run is taken up later', async () => {
    const setup = { flags, resumable: true, store: { takeover_ms: 1_500 } }
    const servers = await cluster(holdAndResume, setup)
    const { agent, node, spawn } = servers
    const gateway = await spawn()
    const id = await gateway.start()
    await gateway.reaches(id, { status: 'running' })
    await begin(servers)
    agent.attempts[0]!.emit('delta', { text: 'a' }, { seq: 2 })
    expect(await gateway.stop('SIGTERM')).toBe(0)

    await end(servers)
    const next = await node()
    ;(await agent.attempt(1)).emit('delta', { text: 'a' }, { seq: 2 }).complete()
    expect(names(await next.journal(id))).toEqual(['started', 'delta', 'completed'])
  })
})

itOnRedis('a Redis that comes back empty takes new runs, within limits', async () => {
  const setup = { flags: ['--appendonly', 'no'], worker: { max_concurrent: 1 } }
  const { agent, node, redis } = await cluster(echoOrHold, setup)
  const gateway = await node()
  const id = await gateway.start({ input: { hold: true } })
  await gateway.reaches(id, { status: 'running' })
  await redis.stop()
  await redis.start()
  await expect.poll(async () => (await gateway.get(`/runs/${id}`)).code).toBe('unknown_run')
  await expect.poll(() => agent.attempts[0]!.closed).toBe(true)
  await gateway.start({ input: { hold: true } })
  const next = await agent.attempt(1)
  const waiting = await gateway.start()
  next.complete()
  expect(names(await gateway.journal(waiting))).toEqual(['queued', 'started', 'completed'])
  expect((await gateway.call()).status).toBe(200)
})

itOnRedis('after FLUSHALL, callers and streams end, and limits hold', async () => {
  const { agent, node, redis } = await cluster(hold, { worker: { max_concurrent: 1 } })
  const [a, b] = await Promise.all([node(), node()])
  const [running, waiting] = [newId(), newId()]
  const callers = [a.call({ paperclip_id: running })]
  await agent.attempt()
  await b.reaches(running, { status: 'running' })
  callers.push(b.call({ paperclip_id: waiting }))
  await a.reaches(waiting, { last_seq: 1 })
  const watcher = await b.watch(`/runs/${running}/events`)
  await watcher.until('started')
  const secret = await redis.client.get('paperclip:value:scope_key')

  await redis.client.flushall()
  for (const { status } of await Promise.all(callers)) expect(status).toBeGreaterThanOrEqual(400)
  expect(names(await watcher.all())).toEqual(['started'])
  await expect.poll(() => agent.attempts[0]!.closed).toBe(true)
  await expect.poll(() => redis.client.get('paperclip:value:scope_key')).toBe(secret)
  const ids = await Promise.all(Array.from({ length: 8 }, (_, n) => [a, b][n % 2]!.start()))
  const snapshots = await Promise.all(ids.map((id) => a.snapshot(id)))
  await agent.attempt(1)
  expect(snapshots.filter((run) => run.status === 'queued' && run.last_seq === 1)).toHaveLength(7)
  expect(agent.attempts).toHaveLength(2)
})
