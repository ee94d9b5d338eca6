import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { diagnose } from '../../src/tooling/doctor/doctor.js'
import { a2aAgent } from '../backends/a2a-agent.js'
import { scriptedModel } from '../backends/openclaw/model.js'
import { isInstalled, launchOpenClaw, START_MS, TOKEN } from '../backends/openclaw/process.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { findProgram } from '../support/programs.js'
import { stdioAgent } from '../support/raw-stdio-agent.js'
import { reservePort, serve } from '../support/servers.js'

const openssl = findProgram('openssl')

async function examine(agent: object, timeoutMs = 40_000) {
  const config = writeConfig({ agents: { worker: agent } }, tempFolder())
  const checks = await diagnose({
    config,
    port: 0,
    timeoutMs,
    signal: new AbortController().signal,
  })
  return checks.filter(({ agent_id }) => agent_id)
}

/** The walk must end at `layer`, with a cause, output and fix that fit `words`. */
async function expectFault(agent: object, layer: string, words: RegExp, timeoutMs?: number) {
  const checks = await examine(agent, timeoutMs)
  const last = checks.at(-1)!
  expect(checks.filter((check) => check.status !== 'ok' || check.layer === layer)).toEqual([last])
  expect(last).toMatchObject({ layer, status: 'failed' })
  expect([last.message, ...(last.output ?? []), last.fix].join(' ')).toMatch(words)
}

const statusesOf = async (agent: object) =>
  new Set((await examine(agent)).map(({ status }) => status))
const FINE = new Set(['ok'])

const answering = (body: unknown, status = 200, delay = 0) =>
  serve((_, response) => {
    setTimeout(
      () => response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body)),
      delay,
    )
  })
const contract = (actions: object = { work: {} }) => ({ agent_id: 'a', version: '1', actions })
const described = (actions?: object) => ({
  version: '1.2',
  type: 'contract',
  payload: contract(actions),
})
const script = (code: string, rest?: object) => ({
  type: 'stdio',
  command: [process.execPath, '-e', code],
  ...rest,
})

const KINDS: Record<string, (url: string) => object> = {
  http: (url) => ({ type: 'http', url }),
  '1.0': (url) => ({ type: 'http', url, protocol: '1.0' }),
  flat: (url) => ({ type: 'http', url, protocol: 'flat' }),
  rest: (url) => ({ type: 'rest', actions: { work: { url } } }),
  openai: (url) => ({ type: 'openai', url: `${url}/v1`, model: 'qwen' }),
  a2a: (url) => ({ type: 'a2a', url }),
  mcp: (url) => ({ type: 'mcp', url }),
  openclaw: (url) => ({ type: 'openclaw', url, token: TOKEN }),
}

describe.each(Object.entries(KINDS))('an agent of the kind %s', (_, at) => {
  it('is down', async () => {
    await expectFault(at((await reservePort()).url), 'reachability', /Nothing listens.*Start it/)
  })

  it('is given https for a plain port', async () => {
    const url = (await answering('')).replace('http', 'https')
    await expectFault(at(url), 'reachability', /does not speak TLS/)
  })

  it.skipIf(!openssl)('has a self-signed certificate', async () => {
    const pem = join(tempFolder(), 'a.pem')
    const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=localhost'.split(' ')
    execFileSync(openssl!, [...request, '-keyout', pem, '-out', `${pem}.crt`], { stdio: 'ignore' })
    const server = createServer({ key: readFileSync(pem), cert: readFileSync(`${pem}.crt`) })
    onTestFinished(() => void server.close())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const url = `https://127.0.0.1:${(server.address() as any).port}`
    await expectFault(at(url), 'reachability', /not trusted.*NODE_EXTRA_CA_CERTS/)
  })
})

it.each(['http', 'openai', 'openclaw'])('gives up on a silent %s server', async (kind) => {
  await expectFault(KINDS[kind]!(await serve(() => {})), 'reachability', /not answer in time/, 300)
})

it('asks sound servers for nothing but a contract or a list', async () => {
  const asked = new Set<string>()
  const url = await serve(async (request, response) => {
    asked.add(request.method === 'GET' ? request.url! : JSON.parse(await text(request)).type)
    response.end(JSON.stringify({ ...described(), data: [{ id: 'qwen' }] }))
  })
  for (const kind of ['http', '1.0', 'flat', 'rest', 'openai']) {
    expect(await statusesOf(KINDS[kind]!(url))).toEqual(FINE)
  }
  expect([...asked]).toEqual(['describe', '/v1/models'])
})

