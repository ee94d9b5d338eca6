import { describe, expect, it, vi } from 'vitest'
import { newId } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { echoOrHold } from '../support/raw-agent.js'
import { watchStores } from '../support/store.js'

const held = { input: { hold: true } }

describe('deletion', () => {
  it('erases one run and its journal, and frees its id', async () => {
    const { gateway } = await startPair()
    const [{ id }, kept] = [await gateway.run(), await gateway.run()]
    expect((await gateway.delete(`/runs/${id}`)).status).toBe(204)
    expect((await gateway.get(`/runs/${id}`)).code).toBe('unknown_run')
    expect((await gateway.get(`/runs/${id}/events`)).code).toBe('unknown_run')
    expect(await gateway.list()).toEqual([kept.id])
    expect((await gateway.call({ paperclip_id: id, input: { a: 1 } })).data).toEqual({ a: 1 })
    expect(await gateway.journal(id)).toHaveLength(2)
  })

  it('cancels a live run first, and lets its readers go', async () => {
    const { gateway, agent } = await startPair(echoOrHold)
    const paperclip_id = newId()
    const waiting = gateway.call({ paperclip_id, ...held })
    await agent.attempt()
    const stream = await gateway.watch(`/runs/${paperclip_id}/events`)
    await stream.until('started')
    expect((await gateway.delete(`/runs/${paperclip_id}`)).status).toBe(204)
    expect((await waiting).code).toBe('cancelled')
    expect((await stream.all()).at(-1).event).toBe('cancelled')
    await expect.poll(() => agent.cancels[0]?.paperclip_id).toBe(paperclip_id)
    expect(await gateway.list()).toEqual([])
  })

  it('tells a waiting caller of the cancel, though the run is erased before it is read', async () => {
    const latestStore = watchStores()
    const { gateway } = await startPair(echoOrHold)
    const paperclip_id = newId()
    const waiting = gateway.call({ paperclip_id, ...held })
    await gateway.reaches(paperclip_id, { status: 'running' })
    vi.spyOn((await latestStore()).runs, 'read').mockResolvedValue([])
    await gateway.delete(`/runs/${paperclip_id}`)
    expect((await waiting).metadata).toMatchObject({
      paperclip_id,
      code: 'cancelled',
      error: 'The run was cancelled: deleted',
      execution_time_ms: expect.any(Number),
    })
  })

  it("erases all of one user's runs, and only when the user is named", async () => {
    const { gateway } = await startPair(echoOrHold)
    await Promise.all([gateway.start(held), ...Array.from({ length: 120 }, () => gateway.call())])
    expect(await gateway.delete('/runs')).toMatchObject({ status: 400, code: 'invalid_request' })
    await gateway.delete('/runs?user_id=nobody')
    expect(await gateway.list('limit=1')).toHaveLength(1)
    expect((await gateway.delete('/runs?user_id=local')).status).toBe(204)
    expect(await gateway.list()).toEqual([])
  })

  it('of an unknown run is unknown_run', async () => {
    const { gateway } = await startPair()
    expect(await gateway.delete(`/runs/${newId()}`)).toMatchObject({
      status: 404,
      code: 'unknown_run',
    })
  })
})

describe('retention', () => {
  it('sweeps ended runs, and never a live one', async () => {
    const paperclip = { retention_ms: 100, cleanup_interval_ms: 50 }
    const { gateway } = await startPair(echoOrHold, { paperclip })
    const live = await gateway.start(held)
    await Promise.all(Array.from({ length: 30 }, () => gateway.start()))
    await expect.poll(() => gateway.list()).toEqual([live])
  })
})
