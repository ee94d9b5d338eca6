/** One episode: an empty store, some runs, and the faults that meet them. The seed fixes all of it. */
import { transition } from '../../src/gateway/runs/machine/machine.js'
import { GRACE_MS } from '../../src/protocol/limits.js'
import { Agent } from './agent.js'
import { Callers } from './callers.js'
import { FalseClock } from './clock.js'
import { FAULTS } from './faults.js'
import { Gateway } from './gateway.js'
import { History } from './history.js'
import { AGENTS, FAR_MS, newJob } from './plan.js'
import { Random } from './random.js'
import { Store } from './store.js'

export type Rules = typeof transition

export class Simulation {
  readonly clock = new FalseClock()
  readonly history = new History(this.clock)
  readonly store = new Store(this)
  readonly callers = new Callers(this)
  readonly agents = new Map<string, Agent>()
  readonly random: Random
  readonly transition: Rules
  #gateway?: Gateway
  #awaitingGateway: ((gateway: Gateway) => void)[] = []
  #count = 0

  /** A test gives other `rules`, to see that the checker notices. */
  constructor(seed: number, rules: Rules = transition) {
    this.random = new Random(seed)
    this.transition = rules
    for (const id of AGENTS.keys()) this.agents.set(id, new Agent(this, id))
  }

  /** Goes on until every run has ended and every agent has given up, or until that is long overdue. */
  async run(runs: number): Promise<History> {
    const { clock, random, callers } = this
    let started = 0
    const startNext = (): void => {
      callers.call(newJob(random, `r${started++}`))
      for (const { every, strike } of Object.values(FAULTS)) {
        if (started % every !== Math.floor(every / 2)) continue
        clock.after(random.between(0, 500), () => this.whenUp((gateway) => strike(this, gateway)))
      }
      if (started < runs) clock.after(random.between(0, 70), () => this.whenUp(startNext))
    }
    await this.#startGateway()
    startNext()
    await clock.run(4 * FAR_MS, () => started === runs && callers.waiting.size === 0)
    await clock.run(4 * GRACE_MS)
    return this.history
  }

  /** A number that nothing else in the episode has, and that is higher than the last. */
  nextNumber(): number {
    return ++this.#count
  }

  whenUp(use: (gateway: Gateway) => void): void {
    if (this.#gateway) use(this.#gateway)
    else this.#awaitingGateway.push(use)
  }

  /** Kills the gateway, and starts another after `downMs`. */
  restart(downMs: number): void {
    const now = this.clock.now()
    const gateway = this.#gateway!
    this.#gateway = undefined
    gateway.die()
    this.history.outages.push([now, now + downMs])
    this.clock.after(downMs, () => void this.#startGateway())
  }

  async #startGateway(): Promise<void> {
    const gateway = new Gateway(this)
    await gateway.start()
    this.#gateway = gateway
    for (const use of this.#awaitingGateway.splice(0)) this.clock.after(0, () => this.whenUp(use))
  }
}
