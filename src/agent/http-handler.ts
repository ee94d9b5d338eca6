import type { IncomingMessage, ServerResponse } from 'node:http'
import { errorPayload, failure, httpStatusOf, messageOf } from '../protocol/failures.js'
import { AGENT_HEARTBEAT_MS } from '../protocol/limits.js'
import { envelope, type Failure } from '../protocol/messages.js'
import { parseJson } from '../protocol/parse-json.js'
import type { Connection } from './connection.js'
import type { Agent } from './create-agent.js'
import { tooLarge } from './settings.js'

const JSON_TYPE = /^application\/json\s*(;|$)/i
const JSON_HEADERS = { 'Content-Type': 'application/json' }
const STREAM_HEADERS = {
  'Content-Type': 'application/x-ndjson',
  // `no-transform` turns compression() off, and the last header turns nginx's buffering off.
  'Cache-Control': 'no-store, no-transform',
  'X-Accel-Buffering': 'no',
}
/** An oversize body is read this far past the limit, so that its sender sees the refusal. */
const MAX_DRAIN_BYTES = 64 * 1024 * 1024

const decoder = new TextDecoder()

/**
 * Serves an agent from an existing node:http or Express server, at whatever path it is given.
 * It works after `express.json()`, under that parser's limit, and behind `compression()`.
 */
export function httpHandler(agent: Agent): (req: IncomingMessage, res: ServerResponse) => void {
  return closableHandler(agent, () => false)
}

/** While `isClosing`, it refuses new work and serves all else. */
export function closableHandler(
  agent: Agent,
  isClosing: () => boolean,
): (req: IncomingMessage, res: ServerResponse) => void {
  const dispatcher = agent['~dispatcher']
  const { settings } = dispatcher

  function receive(body: unknown, res: ServerResponse): void {
    // The gateway may have left while middleware ran, and `close` does not fire twice.
    if (res.destroyed) return
    let message = body
    try {
      if (body instanceof Uint8Array) message = parseJson(decoder.decode(body))
      else if (typeof body === 'string') message = parseJson(body)
    } catch (error) {
      return refuse(res, failure('invalid_request', `The body is not JSON: ${messageOf(error)}.`))
    }
    const closing = isClosing()
    // The retry then takes a new connection, which a load balancer can send elsewhere.
    if (closing) res.setHeader('Connection', 'close')
    const receipt = dispatcher.receive(message, new HttpConnection(res, closing))
    if (receipt.type === 'refused') refuse(res, receipt.failure)
    else if (receipt.type === 'contract') res.writeHead(200, JSON_HEADERS).end(receipt.line)
    else if (receipt.type === 'delivered') res.writeHead(204).end()
  }

  return (req, res) => {
    // A browser names its origin on every POST, even after DNS rebinding. A gateway names none.
    if (req.headers.origin !== undefined) {
      return refuse(res, failure('forbidden', 'An agent takes no browser calls. Use its gateway.'))
    }
    if (req.method !== 'POST') {
      res.setHeader('Allow', 'POST')
      const error = 'This is a Paperclip agent. Give its address to a gateway, or POST an envelope.'
      return refuse(res, failure('invalid_request', error), 405)
    }
    if (!JSON_TYPE.test(req.headers['content-type'] ?? '')) {
      return refuse(res, failure('unsupported_media_type', 'Send Content-Type: application/json.'))
    }
    if (req.readableEnded) return receive((req as { body?: unknown }).body, res)

    const chunks: Buffer[] = []
    let bytes = 0
    req.on('data', (chunk: Buffer) => {
      bytes += chunk.length
      if (bytes <= settings.maxRequestBytes) return void chunks.push(chunk)
      chunks.length = 0
      if (!res.headersSent) refuse(res, tooLarge(settings))
      if (bytes > settings.maxRequestBytes + MAX_DRAIN_BYTES) req.destroy()
    })
    req.on('end', () => {
      if (bytes > settings.maxRequestBytes) return
      const body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks)
      chunks.length = 0
      receive(body, res)
    })
  }
}

function refuse(res: ServerResponse, failed: Failure, status = httpStatusOf(failed.code)): void {
  res
    .writeHead(status, JSON_HEADERS)
    .end(JSON.stringify(envelope('response', errorPayload(failed))))
}

class HttpConnection implements Connection {
  readonly shared = false
  readonly replaceable = true
  readonly buffers = true
  readonly closing: boolean
  readonly #res: ServerResponse
  /** Keeps proxies from cutting a quiet stream. Each has its own, so they do not all beat at once. */
  #heartbeat?: NodeJS.Timeout

  constructor(res: ServerResponse, closing: boolean) {
    this.#res = res
    this.closing = closing
  }

  onClose(listener: () => void): void {
    this.#res.on('close', listener)
  }

  open(text: string, sent: () => void): void {
    this.#res.writeHead(200, STREAM_HEADERS).write(text)
    this.#heartbeat = setInterval(() => this.#res.write('\n'), AGENT_HEARTBEAT_MS).unref()
    // Node hands a write to the socket on the next tick. By now, every other request that arrived
    // with this one has its handshake too.
    setImmediate(sent)
  }

  write(text: string, written?: () => void): void {
    this.#res.write(text, written)
  }

  end(text: string): void {
    clearInterval(this.#heartbeat)
    if (!this.#res.headersSent) this.#res.writeHead(200, STREAM_HEADERS)
    this.#res.end(text)
  }

  cut(text: string): void {
    clearInterval(this.#heartbeat)
    this.#res.write(text, () => this.#res.destroy())
  }
}
