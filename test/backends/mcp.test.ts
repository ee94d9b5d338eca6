import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { actionOf } from '../../src/gateway/backends/foreign/contracts.js'
import { MAX_TIMEOUT_MS } from '../../src/protocol/limits.js'
import { NAME } from '../../src/protocol/names.js'
import { tempFolder } from '../support/folder.js'
import { buildGateway, startGateway, withTestDefaults } from '../support/gateway.js'
import { reservePort } from '../support/servers.js'
import { KINDS, overHttp, overStdio, REVISIONS } from './mcp-servers.js'
import { SECRET } from './subject.js'

vi.setConfig({ testTimeout: 60_000 })
const patiently = { timeout: 20_000 }
const [OLDER, NEWER] = REVISIONS

type Gateway = Awaited<ReturnType<typeof startGateway>>
const work = (behaviour: string, more: object = {}) => ({ input: { behaviour, ...more } })
const tool = (name: string, more: object = {}) => ({
  name,
  inputSchema: { type: 'object' },
  ...more,
})
const start = ({ config }: { config: object }, settings = {}, paperclip = {}) =>
  startGateway({ paperclip, agents: { worker: { ...config, ...settings } } })

async function actionsOf(gateway: Gateway) {
  return (await gateway.get('/agents')).body.agents[0].actions
}

async function answer(gateway: Gateway, id: string, question: string, name: string) {
  const { events } = await gateway.watch(`/runs/${id}/events`)
  const open = () => events.findLast(({ event }) => event === 'input_required')?.payload
  await expect.poll(open, patiently).toMatchObject({ question, schema: { required: ['name'] } })
  const { question_id } = open()
  expect((await gateway.answer(id, { name: 1 }, question_id)).code).toBe('invalid_payload')
  expect((await gateway.answer(id, { name }, question_id)).status).toBeLessThan(300)
}

const ending = async (gateway: Gateway, id: string) => (await gateway.journal(id)).at(-1)

describe.each(KINDS)('$name', (kind) => {
  it('gives results, progress and failures', async () => {
    const gateway = await start(await kind.start())
    const { data, events } = await gateway.run(work('stream'))
    expect(data).toEqual({ text: 'done', content: [{ type: 'text', text: 'done' }] })
    expect(events.filter(({ event }) => event === 'progress')).toMatchObject([
      { payload: { percent: 25, message: 'x' } },
      { payload: { percent: 50, message: 'x' } },
    ])

    const give = (action: string, structuredContent?: object) =>
      gateway.call({ action, input: { result: { content: [], structuredContent } } })
    expect((await give('typed', { name: 'a' })).data).toEqual({ name: 'a' })
    expect((await give('typed', { name: 1 })).code).toBe('invalid_output')
    expect((await give('typed')).code).toBe('invalid_output')
    expect((await give('echo', { a: 1 })).data).toMatchObject({ structured_content: { a: 1 } })

    const thrown = await gateway.call(work('throw'))
    expect(thrown.code).toBe('agent_error')
    expect(thrown.text).not.toContain(SECRET)
    expect(JSON.stringify(gateway.logs)).toContain(SECRET)
  })

  it('asks each form of the run that it is for, one at a time', async () => {
    const gateway = await start(await kind.start())
    const labels = kind.isChild && kind.revision === OLDER ? ['a'] : ['a', 'b']
    const ids = await Promise.all(labels.map((label) => gateway.start(work('ask', { label }))))
    for (const turn of [1, 2]) {
      for (const [at, label] of labels.entries()) {
        await answer(gateway, ids[at], `${label} ${turn}?`, label + turn)
      }
    }
    for (const [at, label] of labels.entries()) {
      const { payload } = await ending(gateway, ids[at])
      expect(payload.data.text).toBe(`${label}: ${label}1 ${label}2`)
    }
  })

  it('adopts a changed list of tools unasked', async () => {
    const gateway = await start(await kind.start())
    await gateway.call(work('add', { tool: 'Echo' }))
    await expect.poll(() => JSON.stringify(gateway.logs), patiently).toContain('would share')
    await gateway.call(work('add', { tool: 'new-tool' }))
    await expect
      .poll(async () => Object.keys(await actionsOf(gateway)), patiently)
      .toEqual(['work', 'typed', 'new_tool'])
    expect((await gateway.call({ action: 'new_tool', input: {} })).data.text).toBe('new-tool')
  })

  it('holds each message to max_message_bytes, and goes on serving', async () => {
    const gateway = await start(await kind.start(), {}, { max_message_bytes: 100_000 })
    const { code, metadata } = await gateway.call(work('large', { size: 100_001 }))
    expect([code, metadata.error]).toEqual([
      'invalid_execution_flow',
      expect.stringContaining('more than 100000 bytes'),
    ])
    expect((await gateway.call(work('stream', { size: 90_000 }))).status).toBe(200)
  })
})

