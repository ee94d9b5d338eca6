import { Readable } from 'node:stream'
import { isObject } from '../../protocol/json.js'
import { LineSplitter } from '../../protocol/lines.js'
import { envelope, type AgentRequestPayload } from '../../protocol/messages.js'
import { parseJson } from '../../protocol/parse-json.js'
import {
  OutgoingHttp,
  readText,
  ReplyTooLarge,
  type OutgoingRequest,
  type Receiver,
  type Reply,
  type ReplyHeaders,
  type Transfer,
} from '../outgoing-http/index.js'
import type { Backend, BackendHost, Closure, Connection, Notice, Sink } from './backend.js'
import { closureByError, closureByStatus, MAX_ERROR_BODY } from './http-closures.js'
import { notJson, pastJsonLimits, tryJson } from './json-replies.js'

const REPLY_MS = 5_000
/** After its last event an agent has this long to end the reply, which saves the connection. */
const LINGER_MS = 1_000
/** A body up to this size fits the socket's buffer, so it has left once it is written. */
const SMALL_BODY = 16 * 1024

/** An agent that speaks 1.2 at one URL. */
export class HttpBackend implements Backend {
  readonly reattaches = true
  readonly #http = new OutgoingHttp()
  readonly #url: URL
  readonly #headers: Record<string, string>
  readonly #maxBytes: number

  constructor(settings: { url: string; headers?: Record<string, string> }, host: BackendHost) {
    this.#url = new URL(settings.url)
    this.#headers = {
      'content-type': 'application/json',
      accept: 'application/x-ndjson, application/json',
      ...settings.headers,
    }
    this.#maxBytes = host.maxMessageBytes
  }

  async describe(): Promise<unknown> {
    const answer = await this.#post(envelope('describe', {}))
    if (answer.statusCode >= 300) {
      answer.discard()
      throw new Error(`it answered "describe" with HTTP ${answer.statusCode}`)
    }
    const text = await readText(answer, this.#maxBytes).catch((error: unknown) => {
      throw error instanceof ReplyTooLarge ? new Error('its contract is too large') : error
    })
    const reply = parseJson(text)
    if (isObject(reply) && reply.type === 'contract') return reply.payload
    throw new Error('it did not answer "describe" with a "contract" envelope')
  }

  send(request: AgentRequestPayload, sink: Sink): Connection {
    const text = JSON.stringify(envelope('request', request))
    const headers: Record<string, string> = {
      ...this.#headers,
      'paperclip-id': request.paperclip_id,
    }
    const small = text.length <= SMALL_BODY
    if (!small) headers['content-length'] = String(Buffer.byteLength(text))
    const body = small ? text : thenReport(text, () => sink.sent())
    const post = { url: this.#url, method: 'POST', headers, body }
    return new Exchange(this.#http, post, sink, this.#maxBytes)
  }

  async deliver(notice: Notice): Promise<boolean> {
    try {
      const reply = await this.#post(notice, notice.payload.paperclip_id)
      // Reading to the end saves the connection.
      await readText(reply, MAX_ERROR_BODY).catch(() => {})
      return reply.statusCode < 300
    } catch {
      return false
    }
  }

  close(): Promise<void> {
    return this.#http.close()
  }

  #post(message: object, id?: string): Promise<Reply> {
    return this.#http.request({
      url: this.#url,
      method: 'POST',
      headers: { ...this.#headers, 'paperclip-id': id },
      body: JSON.stringify(message),
      signal: AbortSignal.timeout(REPLY_MS),
    })
  }
}

/** undici takes the next piece only once the socket has drained the last. */
const thenReport = (text: string, drained: () => void): Readable =>
  Readable.from([Buffer.from(text), Buffer.alloc(0)]).once('end', drained)

/** One request to an agent, and the stream of lines that answers it. */
class Exchange implements Receiver, Connection {
  #sink?: Sink
  readonly #lines: LineSplitter
  readonly #maxBytes: number
  readonly #small: boolean
  readonly #transfer: Transfer
  #sending = false
  /** The head of a reply whose status is not 2xx. */
  #refusal?: Pick<Reply, 'statusCode' | 'headers'>
  #errorBody = ''
  #ended = false
  #linger?: NodeJS.Timeout

  constructor(http: OutgoingHttp, request: OutgoingRequest, sink: Sink, maxBytes: number) {
    this.#sink = sink
    this.#maxBytes = maxBytes
    this.#small = typeof request.body === 'string'
    this.#lines = new LineSplitter(maxBytes, (line) => this.#line(line))
    this.#transfer = http.dispatch(request, this)
  }

  close(finished: boolean): void {
    this.#sink = undefined
    if (this.#ended) return
    if (finished) this.#linger = setTimeout(() => this.#transfer.abort(), LINGER_MS).unref()
    else this.#transfer.abort()
  }

  onSending(): void {
    this.#sending = true
    if (this.#small) queueMicrotask(() => this.#sink?.sent())
  }

  onHead(statusCode: number, headers: ReplyHeaders): void {
    if (statusCode >= 300) this.#refusal = { statusCode, headers }
  }

  onData(chunk: Buffer): void {
    if (!this.#sink) return
    if (this.#refusal) {
      this.#errorBody += chunk.toString()
      if (this.#errorBody.length > MAX_ERROR_BODY) this.#closeWithStatus()
      return
    }
    this.#sink.alive()
    if (!this.#lines.push(chunk)) {
      this.#close({ how: 'garbled', what: `sent a message of more than ${this.#maxBytes} bytes` })
    }
  }

  onEnd(): void {
    this.#ended = true
    clearTimeout(this.#linger)
    if (this.#refusal) return this.#closeWithStatus()
    this.#lines.end()
    this.#close({ how: 'broken', what: 'closed the connection before its last event' })
  }

  onError(error: Error): void {
    this.#ended = true
    clearTimeout(this.#linger)
    queueMicrotask(() => {
      if (this.#refusal) this.#closeWithStatus()
      else this.#close(closureByError(error, this.#sending))
    })
  }

  #line(line: string): void {
    if (!this.#sink) return
    const parsed = tryJson(line)
    if (parsed === undefined) {
      // A reply that ends in the middle of a line was cut short.
      const closure = this.#ended ? pastJsonLimits(line) : notJson(line, 'line')
      return closure && this.#close(closure)
    }
    if (Array.isArray(parsed)) for (const message of parsed) this.#sink?.message(message)
    else this.#sink.message(parsed)
  }

  #closeWithStatus(): void {
    this.#close(closureByStatus(this.#refusal!, this.#errorBody))
  }

  #close(closure: Closure): void {
    const sink = this.#sink
    if (!sink) return
    this.close(false)
    sink.closed(closure)
  }
}
