/** Faults of PostgreSQL's own. Those that it shares with Redis are in ../outage.test.ts. */
import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { rmSync } from 'node:fs'
import pg from 'pg'
import { describe, expect, it, onTestFinished } from 'vitest'
import { open } from '../../stores/rig.js'
import { usageIn } from '../../stores/turns.js'
import { newId } from '../../support/caller.js'
import { cuttingProxy } from '../../support/cutting-proxy.js'
import { names, textOf } from '../../support/journal.js'
import { ownPostgres } from '../../support/own-servers.js'
import { serverFolder, serverUser, startServer } from '../../support/postgres-programs.js'
import { withPort } from '../../support/postgres.js'
import { echoOrHold, holdAndResume } from '../../support/raw-agent.js'
import { cluster, clusterOn, readiness, TAKEOVER_MS } from '../rig.js'

const canMount = spawnSync('unshare', ['-rm', 'true']).status === 0

async function proxyTo(url: string) {
  const target = new URL(url)
  const proxy = await cuttingProxy(target)
  onTestFinished(() => proxy.close())
  return { ...proxy, target, url: withPort(url, new URL(proxy.url).port) }
}

describe.each(['down', 'stall'] as const)('a gateway whose link goes %s', (how) => {
  it('refuses new runs, loses its own to another, and comes back', async () => {
    const setup = { resumable: true, store: { takeover_ms: TAKEOVER_MS } }
    const { agent, node, postgres } = await cluster(holdAndResume, setup)
    const link = await proxyTo(postgres.url)
    const cutOff = await node({ url: link.url })
    const id = await cutOff.start()
    await cutOff.reaches(id, { status: 'running' })
    const other = await node()

    link[how]()
    // After a stall, this write reaches the server when the run has another holder.
    agent.attempts[0]!.emit('delta', { text: 'stale' }, { seq: 2 })
    await expect.poll(() => readiness(cutOff)).toBe(503)
    expect((await cutOff.call()).code).toBe('overloaded')
    const second = (await agent.attempt(1)).emit('delta', { text: 'a' }, { seq: 2 })
    await other.reaches(id, { last_seq: 2 })

    link.up()
    await expect.poll(() => readiness(cutOff)).toBe(200)
    second.emit('delta', { text: 'b' }, { seq: 3 }).complete()
    expect(textOf(await cutOff.journal(id))).toBe('ab')
    expect(agent.cancels).toEqual([])
  })
})

it('a gateway renews its locks while slow reads fill its pool', async () => {
  const { url, sql } = await ownPostgres()
  const { add, store } = await open({
    settings: { type: 'postgres', url, takeover_ms: TAKEOVER_MS },
  })
  await add()
  const blocker = new pg.Client(url).on('error', () => {})
  await blocker.connect()
  await blocker.query('BEGIN; LOCK TABLE paperclip.usage_records')
  const reads = Promise.all(Array.from({ length: 8 }, () => usageIn(store)))
  const lockedUntil = async () => +(await sql('SELECT * FROM paperclip.job'))[0].locked_until_ms
  await expect.poll(lockedUntil).toBeGreaterThan((await lockedUntil()) + TAKEOVER_MS)
  await blocker.end()
  await reads
})

it.skipIf(!canMount)('a full disk refuses new runs, and loses nothing', async () => {
  // A real file system of 16 MB, which lasts as long as the process that mounts it.
  const folder = serverFolder()
  const mount = 'mount -t tmpfs -o size=16m none "$0" && echo mounted >&2 && exec sleep 600'
  const { child } = await startServer('unshare', ['-rm', 'sh', '-c', mount, folder], '/', /mounted/)
  onTestFinished(() => (child.kill(), rmSync(folder, { recursive: true })))
  const disk = `/proc/${child.pid}/root${folder}`
  const { agent, node, postgres } = await cluster(echoOrHold)
  await postgres.sql(`CREATE TABLESPACE small OWNER paperclip LOCATION '${disk}'`)
  await postgres.sql('ALTER ROLE paperclip SET default_tablespace = small')

  const gateway = await node()
  const id = await gateway.start({ input: { hold: true } })
  await gateway.reaches(id, { status: 'running' })
  const stuff = spawnSync('sh', ['-c', `cat /dev/zero > "$0"`, `${disk}/ballast`], {
    ...serverUser,
  })
  expect(`${stuff.stderr}`).toContain('No space left')
  // It cannot be compressed to fit in a page that has room.
  const text = randomBytes(100_000).toString('base64')
  agent.attempts[0]!.emit('delta', { text }).complete()
  const refused = { paperclip_id: newId(), input: { text } }
  expect(await gateway.call(refused)).toMatchObject({ status: 503, code: 'overloaded' })
  expect(await gateway.snapshot(id)).toMatchObject({ status: 'running', last_seq: 1 })
  await expect.poll(() => JSON.stringify(gateway.logs)).toContain('No space left')

  rmSync(`${disk}/ballast`)
  await expect.poll(() => readiness(gateway)).toBe(200)
  expect(textOf(await gateway.journal(id)) === text).toBe(true)
  await expect.poll(async () => (await gateway.call(refused)).status).toBe(200)
  expect(agent.attempts).toHaveLength(2)
})

it('promoting a synchronous standby in mid-stream loses nothing', async () => {
  const primary = await ownPostgres()
  const standby = await ownPostgres({ standbyOf: primary.adminUrl })
  await primary.set('synchronous_standby_names', '*')
  const state = () => primary.sql('SELECT sync_state FROM pg_stat_replication')
  await expect.poll(state).toEqual([{ sync_state: 'sync' }])
  const address = await proxyTo(primary.url)
  const { agent, node } = await clusterOn({ type: 'postgres', url: address.url }, echoOrHold)
  const nodes = await Promise.all([node(), node()])
  const id = await nodes[0].start({ input: { hold: true } })
  const attempt = await agent.attempt()

  let [said, busy] = ['', true]
  const talk = setInterval(() => {
    const text = `${said.length} `
    attempt.emit('delta', { text })
    said += text
  }, 5)
  onTestFinished(() => ((busy = false), clearInterval(talk)))
  const acknowledged: string[] = []
  const callers = [...nodes, ...nodes].map(async (one) => {
    while (busy) {
      const paperclip_id = newId()
      const { status } = await one.call({ paperclip_id }, { prefer: 'respond-async' })
      if (status === 202) acknowledged.push(paperclip_id)
    }
  })
  const watcher = await nodes[1].watch(`/runs/${id}/events`)
  await expect.poll(() => Math.min(acknowledged.length, watcher.events.length)).toBeGreaterThan(20)

  await primary.crash()
  // The address leads to the standby before that takes writes.
  address.target.port = String(standby.port)
  for (const one of nodes) await expect.poll(() => readiness(one)).toBe(503)
  await standby.sql('SELECT pg_promote()')
  for (const one of nodes) await expect.poll(() => readiness(one)).toBe(200)
  const before = acknowledged.length
  await expect.poll(() => acknowledged.length).toBeGreaterThan(before + 20)
  busy = false
  clearInterval(talk)
  attempt.complete()
  await Promise.all(callers)

  const [events, seen] = [await nodes[0].journal(id), watcher.events]
  expect(textOf(events)).toBe(said)
  expect(events.slice(0, seen.length)).toEqual(seen)
  for (const one of acknowledged) {
    expect(names(await nodes[1].journal(one))).toEqual(['started', 'completed'])
  }
  const sent = agent.attempts.map(({ request }) => request.paperclip_id)
  expect(new Set(sent).size).toBe(sent.length)
})
