import { hasEnded, type Entry, type Run, type RunRequest, type RunState } from '../../runs/run.js'
import type { Lease, Debt } from '../wide-store.js'
import { follows } from '../chunks.js'
import { refusedWrite } from '../pending.js'
import type { Commits } from './commits.js'
import type { Line } from './line.js'
import type { LiveRun } from './live-run.js'
import type { Tables } from './tables.js'

export const DEBT = 'debt'
const keyOf = (debt: Debt): string => `${DEBT}:${debt.id}:${debt.attempt}:${debt.created_at}`

export interface Parts {
  tables: Tables
  commits: Commits
  line: Line
}

export class SqliteLease implements Lease {
  readonly run: Run
  readonly epoch: number
  readonly slot: boolean
  readonly #live: LiveRun
  readonly #parts: Parts

  constructor(live: LiveRun, slot: boolean, parts: Parts) {
    this.run = { header: live.header, state: live.state, signals: live.signals }
    this.epoch = ++live.epoch
    this.slot = slot
    this.#live = live
    this.#parts = parts
    live.lease = this
  }

  async request(): Promise<RunRequest> {
    return this.#live.request ?? this.#parts.tables.request(this.#live.n)
  }

  append(entries: readonly Entry[], state: RunState, debt?: Debt): Promise<void> {
    const live = this.#live
    const { commits, line } = this.#parts
    if (live.lease !== this) return refusedWrite(`epoch ${this.epoch} no longer holds the run`)
    if (!follows(live.state, entries, state)) {
      return refusedWrite(`the next seq is ${live.state.last_seq + 1}`)
    }

    live.state = state
    live.unwritten.push(...entries)
    commits.run(live)
    if (debt) commits.note(keyOf(debt), JSON.stringify(debt))
    if (hasEnded(live)) {
      live.lease = undefined
      line.leave(live)
    }
    return live.durable ? commits.eventual : commits.next
  }

  settled(debt: Debt): void {
    this.#parts.commits.note(keyOf(debt), undefined)
  }

  release(): void {
    if (this.#live.lease !== this) return
    this.#live.lease = undefined
    this.#parts.line.leave(this.#live)
    this.#parts.line.join(this.#live)
  }
}
