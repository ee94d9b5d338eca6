/** The durable side of the store, which outlives a gateway. */
import { clockOf } from '../../src/gateway/runs/clock.js'
import type { Clock } from '../../src/gateway/runs/machine/types.js'
import type { Entry, Run, RunState } from '../../src/gateway/runs/run.js'
import type { Numbered } from '../../src/gateway/stores/paging.js'
import type { OutboxMessage } from '../../src/gateway/stores/store.js'
import { isEnding, type Event } from '../chaos/check.js'
import { checkLimits } from './check-scheduling.js'
import type { Simulation } from './simulation.js'

export interface StoredRun extends Numbered {
  children: StoredRun[]
  answer?: unknown
}

export class Store {
  readonly runs = new Map<string, StoredRun>()
  /** The runs that have not ended. */
  readonly live = new Set<StoredRun>()
  readonly outbox = new Map<string, OutboxMessage>()
  readonly #sim: Simulation
  #failingUntil = 0
  readonly #batch: (() => void)[] = []
  #commitIsDue = false

  constructor(sim: Simulation) {
    this.#sim = sim
  }

  /** Reads fail for as long as commits do, and until the commits that were held back are in. */
  get failing(): boolean {
    return this.#failingUntil > 0
  }

  fail(ms: number): void {
    const now = this.#sim.clock.now()
    this.#failingUntil = Math.max(this.#failingUntil, now + ms)
    this.#sim.history.outages.push([now, now + ms])
    this.write(() => {})
  }

  /** Calls `change` at the moment when it becomes durable. Writes are kept in order. */
  write(change: () => void): void {
    this.#batch.push(change)
    if (this.#commitIsDue) return
    this.#commitIsDue = true
    this.#sim.clock.after(this.#sim.random.latency(), () => this.#commit())
  }

  /** The gateway has died. The first of its last writes may be durable, though it never hears so. */
  crash(): void {
    const { random, history } = this.#sim
    const batch = this.#batch.splice(0)
    const kept = this.failing ? 0 : random.between(0, batch.length)
    for (const change of batch.slice(0, kept)) change()
    history.count('lost writes', batch.length - kept)
  }

  insert({ n, header, state }: Numbered, entries: readonly Entry[]): void {
    const run = { n, header, state, signals: {}, children: [] }
    this.runs.set(header.id, run)
    this.live.add(run)
    if (header.parent) this.runs.get(header.parent.id)!.children.push(run)
    Object.assign(this.#sim.history.of(header.id), { stored: [], created_at: header.created_at })
    this.update(header.id, entries, state)
  }

  update(id: string, entries: readonly Entry[], state: RunState): void {
    const { history, callers } = this.#sim
    const run = this.runs.get(id)!
    const begins = state.sent && !run.state.sent
    run.state = state
    if (begins) history.violations.push(...checkLimits(run, this.live))
    for (const { json } of entries) {
      const event: Event = JSON.parse(json)
      history.of(id).stored!.push(event)
      history.note(id, 'journal', json)
      if (isEnding(event)) this.live.delete(run)
      callers.see(id, event)
    }
  }

  /** The clock of a run, whose holder may know more of its state than is stored. */
  clockOf(run: Pick<Run, 'header' | 'state'>): Clock {
    const family = [run]
    for (const { header } of family) family.push(...(this.runs.get(header.id)?.children ?? []))
    return clockOf(family, this.#sim.clock.now())
  }

  #commit(): void {
    const { clock, history } = this.#sim
    if (clock.now() < this.#failingUntil) {
      history.count('failed commits')
      clock.after(100, () => this.#commit())
      return
    }
    this.#failingUntil = 0
    this.#commitIsDue = false
    for (const change of this.#batch.splice(0)) change()
  }
}