describe('an HTTP agent', () => {
  it.each([
    ['wants a key', '', 401, 'reachability', /HTTP 401.*headers/],
    ['is at another path', '', 404, 'reachability', /HTTP 404.*path/],
    ['redirects', '', 308, 'reachability', /redirects/],
    ['is down behind a proxy', '', 502, 'reachability', /behind the proxy/],
    ['is a web page', '<html>', 200, 'contract', /not a "contract" envelope/],
    ['speaks an older form', { status: 'error' }, 200, 'contract', /set protocol/],
    [
      'has a bad schema',
      described({ work: { input: { type: 'text' } } }),
      200,
      'contract',
      /work\/input/,
    ],
  ])('%s', async (_, body, status, layer, words) => {
    await expectFault({ type: 'http', url: await answering(body, status) }, layer, words)
  })

  it('lacks an action of its configured contract', async () => {
    const agent = {
      type: 'http',
      url: await answering(described()),
      contract: contract({ old: {} }),
    }
    await expectFault(agent, 'contract', /lacks: old/)
  })

  it('need not describe itself if its contract is configured', async () => {
    const agent = { type: 'http', url: await answering('', 400), contract: contract() }
    expect(await statusesOf(agent)).toEqual(new Set(['warning']))
  })

  it('is slower than its handshake may be', async () => {
    const agent = {
      type: 'http',
      url: await answering(described(), 200, 60),
      handshake_timeout_ms: 20,
    }
    await expectFault(agent, 'response_time', /has 20 ms.*handshake_timeout_ms/)
  })
})

describe.each(['1.2', '1.0', 'flat'])('a child that speaks %s', (protocol) => {
  it.each([
    ['is not installed', { command: ['no-such-program'] }, /"no-such-program".*not found/],
    ['is not executable', { command: ['./paperclip.yaml'] }, /may not run/],
    ['has no folder', { cwd: 'gone' }, /gone does not exist/],
    ['crashes', { command: ['sh', '-c', 'echo No module x >&2; exit 3'] }, /code 3.*No module x/],
    ['ends at once', { command: ['true'] }, /keep reading stdin/],
  ])('%s', async (_, settings, words) => {
    await expectFault(stdioAgent({ protocol, ...settings }), 'reachability', words)
  })

  it('passes if it is sound', async () => {
    expect(await statusesOf(stdioAgent({ protocol }))).toEqual(FINE)
  })
})

it('names a child that never describes itself', async () => {
  await expectFault(script('process.stdin.resume()'), 'contract', /did not answer "describe"/, 300)
})

describe('a model server', () => {
  it.each([
    ['lacks the model', { data: [{ id: 'llama' }] }, 200, /no model "qwen". It lists llama/],
    ['has no model at all', { data: null }, 200, /lists none.*ollama pull/],
    ['refuses the key', '', 401, /api_key/],
    ['is loading', '', 503, /loading/],
  ])('%s', async (_, body, status, words) => {
    await expectFault(KINDS.openai!(await answering(body, status)), 'back_end', words)
  })

  it.each([{ id: 'qwen:latest' }, { id: 'a.gguf', owned_by: 'llamacpp' }])(
    'may list it as $id',
    async (model) => {
      expect(await statusesOf(KINDS.openai!(await answering({ data: [model] })))).toEqual(FINE)
    },
  )

  it('may have no list', async () => {
    expect((await examine(KINDS.openai!(await answering('', 404)))).at(-1)!.status).toBe('warning')
  })
})

it.skipIf(!isInstalled())(
  'tells a wrong token for OpenClaw from the right one',
  async () => {
    const model = await scriptedModel()
    onTestFinished(() => model.close())
    const claw = await launchOpenClaw(model.url)
    onTestFinished(() => claw.stop())
    await claw.ready()
    const agent = KINDS.openclaw!(claw.url)
    expect(await statusesOf(agent)).toEqual(FINE)
    await expectFault(
      { ...agent, token: 'ZQ-wrong' },
      'back_end',
      /refused its token.*gateway\.auth\.token/,
    )
  },
  START_MS,
)

it('shows no secret, whoever echoes it', async () => {
  vi.stubEnv('SOME_TOKEN', 'ZQ-variable')
  onTestFinished(() => void vi.unstubAllEnvs())
  const echo = ['sh', '-c', 'echo said "$A" "$@" >&2; exit 1', 'sh']
  const command = [...echo, '--api-key', 'ZQ-flag', '--token=ZQ-joined', '${SOME_TOKEN}']
  const url = await answering({ data: [{ id: 'ZQ-key ZQ-header ZQ-query' }] })
  const headers = { 'x-a': 'Bearer ZQ-header' }
  const report = JSON.stringify([
    await examine({ type: 'stdio', command, env: { A: 'ZQ-one\nZQ-two' } }),
    await examine({
      type: 'openai',
      url: `${url}/ZQ-path/v1?k=ZQ-query`,
      model: 'm',
      api_key: 'ZQ-key',
      headers,
    }),
  ])
  expect(report).toContain('said [hidden]')
  expect(report).not.toContain('ZQ')
})

describe('an A2A agent', () => {
  it('passes, and is sent no message', async () => {
    const script = vi.fn()
    const { url } = await a2aAgent(script)
    expect(await examine({ type: 'a2a', url })).toMatchObject([
      { layer: 'reachability', status: 'ok' },
      { layer: 'contract', status: 'ok' },
    ])
    expect(script).not.toHaveBeenCalled()
  })

  it.each([
    ['', 404, /HTTP 404.*Set url/],
    ['', 401, /HTTP 401.*credentials in headers/],
    ['<html>', 200, /not an agent card.*Set url/],
    [{ name: 'Remote' }, 200, /no usable agent card.*Set url/],
  ])('gives %j with HTTP %i for its card', async (body, status, words) => {
    await expectFault({ type: 'a2a', url: await answering(body, status) }, 'contract', words)
  })
})
