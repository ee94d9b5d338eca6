import { describe, expect, it } from 'vitest'
import { newId, request } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { checkJournal, names } from '../support/journal.js'
import { echoOrHold, hold } from '../support/raw-agent.js'

it('ends the run, tells the agent, and drops what the agent says later', async () => {
  const { gateway, agent } = await startPair(hold)
  const paperclip_id = newId()
  const waiting = gateway.call({ paperclip_id })
  await expect.poll(() => gateway.snapshot(paperclip_id)).toMatchObject({ last_seq: 1 })

  const reply = await gateway.cancel(paperclip_id, 'Changed my mind')
  expect(reply).toMatchObject({ status: 200, body: { paperclip_id, status: 'cancelled' } })
  agent.attempts[0].complete()
  expect(await waiting).toMatchObject({ status: 409, code: 'cancelled' })
  await expect
    .poll(() => agent.cancels[0])
    .toMatchObject({ paperclip_id, attempt: 1, scope_token: expect.any(String) })
  expect(await gateway.journal(paperclip_id)).toMatchObject([
    { event: 'started' },
    { event: 'cancelled', payload: { reason: 'Changed my mind' } },
  ])
})

it('changes nothing in an ended run', async () => {
  const { gateway, agent } = await startPair()
  const { id, events } = await gateway.run()
  expect(await gateway.cancel(id)).toMatchObject({ status: 200, body: { status: 'completed' } })
  expect(await gateway.journal(id)).toEqual(events)
  expect(agent.cancels).toEqual([])
})

it('ends a run once, however many cancel it', async () => {
  const { gateway } = await startPair(hold)
  const id = await gateway.start()
  const replies = await Promise.all([1, 2, 3, 4].map(() => gateway.cancel(id)))
  expect(replies.map(({ body }) => body.status)).toEqual(Array(4).fill('cancelled'))
  await gateway.journal(id)
})

it('is remembered when it overtakes its request', async () => {
  const { gateway, agent } = await startPair()
  const paperclip_id = newId()
  expect(await gateway.cancel(paperclip_id)).toMatchObject({ status: 404, code: 'unknown_run' })
  expect(await gateway.call({ paperclip_id })).toMatchObject({ status: 409, code: 'cancelled' })
  expect(names(await gateway.journal(paperclip_id))).toEqual(['cancelled'])
  expect(agent.attempts).toEqual([])
})

it.each([404, 503])('is repeated while the agent answers %i', async (status) => {
  const { gateway, agent } = await startPair(hold)
  agent.cancelStatus = status
  const id = await gateway.start()
  await agent.attempt()
  await gateway.cancel(id)
  await expect.poll(() => agent.cancels.length).toBeGreaterThan(1)
  expect(agent.cancels[1].paperclip_id).toBe(id)
})

it('reaches an agent that has not yet shaken hands', async () => {
  const { gateway, agent } = await startPair(() => {})
  const id = await gateway.start()
  await agent.attempt()
  await gateway.cancel(id)
  await expect.poll(() => agent.cancels[0]?.paperclip_id).toBe(id)
})

it('takes a queued run out of the line', async () => {
  const { gateway, agent } = await startPair(echoOrHold, { worker: { max_concurrent: 1 } })
  await gateway.start({ input: { hold: true } })
  const queued = await gateway.start()
  await gateway.cancel(queued)
  ;(await agent.attempt()).complete()
  await gateway.run()
  expect(names(await gateway.journal(queued))).toEqual(['queued', 'cancelled'])
  expect(agent.attempts).toHaveLength(2)
})

it('ends a run that is waiting to retry', async () => {
  const retry_strategy = { type: 'exponential_backoff', base_delay_ms: 20_000 }
  const { gateway } = await startPair((attempt) => attempt.begin().fail({ retry_strategy }))
  const stream = await gateway.stream()
  await gateway.cancel((await stream.until('retrying')).paperclip_id)
  expect(names(checkJournal(await stream.all()))).toEqual(['started', 'retrying', 'cancelled'])
})

it('still works after the connection dropped and the reader resumed', async () => {
  const { gateway, agent } = await startPair(hold)
  const first = await gateway.stream()
  const { paperclip_id: id } = await first.until('started')
  first.close()
  const second = await gateway.watch(`/runs/${id}/events?after=1`)
  await gateway.cancel(id)
  expect(names(await second.all())).toEqual(['cancelled'])
  await expect.poll(() => agent.cancels[0]?.paperclip_id).toBe(id)
})

describe('on_disconnect', () => {
  const meta = { on_disconnect: 'cancel' }

  it.each([
    ['a waiting 1.0 call', request({}, '1.0'), {}],
    ['a waiting call that asks', request({ meta }), {}],
    ['a stream that asks', request({ meta }), { accept: 'text/event-stream' }],
  ])('cancels %s', async (_, body, headers) => {
    const { gateway, agent } = await startPair(hold)
    const leaving = new AbortController()
    const call = gateway.post(body, headers, leaving.signal)
    const { paperclip_id } = (await agent.attempt()).request
    leaving.abort()
    await expect(call).rejects.toThrow()
    expect(names(await gateway.journal(paperclip_id)).at(-1)).toBe('cancelled')
    await expect.poll(() => agent.cancels[0]?.paperclip_id).toBe(paperclip_id)
  })

  it('concerns only the connection that started the run', async () => {
    const { gateway, agent } = await startPair(hold)
    const paperclip_id = newId()
    const starter = await gateway.stream({ paperclip_id, meta })
    const joiner = await gateway.stream({ paperclip_id, meta })
    const watcher = await gateway.watch(`/runs/${paperclip_id}/events`)
    for (const reader of [joiner, watcher]) await reader.until('started').then(reader.close)
    agent.attempts[0].emit('progress', {})
    await starter.until('progress')
    agent.attempts[0].complete()
    expect(names(await starter.all()).at(-1)).toBe('completed')
  })
})
