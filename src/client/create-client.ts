import type { JsonObject } from '../protocol/messages.js'
import { clientOver, type Client } from './client.js'
import type { HttpOptions } from './http/connection.js'
import { httpTransport } from './http/transport.js'

export interface ClientOptions extends HttpOptions {
  /** Sent with every call, over the `timezone` and `preferred_language` of this device. */
  context?: JsonObject
}

/** Does no I/O, so it is safe at the top of a module and while rendering on a server. */
export function createClient(options: ClientOptions = {}): Client {
  return clientOver(httpTransport(options), options.context)
}
