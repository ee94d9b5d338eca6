import { expect, it } from 'vitest'
import { createAgent } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'
import { runAction, scriptedClient } from '../../src/testing/index.js'

const start_at = new Date(Date.now() + 86_400_000)

it("shows a child's start_at to onCall, and does not wait for it", async () => {
  const contract = defineContract({ agent_id: 'worker', version: '1', actions: { work: {} } })
  const agent = createAgent(contract, {
    work: async (_, run) => (await run.call('mailer', 'send', {}, { start_at })).data,
  })
  const { response } = await runAction(agent, 'work', {}, { onCall: (call) => call.start_at })
  expect(response.data).toBe(start_at.toISOString())
})

it('shows the wait in the journal of a scripted run', async () => {
  const run = scriptedClient({ worker: { work: { data: 1 } } }).start(
    'worker',
    'work',
    {},
    { start_at },
  )
  await run.result
  expect(run.state.events).toMatchObject([
    { event: 'queued', payload: { wake_at: start_at.toISOString() } },
    { event: 'started' },
    { event: 'completed' },
  ])
})
