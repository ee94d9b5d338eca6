/** Replies that fit `max_message_bytes`, but would take all of a small heap to parse or to check. */
import { expect, it, vi } from 'vitest'
import { envelope } from '../support/caller.js'
import { spawnGateway } from '../support/gateway-process.js'
import { contractWith, rawAgent } from '../support/raw-agent.js'
import { chunk, fakeService, sse } from './fake-service.js'
import { MCP_LINKS, mcpReplies, scriptedChild } from './scripted-mcp.js'

const DEEP = '['.repeat(4_000_000) + ']'.repeat(4_000_000)
const NUMBERS = JSON.stringify(Array(2_000_000).fill(1))
const TOO_DEEP = ['invalid_execution_flow', 'levels deep']

const replying = async (text: string, type = 'application/json') =>
  (await fakeService((response) => response.setHeader('content-type', type).end(text))).url
const model = async (data: string) => ({
  type: 'openai',
  model: 'm',
  url: `${await replying(sse([data, chunk({}, 'stop')]), 'text/event-stream')}/v1`,
})

async function a2a(streaming: boolean, text = DEEP) {
  const { url } = await fakeService((response, { method }) => {
    const supportedInterfaces = [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }]
    const card = { name: 'a', version: '1', supportedInterfaces, capabilities: { streaming } }
    if (method === 'GET') return response.end(JSON.stringify(card))
    if (!streaming) return response.end(text)
    response.setHeader('content-type', 'text/event-stream').end(sse([text]))
  })
  return { type: 'a2a', url }
}

/** By name: the agent's settings, and then the code and some words of the failure. */
async function agents(): Promise<Record<string, [object, ...string[]]>> {
  const event = `{"version":"1.2","type":"event","payload":{"paperclip_id":"$ID","payload":${DEEP}}}`
  const describe = JSON.stringify(envelope('contract', contractWith()))
  const failure = `{"type":"response","payload":{"status":"error","metadata":{"error":"Mine","details":${NUMBERS}}}}`
  const older = async (text: string) => ({
    type: 'http',
    protocol: '1.0',
    url: await replying(text),
  })
  const all: Record<string, [object, ...string[]]> = {
    native: [(await rawAgent((attempt) => attempt.begin().line(DEEP))).config, ...TOO_DEEP],
    stdio: [{ type: 'stdio', ...scriptedChild({ describe, request: event }) }, ...TOO_DEEP],
    older_http: [await older(DEEP), ...TOO_DEEP],
    older_details: [await older(failure), 'agent_error', 'Mine'],
    older_stdio: [
      { type: 'stdio', protocol: '1.0', ...scriptedChild({ request: DEEP }) },
      ...TOO_DEEP,
    ],
    rest: [{ type: 'rest', actions: { work: { url: await replying(DEEP) } } }, ...TOO_DEEP],
    chat_deep: [await model(DEEP), ...TOO_DEEP],
    chat_wide: [await model(`{"choices":${NUMBERS}}`), 'invalid_execution_flow', 'chat completion'],
    rest_wide: [
      {
        type: 'rest',
        actions: {
          work: { url: await replying(NUMBERS), result: '$[*]' },
        },
      },
      'invalid_output',
      'a list of over',
    ],
    chat_a2a_wide: [
      await a2a(
        false,
        `{"jsonrpc":"2.0","id":1,"result":{"task":{"id":"t","artifacts":${NUMBERS}}}}`,
      ),
      'invalid_execution_flow',
      'parts',
    ],
    chat_a2a: [await a2a(false), ...TOO_DEEP],
    chat_a2a_stream: [await a2a(true), ...TOO_DEEP],
  }
  for (const [name, link] of MCP_LINKS) {
    const mcp = async (list: string) => ({
      type: 'mcp',
      ...(await link(mcpReplies(`{"content":${list}}`))),
    })
    all[`mcp_deep_${name.toLowerCase()}`] = [await mcp(DEEP), ...TOO_DEEP]
    all[`mcp_wide_${name.toLowerCase()}`] = [await mcp(NUMBERS), 'invalid_execution_flow', 'parts']
  }
  return all
}

vi.setConfig({ testTimeout: 120_000 })

it('fails one run, with the cause, for every kind of agent, in a heap of 256 MB', async () => {
  const cases = Object.entries(await agents())
  const gateway = await spawnGateway(
    { agents: Object.fromEntries(cases.map(([name, [settings]]) => [name, settings])) },
    undefined,
    ['env', 'NODE_OPTIONS=--max-old-space-size=256'],
  )
  for (const [agent_id, [, code, words]] of cases) {
    const action = agent_id.startsWith('chat') ? 'chat' : 'work'
    const input = { messages: [{ role: 'user', content: 'Hi' }] }
    const { metadata } = await gateway.call({ agent_id, action, input })
    expect.soft(metadata, agent_id).toMatchObject({ code, error: expect.stringContaining(words) })
  }
  expect((await gateway.get('/agents')).status).toBe(200)
})
