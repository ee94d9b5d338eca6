/**
 * Files with nothing but `node:http` and `node:fs`. Given a folder, it keeps them there. Given the
 * address of such a server, it is the agent, and copies the file that a request's path names.
 */
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createReadStream, createWriteStream, rmSync } from 'node:fs'
import { createServer, get, request, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { basename, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { announce } from './announce.js'

const place = process.argv[2]!

async function keep(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const file_id = incoming.method === 'POST' ? randomUUID() : basename(incoming.url!)
  const path = join(place, file_id)
  if (incoming.method === 'GET') return pipeline(createReadStream(path), response)
  if (incoming.method === 'DELETE') rmSync(path)
  else await pipeline(incoming, createWriteStream(path))
  response.end(JSON.stringify({ file_id }))
}

async function copy(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
  const [source] = (await once(get(place + incoming.url), 'response')) as [IncomingMessage]
  const saving = source.pipe(request(place, { method: 'POST' }))
  const [saved] = (await once(saving, 'response')) as [IncomingMessage]
  saved.pipe(response)
}

const handle = place.startsWith('http') ? copy : keep
const server = createServer((incoming, response) => void handle(incoming, response))
await once(server.listen(0, '127.0.0.1'), 'listening')
announce(`http://127.0.0.1:${(server.address() as AddressInfo).port}`)
