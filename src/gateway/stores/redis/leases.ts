import { setTimeout as sleep } from 'node:timers/promises'
import type { Log } from '../../log.js'
import type { Run } from '../../runs/run.js'
import type { Worker } from '../wide-store.js'
import { within } from '../../within.js'
import { RedisLease, RETRY_MS, type Parts, type Taken } from './lease.js'
import { ignore, type Connection } from './connection.js'
import { Debts } from './outbox.js'
import { Jobs, type Turn, type Verdict } from './jobs.js'
import { roomOf } from './limits.js'
import { toRun, toSignals, type Records, type Row } from './records.js'

const LOOK_MS = 250
const LAST_WRITES_MS = 2_000

type Refused = 'void' | 'yours' | 'crowded'
type Overdue = [runs: [job: string, ...Row][], debts: string[]]

/** The runs that this gateway holds, and the ways in which it comes to hold one. */
export class Leases implements Parts {
  readonly connection: Connection
  readonly records: Records
  readonly debts: Debts
  readonly jobs: Jobs
  readonly #held = new Map<string, RedisLease>()
  /** News of a run can overtake the reply that grants a lease on it. */
  readonly #asking = new Map<string, Promise<unknown>>()
  #worker?: Worker
  #looking?: NodeJS.Timeout
  #paused = false

  constructor(connection: Connection, records: Records, takeoverMs: number, log: Log) {
    this.connection = connection
    this.records = records
    this.debts = new Debts(connection, takeoverMs)
    this.jobs = new Jobs(connection, takeoverMs, log)
    connection.on('up', () => {
      this.jobs.apply().catch(ignore)
      for (const id of this.#held.keys()) this.refresh(id)
    })
  }

  async work(worker: Worker): Promise<void> {
    this.#worker = worker
    this.#looking = setInterval(() => void this.#look(worker).catch(ignore), LOOK_MS)
    await this.jobs.work((turn) => this.#take(turn)).catch(ignore)
  }

  pause(): Promise<void> {
    this.#paused = true
    return this.jobs.pause()
  }

  holder(id: string): RedisLease | undefined {
    return this.#held.get(id)
  }

  /** If this fails, the run is soon overdue, and some gateway tries again. */
  async place(run: Pick<Run, 'header' | 'state'>, job: string): Promise<void> {
    await (job ? this.jobs.add(run, job) : this.expedite(run.header.id)).catch(ignore)
  }

  /** Leases a run that nobody holds, without a slot. */
  async expedite(id: string): Promise<void> {
    if (!this.#worker) return
    const asked = this.connection.script<[job: string, Taken] | null>('expedite', id, Date.now())
    await this.#ask(id, asked, (reply) => {
      if (!reply) return
      const { run } = this.#hold(reply[1], false)
      this.jobs.remove(run.state.agent_id, reply[0]).catch(ignore)
    })
  }

  /** Tells the holder, if it is here, of the run's signals or of its having lost the run. */
  refresh(id: string): void {
    if (this.#asking.has(id) || this.#held.has(id)) this.#refresh(id).catch(ignore)
  }

  async close(): Promise<void> {
    clearInterval(this.#looking)
    this.#worker = undefined
    await this.pause()
    const left = Promise.allSettled(this.#asking.values()).then(() =>
      Promise.all([...this.#held.values()].map((lease) => lease.leave())),
    )
    if (!this.connection.failure) {
      await within(LAST_WRITES_MS, left.then(() => this.debts.handOver()).catch(ignore))
    }
    await this.jobs.close()
  }

  /** Lasts as long as the lease does, so that the job keeps its slot and BullMQ watches over it. */
  async #take({ id, agent_id, key, token, rank }: Turn): Promise<Verdict> {
    const { connection, jobs } = this
    while (!this.#paused) {
      // After a stall or an outage, BullMQ may give a job to the gateway that still has its run.
      const own = this.#held.get(id)
      const room = jobs.limits.get(agent_id)?.share ? roomOf(jobs.limits, agent_id) : ''
      const values = [id, Date.now(), key, token, own?.epoch ?? 0, room, rank]
      const asked = connection.script<Refused | Taken>('lease', ...values)
      const lease = await this.#ask(id, asked, (reply) => {
        if (reply === 'yours') return own
        return typeof reply === 'string' ? reply : this.#hold(reply, true)
      }).catch(() => sleep(RETRY_MS))
      if (lease === 'void') return 'done'
      if (lease === 'crowded') return lease
      const how = await lease?.over
      if (how === 'given up') return 'done'
      if (how === 'left') return how
    }
    return 'declined'
  }

  #ask<Reply, Result>(id: string, asked: Promise<Reply>, use: (reply: Reply) => Result) {
    const result = asked.then(use)
    const settled = Promise.allSettled([this.#asking.get(id), result]).then(() => {
      if (this.#asking.get(id) === settled) this.#asking.delete(id)
    })
    this.#asking.set(id, settled)
    return result
  }

  #hold(taken: Taken, slot: boolean): RedisLease {
    const lease = new RedisLease(taken, slot, this)
    const { id } = lease.run.header
    this.#held.get(id)?.lose()
    this.#held.set(id, lease)
    void lease.over.then(() => this.#held.get(id) === lease && this.#held.delete(id))
    // A lease that was asked for just before the pause is only passed on.
    if (this.#worker && !(slot && this.#paused)) this.#worker.take(lease)
    else void lease.leave()
    return lease
  }

  async #refresh(id: string): Promise<void> {
    await this.#asking.get(id)
    const lease = this.#held.get(id)
    if (!lease) return
    const [epoch, cancel, answer] = await this.records.fields(id, 'epoch', 'cancel', 'answer')
    if (Number(epoch) === lease.epoch) lease.onSignal?.(toSignals(cancel, answer))
    else lease.lose()
  }

  async #look(worker: Worker): Promise<void> {
    await this.debts.renew(worker)
    if (this.#paused) return
    const [runs, debts] = await this.connection.script<Overdue>('overdue', Date.now())
    for (const [job, ...row] of runs) void this.place(toRun(row), job)
    for (const debt of debts) void this.debts.takeOver(debt, worker)
  }
}
