import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { errorPayload, failure } from '../../protocol/failures.js'
import { envelope } from '../../protocol/messages.js'

/** Stands at `context.gateway_url`, and refuses child runs as a gateway with no `may_call` does. */
export async function noGateway(): Promise<{ url: string; close(): void }> {
  const refused = failure('forbidden', 'A conformance test has no other agents to call.')
  const body = JSON.stringify(envelope('response', errorPayload(refused)))
  const server = createServer((req, res) => {
    req
      .resume()
      .on('end', () => res.writeHead(403, { 'Content-Type': 'application/json' }).end(body))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/api/paperclip`,
    close: () => server.close().closeAllConnections(),
  }
}
