import { Courier } from './courier.js'
import { Driver } from './driver.js'
import type { Services } from './services.js'
import type { Claim, Debt, Worker } from './store.js'

/** Gives each claim that the store hands to this gateway a driver. */
export class Dispatcher implements Worker {
  readonly #services: Services
  readonly #courier: Courier
  readonly #drivers = new Set<Driver>()

  constructor(services: Services) {
    this.#services = services
    this.#courier = new Courier(services)
  }

  take(claim: Claim): void {
    const driver = new Driver(this.#services, this.#courier, claim, () => {
      this.#drivers.delete(driver)
    })
    this.#drivers.add(driver)
    driver.start()
  }

  settle(debt: Debt): Promise<boolean> {
    return this.#courier.pay(debt)
  }

  async stop(): Promise<void> {
    await this.#services.store.pause()
    this.#courier.stop()
    for (const driver of this.#drivers) driver.abandon()
  }
}
