import { Pool, type Dispatcher } from 'undici'
import { messageOf } from '../../protocol/failures.js'
import { clip, isObject } from '../../protocol/json.js'
import { LineSplitter } from '../../protocol/lines.js'
import { envelope, type AgentRequestPayload } from '../../protocol/messages.js'
import type { Backend, BackendHost, Closure, Connection, Notice, Sink } from '../runs/backend.js'

const CONNECT_MS = 5_000
const REPLY_MS = 5_000
/** After its last event an agent has this long to end the reply, which saves the connection. */
const LINGER_MS = 1_000
/** A body up to this size fits the socket's buffer, so it has left once it is written. */
const SMALL_BODY = 16 * 1024
const MAX_ERROR_BODY = 4_000

/** An agent that speaks 1.2 at one URL. */
export class HttpBackend implements Backend {
  readonly reattaches = true
  readonly #pool: Pool
  readonly #path: string
  readonly #headers: string[]
  readonly #maxBytes: number

  constructor(settings: { url: string; headers?: Record<string, string> }, host: BackendHost) {
    const url = new URL(settings.url)
    this.#pool = new Pool(url.origin, {
      connectTimeout: CONNECT_MS,
      headersTimeout: 0,
      bodyTimeout: 0,
    })
    this.#path = url.pathname + url.search
    this.#headers = [
      ...['content-type', 'application/json', 'accept', 'application/x-ndjson, application/json'],
      ...Object.entries(settings.headers ?? {}).flat(),
    ]
    this.#maxBytes = host.maxMessageBytes
  }

  async describe(): Promise<unknown> {
    const { statusCode, body } = await this.#post(envelope('describe', {}))
    const chunks: Buffer[] = []
    let size = 0
    for await (const chunk of body as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > this.#maxBytes) throw new Error('its contract is too large')
      chunks.push(chunk)
    }
    if (statusCode >= 300) throw new Error(`it answered "describe" with HTTP ${statusCode}`)
    const reply: unknown = JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)))
    if (isObject(reply) && reply.type === 'contract') return reply.payload
    throw new Error('it did not answer "describe" with a "contract" envelope')
  }

  send(request: AgentRequestPayload, sink: Sink): Connection {
    const text = JSON.stringify(envelope('request', request))
    const headers = [...this.#headers, 'paperclip-id', request.paperclip_id]
    const small = text.length <= SMALL_BODY
    const exchange = new Exchange(sink, this.#maxBytes, small)
    if (!small) headers.push('content-length', String(Buffer.byteLength(text)))
    // undici takes an iterable body, though its types do not say so.
    const body = small ? text : (thenReport(text, () => sink.sent()) as unknown as string)
    this.#pool.dispatch({ path: this.#path, method: 'POST', headers, body }, exchange)
    return exchange
  }

  async deliver(notice: Notice): Promise<boolean> {
    try {
      const { statusCode, body } = await this.#post(notice, notice.payload.paperclip_id)
      await body.dump()
      return statusCode < 300
    } catch {
      return false
    }
  }

  close(): Promise<void> {
    return this.#pool.destroy()
  }

  #post(message: object, id?: string): Promise<Dispatcher.ResponseData> {
    return this.#pool.request({
      path: this.#path,
      method: 'POST',
      headers: id ? [...this.#headers, 'paperclip-id', id] : this.#headers,
      body: JSON.stringify(message),
      signal: AbortSignal.timeout(REPLY_MS),
    })
  }
}

/** undici asks for the next piece only once the socket has drained the last. */
async function* thenReport(text: string, drained: () => void): AsyncIterable<Buffer> {
  yield Buffer.from(text)
  yield Buffer.alloc(0)
  drained()
}

/** One request to an agent, and the stream of lines that answers it. */
class Exchange implements Dispatcher.DispatchHandler, Connection {
  #sink?: Sink
  readonly #lines: LineSplitter
  readonly #maxBytes: number
  readonly #small: boolean
  #controller?: Dispatcher.DispatchController
  #status = 0
  #errorBody = ''
  #ended = false
  #linger?: NodeJS.Timeout

  constructor(sink: Sink, maxBytes: number, small: boolean) {
    this.#sink = sink
    this.#maxBytes = maxBytes
    this.#small = small
    this.#lines = new LineSplitter(maxBytes, (line) => this.#line(line))
  }

  close(finished: boolean): void {
    this.#sink = undefined
    if (this.#ended) return
    if (finished) this.#linger = setTimeout(() => this.#abort(), LINGER_MS).unref()
    else this.#abort()
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller
    if (!this.#sink) this.#abort()
    else if (this.#small) queueMicrotask(() => this.#sink?.sent())
  }

  onResponseStart(_controller: unknown, status: number): void {
    this.#status = status
  }

  onResponseData(_controller: unknown, chunk: Buffer): void {
    if (!this.#sink) return
    if (this.#status >= 300) {
      this.#errorBody += chunk.toString()
      if (this.#errorBody.length > MAX_ERROR_BODY) this.#closeWithStatus()
      return
    }
    this.#sink.alive()
    if (!this.#lines.push(chunk)) {
      this.#close({ how: 'garbled', what: `sent a message of more than ${this.#maxBytes} bytes` })
    }
  }

  onResponseEnd(): void {
    this.#ended = true
    clearTimeout(this.#linger)
    if (this.#status >= 300) return this.#closeWithStatus()
    this.#lines.end()
    this.#close({ how: 'broken', what: 'closed the connection before its last event' })
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.#ended = true
    clearTimeout(this.#linger)
    const cause = messageOf(error) || (error as NodeJS.ErrnoException).code
    queueMicrotask(() => {
      if (this.#status >= 300) this.#closeWithStatus()
      else if (this.#controller) this.#close({ how: 'broken', what: 'lost its connection', cause })
      else this.#close({ how: 'unsent', what: 'cannot be reached', cause })
    })
  }

  #line(line: string): void {
    if (!this.#sink) return
    let parsed: unknown
    try {
      parsed = JSON.parse(line)
    } catch {
      // A reply that ends in the middle of a line was cut short.
      if (this.#ended) return
      return this.#close({
        how: 'garbled',
        what: 'sent a line that is not JSON',
        cause: clip(line),
      })
    }
    if (Array.isArray(parsed)) for (const message of parsed) this.#sink?.message(message)
    else this.#sink.message(parsed)
  }

  #closeWithStatus(): void {
    this.#close({
      how: this.#status >= 400 && this.#status < 500 ? 'refused' : 'errored',
      what: `answered with HTTP ${this.#status}`,
      cause: clip(this.#errorBody, MAX_ERROR_BODY),
    })
  }

  #close(closure: Closure): void {
    const sink = this.#sink
    if (!sink) return
    this.close(false)
    sink.closed(closure)
  }

  #abort(): void {
    this.#controller?.abort(new Error('The attempt is over.'))
  }
}
