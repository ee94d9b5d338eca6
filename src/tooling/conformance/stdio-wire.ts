import { Child, type CommandSettings } from '../../gateway/backends/child-process.js'
import { isMessage } from '../../gateway/backends/stdio.js'
import type {
  BackendHost,
  Closure,
  Connection,
  Notice,
  Sink,
} from '../../gateway/backends/backend.js'
import { within } from '../../gateway/within.js'
import { envelope, type JsonObject } from '../../protocol/messages.js'
import type { Request, Wire } from './wire.js'

/** How long a child has to show, by answering `describe`, that it has read a cancel. */
const RECEIPT_MS = 5_000

/** One child, started as the gateway starts it. */
export class StdioWire implements Wire {
  readonly reattaches = false
  readonly shared = true
  gone?: string
  stray?: string
  readonly #child: Child
  readonly #startMs: number
  readonly #sinks = new Map<unknown, Sink | undefined>()
  #contract?: JsonObject
  #described?: () => void

  constructor(target: CommandSettings, host: BackendHost, startMs: number) {
    this.#startMs = startMs
    this.#child = new Child(target, host, {
      line: (line) => this.#line(line),
      oversize: (cause) => {
        const what = `sent a message of more than ${host.maxMessageBytes} bytes`
        this.#closeAll({ how: 'garbled', what, cause })
      },
      exited: (why) => {
        this.gone = why
        this.#described?.()
        this.#closeAll({ how: 'broken', what: `lost its process: ${why}` })
      },
    })
  }

  async describe(): Promise<unknown> {
    await this.#roundTrip(this.#startMs)
    if (this.#contract) return this.#contract
    throw new Error(this.gone ?? `no reply came within ${this.#startMs} ms`, { cause: this.stray })
  }

  send(request: Request, sink: Sink): Connection {
    const id = request.payload.paperclip_id
    this.stray = undefined
    this.#sinks.set(id, sink)
    this.#child.write(request, () => sink.sent())
    return { close: () => void this.#sinks.set(id, undefined) }
  }

  async deliver(notice: Notice): Promise<boolean> {
    this.#child.write(notice)
    if (notice.type === 'cancel') await this.#roundTrip(RECEIPT_MS)
    return this.gone === undefined
  }

  close(): Promise<void> {
    return this.#child.stop()
  }

  async #roundTrip(ms: number): Promise<void> {
    if (this.gone !== undefined) return
    const earlier = this.#described
    const described = new Promise<void>((done) => (this.#described = () => done(earlier?.())))
    this.#child.write(envelope('describe', {}))
    await within(ms, described)
  }

  #line(line: string): void {
    let parsed: unknown
    try {
      parsed = JSON.parse(line)
    } catch {
      parsed = undefined
    }
    for (const message of Array.isArray(parsed) ? (parsed as unknown[]) : [parsed]) {
      if (!isMessage(message)) this.stray = line
      else if (message.type === 'contract') {
        this.#contract = message.payload
        this.#described?.()
      } else if (!this.#sinks.has(message.payload.paperclip_id)) this.stray = line
      else this.#sinks.get(message.payload.paperclip_id)?.message(message)
    }
  }

  #closeAll(closure: Closure): void {
    for (const sink of this.#sinks.values()) sink?.closed(closure)
  }
}
