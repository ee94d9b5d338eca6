import { throughOutage } from '../../retry.js'
import type { Signals } from '../../runs/run.js'
import type { QueueWorker } from '../store.js'
import { ignore, type SharedConnection } from './connection.js'
import type { Delivery } from './jobs.js'
import type { SharedLease, Taken } from './lease.js'

/** `void`: the job no longer has the run. `yours`: the lease that this gateway has still holds. */
export type LeaseReply = Taken | 'void' | 'yours'

/** The leases that this gateway holds. Each comes from a job, and lasts no longer than it. */
export abstract class SharedLeases {
  /** Who gets the leases. There is none before the start and after the close. */
  worker?: QueueWorker
  paused = false
  readonly #connection: SharedConnection
  readonly #held = new Map<string, { lease: SharedLease; job: string }>()
  /** A notification about a run can overtake the reply that grants a lease on it. */
  readonly #asking = new Map<string, Promise<unknown>>()

  constructor(connection: SharedConnection) {
    this.#connection = connection
    const refreshAll = (): void => {
      for (const id of this.#held.keys()) this.refresh(id)
    }
    connection.on('up', refreshAll).on('reset', refreshAll)
  }

  holder(id: string): SharedLease | undefined {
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
    const wanted = (): boolean => !this.#connection.failure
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
      // Only the store can say whether the job of a lost lease is still needed.
      if (how !== 'lost') return how === 'done'
    }
    return false
  }

  /** Resolves once the last writes are stored. */
  async leaveAll(): Promise<void> {
    await Promise.allSettled(this.#asking.values())
    await Promise.all([...this.#held.values()].map(({ lease }) => lease.leave()))
  }

  /** `ownEpoch` is that of the lease that this gateway has through the same job, or 0. */
  protected abstract askStore(delivery: Delivery, ownEpoch: number): Promise<LeaseReply>
  protected abstract newLease(taken: Taken, slot: boolean): SharedLease
  /** The run's signals, or nothing if the lease is void. */
  protected abstract signalsFor(lease: SharedLease): Promise<Signals | undefined>

  #takes(slot: boolean): boolean {
    return this.worker !== undefined && !(slot && this.paused)
  }

  #ask(delivery: Delivery): Promise<SharedLease | 'void'> {
    const { id, job } = delivery
    // After a stall or an outage, BullMQ may give a job to the gateway that still has its run.
    const held = this.#held.get(id)
    const own = held?.job === job ? held.lease : undefined
    const result = this.askStore(delivery, own?.epoch ?? 0).then((reply) => {
      if (reply === 'yours') return own!
      return reply === 'void' ? reply : this.#hold(reply, delivery)
    })
    const settled = Promise.allSettled([this.#asking.get(id), result]).then(() => {
      if (this.#asking.get(id) === settled) this.#asking.delete(id)
    })
    this.#asking.set(id, settled)
    return result
  }

  #hold(taken: Taken, { id, job, slot }: Delivery): SharedLease {
    const lease = this.newLease(taken, slot)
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
    const signals = await this.signalsFor(lease)
    if (signals) lease.onSignal?.(signals)
    else lease.lose()
  }
}
