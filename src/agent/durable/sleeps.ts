import { types } from 'node:util'
import { MAX_TIMEOUT_MS, MAX_WAIT_MS } from '../../protocol/limits.js'
import { misuse } from '../agent-error.js'

/** A gateway's clock that seems behind by less than this is taken for the request's time on the way. */
const TRANSIT_MS = 1_000

/** The sleeps of one pass, timed by the gateway's clock. */
export class Sleeps {
  /** When the first of them ends. */
  earliest = Infinity
  #pending: { wake_at: number; wake: () => void }[] = []
  #offset: number
  #timer?: NodeJS.Timeout

  constructor(gatewayNow: number) {
    const offset = gatewayNow - Date.now()
    this.#offset = offset > 0 || offset < -TRANSIT_MS ? offset : 0
  }

  get now(): number {
    return Date.now() + this.#offset
  }

  /** When a sleep that begins now would end. */
  endOf(name: string, until: number | Date): number {
    const { now } = this
    const end = types.isDate(until)
      ? until.getTime()
      : typeof until === 'number'
        ? now + until
        : NaN
    if (Number.isNaN(end)) {
      throw misuse(`The sleep "${name}" has no valid time. Give it milliseconds or a Date.`)
    }
    if (end - now > MAX_WAIT_MS) {
      throw misuse(`The sleep "${name}" is longer than a year. Split it into several.`)
    }
    return Math.max(Math.ceil(end), now)
  }

  until(wake_at: number): Promise<void> {
    if (wake_at < this.earliest) this.#watch(wake_at)
    return new Promise((wake) => this.#pending.push({ wake_at, wake }))
  }

  skip(ms: number): void {
    this.#offset += ms
    this.#wakeDue()
  }

  clear(): void {
    this.#pending = []
    this.#watch(Infinity)
  }

  #watch(earliest: number): void {
    this.earliest = earliest
    clearTimeout(this.#timer)
    if (earliest === Infinity) return
    const delay = Math.min(Math.max(earliest - this.now, 0), MAX_TIMEOUT_MS)
    this.#timer = setTimeout(() => this.#wakeDue(), delay)
  }

  #wakeDue(): void {
    const { now } = this
    const sleeps = this.#pending.sort((one, other) => one.wake_at - other.wake_at)
    while (sleeps[0] && sleeps[0].wake_at <= now) sleeps.shift()!.wake()
    this.#watch(sleeps[0]?.wake_at ?? Infinity)
  }
}
