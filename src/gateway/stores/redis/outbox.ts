import { GRACE_MS } from '../../../protocol/limits.js'
import type { Debt, Worker } from '../wide-store.js'
import { ignore, type Connection } from './connection.js'

/**
 * The debts that this gateway is paying, as JSON. It keeps putting off the time at which another
 * gateway would take them over.
 */
export class Debts {
  readonly #connection: Connection
  readonly #key: string
  readonly #takeoverMs: number
  /** Each with the time after which, unless a reply is under way, it is left to whoever finds it. */
  readonly #paying = new Map<string, number>()
  #renewAt = 0

  constructor(connection: Connection, takeoverMs: number) {
    this.#connection = connection
    this.#key = `${connection.prefix}debts`
    this.#takeoverMs = takeoverMs
  }

  keep(debt: string): void {
    this.#paying.set(debt, Date.now() + GRACE_MS)
  }

  forget(debt: string): void {
    this.#paying.delete(debt)
    this.#connection.use((redis) => redis.zrem(this.#key, debt)).catch(ignore)
  }

  async takeOver(debt: string, worker: Worker): Promise<void> {
    if (this.#paying.has(debt)) return
    this.keep(debt)
    if (await worker.settle(JSON.parse(debt) as Debt)) this.forget(debt)
  }

  async renew(worker: Worker): Promise<void> {
    const now = Date.now()
    if (now < this.#renewAt) return
    this.#renewAt = now + this.#takeoverMs / 3
    for (const [debt, until] of this.#paying) {
      if (until < now && !worker.isReplying((JSON.parse(debt) as Debt).id))
        this.#paying.delete(debt)
    }
    await this.#dueAt(now + this.#takeoverMs)
  }

  /** Lets another gateway take them at once. */
  handOver(): Promise<void> {
    return this.#dueAt(0)
  }

  async #dueAt(time: number): Promise<void> {
    if (this.#paying.size === 0) return
    const scored = [...this.#paying.keys()].flatMap((debt) => [time, debt])
    await this.#connection.use((redis) => redis.zadd(this.#key, 'XX', ...scored))
  }
}
