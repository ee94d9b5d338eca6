import { expect, it } from 'vitest'
import { open, write } from '../../stores/rig.js'
import { ownPostgres } from '../../support/own-servers.js'
import { hold } from '../../support/raw-agent.js'
import { cluster } from '../rig.js'

it('the tables stay the same size over rounds of filling and sweeping', async () => {
  const { url, sql } = await ownPostgres()
  const { add, runs, leases } = await open({ settings: { type: 'postgres', url } })
  async function run() {
    const lease = await add()
    await write(lease, 1, { status: 'running' })
    await write(lease, 2, { status: 'completed', ended_at: 2 })
  }
  const sizes: number[] = []
  for (let round = 0; round < 6; round++) {
    for (let batch = 0; batch < 8; batch++) {
      await Promise.all(Array.from({ length: 50 }, run))
      leases.length = 0
    }
    // What half a minute and autovacuum would do.
    await sql("UPDATE paperclip.news SET at = at - interval '1 minute'")
    await runs.sweep(Date.now())
    expect((await runs.list({ limit: 1 })).runs).toEqual([])
    await expect.poll(() => sql('SELECT FROM paperclip.news LIMIT 1')).toEqual([])
    await sql('VACUUM')
    const [{ bytes }] = await sql(`SELECT sum(pg_total_relation_size(relid)) AS bytes
      FROM pg_stat_user_tables WHERE schemaname = 'paperclip'`)
    sizes.push(Number(bytes))
  }
  // An index reuses a page only some vacuums after it was emptied.
  expect(sizes.at(-1), `${sizes}`).toBeLessThan(sizes[2]! * 1.1)
})

it('six connections serve any number of agents, runs and watchers', async () => {
  const { agent, spawn, postgres } = await cluster(hold)
  await postgres.sql('ALTER ROLE paperclip CONNECTION LIMIT 6')
  const ids = Array.from({ length: 8 }, (_, n) => `agent-${n}`)
  const gateway = await spawn(Object.fromEntries(ids.map((id) => [id, agent.config])))
  const runs = await Promise.all([...ids, ...ids].map((agent_id) => gateway.start({ agent_id })))
  const watchers = [...runs, ...runs].map((id) => gateway.watch(`/runs/${id}/events`))
  for (const watcher of await Promise.all(watchers)) await watcher.until('started')
  expect(JSON.stringify(gateway.logs)).not.toContain('too many connections')
})
