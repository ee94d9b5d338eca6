/** One HTTP exchange with a gateway, and what its failure means. */
import { PaperclipError, refusal, type FailureCode } from '../../protocol/failures.js'
import type { Envelope, ErrorPayload } from '../../protocol/messages.js'
import { createBackoff, type Backoff } from '../backoff.js'
import type { ConnectionStatus } from '../transport.js'
import { withToken, type Token, type TokenCallback, type WithToken } from './token.js'

export interface HttpOptions {
  /** The gateway's base address, with any path prefix. In a browser, the page's own origin. */
  url?: string | URL
  /** The bearer token. Give a callback if it expires: streams then go on under the next one. */
  token?: string | TokenCallback
  /** `include` sends the page's cookies to a gateway on another origin. */
  credentials?: 'omit' | 'same-origin' | 'include'
  headers?: HeadersInit
  fetch?: (url: string, init: RequestInit) => Promise<Response>
  /** How long to keep trying a gateway that has answered before. Default 60000. */
  reconnect_timeout_ms?: number
  /** Silence for this long is a dead connection. Default 45000: three missed heartbeats. */
  idle_timeout_ms?: number
}

export interface Exchange {
  method?: string
  headers?: Record<string, string>
  body?: string
  keepalive?: boolean
  priority?: RequestPriority
  signal?: AbortSignal
  /** Asks for a stream, and receives its envelopes. */
  onMessage?: (message: Envelope<string, unknown>) => void
  onOpen?: (url: string) => void
  /** Follows the envelopes that the chunk completed. */
  onChunk?: (chunk: Uint8Array) => void
}

export interface Connection {
  /** Tries once, and again if a token is renewed. Resolves to the JSON reply, or as a stream closes. */
  send<Reply>(path: string, exchange: Exchange): Promise<Reply>
  backoff(): Backoff
  readonly status: ConnectionStatus
  /** The rest is for a transport that has connections of its own. */
  readonly base: string
  readonly idle_timeout_ms: number
  readonly authorized: WithToken
  sendAs(path: string, exchange: Exchange, token: Token): Promise<unknown>
  /** The gateway has answered, so from now on an outage is ridden out. */
  reached(): void
  /** The members from here on are for files, whose bodies are not JSON. */
  readonly options: HttpOptions
  /** Throws if no request can be made with these options and this token. */
  headersFor(token: Token): Record<string, string>
  refused(response: Response, text: string): PaperclipError
  unreachable(cause: unknown): PaperclipError
}

const EVENT_STREAM = 'text/event-stream'
/** An upload shows no progress, so it gets the time that it would take on a slow link. */
export const SLOW_BYTES_PER_MS = 20
/** What a proxy or an app in front of the gateway means by a bare status. */
const BARE_STATUS: Record<number, FailureCode> = {
  401: 'unauthorized',
  403: 'forbidden',
  413: 'too_large',
}

/** Whether the same message may get through later. */
export const isPassing = (error: unknown, ...kinds: string[]): boolean =>
  error instanceof PaperclipError && error.failure.retryable && kinds.includes(error.kind)

const noStreams = () =>
  refusal('invalid_request', 'There is no fetch with a body stream. Use expo/fetch.')

