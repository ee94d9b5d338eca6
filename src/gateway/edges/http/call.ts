import type { IncomingMessage, ServerResponse } from 'node:http'
import { httpStatusOf } from '../../../protocol/failures.js'
import type { ResponsePayload, Version } from '../../../protocol/messages.js'
import type { Auth } from '../../auth/auth.js'
import type { LoadedConfig } from '../../config/load.js'
import type { Log } from '../../log.js'
import type { Metrics } from '../../metrics.js'
import type { Caller } from '../../runs/caller.js'
import type { RunService } from '../../runs/service/service.js'

export const API = '/api/paperclip'

/** What the HTTP routes work with. */
export interface Site {
  config: LoadedConfig
  auth: Auth
  service: RunService
  metrics: Metrics
  log: Log
  /** Why the gateway should get no traffic now, if it should not. */
  unready(): string | undefined
  /** A way to end each open stream, for when the gateway stops. */
  streams: Set<() => void>
  edges: Edge[]
}

/** One HTTP request on its way through a route. */
export interface Call {
  site: Site
  /** Every route that is served beside this one. */
  routes: readonly Route[]
  request: IncomingMessage
  response: ServerResponse
  params: Record<string, string | undefined>
  query: URLSearchParams
  /** The path under which the request reached the gateway's routes. */
  prefix: string
  caller: Caller
  /** The version in which an error is written. */
  version: Version
  /** The run that an error concerns. */
  paperclip_id?: string
}

export interface Route {
  method: 'GET' | 'POST' | 'DELETE'
  path: string
  /** Who may use it. The default is any caller that auth accepts. */
  access?: 'anyone' | 'operator'
  handle(call: Call): Promise<void> | void
}

/** A way in that is there only if the configuration asks for it. */
export interface Edge {
  /** Served beside the gateway's own routes. */
  routes?: Route[]
  /** The gateway has begun to work on runs. */
  start?(): void
  /** The gateway is stopping: no new work should be taken, but replies still go out. */
  pause?(): void
  /** The runs are done with. */
  close?(): Promise<void>
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(value)
  response.writeHead(status, {
    'content-type': 'application/json; charset=utf-8',
    'content-length': Buffer.byteLength(body),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  })
  response.end(body)
}

/** Sends `body` under the status, and with the headers, that a response's outcome has. */
export function sendOutcome(
  response: ServerResponse,
  outcome: ResponsePayload,
  body: object,
): void {
  const status = outcome.status === 'error' ? httpStatusOf(outcome.metadata.code) : 200
  if (status === 503) response.setHeader('retry-after', '1')
  if (status === 401) response.setHeader('www-authenticate', 'Bearer')
  sendJson(response, status, body)
}

/** Calls `closed` once the response is over, even if that has already happened. */
export function whenClosed(response: ServerResponse, closed: () => void): void {
  if (response.closed) closed()
  else response.once('close', closed)
}
