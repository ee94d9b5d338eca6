import { readdirSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { Ajv } from 'ajv'
import formats from 'ajv-formats'
import { describe, expect, it } from 'vitest'
import { parse } from 'yaml'
import { z } from 'zod'
import { schemaFiles } from '../../scripts/schemas.files.js'
import { payloadTypes, TYPES_FILE } from '../../scripts/schemas.types.js'
import { AgentError, createAgent, httpHandler } from '../../src/agent/index.js'
import { configSchema } from '../../src/gateway/config/schema.js'
import { defineContract } from '../../src/protocol/index.js'
import { envelope, newId, request } from '../support/caller.js'
import { startGateway } from '../support/gateway.js'
import { serve } from '../support/servers.js'
import { checker } from './check.js'

const shipped = (name: string) =>
  readFileSync(createRequire(import.meta.url).resolve(`paperclip-protocol/schemas/${name}`), 'utf8')

it('has the files that the source gives', () => {
  const files = Object.fromEntries(readdirSync('schemas').map((name) => [name, shipped(name)]))
  expect(JSON.parse(readFileSync('package.json', 'utf8')).files).toContain('schemas')
  expect(files, 'Run `npm run schemas`.').toEqual(schemaFiles())
  expect(parse(files['paperclip-contract-v1.yaml']!)).toEqual(
    JSON.parse(files['paperclip-contract-v1.json']!),
  )
})

it('has the types that the schemas give', async () => {
  expect(readFileSync(TYPES_FILE, 'utf8'), 'Run `npm run schemas`.').toBe(await payloadTypes())
})

describe("the protocol's schema", () => {
  const fits = checker(JSON.parse(shipped('paperclip-contract-v1.json')))

  it('takes every frame of real runs, on both sides of the gateway', async () => {
    const contract = defineContract({
      agent_id: 'worker',
      version: '1.0.0',
      actions: {
        work: {
          input: z.object({ fail: z.boolean().optional() }),
          events: { found: z.object({ n: z.number() }) },
        },
      },
    })
    const handler = httpHandler(
      createAgent(contract, {
        async work({ fail }, run) {
          if (fail)
            throw new AgentError('Busy.', {
              retry_strategy: { type: 'exponential_backoff', max_attempts: 2, base_delay_ms: 1 },
            })
          run.progress(50, 'Half')
          run.delta('Text')
          run.emit('found', { n: 1 })
          return { agreed: await run.ask('Go on?', z.boolean()) }
        },
      }),
    )
    const agentUrl = await serve(handler)
    const frames: [string, any][] = []
    const tap = await serve(async (incoming, response) => {
      const body = await text(incoming)
      frames.push(['GatewayToAgent', JSON.parse(body)])
      const reply = await fetch(agentUrl, {
        method: 'POST',
        body,
        headers: { 'content-type': 'application/json' },
      })
      response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? '' })
      for await (const line of reply.body
        ? createInterface(Readable.fromWeb(reply.body as any))
        : []) {
        if (line) frames.push(['AgentToGateway', JSON.parse(line)])
        response.write(`${line}\n`)
      }
      response.end()
    })
    const gateway = await startGateway({ agents: { worker: { type: 'http', url: tap } } })

    for (const ending of ['answer', 'cancel', 'fail']) {
      const fields = { paperclip_id: newId(), input: { fail: ending === 'fail' } }
      const stream = await gateway.stream(fields)
      frames.push(['CallerToGateway', request(fields)])
      if (ending !== 'fail') {
        const { question_id } = (await stream.until('input_required')).payload
        const message = envelope(ending, {
          paperclip_id: fields.paperclip_id,
          ...(ending === 'answer' && { question_id, value: true }),
        })
        frames.push(
          ['CallerToGateway', message],
          ['RunSnapshot', (await gateway.post(message)).body],
        )
      }
      await stream.all()
      for (const one of stream.messages) frames.push(['GatewayToCaller', one.envelope])
      frames.push(['GatewayToCaller', (await gateway.call(fields)).body])
    }
    frames.push(['GatewayToCaller', (await gateway.post(request({ action: 'none' }, '1.0'))).body])

    expect(frames.filter(([name, frame]) => !fits(`/$defs/${name}`, frame))).toEqual([])
    expect(frames.filter(([, frame]) => frame.type && !fits('', frame))).toEqual([])
    const kinds = new Set(frames.map(([, { type, payload }]) => payload?.event ?? type))
    const wanted =
      'describe contract request handshake response cancel answer started progress delta found input_required answered retrying completed failed cancelled'
    expect(wanted.split(' ').filter((kind) => !kinds.has(kind))).toEqual([])
  })

  it.each([
    request({ agentId: 'worker' }),
    request({}, '2.0'),
    request({ input: [] }),
    request({ paperclip_id: newId() }, '1.0'),
    envelope('answer', { paperclip_id: newId(), question_id: 'q' }),
    envelope('event', { paperclip_id: newId(), event: 'delta', payload: {} }),
    envelope('event', { paperclip_id: newId(), event: 'progress', payload: { percent: 101 } }),
    envelope('response', { status: 'error', data: null, metadata: { error: 'No code' } }),
  ])('refuses %j', (frame) => expect(fits('', frame)).toBe(false))
})

describe("the configuration's schema", () => {
  const fits = formats
    .default(new Ajv({ allowUnionTypes: true }))
    .compile(JSON.parse(shipped('paperclip-config.json')))
  const examples = (readdirSync('examples', { recursive: true }) as string[]).filter(
    (file) => /(^configs\/[^/]*|paperclip)\.yaml$/.test(file) && !file.includes('node_modules'),
  )

  it('finds the examples', () => expect(examples.length).toBeGreaterThanOrEqual(4))

  it.each(examples)('takes %s', (file) => {
    fits(parse(readFileSync(`examples/${file}`, 'utf8')))
    expect(fits.errors).toBeNull()
  })

  it.each([
    'server: { port: "${PORT}", trust_proxy: "${PROXY}", cors: ["https://${HOST}"] }',
    'paperclip: { log_level: "${LEVEL}" }',
    'auth: { jwt: { jwks_url: "${KEYS}" } }',
    'agents: { a: { type: http, url: "${URL}/a", fallback: ["${B}"], retry: { max_attempts: "${N}" } } }',
  ])('takes %s', (text) => expect(fits(parse(text))).toBe(true))

  it.each([
    ['server:\nagents:', true],
    ['auth: none', true],
    ['server: { port: "80", trust_proxy: "True" }', true],
    ['paperclip: { log_level: INFO }', true],
    [
      'agents: { a: { type: stdio, command: [sleep, 1], env: { A: true }, protocol: 1.0, contract: a.json } }',
      true,
    ],
    [
      'agents: { a: { type: rest, actions: { b: { url: "http://localhost/{id}", method: GET, path: { id: $.input.id } } } } }',
      true,
    ],
    ['server: { prot: 80 }', false],
    ['server: { port: 70000 }', false],
    ['server: { port: $PORT }', false],
    ['auth: { jwt: { secrt: a } }', false],
    ['auth: off', false],
    ['agents: { a: { type: http } }', false],
    ['agents: { a: { type: http, url: localhost } }', false],
    ['agents: { a: { type: stdio, command: node a.js } }', false],
    ['agents: { a: { type: stdio, command: [a], contract: 1 } }', false],
    ['agents: { A: { type: stdio, command: [a] } }', false],
  ])('agrees with the gateway on %s', (text, valid) => {
    expect([fits(parse(text)), configSchema.safeParse(parse(text)).success]).toEqual([valid, valid])
  })
})
