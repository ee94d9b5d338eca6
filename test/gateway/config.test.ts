import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest'
import { stringify } from 'yaml'
import { loadConfig } from '../../src/gateway/config/load.js'
import { createGateway } from '../../src/gateway/index.js'

/** Saves a paperclip.yaml, and other files beside it, in a new folder. Returns its path. */
function save(text: string | Buffer, others: Record<string, string> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-config-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  for (const [name, content] of Object.entries({ 'paperclip.yaml': text, ...others })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  return join(folder, 'paperclip.yaml')
}

function load(text: string | Buffer, others?: Record<string, string>): any {
  const { directory, ...config } = loadConfig(save(text, others))
  return config
}

const AGENT = 'agents:\n  words:\n    type: stdio\n    command: [node, agent.mjs]\n'
const asWindowsSaves = (text: string) => '\uFEFF' + text.replaceAll('\n', '\r\n')

afterEach(() => vi.unstubAllEnvs())

it.each(['', '# Nothing yet\n', 'server:\n  # port: 1\nagents:\n'])('has defaults: %j', (text) => {
  expect(load(text)).toEqual({
    server: { host: '127.0.0.1', port: 8000, cors: [], trust_proxy: false, heartbeat_ms: 15000 },
    paperclip: {
      timeout_ms: 30000,
      handshake_timeout_ms: 500,
      log_level: 'info',
      answer_timeout_ms: 86400000,
      shutdown_grace_ms: 10000,
      debug: false,
      max_message_bytes: 10485760,
      max_live_runs: 10000,
      retention_ms: 604800000,
      cleanup_interval_ms: 30000,
    },
    store: { type: 'sqlite', path: '.paperclip/runs.db', sync: 'normal' },
    bridges: [],
    resources: {},
    agents: {},
    schedules: {},
    uploads: { max_bytes: 1073741824, max_bytes_per_user: 10737418240 },
    webhooks: {},
    contracts: new Map(),
  })
})

it("accepts the manual's first example", () => {
  vi.stubEnv('PARSER_KEY', 'key')
  const manual = readFileSync(
    new URL('../../docs/reference/configuration.md', import.meta.url),
    'utf8',
  )
  expect(load(/```yaml\n(.*?)```/s.exec(manual)![1]).agents['pdf-parser']).toMatchObject({
    headers: { Authorization: 'Bearer key' },
    retry: { max_attempts: 3, base_delay_ms: 200 },
  })
})

it('reads a file with a byte-order mark and CRLF like any other', () => {
  expect(load(asWindowsSaves(AGENT))).toEqual(load(AGENT))
})

it.each([
  ['DEBUG', 'debug'],
  ['Info', 'info'],
  ['WARNING', 'warn'],
])('reads the log level %s', (given, level) => {
  expect(load(`paperclip: { log_level: ${given} }`).paperclip.log_level).toBe(level)
})

describe('names the line and the cause', () => {
  it.each([
    ['# Mine\n\nsever: {}', /line 3: sever .*nearest is "server"/],
    ['server:\n  host: localhost\n  prot: 1', /line 3: server.prot .*nearest is "port"/],
    [AGENT + '    maxConcurrent: 2', /line 5: .*nearest is "max_concurrent"/],
    [AGENT + '    retry:\n      max_attempt: 2', /line 6: .*nearest is "max_attempts"/],
    [AGENT + '    fallback:\n      - cache\n      - cash', /line 7: .*nearest is "cache"/],
    ['server:\n  port: 70000', /line 2: server.port must be at most 65535/],
    ['paperclip:\n  timeout_ms: 30s', /line 2: paperclip.timeout_ms must be a/],
    ['paperclip:\n  log_level: loud', /line 2: .*must be one of .*"info"/],
    ['server:\n  cors: ["*"]', /line 2: .*"\*"/],
    ['agents:\n  words:\n    type: http', /line 2: agents.words.url /],
    [
      'agents:\n  words:\n    type: htp',
      /line 3: agents.words.type must be one of "http", "stdio"/,
    ],
    ['agents:\n  Words: { type: stdio, command: [a] }', /line 2: .*lower-case/],
    ['agents:\n  words:\n    type: stdio\n    command: node a.js', /line 4: .*must be a list/],
    ['server:\n\tport: 1', /line 2: Tabs/],
    ['server: {}\nserver: {}', /line 2: .*unique/],
  ])('of a fault in %j', (text, message) => {
    expect(() => load(text)).toThrow(message)
    expect(() => load(asWindowsSaves(text))).toThrow(message)
  })

  it('of a file that is not UTF-8', () => {
    expect(() => load(Buffer.from('\uFEFF' + AGENT, 'utf16le'))).toThrow('Save it as UTF-8')
  })
})

describe('${NAME}', () => {
  it('supplies numbers, switches and parts of text', () => {
    vi.stubEnv('TEST_PORT', '8123')
    vi.stubEnv('TEST_SWITCH', 'TRUE')
    const { server } = load(
      'server:\n  port: ${TEST_PORT}\n  trust_proxy: ${TEST_SWITCH}\n  public_url: http://a:${TEST_PORT}/',
    )
    expect(server).toMatchObject({ port: 8123, trust_proxy: true, public_url: 'http://a:8123' })
  })

  it.each(['a # b\nauth: none', '007', '$& ${HOME}'])('keeps %j as it is', (secret) => {
    vi.stubEnv('TEST_SECRET', secret)
    const config = load(AGENT + '    scope_secret: ${TEST_SECRET}')
    expect([config.agents.words.scope_secret, config.auth]).toEqual([secret, undefined])
  })

  it('must be set, except in a comment', () => {
    expect(load('# ${TEST_UNSET}\nauth: none').auth).toBe('none')
    expect(() => load('store:\n  path: ${TEST_UNSET}')).toThrow(/line 2: .*TEST_UNSET.* not set/)
  })

  it('is told to be quoted inside brackets', () => {
    expect(() => load('server: { port: ${PORT} }')).toThrow('quote "${NAME}"')
  })
})

describe('a contract file', () => {
  const contract = {
    agent_id: 'another-name',
    version: '1.0.0',
    actions: { count: { description: '数一数', input: { required: ['text'] } } },
  }
  const loadWith = (name: string, text: string) =>
    load(`${AGENT}    contract: contracts/${name}`, { [`contracts/${name}`]: text })

  it.each([
    ['words.json', JSON.stringify(contract)],
    ['tabs.json', asWindowsSaves(JSON.stringify(contract, null, '\t'))],
    ['words.yaml', stringify(contract)],
    ['windows.yml', asWindowsSaves(stringify(contract))],
  ])('is read from %s, and takes the configured name', (name, text) => {
    const { json } = loadWith(name, text).contracts.get('words')
    expect(json).toEqual({ ...contract, agent_id: 'words' })
  })

  it.each([
    ['version: "1"\naction: {}', /line 5: .*a.yaml.*nearest is "actions"/],
    ['version: "1"\nactions: { a: { input: { type: text } } }', /a\/input is not valid JSON/],
    ['version: "1"\n\tactions: {}', /a.yaml, line 2/],
  ])('is refused by name if it holds %j', (text, message) => {
    expect(() => loadWith('a.yaml', text)).toThrow(message)
  })

  it('is refused by name if it is missing', () => {
    expect(() => load(AGENT + '    contract: gone.json')).toThrow(/line 5: .*gone.json.*no such/)
  })
})

it("finds the store and an agent's directory from the file's folder", async () => {
  const agent = "require('node:fs').writeFileSync('was-here', ''); process.stdin.resume()"
  const path = save(
    `store: { path: data/runs.db }
agents:
  plain: { type: stdio, command: [node, agent.cjs] }
  moved: { type: stdio, command: [node, ../agent.cjs], cwd: inner }`,
    { 'agent.cjs': agent, 'inner/empty': '' },
  )
  const gateway = await createGateway(path, { log: { write() {} } })
  onTestFinished(() => gateway.close())
  for (const made of ['data/runs.db', 'was-here', 'inner/was-here']) {
    await expect.poll(() => existsSync(join(dirname(path), made)), { message: made }).toBe(true)
  }
})

it.each([
  ['line 1: is a Markdown fence', '```yaml\n' + AGENT + '```\n'],
  ['line 1: begins with //', '// my agents\n' + AGENT],
  ['line 3: holds a no-break space', AGENT.replace('type: ', 'type:\u00a0')],
  ['line 1: ends in a bare CR', AGENT.replaceAll('\n', '\r')],
  ['line 1: ends in a bare CR', `# My agents\n${AGENT}`.replaceAll('\n', '\r')],
  [
    'headers.a holds a no-break space',
    'agents: { b: { type: a2a, url: "http://127.0.0.1", headers: { a: Bearer\u00a0c } } }',
  ],
])('names a slip of pasting: %s', (message, text) => {
  expect(() => load(text)).toThrow(message)
})

describe("Docker Compose's forms", () => {
  const secretOf = (form: string) => {
    vi.stubEnv('SET', 'value')
    vi.stubEnv('EMPTY', '')
    return load(`auth:\n  jwt:\n    secret: ${form}`).auth.jwt.secret
  }

  it.each([
    ['${SET:-a-default}', 'value'],
    ['${UNSET:-a-default}', 'a-default'],
    ['${EMPTY:-d}|${EMPTY-d}|${UNSET-d}|${UNSET:-}', 'd||d|'],
    ['${SET:?no}|${SET?no}|${EMPTY?no}', 'value|value|'],
    ['${SET:+o}|${EMPTY:+o}|${EMPTY+o}|${UNSET+o}', 'o||o|'],
    ['${UNSET:-${EMPTY:-${SET}}}!', 'value!'],
    ['${SET:-${UNSET}}', 'value'],
    ['${UNSET:-{"a":1}}', '{"a":1}'],
    ['${constructor:-d}', 'd'],
    ['$${SET}|$$${SET}|$${a.b}', '${SET}|$value|${a.b}'],
    ['pa$$word$SET$', 'pa$$word$SET$'],
  ])('%s gives %s', (form, value) => expect(secretOf(form)).toBe(value))

  it.each([
    ['${UNSET:?ask Ada}', /line 3: auth.jwt.secret .*UNSET, which is not set: ask Ada\.$/],
    ['${EMPTY:?}', /EMPTY, which is empty\.$/],
    ['${UNSET:-${OTHER}}', /OTHER, which is not set/],
    ['${SET:=hunter2}', /line 3: .*"\$\{SET:=…", which is none of .*write \$\$\{/],
    ['${SET:hunter2}', /"\$\{SET:…"/],
    ['${env.SET}', /"\$\{env\.…"/],
    ['${ SET }', /is none of/],
    ['${{ secrets.SET }}', /is none of/],
    ['${}', /is none of/],
    ['${SET:-hunter2', /no closing }/],
    ['$JWT_SECRET', /without braces/],
    ['!env JWT_SECRET', /line 3: holds a YAML tag/],
  ])('%s is refused', (form, message) => {
    expect(() => secretOf(form)).toThrow(message)
    expect(() => secretOf(form)).not.toThrow('hunter2')
  })

  it("leave a script's own forms alone", () => {
    const script = 'echo ${1%.txt} ${#x} `${a.b} ${n-1} ${a+b}` ${1:-x} $$ ${'
    const { agents } = load(AGENT.replace('node, agent.mjs', () => `sh, -c, '${script}'`))
    expect(agents.words.command[2]).toBe(script)
    expect(load(AGENT.replace('node', '"${UNSET:-deno}"')).agents.words.command[0]).toBe('deno')
  })
})

describe('unquoted text arrives as typed', () => {
  const NUMBERS = ['1234567890123456789', '0123', '3.10', '1e3', '0x1F', '0o17', '+1', '.inf', '-0']

  it.each([...NUMBERS, 'True', 'FALSE', 'null', '~'])('%s in a list or a map', (typed) => {
    vi.stubEnv('KIND', 'stdio')
    const { agents } = load(`agents:
  a: &a
    type: \${KIND}
    command: [run, &x ${typed}]
    env: { A: ${typed}, B: *x, ${typed}: key }
  b: { <<: *a, type: mcp, tools: [${typed}] }
  c:
    type: rest
    headers: { a: ${typed} }
    actions: { get: { url: 'http://127.0.0.1', query: { a: ${typed} } } }`)
    const child = { command: ['run', typed], env: { A: typed, B: typed, [typed]: 'key' } }
    expect(agents).toMatchObject({
      a: child,
      b: { ...child, tools: [typed] },
      c: { headers: { a: typed }, actions: { get: { query: { a: typed } } } },
    })
  })

  it.each(NUMBERS)('%s as a setting', (typed) => {
    const config = load(`auth: { jwt: { secret: ${typed}, audience: ${typed} } }
store: { path: ${typed} }
files: { inbox: ${typed}, outbox: out }
agents:
  m: { type: openai, url: 'http://127.0.0.1/v1', model: ${typed}, api_key: ${typed} }`)
    expect(config).toMatchObject({
      auth: { jwt: { secret: typed, audience: typed } },
      store: { path: typed },
      files: { inbox: typed },
      agents: { m: { model: typed, api_key: typed } },
    })
  })

  it('in the name of an agent', () => {
    const { agents } = load(`${AGENT}    fallback: [007]\n  007: { type: stdio, command: [a] }`)
    expect([Object.keys(agents), agents.words.fallback]).toEqual([['words', '007'], ['007']])
  })

  it('in a contract, whose numbers stay numbers', () => {
    const contract = `{ version: 1.10, actions: { a: { timeout_ms: 50, input: { required: [01], properties: {
      01: { type: [string, null], enum: [01234, 3.10, null], default: 3.10, maxLength: 5 },
      type: { type: number, enum: [3.10], description: 1.0 } } } } } }`
    for (const given of ['a.yaml', contract]) {
      const { contracts } = load(`${AGENT}    contract: ${given}`, { 'a.yaml': contract })
      const { version, actions } = contracts.get('words').json
      expect([version, actions.a.timeout_ms]).toEqual(['1.10', 50])
      expect(actions.a.input).toEqual({
        required: ['01'],
        properties: {
          '01': {
            type: ['string', 'null'],
            enum: ['01234', '3.10', null],
            default: '3.10',
            maxLength: 5,
          },
          type: { type: 'number', enum: [3.1], description: '1.0' },
        },
      })
    }
  })

  it('but not where any JSON may stand, or where something is switched off', () => {
    const model = (options: string) =>
      load(
        `agents: { m: { type: openai, url: 'http://127.0.0.1/v1', model: m, options: ${options} } }`,
      )
    expect(model('{ top_p: 0.50, a: [True] }').agents.m.options).toEqual({ top_p: 0.5, a: [true] })
    expect(() => model('{ a: [1234567890123456789] }')).toThrow(/options.a.0 has more digits/)
    for (const off of ['false', 'null']) {
      expect(() => load(`server: { metrics_token: ${off} }`)).toThrow('must be a string')
    }
  })
})

it('lists the kinds of store', () => {
  expect(() => load('store: { type: pg }')).toThrow(
    'store.type must be one of "sqlite", "redis", "postgres".',
  )
})
