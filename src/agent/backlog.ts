import { GRACE_MS } from '../protocol/limits.js'
import { isSameRun } from './recent-keys.js'

const MAX_BACKLOG_BYTES = 16 * 1024 * 1024
/** What it costs to keep an attempt, beyond its events. */
const ENTRY_BYTES = 1024

/** An attempt's most recent events, for a gateway that reattaches. The newest is always kept. */
export class Backlog {
  /** The highest that has held the stream. The first connection has 0. */
  epoch = 0
  /** Whether a gateway has come for an ending that it missed. */
  fetched = false
  bytes = 0
  #messages: string[] = []
  /** Slots before this one are empty: shifting a long array would copy it for every event. */
  #head = 0
  #lastSeq = 0

  add(message: string, bytes: number): void {
    this.#messages.push(message)
    this.#lastSeq++
    this.bytes += bytes
    while (this.bytes > MAX_BACKLOG_BYTES && this.#head < this.#messages.length - 1) {
      this.bytes -= Buffer.byteLength(this.#messages[this.#head]!)
      this.#messages[this.#head++] = ''
    }
    if (this.#head > this.#messages.length / 2) {
      this.#messages = this.#messages.slice(this.#head)
      this.#head = 0
    }
  }

  /** All events after `seq`, or undefined if some are gone or `seq` was never sent. */
  after(seq: number): string[] | undefined {
    const from = this.#messages.length - (this.#lastSeq - seq)
    return from < this.#head || seq > this.#lastSeq ? undefined : this.#messages.slice(from)
  }
}

/** Keeps the backlogs of ended attempts for a minute. Past its size, the oldest go early. */
export class Shelf {
  readonly #maxBytes: number
  readonly #entries = new Map<string, { backlog: Backlog; createdAt?: number; until: number }>()
  #bytes = 0
  #timer?: NodeJS.Timeout

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes
  }

  keys(): Iterable<string> {
    return this.#entries.keys()
  }

  get(key: string, createdAt?: number): Backlog | undefined {
    const entry = this.#entries.get(key)
    return entry && isSameRun(entry.createdAt, createdAt) ? entry.backlog : undefined
  }

  delete(key: string): void {
    const entry = this.#entries.get(key)
    if (!entry) return
    this.#entries.delete(key)
    this.#bytes -= entry.backlog.bytes + ENTRY_BYTES
  }

  add(key: string, backlog: Backlog, createdAt?: number): void {
    this.#entries.set(key, { backlog, createdAt, until: performance.now() + GRACE_MS })
    this.#bytes += backlog.bytes + ENTRY_BYTES
    // In bulk, since a Map steps over its deleted entries to find its first.
    if (this.#bytes > this.#maxBytes) this.#sweep(this.#maxBytes * 0.9)
    this.#timer ??= setInterval(() => this.#sweep(this.#maxBytes), 1000).unref()
  }

  #sweep(maxBytes: number): void {
    const now = performance.now()
    for (const [key, { until }] of this.#entries) {
      if (until > now && this.#bytes <= maxBytes) return
      this.delete(key)
    }
    clearInterval(this.#timer)
    this.#timer = undefined
  }
}