export function connect(options: HttpOptions): Connection {
  const { url = '', credentials, reconnect_timeout_ms = 60_000 } = options
  // A timer of more than 24.8 days would fire at once.
  const idle_timeout_ms = Math.min(options.idle_timeout_ms ?? 45_000, 2e9)
  const base = String(url).replace(/(\/api\/paperclip)?\/*$/, '/api/paperclip')
  const sharedHeaders = options.headers ? new Headers(options.headers) : []
  const authorized = withToken(options.token)
  let hasAnswered = false
  const listeners = new Set<() => void>()
  const status = {
    connected: true,
    subscribe(listener: (connected: boolean) => void) {
      const call = () => listeners.has(call) && listener(status.connected)
      listeners.add(call)
      return () => void listeners.delete(call)
    },
  }

  function setConnected(connected: boolean): void {
    hasAnswered ||= connected
    if (connected === status.connected) return
    status.connected = connected
    for (const listener of listeners) queueMicrotask(listener)
  }

  function refused({ status }: Response, text: string): PaperclipError {
    try {
      const { metadata } = (JSON.parse(text) as Envelope<string, ErrorPayload>).payload
      const { paperclip_id, agent_version, execution_time_ms, ...failed } = metadata
      if (failed.code) {
        setConnected(true)
        return new PaperclipError(failed, { paperclip_id })
      }
    } catch {
      // Not an envelope, so something other than a gateway answered.
    }
    return refusal(
      BARE_STATUS[status] ?? 'network_error',
      `HTTP ${status} from ${base} is not a gateway's reply. Check the url and any proxy.`,
      { retryable: status >= 500 || status === 408 || status === 429 },
    )
  }

  function headersFor(token: Token): Record<string, string> {
    if (!options.fetch && !globalThis.location && !/^https?:\/\//i.test(base)) {
      throw refusal('invalid_request', 'createClient needs a url such as "http://127.0.0.1:8000".')
    }
    const fetcher = options.fetch ?? globalThis.fetch
    // React Native's own fetch has this mark, and would not resolve until a stream had ended.
    if (!fetcher || 'polyfill' in fetcher) throw noStreams()
    if (!globalThis.TextDecoder) {
      throw refusal(
        'invalid_request',
        'There is no TextDecoder. Import @bacons/text-decoder/install.',
      )
    }
    if (token && !/^[!-~]+$/.test((token = token.trim()))) {
      throw refusal('unauthorized', 'Give the token alone, with no "Bearer", space or line break.')
    }
    const bearer = token && { authorization: `Bearer ${token}` }
    return { ...Object.fromEntries(sharedHeaders), ...bearer }
  }

  async function send<Reply>(path: string, exchange: Exchange, token: Token): Promise<Reply> {
    const { onMessage, onOpen, onChunk, signal, ...init } = exchange
    const accept = onMessage ? EVENT_STREAM : 'application/json'
    const headers = { ...headersFor(token), accept, ...init.headers }
    const controller = new AbortController()
    const abort = () => controller.abort()
    signal?.addEventListener('abort', abort)
    let watchdog = setTimeout(abort, idle_timeout_ms + (init.body?.length ?? 0) / SLOW_BYTES_PER_MS)

    try {
      // Not throwIfAborted, which React Native lacks.
      if (signal?.aborted) throw signal.reason
      // A browser's cache would also hold back a request while another tab reads the same address.
      const request = {
        ...init,
        headers,
        credentials,
        signal: controller.signal,
        cache: 'no-store',
      } as const
      const response = await (options.fetch ?? globalThis.fetch)(base + path, request)
      const fits = response.ok && response.headers.get('content-type')?.includes(accept)
      // Only a reply that has no content has a null body.
      const isEmpty = response.status === 204 || (response.body === null && !fits)
      if (!isEmpty && !response.body?.getReader) throw noStreams()
      const streaming = fits && onMessage
      if (fits) {
        setConnected(true)
        onOpen?.(response.url)
      }

      /** Of a stream, only the line that is not yet whole. */
      let text = ''
      const decoder = new TextDecoder()
      const reader = isEmpty ? undefined : response.body!.getReader()
      // Node's fetch can leave a read pending for ever if it is aborted as the body ends.
      controller.signal.onabort = () => void reader?.cancel().catch(() => {})
      for (let chunk; (chunk = (await reader?.read())?.value);) {
        clearTimeout(watchdog)
        watchdog = setTimeout(abort, idle_timeout_ms)
        const piece = decoder.decode(chunk, { stream: true })
        text += piece
        // A gateway writes each envelope on one `data:` line, and an unfinished line is never parsed.
        if (streaming && piece.includes('\n')) {
          const lines = text.split('\n')
          text = lines.pop()!
          for (const line of lines) {
            if (line.startsWith('data:')) onMessage(JSON.parse(line.slice(5)) as Envelope)
          }
        }
        onChunk?.(chunk)
      }
      if (controller.signal.aborted) throw controller.signal.reason
      if (response.status === 204) setConnected(true)
      if (streaming || response.status === 204) return undefined as Reply
      if (fits) return JSON.parse(text) as Reply
      throw refused(response, text)
    } catch (cause) {
      abort()
      const error = cause instanceof PaperclipError ? cause : unreachable(cause)
      if (error.kind === 'network' && !signal?.aborted) setConnected(false)
      throw error
    } finally {
      clearTimeout(watchdog)
      signal?.removeEventListener('abort', abort)
    }
  }

  const unreachable = (cause: unknown) =>
    refusal(
      'network_error',
      `Cannot reach the gateway at ${base}. Check the url, and that it is running.`,
      { cause },
    )

  return {
    send: (path, exchange) =>
      authorized((token) => send(path, exchange, token), exchange.keepalive),
    backoff: () => createBackoff(() => (hasAnswered ? reconnect_timeout_ms : 0)),
    status,
    base,
    idle_timeout_ms,
    authorized,
    sendAs: send,
    reached: () => setConnected(true),
    options,
    headersFor,
    refused,
    unreachable,
  }
}