describe('the contract', () => {
  it.each([
    ['get-sum', 'get_sum'],
    ['getHTTPStatus', 'get_http_status'],
    ['admin.tools/list', 'admin_tools_list'],
    ['docs__summarize', 'docs__summarize'],
    ['3d', 'tool_3d'],
    ['_é', 'tool___'],
    ['a'.repeat(200), 'a'.repeat(128)],
  ])('names the action of %s', (name, action) => {
    expect(actionOf(name)).toBe(action)
    expect(action).toMatch(NAME)
  })

  it('does not start or reload with a clash, and starts by either way out', async () => {
    const server = await overHttp(NEWER, [tool('get-x'), tool('other'), tool('getX')])
    const clash = /"get-x" and "getX" of agent "worker".*"get_x".*names: \{ "getX": get_x_2 \}/
    await expect(start(server)).rejects.toThrow(clash)

    const renamed = await start(server, { names: { getX: 'get_x_2' } })
    const faulty = withTestDefaults({ agents: { worker: server.config } }, renamed.folder)
    await expect(renamed.instance.reload(faulty)).rejects.toThrow(clash)
    expect((await renamed.call({ action: 'get_x_2', input: {} })).data.text).toBe('getX')

    const chosen = await start(server, { tools: ['getX'] })
    expect(Object.keys(await actionsOf(chosen))).toEqual(['get_x'])
    expect((await chosen.call({ action: 'other', input: {} })).code).toBe('tool_unavailable')
  })

  it('enforces each dialect, and outlives a schema that fits none', async () => {
    const taking = (name: string, x: object, $schema?: string) =>
      tool(name, { inputSchema: { $schema, type: 'object', properties: { x } } })
    const string = { type: 'string' }
    const gateway = await start(
      await overHttp(OLDER, [
        taking('current', { prefixItems: [string] }),
        taking('declared', { items: [string] }, 'http://json-schema.org/draft-07/schema#'),
        taking('undeclared', { items: [string] }),
        taking('int64', { items: { ...string, maximum: 2 ** 63 } }),
        taking('broken', { type: 'text' }),
      ]),
    )
    for (const action of ['current', 'declared', 'undeclared', 'int64']) {
      expect((await gateway.call({ action, input: { x: ['a'] } })).status, action).toBe(200)
      expect((await gateway.call({ action, input: { x: [1] } })).status, action).toBe(400)
    }
    expect((await gateway.call({ action: 'broken', input: { x: 1 } })).status).toBe(200)
    expect(gateway.logs.filter(({ msg }) => msg.includes('goes unchecked'))).toHaveLength(1)
  })

  it('takes only a read-only tool for idempotent', async () => {
    const read = tool('read', { annotations: { readOnlyHint: true } })
    const write = tool('write', { annotations: { idempotentHint: true } })
    expect(await actionsOf(await start(await overHttp(NEWER, [read, write])))).toMatchObject({
      read: { idempotent: true },
      write: { idempotent: false },
    })
  })
})

