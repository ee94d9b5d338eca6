/** The one limit on the bytes of large messages that are in memory at once. */
import { getHeapStatistics } from 'node:v8'
import { refusal } from '../../protocol/failures.js'

/** A message up to this size is not counted, and never waits. */
export const SMALL_BYTES = 64 * 1024
/** How long a caller who can be refused waits for room. */
export const PATIENCE_MS = 10_000
/** A message is in memory several times over: as bytes, as text of up to twice that, and parsed. */
const HEAP_SHARE = 1 / 16

/** Bytes that count against the budget until they are released. */
export interface Hold {
  /** Corrects an estimate, once the size is known. */
  resize(bytes: number): void
  /** Releasing twice is releasing once. */
  release(): void
}

interface Waiter {
  lane: string
  bytes: number
  grant(hold: Hold): void
}

/**
 * Room is given in the order in which it was asked for. Each use has a lane, such as uploads or one
 * agent's results, and a lane that holds nothing gets room for one message even past the limit. So a
 * message larger than the limit still passes, and no step of a run waits for an earlier step's bytes.
 */
export class ByteBudget {
  /** What to reserve for a message whose size is not yet known. */
  readonly largestMessage: number
  readonly #limit: number
  /** How many holds each lane has, if any. */
  readonly #lanes = new Map<string, number>()
  readonly #waiters = new Set<Waiter>()
  #used = 0

  constructor(settings: { max_message_bytes: number; max_bytes_in_flight?: number }) {
    this.largestMessage = settings.max_message_bytes
    this.#limit = settings.max_bytes_in_flight ?? getHeapStatistics().heap_size_limit * HEAP_SHARE
  }

  get used(): number {
    return this.#used
  }

  /** Whether anyone is waiting for room. */
  get contended(): boolean {
    return this.#waiters.size > 0
  }

  /** Whether `reserve` would not wait. */
  hasRoom(lane: string, bytes: number): boolean {
    return !this.#lanes.has(lane) || (!this.contended && this.#used + bytes <= this.#limit)
  }

  /** Counts bytes that are in memory already, whether or not there is room. */
  take(lane: string, bytes: number): Hold {
    let held = true
    this.#used += bytes
    this.#lanes.set(lane, (this.#lanes.get(lane) ?? 0) + 1)
    const resize = (to: number): void => {
      this.#used += to - bytes
      bytes = to
      this.#grant()
    }
    return {
      resize: (to) => void (held && resize(to)),
      release: () => {
        if (!held) return
        held = false
        const others = this.#lanes.get(lane)! - 1
        if (others > 0) this.#lanes.set(lane, others)
        else this.#lanes.delete(lane)
        resize(0)
      },
    }
  }

  /** Waits for room. With `patienceMs`, rejects as `overloaded` once that has passed. */
  reserve(lane: string, bytes: number, patienceMs?: number): Promise<Hold> {
    if (this.hasRoom(lane, bytes)) return Promise.resolve(this.take(lane, bytes))
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        this.#waiters.delete(waiter)
        this.#grant()
        const advice = 'Try again shortly, or raise paperclip.max_bytes_in_flight.'
        reject(refusal('overloaded', `The gateway has too many large messages in hand. ${advice}`))
      }
      const timer = patienceMs === undefined ? undefined : setTimeout(giveUp, patienceMs).unref()
      const grant = (hold: Hold): void => {
        clearTimeout(timer)
        resolve(hold)
      }
      const waiter = { lane, bytes, grant }
      this.#waiters.add(waiter)
    })
  }

  /**
   * Calls `read` once there is room for what it gives. The room lasts to the end of that turn of the
   * event loop, by when the value must be dropped, or counted by whoever keeps it.
   */
  async briefly<Value>(
    lane: string,
    bytes: number,
    read: () => Promise<Value>,
    patienceMs?: number,
  ): Promise<Value> {
    const hold = await this.reserve(lane, bytes, patienceMs)
    return read().finally(() => releaseAfterTurn(hold))
  }

  #grant(): void {
    let blocked = false
    for (const waiter of this.#waiters) {
      const { lane, bytes } = waiter
      blocked ||= this.#used + bytes > this.#limit
      if (blocked && this.#lanes.has(lane)) continue
      this.#waiters.delete(waiter)
      waiter.grant(this.take(lane, bytes))
    }
  }
}

export function releaseAfterTurn(hold: Hold): void {
  setImmediate(() => hold.release())
}

/** The lane of all that is read from a journal for a caller, until the caller has taken it. */
export const REPLIES = 'replies'
/** The lane of callers' messages, from their first byte until they are stored. */
export const UPLOADS = 'uploads'
