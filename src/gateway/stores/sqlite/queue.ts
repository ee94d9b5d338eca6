import { hasEnded, type CancelSignal, type RunKey, type Signals } from '../../runs/run.js'
import { MemoryQueue } from '../memory-queue.js'
import type { Created, Guard, Lease, NewRun, QueueWorker } from '../store.js'
import { diskFull } from './failures.js'
import { SqliteLease } from './lease.js'
import { toLive, type LiveRun } from './live-runs.js'
import { liveOrParked, type Parts } from './parts.js'

export class SqliteQueue extends MemoryQueue<LiveRun> {
  readonly #parts: Parts

  constructor(parts: Parts) {
    super()
    this.#parts = parts
    parts.commits.onDropped = (run) => this.#dropped(run)
  }

  override async work(worker: QueueWorker): Promise<void> {
    await super.work(worker)
    for (const run of this.#parts.live.values()) if (!run.parked) this.enqueue(run)
  }

  async create(run: NewRun, guard?: Guard): Promise<Created> {
    const { file, commits, live, earlyCancels } = this.#parts
    const { header, request, turn, parked } = run
    // It waits for an earlier turn to be committed, so that after `moved` the caller can read that turn.
    if (turn) while (commits.addsTurnTo(turn.conversation)) await commits.next
    const twin = live.get(header.id)
    if (twin && !twin.durable) await commits.next
    if (twin || (!run.fresh && file.read((tables) => tables.has(header.id)))) return 'exists'
    if (commits.failure) throw commits.failure
    if (file.full) throw diskFull()
    if (turn && !file.read((tables) => tables.conversations.admits(turn))) return 'moved'
    if (!parked && live.size >= run.maxLiveRuns) return 'full'

    const n = live.nextNumber()
    const cancel = earlyCancels.take(header.id, header.user)
    const waits = parked || !(cancel || this.admits(header, n, guard))
    const deferred = waits ? run.deferred() : undefined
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
    if (turn) commits.turn(turn)
    // Leased before the commit, so that the run and its first attempt share one.
    if (cancel || deferred) this.enqueue(created)
    else this.start(created)
    if (cancel) this.leaseIfWaiting(created)
    await commits.next
    return deferred ? 'deferred' : 'accepted'
  }

  async cancel(key: RunKey, cancel: CancelSignal): Promise<void> {
    const run = liveOrParked(this.#parts, key)
    if (!run) return
    await (run.signals.cancel ? this.#parts.commits.written(run) : this.#signal(run, { cancel }))
  }

  async nudge(key: RunKey, childAsked: boolean): Promise<void> {
    const run = liveOrParked(this.#parts, key)
    if (!run) return
    if (hasEnded(run)) return this.#parts.commits.written(run)
    const nudges = (run.signals.nudges ?? 0) + 1
    await this.#signal(run, childAsked ? { nudges, child_asked: nudges } : { nudges })
  }

  async leaseParked(now: number, limit: number, maxLiveRuns: number): Promise<number> {
    const { file, commits, live } = this.#parts
    let after: [look_at: number, n: number] = [-1, 0]
    for (let leased = 0; this.working && live.size < maxLiveRuns;) {
      const next = file.read((tables) => tables.parkedAfter(...after))
      if (!next) break
      const [look_at, n, id] = next
      after = [look_at, n]
      // What is in memory is about to be written, and may by then be parked no more, or for longer.
      const known = live.get(id)
      if (known && (!known.parked || known.state !== known.durable!.state)) continue
      if (look_at > now || leased++ === limit) return look_at
      const run = known ?? toLive(file.read((tables) => tables.find(id)!))
      run.parked = undefined
      live.set(id, run)
      commits.run(run)
      this.leaseWithoutSlot(run)
    }
    return Infinity
  }

  async countParked(): Promise<number> {
    return this.#parts.file.read((tables) => tables.countParked())
  }

  /** The commit that stores this also drops the run from memory. */
  protected park(run: LiveRun): void {
    run.parked = true
    this.#parts.commits.run(run)
  }

  protected lease(run: LiveRun, slot: boolean): Lease {
    return new SqliteLease(run, slot, this.#parts, this)
  }

  /** Stores a signal, and finds the run a holder if it has none. */
  #signal(run: LiveRun, signal: Signals): Promise<void> {
    const stored = this.#parts.commits.signal(run, signal)
    if (run.parked) {
      run.parked = undefined
      this.leaseWithoutSlot(run)
    } else this.leaseIfWaiting(run)
    return stored
  }

  #dropped(run: LiveRun): void {
    const { lease } = run
    run.lease = undefined
    lease?.onLost?.()
    this.remove(run)
  }
}
