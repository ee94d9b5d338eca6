import express from 'express'
import { describe, expect, it } from 'vitest'
import { request } from '../support/caller.js'
import { spawnGateway } from '../support/gateway-process.js'
import { buildGateway, startGateway } from '../support/gateway.js'
import { rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'

const AG_UI = '/ag-ui/worker/work'
const PATHS = ['/api/paperclip', '/api/agent/execute', '/mcp', '/a2a/worker', AG_UI]
const nested = (levels: number) => '['.repeat(levels) + ']'.repeat(levels)
const numbers = Array(500_000).fill(1)
const runInput = (fields: object) => ({ threadId: 't', runId: 'r', messages: [], ...fields })

async function post(url: string, body: unknown, headers?: object) {
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  })
  return `${response.status} ${await response.text()}`
}

const configWith = (worker: object) => ({ bridges: ['mcp', 'a2a', 'ag-ui'], agents: { worker } })

describe('with a heap of 256 MB', () => {
  const start = async () =>
    spawnGateway(configWith((await rawAgent()).config), undefined, [
      'env',
      'NODE_OPTIONS=--max-old-space-size=256',
    ])

  it('refuses 9 MB of brackets on every route that takes a body', async () => {
    const { url } = await start()
    for (const path of PATHS) {
      // A2A gives its errors in a 200, as JSON-RPC does.
      const status = path.startsWith('/a2a') ? 200 : 400
      expect(await post(url + path, nested(4_500_000))).toMatch(
        new RegExp(`^${status} .*past a limit: it is nested more than 128 levels`),
      )
    }
  })

  it('refuses a list of 500,000 faults, and names the first', async () => {
    const { url } = await start()
    for (const [fields, place] of [
      [{ messages: numbers }, 'messages/0'],
      [{ tools: numbers }, 'tools/0'],
      [{ messages: [{ id: '1', role: 'user', content: numbers }] }, 'messages/0/content'],
      [
        { messages: [{ id: '1', role: 'assistant', toolCalls: numbers }] },
        'messages/0/toolCalls/0',
      ],
    ] as const) {
      expect(await post(url + AG_UI, runInput(fields))).toMatch(
        new RegExp(`^400 .*input/${place} `),
      )
    }
    const clientInfo = { name: 'a', version: '1', icons: numbers }
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo }
    expect(
      await post(`${url}/mcp`, { jsonrpc: '2.0', id: 1, method: 'initialize', params }),
    ).toMatch(/^400 .*may hold 10000 values/)
  })

  it('makes no copy of an object whose key would reserve a thousand slots', async () => {
    const gateway = await start()
    const input = { rows: Array(50_000).fill({ 1000: 0 }) }
    const id = await gateway.start({ input })
    expect((await gateway.call({ paperclip_id: id, input })).status).toBe(200)
    const messages = Array(50_000).fill({ id: '1', role: 'user', content: '', 1000: 0 })
    expect(await post(gateway.url + AG_UI, runInput({ messages }))).toMatch(/^200 .*RUN_FINISHED/s)
  })
})

it('holds a body that Express has parsed to the same limits', async () => {
  const agent = await rawAgent()
  const { instance } = await buildGateway({ auth: 'none', ...configWith(agent.config) })
  const url = await serve(express().use(express.json({ limit: '10mb' }), instance.middleware()))
  await instance.ready()
  for (const path of PATHS) {
    expect(await post(url + path, `{"params":${nested(50_000)}}`)).toMatch(/128 levels deep/)
  }
  const input = Object.fromEntries(Array.from({ length: 101_000 }, (_, index) => [`k${index}`, 0]))
  expect(await post(url + PATHS[0], request({ input }))).toMatch(/^400 .*100000 different keys/)
  expect(agent.attempts).toEqual([])
})

it('refuses an A2A field that the SDK cannot turn into text or a number', async () => {
  const { url } = await startGateway(configWith((await rawAgent()).config))
  for (const params of [`{"id":{"toString":1}}`, `{"historyLength":${nested(50_000)}}`]) {
    const body = `{"jsonrpc":"2.0","id":1,"method":"GetTask","params":${params}}`
    const reply = await post(`${url}/a2a/worker`, body, { 'a2a-version': '1.0' })
    expect(reply).toMatch(/"code":-32602.*where A2A takes text or a number/)
  }
})
