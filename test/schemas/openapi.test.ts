import { Validator } from '@seriousme/openapi-schema-validator'
import express from 'express'
import { expect, it } from 'vitest'
import { routesOf } from '../../src/gateway/edges/http/handler.js'
import { pointer } from '../../src/protocol/json.js'
import { asAgent, held, login, startSecured } from '../auth/rig.js'
import { envelope, request } from '../support/caller.js'
import { chatWork } from '../support/chat-work.js'
import { buildGateway, startGateway, startPair } from '../support/gateway.js'
import { contractWith, echo, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { checker } from './check.js'

async function read(url: string, headers = {}) {
  const api: any = await (await fetch(`${url}/openapi.json`, { headers })).json()
  expect(await new Validator().validate(structuredClone(api))).toEqual({ valid: true })
  return api
}

const routesIn = (api: any) =>
  Object.entries<object>(api.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map(
      (method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`,
    ),
  )

it.each([false, true])('has every route, under a prefix (mounted: %s)', async (mounted) => {
  const server = mounted ? {} : { public_url: 'https://app.example.com/ai' }
  const { instance } = await buildGateway({ auth: 'none', server })
  const url = await (mounted
    ? serve(express().use('/ai', instance.middleware()))
    : instance.listen({ port: 0 }))
  const api = await read(`${url}/ai${mounted ? '/api/paperclip' : ''}`)
  expect(api.servers).toEqual([{ url: server.public_url ?? '/ai' }])
  const served = routesOf(mounted).map(({ method, path }) => `${method} ${path}`)
  expect(routesIn(api).sort(), 'Describe each route in openapi/operations.ts.').toEqual(
    served.sort(),
  )
})

it('describes the replies that the routes really give', async () => {
  const { gateway } = await startPair(echo, { work: { output: { required: ['n'] } } })
  const fits = checker(await read(gateway.url))
  const { id, body } = await gateway.run({ input: { n: 1 } })
  expect(fits('/components/schemas/worker.work.response', body)).toBe(true)
  body.payload.data = {}
  expect(fits('/components/schemas/worker.work.response', body)).toBe(false)

  const flat = { version: 'v1.3.0', requestId: 'req_12345678', action: 'work', payload: { n: 1 } }
  for (const [path, status, message] of [
    ['/api/paperclip', '200', request({ input: { n: 1 } })],
    ['/api/paperclip', 'default', request()],
    ['/api/paperclip', '200', envelope('cancel', { paperclip_id: id })],
    ['/api/paperclip/runs', '200'],
    ['/api/paperclip/runs/{id}', '200'],
    ['/api/paperclip/agents', '200'],
    ['/api/agent/execute', '200', flat],
    ['/api/agent/execute', '202', { ...flat, stream: true }],
    ['/api/agent/execute', 'default', { ...flat, requestId: 'req_87654321', action: 'none' }],
    ['/healthz', '200'],
    ['/readyz', '200'],
  ] as [string, string, object?][]) {
    const method = message ? 'post' : 'get'
    const headers = { 'content-type': 'application/json' }
    const reply = await fetch(gateway.url + path.replace('{id}', id), {
      method,
      headers,
      body: JSON.stringify(message),
    })
    const at = (...keys: string[]) =>
      encodeURI(pointer(['paths', path, method, ...keys, 'content', 'application/json', 'schema']))
    expect(reply.ok ? `${reply.status}` : 'default').toBe(status)
    expect(fits(at('responses', status), await reply.json()), `${path} ${status}`).toBe(true)
    if (message) expect(fits(at('requestBody'), message), path).toBe(true)
  }
})

it('describes turns, their events, conversations and usage as they really are', async () => {
  const tool = { id: 't1', name: 'find', status: 'running', input: {} }
  const { gateway } = await startPair(
    (attempt) => {
      attempt.begin().emit('paperclip_tool', tool).emit('paperclip_draft', { text: '{' })
      attempt
        .emit('paperclip_usage', { input_tokens: 1, output_tokens: 2 })
        .complete({ text: 'Hi' })
    },
    { work: chatWork },
  )
  const fits = checker(await read(gateway.url))
  const input = { messages: [{ role: 'user', content: 'Hello' }] }
  const meta = { conversation_id: 'c1', follows: null, on_busy: 'reject' }
  const isMessage = (meta: object) => fits('/components/schemas/Message', request({ input, meta }))
  expect([isMessage(meta), isMessage({ ...meta, on_busy: 'wait' })]).toEqual([true, false])

  const isEvent = (event: object) => fits('/components/schemas/Event', envelope('event', event))
  const { events } = await gateway.run({ input, meta })
  expect(events.filter(isEvent)).toHaveLength(5)
  expect(isEvent({ ...events[1], payload: { ...tool, status: 'lost' } })).toBe(false)

  for (const [path, list] of [
    ['/conversations', 'conversations'],
    ['/conversations/{id}', 'turns'],
    ['/usage', 'usage'],
  ] as const) {
    const { body } = await gateway.get(path.replace('{id}', 'c1'))
    const reply = ['get', 'responses', '200', 'content', 'application/json', 'schema']
    const at = encodeURI(pointer(['paths', `/api/paperclip${path}`, ...reply]))
    expect([body[list].length, fits(at, body), fits(at, {})], path).toEqual([1, true, false])
  }
})

const integer = { type: 'integer' }
const a = (schema: object) => ({ type: 'object', properties: { a: schema } })
const $schema = 'http://json-schema.org/draft-07/schema#'

it.each<[string, object, unknown, unknown]>([
  ['$defs', { ...a({ $ref: '#/$defs/a~1b%20c' }), $defs: { 'a/b c': integer } }, 1, 'x'],
  ['recursion', a({ $ref: '#' }), { a: {} }, { a: 1 }],
  ['an anchor', { ...a({ $ref: '#n' }), $defs: { n: { $anchor: 'n', ...integer } } }, 1, 'x'],
  ['a dynamic anchor', { $dynamicAnchor: 'n', ...a({ $dynamicRef: '#n' }) }, { a: {} }, { a: 1 }],
  [
    'ids',
    {
      $id: 'https://example.com/root',
      ...a({ $ref: 'n' }),
      $defs: { n: { $id: 'n', allOf: [{ $ref: '#/$defs/n' }], $defs: { n: integer } } },
    },
    1,
    'x',
  ],
  [
    'a URN',
    { $id: 'urn:example:root', ...a({ $ref: '#/$defs/n' }), $defs: { n: integer } },
    1,
    'x',
  ],
  [
    'fields named as keywords',
    a({ properties: { default: { $ref: '#' } } }),
    { default: {} },
    { default: 1 },
  ],
  ['nullable', a({ ...integer, nullable: true }), null, 'x'],
  [
    'a draft-07 tuple',
    {
      $schema,
      ...a({ items: [{ $ref: '#/definitions/n' }], additionalItems: false }),
      definitions: { n: integer },
    },
    [1],
    [1, 2],
  ],
  [
    'a draft-07 anchor',
    { $schema, ...a({ $ref: '#n' }), definitions: { n: { $id: '#n', ...integer } } },
    1,
    'x',
  ],
  [
    'draft-07 dependencies',
    { $schema, ...a({ dependencies: { b: ['c'] }, unevaluatedProperties: false }) },
    { b: 1, c: 1 },
    { b: 1 },
  ],
])('agrees with the gateway on an input with %s', async (_name, input, good, bad) => {
  const { gateway } = await startPair(echo, { work: { input, events: { again: input } } })
  const fits = checker(await read(gateway.url))
  for (const [value, valid] of [
    [good, true],
    [bad, false],
  ]) {
    const message = request({ input: { a: value } })
    expect((await gateway.post(message)).status).toBe(valid ? 200 : 400)
    expect(fits('/components/schemas/Message', message)).toBe(valid)
    expect(fits('/components/schemas/worker.work.event.again', { a: value })).toBe(valid)
  }
})

it('follows a reload', async () => {
  const gateway = await startGateway({ agents: { old: (await rawAgent()).config } })
  expect((await read(gateway.url)).components.schemas).toHaveProperty(['old.work.input'])
  const agent = await rawAgent(echo, contractWith({ input: { required: ['n'] } }))
  await gateway.instance.reload({ agents: { fresh: agent.config as any } })
  const api = await read(gateway.url)
  expect(JSON.stringify(api)).not.toContain('old.work')
  expect(checker(api)('/components/schemas/Message', request({ agent_id: 'fresh' }))).toBe(false)
})

it('shows each caller the contracts that GET /agents does', async () => {
  const agents = { other: (await rawAgent()).config }
  const pair = await startSecured({ agents, worker: { may_call: ['other'] } })
  const ada = await login()
  const ids = (contracts: any[]) => contracts.map(({ agent_id }) => agent_id)
  const parent = asAgent((await held(pair, ada)).attempt)
  for (const [headers, seen] of [
    [ada, ['worker', 'other']],
    [parent, ['other']],
  ] as const) {
    const api = await read(pair.gateway.url, headers)
    expect(ids((await pair.gateway.get('/agents', headers)).body.agents)).toEqual(seen)
    expect(ids(api['x-paperclip-agents'])).toEqual(seen)
    expect(JSON.stringify(api).includes('worker')).toBe(headers === ada)
    expect([api.security, api.paths['/healthz'].get.security]).toEqual([[{ bearer: [] }], []])
  }
})

it('points a discriminator at the components of its options', async () => {
  const pet = {
    oneOf: [{ $ref: '#/$defs/Cat' }],
    discriminator: { propertyName: 'kind', mapping: { cat: '#/$defs/Cat' } },
  }
  const { gateway } = await startPair(echo, {
    work: { output: { ...pet, $defs: { Cat: { type: 'object' } } } },
  })
  const { oneOf, discriminator } = (await read(gateway.url)).components.schemas[
    'worker.work.output'
  ]
  const $ref = '#/components/schemas/worker.work.output.Cat'
  expect([oneOf, discriminator.mapping]).toEqual([[{ $ref }], { cat: $ref }])
})
