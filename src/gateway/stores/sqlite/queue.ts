import type { CancelSignal, RunKey } from '../../runs/run.js'
import { MemoryQueue } from '../memory-queue.js'
import type { Created, Guard, Lease, NewRun, QueueWorker } from '../store.js'
import { diskFull } from './failures.js'
import { SqliteLease } from './lease.js'
import type { LiveRun } from './live-runs.js'
import type { Parts } from './parts.js'

export class SqliteQueue extends MemoryQueue<LiveRun> {
  readonly #parts: Parts

  constructor(parts: Parts) {
    super()
    this.#parts = parts
    parts.commits.onDropped = (run) => this.#dropped(run)
  }

  override async work(worker: QueueWorker): Promise<void> {
    await super.work(worker)
    for (const run of this.#parts.live.values()) this.enqueue(run)
  }

  async create(run: NewRun, guard?: Guard): Promise<Created> {
    const { file, commits, live, earlyCancels } = this.#parts
    const { header, request } = run
    const twin = live.get(header.id)
    if (twin && !twin.durable) await commits.next
    if (twin || (!run.fresh && file.read((tables) => tables.has(header.id)))) return 'exists'
    if (commits.failure) throw commits.failure
    if (file.full) throw diskFull()
    if (live.size >= run.maxLiveRuns) return 'full'

    const n = live.nextNumber()
    const cancel = earlyCancels.take(header.id, header.user)
    const deferred = cancel || this.admits(header, n, guard) ? undefined : run.deferred()
    const created: LiveRun = {
      n,
      epoch: 0,
      header,
      state: deferred?.state ?? run.state,
      signals: { cancel },
      request,
      unwritten: deferred ? [deferred.entry] : [],
    }
    live.set(header.id, created)
    commits.run(created)
    // Leased before the commit, so that the run and its first attempt share one.
    if (cancel || deferred) this.enqueue(created)
    else this.start(created)
    if (cancel) this.leaseIfWaiting(created)
    await commits.next
    return deferred ? 'deferred' : 'accepted'
  }

  async cancel(key: RunKey, cancel: CancelSignal): Promise<void> {
    const { commits, live } = this.#parts
    const run = live.find(key)
    if (!run) return
    if (run.signals.cancel) return commits.written(run)
    const stored = commits.signal(run, { cancel })
    this.leaseIfWaiting(run)
    await stored
  }

  protected lease(run: LiveRun, slot: boolean): Lease {
    return new SqliteLease(run, slot, this.#parts, this)
  }

  #dropped(run: LiveRun): void {
    const { lease } = run
    run.lease = undefined
    lease?.onLost?.()
    this.remove(run)
  }
}
