/** An MCP server built with the SDK. Run as a program, it serves the revision in REVISION over stdio. */
import { once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { inputRequired, Server } from '@modelcontextprotocol/server'
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio'

const PAGE = 2
const say = (text) => ({ content: [{ type: 'text', text }] })
const form = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] }
const inputSchema = { type: 'object' }

export const standardTools = () => [
  { name: 'work', inputSchema: { type: 'object', required: ['behaviour'] } },
  { name: 'typed', inputSchema, outputSchema: form },
  { name: 'echo', inputSchema },
]

/** `note` counts work, `cut` breaks the connection, and `changed` announces new tools. */
export function buildServer({ tools, secret, note, cut, changed }) {
  const capabilities = { tools: { listChanged: true } }
  const server = new Server({ name: 'fixture', version: '3.1.0' }, { capabilities })
  server.setRequestHandler('tools/list', ({ params }) => {
    const from = Number(params?.cursor ?? 0)
    const nextCursor = from + PAGE < tools.length ? String(from + PAGE) : undefined
    return { tools: tools.slice(from, from + PAGE), nextCursor }
  })
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const { behaviour, result, size, tool, label } = params.arguments
    if (params.name !== 'work') return result ?? say(params.name)
    note('begun')
    const progress = (progress, message) =>
      mcpReq.notify({
        method: 'notifications/progress',
        params: { progressToken: mcpReq._meta.progressToken, progress, total: 4, message },
      })
    switch (behaviour) {
      case 'stream':
        for (const step of [1, 2]) await progress(step, 'x'.repeat(size ?? 1))
        break
      case 'fail':
        return { ...say(secret), isError: true }
      case 'throw':
        throw new Error(secret)
      case 'hang':
        await progress(0)
        if (!mcpReq.signal.aborted) await once(mcpReq.signal, 'abort')
        note('stopped')
        break
      case 'break':
        await progress(0)
        return new Promise(() => setImmediate(cut))
      case 'large':
        return say('x'.repeat(size))
      case 'garble':
        console.log(JSON.stringify({ jsonrpc: '2.0', id: mcpReq.id, result: 'no object' }))
        return new Promise(() => {})
      case 'pid':
        return say(String(process.pid))
      case 'add':
        tools.push({ name: tool, inputSchema })
        await (changed ? changed() : server.sendToolListChanged())
        break
      case 'form': {
        const filled = mcpReq.inputResponses?.form
        if (filled) return say(JSON.stringify(filled.content))
        const asking = { mode: 'form', message: 'Who?', requestedSchema: params.arguments.form }
        return inputRequired({
          inputRequests: { form: { method: 'elicitation/create', params: asking } },
        })
      }
      case 'ask': {
        const { first, second } = mcpReq.inputResponses ?? {}
        if (first) return say(`${label}: ${first.content.name} ${second.content.name}`)
        const ask = (message) => inputRequired.elicit({ message, requestedSchema: form })
        return inputRequired({
          inputRequests: { first: ask(`${label} 1?`), second: ask(`${label} 2?`) },
        })
      }
    }
    return say('done')
  })
  return server
}

const { REVISION, COUNTS, SECRET, TOOLS, STRICT } = process.env
if (process.argv[1] === import.meta.filename) {
  const options = {
    tools: TOOLS ? JSON.parse(TOOLS) : standardTools(),
    secret: SECRET,
    note: (word) => appendFileSync(COUNTS, word),
    cut: () => process.exit(1),
  }
  console.log('a banner that is no message')
  if (REVISION === '2026-07-28') serveStdio(() => buildServer(options), { legacy: 'reject' })
  else await buildServer(options).connect(new StdioServerTransport())
  if (STRICT)
    process.stdin.once('data', (first) => first.includes('"initialize"') || process.exit(1))
}
