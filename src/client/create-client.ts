import type { JsonObject } from '../protocol/messages.js'
import { clientOver } from './client-over.js'
import type { Client } from './client.js'
import { connect, type Connection, type HttpOptions } from './http/connection.js'
import { httpTransport } from './http/transport.js'
import type { Transport } from './transport.js'

/** What `webSocket()` gives. Its shape is not part of the API. */
export interface TransportOption {
  '~open'(http: Transport, connection: Connection): Transport
}

export interface ClientOptions extends HttpOptions {
  /** Sent with every call, over the `timezone` and `preferred_language` of this device. */
  context?: JsonObject
  /** `webSocket()` carries runs over one WebSocket, and not over HTTP streams. */
  transport?: TransportOption
}

/** Does no I/O, so it is safe at the top of a module and while rendering on a server. */
export function createClient(options: ClientOptions = {}): Client {
  const connection = connect(options)
  const http = httpTransport(connection)
  return clientOver(options.transport?.['~open'](http, connection) ?? http, options.context)
}
