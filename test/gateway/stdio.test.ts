import { fileURLToPath } from 'node:url'
import { expect, it, onTestFinished, vi } from 'vitest'
import { SDKS } from '../backends/flood/agents.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { isRunning, ps, stdioAgent } from '../support/raw-stdio-agent.js'

const patient = { retry: { max_attempts: 10, base_delay_ms: 100 } }
const start = (settings?: object, paperclip?: object) =>
  startGateway({ paperclip, agents: { worker: stdioAgent(settings) } })
const inspect = async (gateway) => (await gateway.call({ action: 'inspect' })).data

it('runs many at once in one child, and keeps their answers apart', async () => {
  const gateway = await start()
  const { pid } = await inspect(gateway)
  await gateway.start({ action: 'hold' })
  const inputs = Array.from({ length: 20 }, (_, n) => ({ ms: 40 - 2 * n, text: '汉'.repeat(3e4) }))
  const replies = await Promise.all(inputs.map((input) => gateway.call({ action: 'slow', input })))
  expect(replies.map(({ data }) => data)).toEqual(inputs)
  expect((await inspect(gateway)).pid).toBe(pid)
})

it('logs a banner, JSON log lines and stderr, and the run goes on', async () => {
  const gateway = await start({ env: { BANNER: 'noise-0' } })
  const stdout = [
    'noise-1',
    '{"level":30,"msg":"noise-2"}',
    '{"version":"3.1","type":"noise-3"}',
    '["noise-4"]',
    '{noise-5',
    'null',
    '42',
  ]
  const run = await gateway.run({ action: 'print', input: { stdout, stderr: ['noise-6'] } })
  expect(names(run.events)).toEqual(['started', 'completed'])
  await expect.poll(() => new Set(JSON.stringify(gateway.logs).match(/noise-\d/g)).size).toBe(7)
})

it('passes on a cancel, and keeps the child', async () => {
  const gateway = await start()
  const stream = await gateway.stream({ action: 'hold' })
  const { paperclip_id } = await stream.until('started')
  await gateway.cancel(paperclip_id)
  await expect.poll(async () => (await inspect(gateway)).cancels).toContain(paperclip_id)
})

it('interrupts every run of a child that crashes, and restarts it', async () => {
  const gateway = await start(patient)
  const { pid } = await inspect(gateway)
  const bystander = await gateway.stream({ action: 'hold' })
  await bystander.until('started')
  expect((await gateway.run({ action: 'crash' })).code).toBe('interrupted')
  expect((await bystander.all()).at(-1).payload.code).toBe('interrupted')
  expect((await inspect(gateway)).pid).not.toBe(pid)
})

it('logs the stack of a child that crashes, at log_level warn', async () => {
  const command = [process.execPath, '-e', '(function loadModel() { throw new Error("no GPU") })()']
  const gateway = await start({ command }, { log_level: 'warn' })
  await expect.poll(() => JSON.stringify(gateway.logs)).toMatch(/Error: no GPU.*at loadModel/)
})

it.for(SDKS.filter(({ type, skip }) => type === 'stdio' && !skip))(
  'logs the stack of a handler that throws in $name, at log_level warn',
  async (sdk) => {
    const worker = (await sdk.start()).config
    const gateway = await startGateway({ paperclip: { log_level: 'warn' }, agents: { worker } })
    expect((await gateway.call({ action: 'crash' })).code).toBe('agent_error')
    await expect.poll(() => JSON.stringify(gateway.logs)).toContain('Error: out of cheese')
    await expect.poll(() => JSON.stringify(gateway.logs)).toMatch(/agent\.(js|py)/)
  },
)

it.for([
  { when: 'before it reads on', LATE_AT: 'describe request', attempt: 1 },
  { when: 'after the next handshake', LATE_AT: 'request', attempt: 2 },
])(
  "keeps a deleted run's result, sent $when, from the next run with its id",
  async ({ LATE_AT, attempt }) => {
    const child = fileURLToPath(new URL('../backends/late-child.js', import.meta.url))
    const gateway = await start({ command: [process.execPath, child], env: { LATE_AT } })
    const first = await gateway.stream({ input: { owner: 'alice', hold: true } })
    const { paperclip_id } = await first.until('started')
    await gateway.cancel(paperclip_id)
    await first.all()
    expect((await gateway.delete(`/runs/${paperclip_id}`)).status).toBe(204)
    const { data } = await gateway.call({ paperclip_id, input: { owner: 'bob' } })
    expect(data).toEqual({ owner: 'bob', attempt })
  },
)

it('retries an idempotent run in the new child', async () => {
  const gateway = await start(patient)
  expect((await gateway.run({ action: 'crash_once' })).data.attempt).toBeGreaterThan(1)
})

it.skipIf(!ps)('restarts a child that writes a line past the limit', async () => {
  const gateway = await start(patient, { max_message_bytes: 50_000 })
  const { pid } = await inspect(gateway)
  const run = await gateway.run({ action: 'flood', input: { bytes: 200_000 } })
  expect(['invalid_execution_flow', 'interrupted']).toContain(run.code)
  expect((await inspect(gateway)).pid).not.toBe(pid)
  await expect.poll(() => isRunning(pid)).toBe(false)
})

it('does not count start-up against the handshake', async () => {
  const gateway = await start({ env: { START_MS: '2000' }, handshake_timeout_ms: 1500, ...patient })
  await gateway.call({ action: 'crash' })
  expect((await gateway.call()).status).toBe(200)
})

it("gives the child its env and the basics, and none of the gateway's secrets", async () => {
  vi.stubEnv('DATABASE_PASSWORD', 'secret')
  onTestFinished(() => void vi.unstubAllEnvs())
  const { env } = await inspect(await start({ env: { MODEL: 'small' } }))
  expect(env).toMatchObject({ MODEL: 'small', PYTHONUNBUFFERED: '1', PATH: process.env.PATH })
  expect(env).not.toHaveProperty('DATABASE_PASSWORD')
})

it('starts without a command that does not exist, and logs its name', async () => {
  const gateway = await start({ command: ['./no-such-agent'], retry: { max_attempts: 1 } })
  expect((await gateway.run()).code).toBe('agent_unreachable')
  expect(JSON.stringify(gateway.logs)).toContain('no-such-agent')
})

it.skipIf(!ps)('leaves no process behind when it is closed', async () => {
  const gateway = await start()
  const { pids } = (await gateway.call({ action: 'spawn' })).data
  expect(pids.filter(isRunning)).toHaveLength(2)
  await gateway.instance.close()
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
})

it.skipIf(!ps).each(['SIGTERM', 'SIGINT'] as const)(
  'leaves no process behind on %s',
  async (signal) => {
    const gateway = await spawnGateway({ agents: { worker: stdioAgent() } })
    expect((await inspect(gateway)).cwd).toBe(gateway.folder)
    const { pids } = (await gateway.call({ action: 'spawn' })).data
    expect(await gateway.stop(signal)).toBe(0)
    await expect.poll(() => pids.filter(isRunning)).toEqual([])
  },
)
