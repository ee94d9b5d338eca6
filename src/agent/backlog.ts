import { LRUCache } from 'lru-cache'
import { GRACE_MS } from '../protocol/limits.js'
import { isSameRun } from './recent-keys.js'

const MAX_BACKLOG_BYTES = 16 * 1024 * 1024
/** What it costs to keep an attempt, beyond its events. */
const ENTRY_BYTES = 1024

/** An attempt's most recent events, for a gateway that reattaches. The newest is always kept. */
export class Backlog {
  /** The highest `epoch` of a request that has reattached. The first connection has 0. */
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
export class EndedBacklogs {
  readonly #entries: LRUCache<string, { backlog: Backlog; createdAt?: number; until: number }>
  /** One for all entries, where the cache's own expiry would set a timer for each. */
  #timer?: NodeJS.Timeout

  constructor(maxBytes: number) {
    this.#entries = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: ({ backlog }) => backlog.bytes + ENTRY_BYTES,
    })
  }

  keys(): Iterable<string> {
    return this.#entries.keys()
  }

  get(key: string, createdAt?: number): Backlog | undefined {
    const entry = this.#entries.peek(key)
    return entry && isSameRun(entry.createdAt, createdAt) ? entry.backlog : undefined
  }

  delete(key: string): void {
    this.#entries.delete(key)
  }

  add(key: string, backlog: Backlog, createdAt?: number): void {
    this.#entries.set(key, { backlog, createdAt, until: performance.now() + GRACE_MS })
    this.#timer ??= setInterval(() => this.#sweep(), 1000).unref()
  }

  #sweep(): void {
    const now = performance.now()
    for (let oldest; (oldest = this.#entries.rvalues().next().value); this.#entries.pop()) {
      if (oldest.until > now) return
    }
    clearInterval(this.#timer)
    this.#timer = undefined
  }
}
