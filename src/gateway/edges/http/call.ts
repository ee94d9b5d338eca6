import type { IncomingMessage, ServerResponse } from 'node:http'
import { httpStatusOf } from '../../../protocol/failures.js'
import type { ResponsePayload, Version } from '../../../protocol/messages.js'
import type { Auth } from '../../auth/auth.js'
import { SMALL_BYTES, type ByteBudget, type Hold } from '../../budget/budget.js'
import { sizeOf } from '../../budget/size.js'
import { holdUnsent } from '../../budget/stalls.js'
import type { LoadedConfig } from '../../config/load.js'
import type { FileService } from '../../files/service.js'
import type { Log } from '../../log.js'
import type { Metrics } from '../../metrics.js'
import type { Caller } from '../../runs/caller.js'
import type { RunService } from '../../runs/service/service.js'
import type { Schedules } from '../../schedules/schedules.js'
import type { Webhooks } from '../../webhooks/webhooks.js'

export const API = '/api/paperclip'

/** What the HTTP routes work with. */
export interface Site {
  config: LoadedConfig
  auth: Auth
  budget: ByteBudget
  service: RunService
  files: FileService
  schedules: Schedules
  webhooks: Pick<Webhooks, 'status'>
  metrics: Metrics
  log: Log
  /** Why the gateway should get no traffic now, if it should not. */
  unready(): string | undefined
  /** A way to end each open stream, for when the gateway stops. */
  streams: Set<() => void>
  /** Set once those have been ended. Nothing would end a stream that opened later. */
  stopped?: true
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
  /** The room of a large body. It lasts as long as the route, unless that drops the body sooner. */
  upload?: Hold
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

/** Gives back the room of a large body, if what the route still keeps of it is small. */
export function releaseUpload({ upload }: Call, kept: unknown): void {
  if (upload && sizeOf(kept) <= SMALL_BYTES) upload.release()
}

/** Counts a large reply against the budget, until the function that it gives is called. */
export function countUnsent({ site, request }: Call, bytes: number): (() => void) | undefined {
  return bytes > SMALL_BYTES ? holdUnsent(site.budget, request.socket, bytes) : undefined
}

/** Ends a response with its last text, which counts against the budget until the caller has it. */
export function endWith(call: Call, text: string): void {
  const sent = countUnsent(call, text.length)
  if (sent) whenClosed(call.response, sent)
  call.response.end(text)
}

export function sendJson(call: Call, status: number, value: unknown): void {
  const body = JSON.stringify(value)
  call.response.writeHead(status, {
    'content-type': 'application/json; charset=utf-8',
    'content-length': Buffer.byteLength(body),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  })
  endWith(call, body)
}

/** Sends `body` under the status, and with the headers, that a response's outcome has. */
export function sendOutcome(call: Call, outcome: ResponsePayload, body: object): void {
  const { response } = call
  const status = outcome.status === 'error' ? httpStatusOf(outcome.metadata.code) : 200
  if (status === 503) response.setHeader('retry-after', '1')
  if (status === 401) response.setHeader('www-authenticate', 'Bearer')
  sendJson(call, status, body)
}

/** Calls `closed` once the response is over, even if that has already happened. */
export function whenClosed(response: ServerResponse, closed: () => void): void {
  if (response.closed) closed()
  else response.once('close', closed)
}
