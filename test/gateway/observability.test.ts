import { expect, it } from 'vitest'
import { buildGateway, startGateway, startPair } from '../support/gateway.js'
import { downAgent, echo, echoOrHold } from '../support/raw-agent.js'
import { stdioAgent } from '../support/raw-stdio-agent.js'

const statusOf = async (url: string) => (await fetch(url)).status

it('is live and ready although an agent is down', async () => {
  const { url } = await startGateway({ agents: { worker: (await downAgent()).config } })
  expect([await statusOf(`${url}/healthz`), await statusOf(`${url}/readyz`)]).toEqual([200, 200])
})

it('is not ready until each agent has been tried', async () => {
  const worker = stdioAgent({ env: { START_MS: '60000' } })
  const { instance, logs } = await buildGateway({ agents: { worker } })
  const url = await instance.listen({ port: 0 })
  expect([await statusOf(`${url}/healthz`), await statusOf(`${url}/readyz`)]).toEqual([200, 503])
  expect(JSON.stringify(logs)).not.toContain('not ready')
})

it("logs a run under its id, without the user's text", async () => {
  const { gateway } = await startPair()
  const { id } = await gateway.run({ input: { text: 'private words' } })
  await expect.poll(() => gateway.logs.map((line) => line.paperclip_id)).toContain(id)
  expect(JSON.stringify(gateway.logs)).not.toContain('private words')
})

it('logs nothing below log_level', async () => {
  const { gateway } = await startPair(echo, { paperclip: { log_level: 'Error' } })
  await gateway.run()
  expect(gateway.logs).toEqual([])
})

it('counts runs, outcomes, handshake time, queue depth and duration', async () => {
  const { gateway, agent } = await startPair(echoOrHold, { worker: { max_concurrent: 1 } })
  const metrics = async () => (await fetch(`${gateway.url}/metrics`)).text()
  await gateway.run()
  await gateway.call({ agent_id: 'made-up' })
  await gateway.call({ action: 'made_up' })
  await gateway.start({ input: { hold: true } })
  const queued = await gateway.start()
  await expect.poll(metrics).toMatch(/^paperclip_\w*queue\w*\{.*"worker".*\} 1$/m)
  await gateway.cancel(queued)
  ;(await agent.attempt(1)).complete()

  await expect.poll(metrics).toMatch(/^paperclip_runs\w*_total\{.*"completed".*\} 2$/m)
  const text = await metrics()
  expect(text).toMatch(/^paperclip_runs\w*_total\{.*"cancelled".*\} 1$/m)
  expect(text).toMatch(/^paperclip_\w*handshake\w*_seconds_count\{.*\} 2$/m)
  expect(text).toMatch(/^paperclip_\w*duration_seconds_count\{.*\} [1-9]/m)
  // A caller must not be able to mint label values.
  expect(text).not.toMatch(/made.up|pc-/)
})
