/** Delivers what commits have promised: late, after failed tries, and again after a crash. */
import { isAttemptLive } from '../../src/gateway/runs/family.js'
import type { Bodies } from '../../src/gateway/runs/outgoing.js'
import type { OutboxMessage } from '../../src/gateway/stores/store.js'
import type { Gateway } from './gateway.js'
import type { Simulation } from './simulation.js'

export class Outbox {
  readonly #sim: Simulation
  readonly #gateway: Gateway

  constructor(sim: Simulation, gateway: Gateway) {
    this.#sim = sim
    this.#gateway = gateway
  }

  start(): void {
    for (const message of this.#sim.store.outbox.values()) this.send(message)
  }

  /** Call it within a write. */
  add(message: OutboxMessage): void {
    this.#sim.store.outbox.set(message.key, message)
    this.send(message)
  }

  send(message: OutboxMessage): void {
    const { store, random } = this.#sim
    this.#gateway.soon(() => {
      if (random.chance(0.05)) return this.#gateway.after(50, () => this.send(message))
      this.#deliver(message)
      store.write(() => store.outbox.delete(message.key))
    })
  }

  #deliver({ kind, body }: OutboxMessage): void {
    const { store, agents } = this.#sim
    const { id, attempt, agent_id, question_id } = body as unknown as Bodies['answer']
    const run = store.runs.get(id)!
    switch (kind) {
      case 'cancel':
        return agents.get(agent_id)!.cancel(id, attempt)
      case 'answer':
        if (!isAttemptLive(run, attempt)) return
        return agents.get(agent_id)!.answer(id, attempt, question_id, run.answer)
      case 'cancel_children':
        for (const child of run.children) {
          if (!store.live.has(child) || child.header.parent!.attempt !== attempt) continue
          void this.#gateway.scheduler.cancel(child.header, { reason: 'its parent ended' })
        }
        return
      // A child's question is not shown on its parent here.
      case 'nudge_parent':
        return
      default:
        throw new Error(`The simulation cannot deliver a "${kind}". Add it to outbox.ts.`)
    }
  }
}
