/** An MCP server of 2025-11-25 that says what it is told to, as no SDK would let it. */
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { tempFolder } from '../support/folder.js'
import { fakeService } from './fake-service.js'

export const resultOf = (json: string) => `{"result":${json},"jsonrpc":"2.0","id":"$ID"}`

/** A line for each method. */
export const mcpReplies = (
  call: string,
  tools = '{"tools":[{"name":"work","inputSchema":{"type":"object"}}]}',
) => ({
  'server/discover': '{"jsonrpc":"2.0","id":"$ID","error":{"code":-32601,"message":"No."}}',
  initialize: resultOf(
    '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}',
  ),
  ping: resultOf('{}'),
  'tools/list': resultOf(tools),
  'tools/call': resultOf(call),
})

export function scriptedChild(replies: Record<string, string>) {
  const REPLIES = join(tempFolder(), 'replies.json')
  writeFileSync(REPLIES, JSON.stringify(replies))
  const script = fileURLToPath(new URL('subjects/scripted-child.js', import.meta.url))
  return { command: [process.execPath, script], env: { REPLIES } }
}

/** `statusOf` may refuse a request. */
export function scriptedHttp(
  replies: Record<string, string>,
  {
    stream = false,
    statusOf = () => 200,
  }: { stream?: boolean; statusOf?: (method: string) => number } = {},
) {
  return fakeService((response, { body }) => {
    if (!body) return response.writeHead(405).end()
    if (body.id === undefined) return response.writeHead(202).end()
    const status = statusOf(body.method)
    if (status !== 200) return response.writeHead(status).end('Bad Request')
    const text = replies[body.method].replace('"$ID"', JSON.stringify(body.id))
    const type = stream ? 'text/event-stream' : 'application/json'
    response.writeHead(200, { 'content-type': type, 'mcp-session-id': 's' })
    response.end(stream ? `data: ${text}\n\n` : text)
  })
}

export const MCP_LINKS = Object.entries<(replies: Record<string, string>) => Promise<object>>({
  stdio: async (replies) => scriptedChild(replies),
  JSON: async (replies) => ({ url: (await scriptedHttp(replies)).url }),
  events: async (replies) => ({ url: (await scriptedHttp(replies, { stream: true })).url }),
})
