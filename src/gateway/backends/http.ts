import { Readable } from 'node:stream'
import { messageOf } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import { LineSplitter } from '../../protocol/lines.js'
import { envelope, type AgentRequestPayload } from '../../protocol/messages.js'
import { parseJson } from '../../protocol/parse-json.js'
import type { Log } from '../log.js'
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
import { ReadingTime } from './reading-time.js'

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
  readonly #log: Log
  readonly #readingTime = new ReadingTime()

  constructor(settings: { url: string; headers?: Record<string, string> }, host: BackendHost) {
    this.#url = new URL(settings.url)
    this.#headers = {
      'content-type': 'application/json',
      accept: 'application/x-ndjson, application/json',
      ...settings.headers,
    }
    this.#maxBytes = host.maxMessageBytes
    this.#log = host.log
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
    const post = { url: this.#url, method: 'POST', headers, body: text }
    return new HttpAttempt(this.#http, post, sink, this.#maxBytes, this.#readingTime)
  }

  async deliver(notice: Notice): Promise<boolean> {
    const { paperclip_id } = notice.payload
    let cause: string
    try {
      const reply = await this.#post(notice, paperclip_id)
      // Reading to the end saves the connection.
      await readText(reply, MAX_ERROR_BODY).catch(() => {})
      if (reply.statusCode < 300) return true
      cause = `HTTP ${reply.statusCode}`
    } catch (error) {
      cause = messageOf(error)
    }
    // The outbox tries again, and warns if it gives up.
    this.#log.info({ paperclip_id, cause }, `the agent did not take a "${notice.type}"`)
    return false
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

/**
 * undici takes the next piece only once the socket has drained the last. It keeps the stream until
 * the reply ends, so the stream must not keep the bytes.
 */
function thenReport(bytes: Buffer, drained: () => void): Readable {
  const body = new Readable({ objectMode: true, read() {} })
  for (const piece of [bytes, Buffer.alloc(0), null]) body.push(piece)
  return body.once('end', drained)
}

/** One request to an agent, and the stream of lines that answers it. */
class HttpAttempt implements Receiver, Connection {
  #sink?: Sink
  readonly #lines: LineSplitter
  readonly #maxBytes: number
  readonly #small: boolean
  readonly #transfer: Transfer
  readonly #readingTime: ReadingTime
  /** Takes this request out of the reading time. */
  readonly #answered: () => void
  #sending = false
  #paused = false
  /** The head of a reply whose status is not 2xx. */
  #refusal?: Pick<Reply, 'statusCode' | 'headers'>
  #errorBody = ''
  #ended = false
  #linger?: NodeJS.Timeout

  constructor(
    http: OutgoingHttp,
    request: OutgoingRequest & { body: string },
    sink: Sink,
    maxBytes: number,
    readingTime: ReadingTime,
  ) {
    this.#sink = sink
    this.#maxBytes = maxBytes
    this.#small = request.body.length <= SMALL_BODY
    this.#readingTime = readingTime
    this.#answered = readingTime.add(request.body.length)
    this.#lines = new LineSplitter(maxBytes, (line) => this.#line(line))
    this.#transfer = http.dispatch(this.#small ? request : this.#streamed(request), this)
  }

  pause(): void {
    this.#paused = this.#sink !== undefined
  }

  resume(): void {
    if (!this.#paused) return
    this.#paused = false
    this.#transfer.resume()
  }

  close(finished: boolean): void {
    this.#sink = undefined
    this.#answered()
    if (this.#ended) return
    if (!finished) return this.#transfer.abort()
    this.#linger = setTimeout(() => this.#transfer.abort(), LINGER_MS).unref()
    this.resume()
  }

  onSending(): void {
    this.#sending = true
    if (this.#small) queueMicrotask(() => this.#sent())
  }

  onHead(statusCode: number, headers: ReplyHeaders): void {
    if (statusCode >= 300) this.#refusal = { statusCode, headers }
  }

  onData(chunk: Buffer): boolean {
    if (!this.#sink) return true
    if (this.#refusal) {
      this.#errorBody += chunk.toString()
      if (this.#errorBody.length > MAX_ERROR_BODY) this.#closeWithStatus()
      return true
    }
    this.#answered()
    this.#sink.alive()
    if (!this.#lines.push(chunk)) {
      this.#close({ how: 'garbled', what: `sent a message of more than ${this.#maxBytes} bytes` })
    }
    this.#sink?.receiving?.(this.#lines.unfinishedBytes)
    return !this.#paused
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

  /** The same request, with a body that reports when its last byte has left. */
  #streamed(request: OutgoingRequest & { body: string }): OutgoingRequest {
    const bytes = Buffer.from(request.body)
    const headers = { ...request.headers, 'content-length': String(bytes.length) }
    return { ...request, headers, body: thenReport(bytes, () => this.#sent()) }
  }

  #sent(): void {
    this.#sink?.sent(this.#readingTime.ms)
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