describe('a child', () => {
  it('asks nobody a question that could be for either of two runs', async () => {
    const server = await overStdio(OLDER)
    const gateway = await start(server)
    const other = await gateway.start(work('hang'))
    await expect.poll(server.counts, patiently).toMatchObject({ begun: 1 })
    expect((await gateway.call(work('ask'))).code).toBe('agent_error')
    expect(JSON.stringify(gateway.logs)).toContain('max_concurrent: 1')
    await gateway.cancel(other)
    expect(JSON.stringify(await gateway.journal(other))).not.toContain('input_required')
  })

  it('is started again after a crash, and ends with the gateway', async () => {
    const gateway = await start(await overStdio(NEWER))
    const pid = async () => Number((await gateway.call(work('pid'))).data.text)
    const first = await pid()
    await gateway.call(work('break'))
    const second = await pid()
    expect(second).not.toBe(first)
    expect(gateway.logs).toContainEqual(expect.objectContaining({ stream: 'stdout' }))
    await gateway.instance.close()
    expect(() => process.kill(second, 0)).toThrow('ESRCH')
  })

  it('fails a call whose reply is malformed', async () => {
    const gateway = await start(await overStdio(NEWER))
    expect((await gateway.call(work('garble'))).code).toBe('agent_error')
  })

  it('may exit at any request that comes before initialize', async () => {
    const gateway = await start(await overStdio(OLDER, { STRICT: '1' }))
    await expect.poll(async () => (await gateway.call(work('succeed'))).status, patiently).toBe(200)
  })

  it('is given no deadline that could come before its run’s', async () => {
    const server = await overStdio(NEWER)
    const gateway = await start(server)
    const { Client } = await import('@modelcontextprotocol/client')
    const callTool = vi.spyOn(Client.prototype, 'callTool')
    onTestFinished(() => callTool.mockRestore())
    await gateway.call(work('succeed'))
    expect(callTool.mock.calls[0][1]!.timeout).toBeGreaterThan(MAX_TIMEOUT_MS)
  })
})

describe('a url', () => {
  it('may be down at start-up, and is used once it is up', async () => {
    const { url, port, release } = await reservePort()
    const gateway = await start({
      config: { type: 'mcp', url, headers: { authorization: 'Bearer key' } },
    })
    expect((await gateway.call(work('succeed'))).code).toBe('agent_unreachable')
    await release()
    await overHttp(NEWER, undefined, port)
    expect((await gateway.call(work('succeed'))).status).toBe(200)
  })

  it('gets a new session when it forgets one, and is told when that ends', async () => {
    const server = await overHttp(OLDER)
    const gateway = await start(server)
    server.sessions.clear()
    expect((await gateway.call(work('succeed'))).status).toBe(200)
    expect([server.counts().begun, server.sessions.size]).toEqual([1, 1])
    await gateway.instance.close()
    expect(server.sessions.size).toBe(0)
  })

  it('is tried again when busy', async () => {
    const server = await overHttp(NEWER)
    const gateway = await start(server, { retry: { max_attempts: 2, base_delay_ms: 0 } })
    server.state.busy = true
    const { code, events, text } = await gateway.run(work('succeed'))
    expect(code).toBe('rejected')
    expect(events.filter(({ event }) => event === 'retrying')).toHaveLength(1)
    expect(text).not.toContain(SECRET)
  })
})

it.each([
  [{}, /needs a command .* or its url/],
  [{ command: ['a'], url: 'http://127.0.0.1' }, /url.*cannot go with command/],
  [{ url: 'http://127.0.0.1', env: {} }, /env.*cannot go with url/],
  [{ command: ['a'], names: { a: 'Not-Ours' } }, /names.*lower-case/],
])('refuses the settings %j', async (settings, message) => {
  const agents = { worker: { type: 'mcp', ...settings } }
  await expect(buildGateway({ agents })).rejects.toThrow(message)
})

it('does not start without the SDK, and gives the command that installs it', async () => {
  const hook = `export const resolve = (name, context, next) =>
    next(name.replace('@modelcontextprotocol/', '@not-installed/'), context)`
  const config = { agents: { worker: (await overStdio(NEWER)).config } }
  const script = `
    import { register } from 'node:module'
    register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)})
    const { createGateway } = await import('${new URL('../../dist/gateway/index.js', import.meta.url).href}')
    await createGateway(${JSON.stringify(config)}).catch((error) => console.error(error.message))`
  const { stderr } = await promisify(execFile)(
    process.execPath,
    ['--input-type=module', '--eval', script],
    { cwd: tempFolder(), timeout: 50_000 },
  )
  expect(stderr).toContain('Run: npm install @modelcontextprotocol/client@2')
})
