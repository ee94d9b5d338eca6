import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, it } from 'vitest'
import { stringify } from 'yaml'
import { tempFolder } from '../support/folder.js'
import { startGateway, startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { contractWith, downAgent, echo, rawAgent } from '../support/raw-agent.js'

const needs = (name: string) => ({
  type: 'object',
  properties: { [name]: { type: 'number' } },
  required: [name],
})

describe('input', () => {
  const pages = (schema: object) => ({ type: 'object', properties: { pages: schema } })

  it.each([
    ['2020-12', pages({ type: 'array', prefixItems: [{ type: 'number' }] })],
    [
      'draft-07',
      {
        $schema: 'http://json-schema.org/draft-07/schema#',
        ...pages({ type: 'array', items: [{ type: 'number' }] }),
      },
    ],
  ])('is checked by a %s schema, by path, and never coerced', async (_, input) => {
    const { gateway, agent } = await startPair(echo, { work: { input } })
    const reply = await gateway.call({ input: { pages: ['1'] } })
    expect(reply).toMatchObject({ status: 400, code: 'invalid_payload' })
    expect(reply.metadata.details).toMatchObject([{ path: '/pages/0' }])
    expect(agent.attempts).toEqual([])
    expect((await gateway.call({ input: { pages: [1] } })).status).toBe(200)
  })

  it.each([
    ['contract.json', JSON.stringify],
    ['contract.yaml', stringify],
  ])('is checked by %s while the agent is down', async (name, format) => {
    const contract = join(tempFolder(), name)
    writeFileSync(contract, format(contractWith({ input: needs('page') })))
    const worker = { ...(await downAgent()).config, contract }
    const gateway = await startGateway({ agents: { worker } })
    expect(await gateway.call()).toMatchObject({ status: 400, code: 'invalid_payload' })
  })

  it('is checked at dispatch when the contract was not known', async () => {
    const down = await downAgent()
    const worker = { ...down.config, retry: { max_attempts: 10, base_delay_ms: 100 } }
    const gateway = await startGateway({ agents: { worker } })
    const stream = await gateway.stream()
    await stream.until('retrying')
    const agent = await down.comeUp(echo, contractWith({ input: needs('page') }))
    expect((await stream.all()).at(-1).payload.code).toBe('invalid_payload')
    expect(agent.attempts).toEqual([])
  })
})

describe('output', () => {
  it('that breaks the contract is invalid_output, and is not shown', async () => {
    const { gateway } = await startPair((attempt) => attempt.begin().complete({ total: 'raw' }), {
      work: { output: needs('total') },
    })
    const run = await gateway.run()
    expect(run).toMatchObject({ status: 502, code: 'invalid_output', data: null })
    expect(run.metadata.details).toMatchObject([{ path: '/total' }])
    expect(names(run.events)).toEqual(['started', 'failed'])
  })

  it('need not fit when it is partial', async () => {
    const { gateway } = await startPair(
      (attempt) => attempt.begin().complete({}, { status: 'partial' }),
      { work: { output: needs('total') } },
    )
    expect((await gateway.call()).body.payload.status).toBe('partial')
  })
})

describe('an agent redeployed with a new contract', () => {
  const next = contractWith({ output: needs('sum'), events: { added: {} } }, '2.0.0')
  const nextScript = (attempt) =>
    attempt.begin({ agent_version: '2.0.0' }).emit('added', {}).complete({ sum: 1 })

  it('is judged by it from the handshake that shows the new version', async () => {
    const { gateway, agent } = await startPair(nextScript, { work: { output: needs('total') } })
    agent.contract = next
    const run = await gateway.run()
    expect(names(run.events)).toEqual(['started', 'added', 'completed'])
    expect(run.metadata.agent_version).toBe('2.0.0')
    expect((await gateway.get('/agents')).body.agents).toEqual([next])
  })

  it('leaves an attempt in flight with the contract that it began with', async () => {
    const { gateway, agent } = await startPair(
      (attempt) => attempt.begin({ agent_version: '1.0.0' }),
      { work: { output: needs('total') } },
    )
    const old = await gateway.stream()
    await old.until('started')
    Object.assign(agent, { contract: next, script: nextScript })
    expect((await gateway.call()).status).toBe(200)
    agent.attempts[0].complete({ total: 1 })
    expect((await old.all()).at(-1)).toMatchObject({
      event: 'completed',
      payload: { metadata: { agent_version: '1.0.0' } },
    })
  })
})

it('the last known contract outlives the gateway', async () => {
  const { gateway } = await startPair(echo, { work: { input: needs('page') } })
  await gateway.instance.close()
  const agents = { worker: (await downAgent()).config }
  const successor = await startGateway({ agents }, gateway.folder)
  expect(await successor.call()).toMatchObject({ status: 400, code: 'invalid_payload' })
  expect((await successor.get('/agents')).body.agents).toHaveLength(1)
})

describe('text that is hard to check', () => {
  const text = (pattern: string) => ({ properties: { text: { pattern, maxLength: 64 } } })
  const nearly = { text: `${'a'.repeat(40)}!` }

  it('passes as 6 MB of base64, into a stdio agent and out of it', async () => {
    const program = fileURLToPath(new URL('large-text-agent.js', import.meta.url))
    const worker = { type: 'stdio', command: [process.execPath, program] }
    const gateway = await startGateway({ agents: { worker } })
    const file = Buffer.alloc(4_500_000, 'any bytes').toString('base64')
    const { status, data } = await gateway.call({ input: { file } })
    expect([status, data?.file === file]).toEqual([200, true])
  })

  it('is refused for not matching a pattern that would backtrack', async () => {
    const { gateway } = await startPair(echo, { work: { input: text('^([a-zA-Z0-9]+\\s?)*$') } })
    const reply = await gateway.call({ input: nearly })
    expect(reply).toMatchObject({ status: 400, metadata: { details: [{ path: '/text' }] } })
  })

  it.each([
    ['input', text('^(a+)+\\1$'), 'invalid_payload', 'too many steps'],
    ['output', text('^(a+)+\\1$'), 'invalid_output', 'too many steps'],
    ['output', { dependentSchemas: { text: { $ref: '#' } } }, 'invalid_output', 'call stack'],
  ])(
    'fails one run, with the cause, if the check of its %s gives up',
    async (part, schema, code, cause) => {
      const { gateway } = await startPair(echo, { work: { [part]: schema } })
      const reply = await gateway.call({ input: nearly })
      expect([reply.code, reply.metadata.error]).toEqual([code, expect.stringContaining(cause)])
      expect((await gateway.call()).status).toBe(200)
    },
  )
})

describe('a faulty action', () => {
  it.each([
    [{ input: { $ref: '#/$defs/missing' } }, /broken\/input is not valid.*#\/\$defs\/missing/],
    [{ events: { tick: { pattern: '(' } } }, /broken\/events\/tick is not valid.*regular expr/],
    [{ output: { maximum: 2 ** 63 } }, /broken\/output\/maximum is a whole number too large/],
    [{ timeout_ms: 'soon' }, /broken\/timeout_ms must be a/],
  ])('is named with its cause, and the others work: %j', async (broken, cause) => {
    const agent = await rawAgent(echo, { ...contractWith(), actions: { work: {}, broken } })
    const gateway = await startGateway({ agents: { worker: agent.config } })
    const refusal = { code: 'tool_unavailable', metadata: { error: expect.stringMatching(cause) } }
    expect(await gateway.call({ action: 'broken' })).toMatchObject(refusal)
    expect((await gateway.call()).status).toBe(200)
    expect((await gateway.get('/agents')).body.agents).toEqual([contractWith()])
    expect(gateway.logs).toContainEqual(
      expect.objectContaining({ action: 'broken', cause: expect.stringMatching(cause) }),
    )

    await gateway.instance.close()
    const agents = { worker: (await downAgent()).config }
    const successor = await startGateway({ agents }, gateway.folder)
    expect(await successor.call({ action: 'broken' })).toMatchObject(refusal)
  })
})
