/** What depends on the store. The rest is in test/webhooks. */
import { expect, it } from 'vitest'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway, startPair } from '../support/gateway.js'
import { echo, hold, rawAgent } from '../support/raw-agent.js'
import { storedIn } from '../support/stored.js'
import { HOOK_SECRET, webhookReceiver } from '../support/webhook-receiver.js'

const receiversAt = async (gateway: any) => (await gateway.get('/webhooks')).body.webhooks
const nonePending = (gateway: any) =>
  expect.poll(() => receiversAt(gateway)).toMatchObject([{ pending: 0 }])

it('sends the snapshot of a question and of each ending, signed', async () => {
  const receiver = await webhookReceiver()
  const { agent, gateway } = await startPair(hold, { webhooks: { billing: receiver.config } })
  const told = async (count: number, id: string, type: string) => {
    const { body } = (await receiver.has(count)).at(-1)!
    const data = await gateway.snapshot(id)
    expect(body).toEqual({ type, timestamp: data.ended_at ?? expect.any(String), data })
  }

  const id = await gateway.start()
  const attempt = (await agent.attempt()).ask()
  await told(1, id, 'run.input_required')
  await gateway.answer(id, true)
  attempt.emit('paperclip_usage', { input_tokens: 1, output_tokens: 2 })
  attempt.complete({ payload: 'é😀\0\ud800', timestamp: ',"timestamp":' })
  await told(2, id, 'run.completed')
  agent.script = (one) => one.begin().fail()
  await told(3, (await gateway.run()).id, 'run.failed')
  agent.script = hold
  const cancelled = await gateway.start()
  await gateway.cancel(cancelled, 'enough')
  await told(4, cancelled, 'run.cancelled')

  await nonePending(gateway)
  expect(receiver.tries).toHaveLength(4)
  expect(new Set(receiver.tries.map(({ id }) => id)).size).toBe(4)
})

it('sends a large result whole, under one id, after its run has been swept', async () => {
  const receiver = await webhookReceiver(500)
  const { gateway } = await startPair(echo, {
    webhooks: { billing: receiver.config },
    paperclip: { retention_ms: 0, cleanup_interval_ms: 20 },
  })
  const input = { text: 'é'.repeat(1_000_000) }
  const id = await gateway.start({ input })
  await expect.poll(async () => (await gateway.get(`/runs/${id}`)).status).toBe(404)
  const last_failure = { at: expect.any(String), cause: 'HTTP 500' }
  await expect
    .poll(() => receiversAt(gateway))
    .toEqual([{ name: 'billing', pending: 1, last_failure }])

  receiver.status = 200
  const [taken] = await receiver.has(1)
  expect(taken!.body.data.response.data).toEqual(input)
  expect([taken!.id, taken!.body]).toEqual([receiver.tries[0]!.id, receiver.tries[0]!.body])
  await nonePending(gateway)
})

it('sends again, under the same id, what a killed gateway had in flight', async () => {
  const [receiver, agent] = [await webhookReceiver('hold'), await rawAgent()]
  const webhooks = { billing: receiver.config }
  const first = await spawnGateway({ agents: { worker: agent.config }, webhooks })
  await first.run()
  const [{ id, body }] = (await receiver.has(1, 'tries')) as [any]
  receiver.status = 204
  await first.crashAndRestart()
  expect(await receiver.has(1)).toMatchObject([{ id, body }])
})

it('erases the response with its run or conversation, and the whole webhook with its user', async () => {
  const receiver = await webhookReceiver('hold')
  const url = receiver.config.url.replace('//', '//app:pass-word@') + '/in?key=url-token'
  const config = { webhooks: { billing: { ...receiver.config, url } } }
  const { gateway } = await startPair(echo, config)
  const input = { messages: [{ role: 'user', content: 'a private word' }] }
  const { id } = await gateway.run({ input })
  await gateway.run({ input, meta: { conversation_id: 'c' } })
  await receiver.has(2, 'tries')
  await gateway.delete(`/runs/${id}`)
  await gateway.delete('/conversations/c')
  await gateway.instance.close()
  const stored = await storedIn(gateway.folder)
  expect(stored).toContain(id)
  for (const text of ['a private word', 'pass-word', 'url-token', HOOK_SECRET.slice(6)]) {
    expect(stored).not.toContain(text)
  }

  const next = await startGateway(config, gateway.folder)
  for (const { body } of (await receiver.has(4, 'tries')).slice(2)) {
    expect([body.data.status, body.data.response]).toEqual(['completed', undefined])
  }
  await next.delete('/runs?user_id=local')
  expect(await receiversAt(next)).toMatchObject([{ pending: 0 }])
})

it('lets another gateway report the last failure, and send what is left', async () => {
  const receiver = await webhookReceiver(503)
  const config = { webhooks: { billing: receiver.config } }
  const { gateway } = await startPair(echo, config)
  await gateway.run()
  await expect
    .poll(() => receiversAt(gateway))
    .toMatchObject([{ last_failure: { cause: 'HTTP 503' } }])
  await gateway.instance.close()
  receiver.status = 204
  const other = await startGateway(config, gateway.folder)
  expect(await receiversAt(other)).toMatchObject([{ last_failure: { cause: 'HTTP 503' } }])
  await receiver.has(1)
})
