/** HTTP for services: it tells a request that never left from one that was lost. */
import { once } from 'node:events'
import { connect, isIP } from 'node:net'
import { connect as connectSecurely } from 'node:tls'
import { Agent, type Dispatcher } from 'undici'
import { messageOf } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import { Lost, tooLarge, type Job } from './service.js'

const CONNECT_MS = 5_000
const MAX_ERROR_BODY = 4_000

export type Reply = Dispatcher.ResponseData

export interface HttpCall {
  url: string | URL
  method?: string
  headers?: Record<string, string>
  /** Sent as JSON. */
  body?: unknown
}

/** Follows no redirect, and has no timeout of its own once connected: the run's applies. */
export class HttpCalls {
  readonly #agent = new Agent({ connectTimeout: CONNECT_MS, headersTimeout: 0, bodyTimeout: 0 })
  readonly #maxBytes: number

  constructor(maxMessageBytes: number) {
    this.#maxBytes = maxMessageBytes
  }

  /** Resolves with a reply of any status. Tells the job that it has started as the request leaves. */
  async send(
    job: Pick<Job, 'signal'> & Partial<Pick<Job, 'started'>>,
    { url, method = 'POST', headers, body }: HttpCall,
  ): Promise<Reply> {
    const { origin, pathname, search } = new URL(url)
    let sent = false
    const dispatcher = this.#agent.compose((dispatch) => (options, handler) => {
      const start = handler.onRequestStart?.bind(handler)
      handler.onRequestStart = (controller, context: unknown) => {
        sent = true
        start?.(controller, context)
        job.started?.()
      }
      return dispatch(options, handler)
    })
    try {
      return await dispatcher.request({
        origin,
        path: pathname + search,
        method,
        headers: body === undefined ? headers : { 'content-type': 'application/json', ...headers },
        body: JSON.stringify(body),
        signal: job.signal,
      })
    } catch (error) {
      const cause = messageOf(error) || (error as NodeJS.ErrnoException).code
      const what = sent ? 'lost its connection' : 'cannot be reached'
      throw new Lost({ how: sent ? 'broken' : 'unsent', what, cause })
    }
  }

  /** The whole body, up to the limit of one message. */
  async text({ body }: Reply): Promise<string> {
    const chunks: Buffer[] = []
    let size = 0
    for await (const chunk of body as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > this.#maxBytes) throw tooLarge(this.#maxBytes)
      chunks.push(chunk)
    }
    return new TextDecoder().decode(Buffer.concat(chunks))
  }

  close(): Promise<void> {
    return this.#agent.destroy()
  }
}

export function parseReply(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    throw new Lost({ how: 'garbled', what: 'sent a reply that is not JSON', cause: clip(text) })
  }
}

/**
 * What a status other than 2xx means. After a 4xx nothing ran, and after any other the work may
 * have. `busy` lists those that say "nothing ran; come back later".
 */
export function lostByStatus({ statusCode, headers }: Reply, text: string, busy = [429]): Lost {
  const isBusy = busy.includes(statusCode)
  return new Lost({
    how: isBusy || (statusCode >= 400 && statusCode < 500) ? 'refused' : 'errored',
    what: `answered with HTTP ${statusCode}`,
    cause: clip(text, MAX_ERROR_BODY),
    status: statusCode,
    retry_after_ms: isBusy || statusCode === 503 ? waitOf(headers['retry-after']) : undefined,
  })
}

/** `Retry-After` is a number of seconds, or a date. */
function waitOf(header: string | string[] = '0'): number {
  const text = String(header)
  return Math.max(0, Number(text) * 1000 || Date.parse(text) - Date.now() || 0)
}

/** Checks that something listens at a URL, for a service that has no request to test it with. */
export async function knock(url: string | URL): Promise<void> {
  const { hostname, port, protocol } = new URL(url)
  const host = hostname.replace(/^\[|\]$/g, '')
  const secure = protocol === 'https:'
  const socket = secure
    ? connectSecurely({ host, port: Number(port) || 443, servername: isIP(host) ? '' : host })
    : connect({ host, port: Number(port) || 80 })
  try {
    await once(socket, secure ? 'secureConnect' : 'connect', {
      signal: AbortSignal.timeout(CONNECT_MS),
    })
  } finally {
    socket.destroy()
  }
}
