import { hasEnded, type Entry, type Run, type RunRequest, type RunState } from '../../runs/run.js'
import { gapAfter } from '../chunks.js'
import { refusedWrite } from '../pending.js'
import type { Lease, OutboxMessage } from '../store.js'
import type { MemoryQueue } from '../memory-queue.js'
import type { LiveRun } from './live-runs.js'
import type { Parts } from './parts.js'

export class SqliteLease implements Lease {
  readonly run: Run
  readonly epoch: number
  readonly slot: boolean
  readonly #live: LiveRun
  readonly #parts: Parts
  readonly #queue: MemoryQueue<LiveRun>

  constructor(live: LiveRun, slot: boolean, parts: Parts, queue: MemoryQueue<LiveRun>) {
    this.run = { header: live.header, state: live.state, signals: live.signals }
    this.epoch = ++live.epoch
    this.slot = slot
    this.#live = live
    this.#parts = parts
    this.#queue = queue
    live.lease = this
  }

  async request(): Promise<RunRequest> {
    return this.#live.request ?? this.#parts.file.read((tables) => tables.request(this.#live.n))
  }

  commit(
    entries: readonly Entry[],
    state: RunState,
    outbox?: readonly OutboxMessage[],
    steps?: readonly string[],
  ): Promise<void> {
    const live = this.#live
    const { commits } = this.#parts
    if (live.lease !== this) return refusedWrite(`epoch ${this.epoch} no longer holds the run`)
    const gap = gapAfter(live.state, entries, state, steps)
    if (gap) return refusedWrite(gap)

    live.state = state
    for (const entry of entries) live.unwritten.push(entry)
    if (outbox?.length) live.outbox = [...(live.outbox ?? []), ...outbox]
    if (steps) for (const record of steps) (live.steps ??= []).push(record)
    commits.run(live)
    if (hasEnded(live)) {
      live.lease = undefined
      this.#queue.remove(live)
    }
    return live.durable ? commits.eventual : commits.next
  }

  release(): void {
    if (this.#live.lease !== this) return
    this.#live.lease = undefined
    this.#queue.remove(this.#live)
    this.#queue.enqueue(this.#live)
  }
}
