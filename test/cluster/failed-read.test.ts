import { expect, it } from 'vitest'
import { names } from '../support/journal.js'
import { holdAndResume } from '../support/raw-agent.js'
import { cluster, missing, TAKEOVER_MS } from './rig.js'

it.skipIf(missing)('a read that fails just after a takeover does not fail the run', async () => {
  const setup = { store: { takeover_ms: TAKEOVER_MS }, resumable: true }
  const { agent, node, spawn, redis } = await cluster(holdAndResume, setup)
  const holder = await spawn()
  const id = await holder.start()
  await holder.reaches(id, { status: 'running' })
  // The next holder knows only a later contract, and so must read the attempt's.
  agent.contract = { ...agent.contract, description: 'later' }
  await (await node()).instance.close()
  const other = await node()

  // Every key but `value:…`, where the attempt's contract is.
  await redis.client.call('ACL', 'SETUSER', 'default', 'resetkeys', '~paperclip:[^v]*')
  await holder.stop('SIGKILL')
  const refusals = async () => JSON.stringify(await redis.client.call('ACL', 'LOG'))
  await expect.poll(refusals).toContain('value:contract:')
  await redis.client.call('ACL', 'SETUSER', 'default', 'allkeys')

  await expect.poll(() => agent.attempts).toHaveLength(2)
  agent.attempts[1]!.complete()
  expect(names(await other.journal(id))).toEqual(['started', 'completed'])
})
