import { expect, it } from 'vitest'
import { stdioAgent } from '../support/raw-stdio-agent.js'
import { cluster, missing, TAKEOVER_MS } from './rig.js'

it.skipIf(missing)('a gateway that has lost a run tells its own stdio agent to stop', async () => {
  const setup = { store: { takeover_ms: TAKEOVER_MS }, agents: { child: stdioAgent() } }
  const { spawn } = await cluster(undefined, setup)
  const holder = await spawn()
  const id = await holder.start({ agent_id: 'child', action: 'hold' })
  await holder.reaches(id, { status: 'running' })
  holder.child.kill('SIGSTOP')
  const other = await spawn()
  expect((await other.journal(id)).at(-1).payload.code).toBe('interrupted')
  await other.stop('SIGTERM')

  holder.child.kill('SIGCONT')
  const inspect = () => holder.call({ agent_id: 'child', action: 'inspect' })
  await expect.poll(async () => (await inspect()).data?.cancels).toEqual([id])
})
