import { once } from 'node:events'
import { describe, expect, it } from 'vitest'
import { startGateway } from '../support/gateway.js'
import { missing, overStdio, underUvicorn } from './python.js'

const patiently = { timeout: 30_000 }

async function start(grace_ms: number) {
  const agent = await underUvicorn(undefined, grace_ms)
  const worker = { ...agent.config, may_call: ['helper'], retry: { base_delay_ms: 0 } }
  const gateway = await startGateway({
    paperclip: { handshake_timeout_ms: 30_000 },
    agents: { worker, helper: overStdio().config },
  })
  const exited = once(agent.child, 'exit')
  const stop = async () => {
    agent.child.kill('SIGTERM')
    await expect.poll(agent.log, patiently).toContain('closing')
  }
  return { agent, gateway, stop, exited }
}

describe.skipIf(missing)('closing a Python agent', () => {
  it('serves a reattachment, an answer and a cancel, and refuses new work', async () => {
    const { agent, gateway, stop, exited } = await start(600_000)
    const asking = await gateway.start({ action: 'confirm' })
    const sleeping = await gateway.start({ action: 'sleep' })
    await expect
      .poll(async () => (await gateway.snapshot(asking)).status, patiently)
      .toBe('input_required')
    await expect.poll(() => agent.counts().begun, patiently).toBe(1)
    await stop()

    const refused = await gateway.run({ action: 'sleep' })
    expect(refused.metadata).toMatchObject({ code: 'rejected', retryable: true })
    expect(refused.events.at(-1).attempt).toBe(3)
    agent.proxy.cut()
    await gateway.answer(asking, 2, 'q-1-1')
    expect((await gateway.journal(asking)).at(-1).payload.data).toBe(3)
    await gateway.cancel(sleeping)
    await exited
    expect(agent.counts()).toEqual({ begun: 1, stopped: 1 })
  })

  it.each([0, 50])('ends a run as interrupted after a grace of %i ms', async (grace_ms) => {
    const { agent, gateway, stop, exited } = await start(grace_ms)
    const call = gateway.call({ action: 'sleep' })
    await expect.poll(() => agent.counts().begun, patiently).toBe(1)
    await stop()
    expect((await call).code).toBe('interrupted')
    await exited
    expect(agent.counts().stopped).toBe(1)
  })
})
