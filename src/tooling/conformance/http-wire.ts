import { Pool } from 'undici'
import { HttpBackend } from '../../gateway/backends/http.js'
import type { BackendHost, Connection, Notice, Sink } from '../../gateway/backends/backend.js'
import { messageOf } from '../../protocol/failures.js'
import { LineSplitter } from '../../protocol/lines.js'
import { envelope } from '../../protocol/messages.js'
import type { Request, Wire } from './wire.js'

const REPLY_MS = 5_000

export interface HttpTarget {
  url: string
  headers?: Record<string, string>
}

/** The gateway's own transport, and a plain POST for what that cannot send or does not show. */
export class HttpWire implements Wire {
  readonly reattaches = true
  readonly shared = false
  readonly #target: HttpTarget
  readonly #backend: HttpBackend
  readonly #pool: Pool
  readonly #maxBytes: number

  constructor(target: HttpTarget, host: BackendHost) {
    this.#target = target
    this.#backend = new HttpBackend(target, host)
    this.#pool = new Pool(new URL(target.url).origin)
    this.#maxBytes = host.maxMessageBytes
  }

  async describe(): Promise<unknown> {
    try {
      return await this.#backend.describe()
    } catch (error) {
      const { name, code } = error as NodeJS.ErrnoException
      if (name === 'TimeoutError') throw new Error(`no reply came within ${REPLY_MS} ms`)
      const cause = await this.#post(envelope('describe', {}), AbortSignal.timeout(REPLY_MS)).then(
        ({ status, line }) => `HTTP ${status} ${line}`,
        () => undefined,
      )
      throw new Error(messageOf(error) || code, { cause })
    }
  }

  send(request: Request, sink: Sink): Connection {
    if (request.version === '1.2') return this.#backend.send(request.payload, sink)
    const closed = new AbortController()
    this.#post(request, closed.signal, request.payload.paperclip_id)
      .then(({ status, line }) => {
        if (status < 300) return sink.message([JSON.parse(line)].flat()[0])
        const how = status >= 400 && status < 500 ? 'refused' : 'errored'
        sink.closed({ how, what: `answered with HTTP ${status}`, cause: line })
      })
      .catch((error: unknown) => {
        sink.closed({ how: 'broken', what: 'sent no message', cause: messageOf(error) })
      })
    return { close: () => closed.abort() }
  }

  deliver(notice: Notice): Promise<boolean> {
    return this.#backend.deliver(notice)
  }

  async close(): Promise<void> {
    await Promise.all([this.#backend.close(), this.#pool.destroy()])
  }

  /** Reads only the reply's first line. */
  async #post(message: object, signal: AbortSignal, id?: string) {
    const { pathname, search } = new URL(this.#target.url)
    const { statusCode: status, body } = await this.#pool.request({
      path: pathname + search,
      method: 'POST',
      headers: {
        'content-type': 'application/json',
        accept: 'application/x-ndjson, application/json',
        'paperclip-id': id,
        ...this.#target.headers,
      },
      body: JSON.stringify(message),
      signal,
    })
    let line: string | undefined
    const lines = new LineSplitter(this.#maxBytes, (text) => (line ??= text))
    for await (const chunk of body as AsyncIterable<Buffer>) {
      if (!lines.push(chunk) || line !== undefined) break
    }
    lines.end()
    return { status, line: line ?? '' }
  }
}
