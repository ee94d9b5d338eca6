import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect, onTestFinished } from 'vitest'
import { startPair, type Setup } from '../support/gateway.js'
import type { Script } from '../support/raw-agent.js'

interface Options {
  headers?: Record<string, string>
  /** Fills in a form. Without it, the client does not offer elicitation. */
  elicit?: (params: any, signal: AbortSignal) => any
  fetch?: typeof fetch
}

const info = { name: 'test', version: '1.0.0' }
const capabilitiesOf = ({ elicit }: Options) => (elicit ? { elicitation: {} } : {})
const transportOptions = ({ headers, fetch }: Options) => ({ requestInit: { headers }, fetch })

export async function modern(url: string, options: Options = {}) {
  const client = new Client(info, {
    capabilities: capabilitiesOf(options),
    versionNegotiation: { mode: { pin: '2026-07-28' } },
  })
  if (options.elicit) {
    client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) =>
      options.elicit!(params, mcpReq.signal),
    )
  }
  onTestFinished(() => client.close())
  const address = new URL(`${url}/mcp`)
  await client.connect(new StreamableHTTPClientTransport(address, transportOptions(options)))
  return {
    client,
    list: async (): Promise<any[]> => (await client.listTools()).tools,
    call: (input: any = {}, request?: object, name = 'worker__work'): Promise<any> =>
      client.callTool({ name, arguments: input }, request),
  }
}

export async function legacy(url: string, options: Options = {}) {
  const client = new OldClient(info, { capabilities: capabilitiesOf(options) })
  if (options.elicit) {
    client.setRequestHandler(ElicitRequestSchema, ({ params }, { signal }) =>
      options.elicit!(params, signal),
    )
  }
  onTestFinished(() => client.close())
  const transport = new OldTransport(new URL(`${url}/mcp`), transportOptions(options))
  await client.connect(transport)
  expect(transport.protocolVersion).toBe('2025-11-25')
  return {
    client,
    session: { 'mcp-session-id': transport.sessionId! },
    list: async (): Promise<any[]> => (await client.listTools()).tools,
    call: (input: any = {}, request?: object, name = 'worker__work'): Promise<any> =>
      client.callTool({ name, arguments: input }, undefined, request),
  }
}

export const REVISIONS = [
  { revision: '2026-07-28', connect: modern },
  { revision: '2025-11-25', connect: legacy },
]

export const startBridge = (script?: Script, setup?: Setup) =>
  startPair(script, { bridges: ['mcp'], ...setup })

export const textOf = (result: any): string =>
  result.content.map((part: any) => part.text).join('\n')

/** Posts one JSON-RPC message, or a string as it is. */
export const post = (url: string, message: object | string, headers: object = {}) =>
  fetch(`${url}/mcp`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message }),
  })

/** The last message of a streamed reply. */
export const lastOf = async (response: Response) =>
  JSON.parse((await response.text()).match(/(?<=^data: ).*/gm)!.at(-1)!)
