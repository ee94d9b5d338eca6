import type { CancelSignal, RunKey } from '../../runs/run.js'
import type { Lease, Limit, NewRun, Queue } from '../store.js'
import { diskFull } from './failures.js'
import { SqliteLease } from './lease.js'
import { Line } from './line.js'
import type { LiveRun } from './live-runs.js'
import type { Parts } from './parts.js'

export class SqliteQueue implements Queue {
  readonly #parts: Parts
  readonly #line: Line
  #take?: (lease: Lease) => void

  constructor(parts: Parts) {
    this.#parts = parts
    this.#line = new Line((run, slot) => this.#take!(new SqliteLease(run, slot, parts, this.#line)))
    parts.commits.onDropped = (run) => this.#dropped(run)
  }

  async work(take: (lease: Lease) => void): Promise<void> {
    this.#take = take
    for (const run of [...this.#parts.live.values()]) this.#line.join(run)
    this.#line.setOpen(true)
  }

  async pause(): Promise<void> {
    this.#line.setOpen(false)
  }

  async setLimits(limits: ReadonlyMap<string, Limit>): Promise<void> {
    this.#line.setLimits(limits)
  }

  async create(run: NewRun): Promise<'accepted' | 'deferred' | 'exists' | 'full'> {
    const { file, commits, live, earlyCancels } = this.#parts
    const { header, request } = run
    const twin = live.get(header.id)
    if (twin && !twin.durable) await commits.next
    if (twin || (!run.fresh && file.read((tables) => tables.has(header.id)))) return 'exists'
    if (commits.failure) throw commits.failure
    if (file.full) throw diskFull()
    if (live.size >= run.maxLiveRuns) return 'full'

    const cancel = earlyCancels.take(header.id, header.user)
    const deferred = cancel || this.#line.hasRoom(header) ? undefined : run.deferred()
    const created: LiveRun = {
      n: live.nextNumber(),
      epoch: 0,
      header,
      state: deferred?.state ?? run.state,
      signals: { cancel },
      request,
      unwritten: deferred ? [deferred.entry] : [],
    }
    live.set(header.id, created)
    commits.run(created)
    // Handed over before the commit, so that the run and its first attempt share one.
    this.#line.join(created)
    await commits.next
    return deferred ? 'deferred' : 'accepted'
  }

  async cancel(key: RunKey, cancel: CancelSignal): Promise<void> {
    const { commits, live } = this.#parts
    const run = live.find(key)
    if (!run) return
    if (run.signals.cancel) return commits.written(run)
    const stored = commits.signal(run, { cancel })
    this.#line.expedite(run)
    await stored
  }

  async load(): Promise<Map<string, { waiting: number; active: number }>> {
    return this.#line.load()
  }

  close(): void {
    this.#line.close()
  }

  #dropped(run: LiveRun): void {
    const { lease } = run
    run.lease = undefined
    lease?.onLost?.()
    this.#line.leave(run)
  }
}
