/** One life of the gateway's process: the real scheduler, its holders and its outbox. */
import { Scheduler } from '../../src/gateway/scheduler/scheduler.js'
import { Holder } from './holder.js'
import { Outbox } from './outbox.js'
import { AGENTS } from './plan.js'
import { SimulatedQueue } from './queue.js'
import type { Simulation } from './simulation.js'

const LIMITS = new Map(
  [...AGENTS].map(([id, { settings }]) => [
    id,
    {
      slots: settings.max_concurrent ?? Infinity,
      per_party: settings.max_concurrent_per_user,
      share: settings.share,
    },
  ]),
)

export class Gateway {
  alive = true
  readonly holders = new Set<Holder>()
  readonly queue: SimulatedQueue
  readonly scheduler: Scheduler
  readonly outbox: Outbox
  readonly #sim: Simulation

  constructor(sim: Simulation) {
    this.#sim = sim
    this.queue = new SimulatedQueue(sim, this)
    this.scheduler = new Scheduler(this.queue, sim.clock)
    this.outbox = new Outbox(sim, this)
  }

  async start(): Promise<void> {
    await this.scheduler.setLimits(LIMITS)
    await this.scheduler.start((lease) => new Holder(this.#sim, this, lease).start())
    this.outbox.start()
  }

  /** A timer that dies with the process. */
  after(ms: number, wake: () => void): () => void {
    return this.#sim.clock.after(ms, () => this.alive && wake())
  }

  soon(wake: () => void): void {
    this.after(this.#sim.random.latency(), wake)
  }

  /** As on SIGTERM: it takes no more slots, lets go after a grace, and soon calls `exit`. */
  stop(graceMs: number, exit: () => void): void {
    void this.scheduler.pause()
    this.after(graceMs, () => {
      for (const holder of this.holders) holder.feed({ type: 'stopping' })
      this.after(20, exit)
    })
  }

  die(): void {
    this.alive = false
    this.queue.close()
    this.#sim.store.crash()
    for (const holder of this.holders) holder.die()
  }
}
