import { Courier } from './courier.js'
import { Driver } from './driver.js'
import type { Services } from './services.js'
import type { Lease, Debt, Worker } from '../stores/wide-store.js'

/** How long the last writes of a stopping gateway may take. */
const LAST_WRITES_MS = 2_000

/** Gives each lease that the store hands to this gateway a driver. */
export class Dispatcher implements Worker {
  readonly #services: Services
  readonly #courier: Courier
  readonly #drivers = new Set<Driver>()
  #changed?: () => void

  constructor(services: Services) {
    this.#services = services
    this.#courier = new Courier(services)
  }

  take(lease: Lease): void {
    const driver = new Driver(this.#services, this.#courier, lease, () => {
      this.#drivers.delete(driver)
      this.#changed?.()
    })
    this.#drivers.add(driver)
    driver.start()
  }

  settle(debt: Debt): Promise<boolean> {
    return this.#courier.pay(debt)
  }

  isReplying(id: string): boolean {
    return this.#courier.replies.isUnderWay(id)
  }

  /** Gives the attempts that no successor could take up a bounded time to finish. */
  async stop(): Promise<void> {
    const { store, settings } = this.#services
    await store.pause()
    await this.#until(settings.shutdown_grace_ms, () =>
      [...this.#drivers].every((driver) => driver.canLeave),
    )
    for (const driver of this.#drivers) driver.leave()
    await this.#until(LAST_WRITES_MS, () => this.#drivers.size === 0 && this.#courier.replies.idle)
    this.#courier.stop()
  }

  async #until(limitMs: number, reached: () => boolean): Promise<void> {
    const end = Date.now() + limitMs
    while (!reached() && Date.now() < end) {
      // A handshake also lets a driver leave, and nothing reports that, so the wait is short.
      await new Promise<void>((resolve) => setTimeout((this.#changed = resolve), 50))
    }
  }
}
