import type { Closure } from '../../src/gateway/backends/backend.js'
import type { Input } from '../../src/gateway/runs/machine/types.js'
import { envelope } from '../../src/protocol/messages.js'
import type { Simulation } from './simulation.js'

/** A connection from a holder to an agent. What it carries may be late, but stays in order. */
export class Connection {
  /** Set by the agent, to hear that the connection is gone. */
  onGone?: () => void
  readonly #sim: Simulation
  #feed?: (input: Input) => void
  #busyUntil = 0

  constructor(sim: Simulation, feed: (input: Input) => void) {
    this.#sim = sim
    this.#feed = feed
  }

  get open(): boolean {
    return this.#feed !== undefined
  }

  /** From the agent. */
  send(type: 'handshake' | 'event', payload: object): void {
    this.#carry({ type: 'message', message: envelope(type, payload) })
  }

  /** From the agent. It comes after all that was sent. */
  end(closure: Closure): void {
    this.#carry({ type: 'closed', closure })
  }

  /** From the holder. */
  close(): void {
    if (!this.#feed) return
    this.#feed = undefined
    this.#sim.clock.after(this.#sim.random.latency(), () => this.onGone?.())
  }

  /** From the network. What was on its way is lost. */
  cut(): void {
    const feed = this.#feed
    this.close()
    feed?.({ type: 'closed', closure: { how: 'broken', what: 'was cut off' } })
  }

  #carry(input: Input): void {
    const { clock, random } = this.#sim
    this.#busyUntil = Math.max(this.#busyUntil, clock.now() + random.latency())
    clock.after(this.#busyUntil - clock.now(), () => this.#feed?.(input))
  }
}
