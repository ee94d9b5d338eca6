/** The server of subjects/mcp-server.js, by each link and in each revision. */
import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { join } from 'node:path'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { fileURLToPath } from 'node:url'
import {
  createMcpHandler,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server'
import { tempFolder } from '../support/folder.js'
import { serve } from '../support/servers.js'
import { SECRET } from './subject.js'
import { buildServer, standardTools } from './subjects/mcp-server.js'

export const REVISIONS = ['2025-11-25', '2026-07-28']

const countsIn = (notes: string) => ({
  begun: notes.split('begun').length - 1,
  stopped: notes.split('stopped').length - 1,
})

export async function overStdio(REVISION: string, env: object = {}) {
  const COUNTS = join(tempFolder(), 'counts')
  writeFileSync(COUNTS, '')
  const script = fileURLToPath(new URL('subjects/mcp-server.js', import.meta.url))
  return {
    config: {
      type: 'mcp',
      command: [process.execPath, script],
      env: { REVISION, COUNTS, SECRET, ...env },
    },
    counts: () => countsIn(readFileSync(COUNTS, 'utf8')),
  }
}

export async function overHttp(revision: string, tools: object[] = standardTools(), port = 0) {
  let notes = ''
  let latest: ServerResponse
  const sessions = new Map<string, WebStandardStreamableHTTPServerTransport>()
  const options = {
    tools,
    secret: SECRET,
    note: (word: string) => void (notes += word),
    cut: () => latest.destroy(),
    changed: undefined,
  }
  const modern = createMcpHandler(
    () => buildServer({ ...options, changed: () => modern.notify.toolsChanged() }),
    { legacy: 'reject' },
  )

  async function withSessions(request: Request): Promise<Response> {
    const id = request.headers.get('mcp-session-id')
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 })
    const transport = new WebStandardStreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, transport),
      onsessionclosed: (id) => void sessions.delete(id),
    })
    await buildServer(options).connect(transport)
    return transport.handleRequest(request)
  }

  const state = { busy: false }
  const url = await serve(async (incoming, response) => {
    if (incoming.headers.authorization !== 'Bearer key') return void response.writeHead(401).end()
    const body = Buffer.concat(await incoming.toArray()).toString()
    if (body.includes('tools/call')) {
      if (state.busy) return void response.writeHead(429, { 'retry-after': '0' }).end(SECRET)
      latest = response
    }
    const gone = new AbortController()
    response.on('close', () => response.writableFinished || gone.abort())
    const request = new Request(url, {
      method: incoming.method,
      headers: incoming.headers as Record<string, string>,
      body: body || undefined,
      signal: gone.signal,
    })
    const reply = await (revision === '2026-07-28' ? modern.fetch(request) : withSessions(request))
    // A request's signal follows `gone` only for as long as the request is held.
    response.on('close', () => request)
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).flushHeaders()
    await pipeline(Readable.from(reply.body ?? []), response).catch(() => {})
  }, port)

  return {
    config: { type: 'mcp', url, headers: { authorization: 'Bearer key' } },
    counts: () => countsIn(notes),
    sessions,
    state,
  }
}

export const KINDS = REVISIONS.flatMap((revision) => [
  { name: `MCP ${revision} over stdio`, revision, isChild: true, start: () => overStdio(revision) },
  { name: `MCP ${revision} over HTTP`, revision, isChild: false, start: () => overHttp(revision) },
])
