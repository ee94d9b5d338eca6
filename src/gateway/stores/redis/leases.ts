import { throughOutage } from '../../retry.js'
import type { QueueWorker } from '../store.js'
import { ignore } from './connection.js'
import type { Delivery } from './jobs.js'
import { RedisLease, type Parts, type Taken } from './lease.js'
import type { Holders } from './notifications.js'
import { SIGNAL_FIELDS, toSignals } from './rows.js'

/** The leases that this gateway holds. Each comes from a job, and lasts no longer than it. */
export class Leases implements Holders {
  /** Who gets the leases. There is none before the start and after the close. */
  worker?: QueueWorker
  paused = false
  readonly #parts: Parts
  readonly #held = new Map<string, { lease: RedisLease; job: string }>()
  /** A notification about a run can overtake the reply that grants a lease on it. */
  readonly #asking = new Map<string, Promise<unknown>>()

  constructor(parts: Parts) {
    this.#parts = parts
    const refreshAll = (): void => {
      for (const id of this.#held.keys()) this.refresh(id)
    }
    parts.connection.on('up', refreshAll).on('reset', refreshAll)
  }

  holder(id: string): RedisLease | undefined {
    return this.#held.get(id)?.lease
  }

  /** The agents at which this gateway holds a slot. */
  agentIds(): Set<string> {
    const withSlots = [...this.#held.values()].filter(({ lease }) => lease.slot)
    return new Set(withSlots.map(({ lease }) => lease.run.state.agent_id))
  }

  /** Tells the holder, if it is here, of the run's signals or of its having lost the run. */
  refresh(id: string): void {
    if (!this.#asking.has(id) && !this.#held.has(id)) return
    const wanted = (): boolean => !this.#parts.connection.failure
    // After an outage, every lease is refreshed anyway.
    throughOutage(() => this.#refresh(id), wanted).catch(ignore)
  }

  /** Leases the job's run, and waits until the lease is over. Gives false to pass the job on. */
  async process(delivery: Delivery): Promise<boolean> {
    const wanted = (): boolean => this.#takes(delivery.slot)
    while (wanted()) {
      const lease = await throughOutage(() => this.#ask(delivery), wanted).catch(ignore)
      if (lease === 'void') return true
      const how = await lease?.over
      // Only Redis can say whether the job of a lost lease is still needed.
      if (how !== 'lost') return how === 'done'
    }
    return false
  }

  /** Resolves once the last writes are stored. */
  async leaveAll(): Promise<void> {
    await Promise.allSettled(this.#asking.values())
    await Promise.all([...this.#held.values()].map(({ lease }) => lease.leave()))
  }

  #takes(slot: boolean): boolean {
    return this.worker !== undefined && !(slot && this.paused)
  }

  #ask(delivery: Delivery): Promise<RedisLease | 'void'> {
    const { id, job, count } = delivery
    // After a stall or an outage, BullMQ may give a job to the gateway that still has its run.
    const held = this.#held.get(id)
    const own = held?.job === job ? held.lease : undefined
    const result = this.#parts.connection
      .script<'void' | 'yours' | Taken>('lease', id, job, count, own?.epoch ?? 0)
      .then((reply) => {
        if (reply === 'yours') return own!
        return reply === 'void' ? reply : this.#hold(reply, delivery)
      })
    const settled = Promise.allSettled([this.#asking.get(id), result]).then(() => {
      if (this.#asking.get(id) === settled) this.#asking.delete(id)
    })
    this.#asking.set(id, settled)
    return result
  }

  #hold(taken: Taken, { id, job, slot }: Delivery): RedisLease {
    const lease = new RedisLease(taken, slot, this.#parts, this.worker)
    this.holder(id)?.lose()
    this.#held.set(id, { lease, job })
    void lease.over.then(() => this.holder(id) === lease && this.#held.delete(id))
    // A lease that was asked for just before the pause is only passed on.
    if (this.#takes(slot)) this.worker!.take(lease)
    else void lease.leave()
    return lease
  }

  async #refresh(id: string): Promise<void> {
    await this.#asking.get(id)
    const lease = this.holder(id)
    if (!lease) return
    const { runs } = this.#parts
    const [epoch, ...signals] = await runs.fields(lease.run.header, 'epoch', ...SIGNAL_FIELDS)
    if (Number(epoch) === lease.epoch) lease.onSignal?.(toSignals(signals))
    else lease.lose()
  }
}
