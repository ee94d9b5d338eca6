import { expect, it } from 'vitest'
import { newId } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { echo, hold, rawAgent } from '../support/raw-agent.js'

it('joins an ended run whatever the key order, context and meta', async () => {
  const { gateway, agent } = await startPair()
  const first = await gateway.run({ input: { a: 1, b: { c: 2, d: 3 } } })
  const again = {
    paperclip_id: first.id,
    input: { b: { d: 3, c: 2 }, a: 1 },
    context: { timezone: 'UTC' },
    meta: { priority: 'high' },
  }
  expect((await gateway.call(again)).body).toEqual(first.body)
  const stream = await gateway.stream(again)
  expect(await stream.all()).toEqual(first.events)
  expect(stream.messages[0].envelope.type).toBe('handshake')
  expect(await gateway.start(again)).toBe(first.id)
  expect(agent.attempts).toHaveLength(1)
})

it('runs once for twenty requests at the same moment', async () => {
  const { gateway, agent } = await startPair()
  const paperclip_id = newId()
  const replies = await Promise.all(
    Array.from({ length: 20 }, () => gateway.call({ paperclip_id })),
  )
  for (const reply of replies) expect(reply).toMatchObject({ status: 200, body: replies[0].body })
  expect(agent.attempts).toHaveLength(1)
})

it.each([
  ['input', { input: { list: [2, 1] } }],
  ['type of value', { input: { list: ['1', 2] } }],
  ['agent', { agent_id: 'other' }],
  ['action', { action: 'rest' }],
])('refuses the same id with another %s', async (_, change) => {
  const agent = await rawAgent(echo, {
    agent_id: 'worker',
    version: '1',
    actions: { work: {}, rest: {} },
  })
  const { gateway } = await startPair(echo, {
    agents: { worker: agent.config, other: agent.config },
  })
  const fields = { paperclip_id: newId(), input: { list: [1, 2] } }
  await gateway.call(fields)
  const reply = await gateway.call({ ...fields, ...change })
  expect(reply).toMatchObject({ status: 409, code: 'conflict' })
})

it('repeats a failure without running again', async () => {
  const { gateway, agent } = await startPair((attempt) => attempt.begin().fail())
  const { id, body } = await gateway.run()
  expect(await gateway.call({ paperclip_id: id })).toMatchObject({ status: 502, body })
  expect(agent.attempts).toHaveLength(1)
})

it('joins a live run even when the gateway is full', async () => {
  const { gateway, agent } = await startPair(hold, { paperclip: { max_live_runs: 1 } })
  const paperclip_id = await gateway.start()
  const joiner = await gateway.stream({ paperclip_id })
  ;(await agent.attempt()).complete()
  expect(await joiner.all()).toEqual(await gateway.journal(paperclip_id))
})
