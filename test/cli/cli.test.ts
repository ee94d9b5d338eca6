import { randomUUID } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { defineContract } from 'paperclip-protocol'
import { AgentError, createAgent, serveHttp } from 'paperclip-protocol/agent'
import { createGateway } from 'paperclip-protocol/gateway'
import { afterAll, expect, it } from 'vitest'
import { liveView } from '../../src/cli/live-view.js'
import { reservePort } from '../support/servers.js'
import { node } from './command.js'

const ESCAPES = '\x1b]0;title\x07\x9b2J\u202e'
const waiting = new Set<string>()
const actions = { echo: { description: ESCAPES }, fail: {}, wait: {} }
const server = await serveHttp(
  createAgent(defineContract({ agent_id: 'toy', version: '1.0.0', actions }), {
    echo: async (input, run) => (run.delta(ESCAPES), input),
    fail: () => Promise.reject(new AgentError(`No luck ${ESCAPES}`)),
    wait: ({ id }, run) =>
      new Promise((_, reject) => {
        waiting.add(id as string)
        run.signal.addEventListener(
          'abort',
          () => (waiting.delete(id as string), reject(run.signal.reason)),
        )
      }),
  }),
  { port: 0 },
)
const folder = mkdtempSync(join(tmpdir(), 'paperclip-cli-'))
const gateway = await createGateway({
  paperclip: { log_level: 'error', handshake_timeout_ms: 20_000 },
  store: { type: 'sqlite', path: join(folder, 'runs.db') },
  agents: { toy: { type: 'http', url: server.url } },
})
const url = await gateway.listen({ port: 0 })
await gateway.ready()
afterAll(async () => {
  await gateway.close()
  await server.close()
  rmSync(folder, { recursive: true })
})

const start = (args: string[], stdin?: string) =>
  node(['dist/cli/main.js', ...args], { stdin, env: { ...process.env, PAPERCLIP_URL: url } })
const paperclip = (...args: string[]) => start(args).done
const newId = () => `pc-${randomUUID()}`

async function startWaiting() {
  const id = newId()
  const call = start(['call', 'toy', 'wait', JSON.stringify({ id }), '--id', id])
  await expect.poll(() => waiting.has(id)).toBe(true)
  return { id, call }
}

it('takes input as JSON, a file or stdin, and pipes clean JSON', async () => {
  const saved = '\ufeff{\r\n"text": "你好"\r\n}\r\n'
  writeFileSync(join(folder, 'input.json'), saved)
  const clean = { code: 0, stdout: '{"text":"你好"}\n', stderr: '' }
  expect(await paperclip('call', 'toy', 'echo', '{"text":"你好"}')).toEqual(clean)
  expect(await paperclip('call', 'toy', 'echo', `@${folder}/input.json`)).toEqual(clean)
  expect(await start(['call', 'toy', 'echo'], saved).done).toEqual(clean)
})

it.each([
  [['call', 'toy', 'fail'], 1, 'agent_error: No luck'],
  [['call', 'toy', 'wait', '--timeout-ms', '50'], 1, 'timeout'],
  [['call', 'toy', 'eco'], 2, '"echo"'],
  [['call', 'toy', 'echo', '{text}'], 2, 'is not JSON'],
  [['call', 'toy', 'echo', '[]'], 2, 'must be a JSON object'],
  [['call', 'toy', 'echo', '@missing.json'], 2, '"missing.json" cannot be read'],
  [['call', 'toy'], 2, "missing required argument 'action'"],
  [['logs', 'nonsense'], 2, "is not a run's id"],
])('%j exits with %d', async (args, code, cause) => {
  expect(await paperclip(...args)).toEqual({
    code,
    stdout: '',
    stderr: expect.stringContaining(cause),
  })
})

it('says what to do when no gateway answers', async () => {
  const gone = await reservePort()
  const { code, stderr } = await paperclip('call', 'toy', 'echo', '--url', gone.url)
  expect([code, stderr]).toEqual([1, expect.stringContaining('paperclip serve')])
})

it('cancels the run on Ctrl-C', async () => {
  const { id, call } = await startWaiting()
  call.child.kill('SIGINT')
  expect((await call.done).code).toBe(130)
  await expect.poll(() => waiting.has(id)).toBe(false)
})

it('lists, reads, follows and cancels a live run', async () => {
  const { id, call } = await startWaiting()
  const follower = start(['logs', id, '--follow'])
  await expect.poll(() => follower.output.stdout).toContain('started')
  expect((await paperclip('runs', '--status', 'running')).stdout).toMatch(
    new RegExp(`${id} +toy +wait +running`),
  )
  const narrowed = await paperclip('runs', '--action', 'wait', '--since', '2020-01-01')
  expect(narrowed.stdout).toContain(id)
  for (const flag of ['--action=other', '--until=2020-01-01', '--conversation=none'])
    expect((await paperclip('runs', flag)).stderr).toBe('No runs.\n')
  expect((await paperclip('logs', id)).stdout).toMatch(
    /request .*\n +1 .* \+\d+ ms +started +{}\n$/,
  )
  expect((await paperclip('cancel', id, '--reason', 'enough')).code).toBe(0)
  expect((await follower.done).stdout).toMatch(/cancelled +{"reason":"enough"}\n$/)
  expect((await call.done).code).toBe(130)
})

it("prints an agent's escapes as text, and keeps their value in JSON", async () => {
  const id = newId()
  const echoed = await paperclip(
    'call',
    'toy',
    'echo',
    JSON.stringify({ ESCAPES }),
    '--id',
    id,
    '--json',
  )
  expect(JSON.parse(echoed.stdout)).toMatchObject({ status: 'success', data: { ESCAPES } })
  const others = [paperclip('logs', id), paperclip('agents'), paperclip('call', 'toy', 'fail')]
  const printed = [echoed, ...(await Promise.all(others))].map(
    ({ stdout, stderr }) => stdout + stderr,
  )

  let drawn = ''
  const view = liveView({ write: (text: string) => (drawn += text) } as any)
  view.show({ event: 'progress', payload: { message: ESCAPES } } as any)
  view.show({ event: 'delta', payload: { text: ESCAPES } } as any)
  for (const text of [...printed, drawn]) {
    expect(text).toContain('\\u001b]0;title\\u0007\\u009b2J\\u202e')
    expect(text).not.toContain('\x9b')
  }
  expect(await paperclip('cancel', id)).toMatchObject({
    code: 1,
    stdout: `${id} had already completed.\n`,
  })
})

it('is quiet when its pipe closes', async () => {
  const { child, done } = start(['agents'])
  child.stdout!.destroy()
  expect(await done).toMatchObject({ code: 0, stderr: '' })
})

it.each(['serve', 'call', 'agents', 'runs', 'logs', 'cancel'])(
  'shows an example of %s',
  async (name) => {
    const { code, stdout } = await paperclip(name, '--help')
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(new RegExp(`Examples?:\\s.*paperclip ${name}`)),
    ])
  },
)
