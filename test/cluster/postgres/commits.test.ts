/** How commits and their news behave when something goes wrong between stores and their server. */
import pg from 'pg'
import { expect, it, onTestFinished } from 'vitest'
import { end, entry, idOf, newRun, open, write } from '../../stores/rig.js'
import { cuttingProxy } from '../../support/cutting-proxy.js'
import { tempFolder } from '../../support/folder.js'
import { storeFor } from '../../support/gateway.js'
import { query } from '../../support/postgres.js'

function newStore() {
  const settings = storeFor(tempFolder()) as any
  const sql = (text: string) => query(settings.url, text.replaceAll('@', `"${settings.schema}".`))
  return { settings, sql }
}

async function behindProxy(settings: any) {
  const url = new URL(settings.url)
  const proxy = await cuttingProxy(`http://${url.host}`)
  url.host = new URL(proxy.url).host
  return { proxy, settings: { ...settings, url: url.href } }
}

it('the writes of one moment share a commit, and their runs a job', async () => {
  const { settings, sql } = newStore()
  const { add } = await open({ settings })
  const leases = await Promise.all(Array.from({ length: 20 }, () => add()))
  await Promise.all(leases.map((lease) => write(lease, 1)))
  expect(await sql('SELECT DISTINCT xmin::text FROM @chunks')).toHaveLength(1)
  expect(await sql('SELECT FROM @job')).toHaveLength(1)
  await Promise.all(leases.map((lease) => write(lease, 2, { status: 'failed', ended_at: 2 })))
  await expect.poll(() => sql('SELECT FROM @job UNION ALL SELECT FROM @handoffs')).toEqual([])
})

it('the next gateway leases only those runs of a job that are still in it', async () => {
  const first = await open()
  const [ended, held] = await Promise.all([first.add(), first.add()])
  await end(ended)
  const second = await first.reopen()
  await end(await second.leaseOn(idOf(held)))
  expect(second.leases.map(idOf)).toEqual([idOf(held)])
})

it('a change that the server refuses fails no other', async () => {
  const { settings, sql } = newStore()
  const { scheduler, store } = await open({ settings })
  await sql("ALTER TABLE @runs ADD CHECK (user_id <> 'bob')")
  const runs = ['ada', 'bob', 'eve'].map((user) => newRun({ user }))
  const outcomes = runs.map((run) => scheduler.submit(run).catch(({ code }) => code))
  expect(await Promise.all(outcomes)).toEqual(['accepted', 'overloaded', 'accepted'])
  expect(store.healthy).toBe(true)
})

it('a write that was stored, but whose reply was lost, counts once and is heard once', async () => {
  const direct = newStore()
  const { proxy, settings } = await behindProxy(direct.settings)
  const { add, runs } = await open({ settings })
  const [going, ending] = await Promise.all([add(), add()])
  const heard: number[] = []
  runs.subscribe(idOf(going), {
    entries: (entries) => heard.push(...entries.map(({ seq }) => seq)),
  })
  // The commit waits at a lock of the test's, while its connection is cut.
  const blocker = new pg.Client(direct.settings.url)
  onTestFinished(() => blocker.end())
  await blocker.connect()
  await blocker.query(`BEGIN; LOCK "${settings.schema}".chunks IN SHARE MODE`)
  const written = Promise.all([write(going, 1), end(ending)])
  const blocked = "SELECT FROM pg_locks WHERE NOT granted AND relation = '@chunks'::regclass"
  await expect.poll(() => direct.sql(blocked)).toHaveLength(1)
  proxy.down()
  await blocker.query('COMMIT')
  await expect.poll(() => direct.sql('SELECT FROM @chunks')).toHaveLength(2)

  proxy.up()
  await written
  await write(going, 2)
  expect(await runs.read(going.run.header, 0)).toEqual([entry(1), entry(2)])
  await expect.poll(() => heard).toEqual([1, 2])
})

it('a gateway that has missed news tells its listeners to read again', async () => {
  const { settings, sql } = newStore()
  const { runs } = await open({ settings })
  const trouble = new Promise((trouble) => runs.subscribe('any', { entries() {}, trouble }))
  await sql('UPDATE @store SET news = news + 1')
  expect(await trouble).toMatchObject({ message: expect.stringContaining('missed changes') })
})

it('a gateway that stalls in a commit holds up the others only for a moment', async () => {
  const { settings } = newStore()
  const { add } = await open({ settings })
  const lease = await add()
  const stalled = new pg.Client({ connectionString: settings.url, application_name: 'paperclip' })
  const ended = new Promise((resolve) => stalled.on('error', resolve))
  await stalled.connect()
  await stalled.query(`BEGIN; SELECT "${settings.schema}".commit_changes(3, '', '[]')`)
  await write(lease, 1)
  expect(await ended).toMatchObject({ code: '57P01' })
})

it('a running gateway writes nothing to a store whose format has changed', async () => {
  const { settings, sql } = newStore()
  const { scheduler, logs } = await open({ settings })
  await sql('UPDATE @store SET format = 4')
  await expect(scheduler.submit(newRun())).rejects.toMatchObject({ code: 'overloaded' })
  expect(logs.map(({ msg }) => msg).join()).toContain('now holds format 4')
  expect(await sql('SELECT FROM @runs')).toEqual([])
})
