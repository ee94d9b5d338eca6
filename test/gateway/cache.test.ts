import { expect, it } from 'vitest'
import { startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { contractWith, echo, rawAgent, type Script } from '../support/raw-agent.js'

const fail: Script = (attempt) => attempt.begin().fail()
const asked = { input: { a: 1, b: 2 }, context: { timezone: 'UTC' } }

/** A gateway whose agent answered `asked` twice, and now fails. */
async function primed(idempotent = true) {
  let answer = 0
  const pair = await startPair((attempt) => attempt.begin().complete({ answer: ++answer }), {
    work: { idempotent },
    worker: { fallback: ['cache'] },
  })
  const ids = [(await pair.gateway.run(asked)).id, (await pair.gateway.run(asked)).id]
  pair.agent.script = fail
  return { ...pair, ids }
}

it('serves the newest result, after a retrying', async () => {
  const { gateway } = await primed()
  const run = await gateway.run({ ...asked, input: { b: 2, a: 1 } })
  expect(run).toMatchObject({
    status: 200,
    data: { answer: 2 },
    metadata: { served_by: 'cache', paperclip_id: run.id },
  })
  expect(run.events.find(({ event }) => event === 'retrying').payload.agent_id).toBe('cache')
})

it.each([
  ['input', { input: { a: 1 } }],
  ['context', { context: { timezone: 'Asia/Shanghai' } }],
  ['user in the context', { context: { ...asked.context, user_id: 'someone' } }],
])('misses for another %s, which is no attempt', async (_, change) => {
  const { gateway } = await primed()
  const run = await gateway.run({ ...asked, ...change })
  expect(run.code).toBe('agent_error')
  expect(names(run.events)).toEqual(['started', 'failed'])
})

it('misses for another contract version', async () => {
  const { gateway, agent } = await primed()
  agent.contract = contractWith({ idempotent: true }, '2.0.0')
  agent.script = (attempt) => attempt.begin({ agent_version: '2.0.0' }).fail()
  expect((await gateway.call(asked)).code).toBe('agent_error')
})

it('is not used for an action that is not idempotent', async () => {
  const { gateway } = await primed(false)
  expect((await gateway.call(asked)).code).toBe('agent_error')
})

it('forgets a result with its run, even one that it has served', async () => {
  const { gateway, ids } = await primed()
  await gateway.delete(`/runs/${ids[1]}`)
  expect((await gateway.call(asked)).data).toEqual({ answer: 1 })
  await gateway.delete(`/runs/${ids[0]}`)
  expect((await gateway.call(asked)).code).toBe('agent_error')
})

it("goes on to the next fallback on a miss, and never keeps a backup's result", async () => {
  const { gateway } = await startPair(fail, {
    work: { idempotent: true },
    worker: { fallback: ['cache', 'backup'] },
    agents: { backup: (await rawAgent(echo)).config },
  })
  for (const run of [await gateway.run(), await gateway.run()]) {
    expect(run.metadata.served_by).toBe('backup')
    expect(run.events.at(-1).attempt).toBe(2)
  }
})
