/**
 * Counts endings and refusals in memory, and adds them to the store's counters every two seconds.
 * Nothing is counted twice. A kill loses the counts in memory, and a write that fails loses its own.
 */
import { PaperclipError } from '../../protocol/failures.js'
import type { Log } from '../log.js'
import { latencyOf } from '../runs/clock.js'
import type { Run } from '../runs/run.js'
import type { Counter } from '../stores/counter-store.js'
import type { Store } from '../stores/store.js'
import { readActivity, type Activity } from './report.js'
import {
  latencyClassOf,
  MINUTE_MS,
  PERIOD_NAMES,
  seriesOf,
  untilOf,
  type CounterName,
  type Outcome,
  type Period,
} from './series.js'

const FLUSH_MS = 2_000

interface Tally {
  minute: number
  agentId: string | undefined
  name: CounterName
  count: number
}

export class ActivityCounts {
  readonly #store: Pick<Store, 'counters' | 'healthy'>
  readonly #log: Log
  readonly #unwritten = new Map<string, Tally>()
  #written = Promise.resolve()
  #timer?: NodeJS.Timeout
  #stopped = false

  constructor(store: Pick<Store, 'counters' | 'healthy'>, log: Log) {
    this.#store = store
    this.#log = log
  }

  ended(run: Pick<Run, 'header' | 'state'>): void {
    const { status, partial, ended_at } = run.state
    const { agent_id } = run.header
    this.#count(ended_at!, agent_id, partial ? 'partial' : (status as Outcome))
    if (status !== 'cancelled')
      this.#count(ended_at!, agent_id, `latency:${latencyClassOf(latencyOf(run))}`)
  }

  /** `agentId` must be that of a configured agent, so that no caller can multiply the counters. */
  refused(agentId: string | undefined, error: unknown): void {
    const code = error instanceof PaperclipError ? error.code : 'internal'
    this.#count(Date.now(), agentId, `refused:${code}:${agentId ?? ''}`)
  }

  async report(period: Period, agentId?: string): Promise<Activity> {
    await this.#flush()
    return readActivity(this.#store.counters, period, agentId, Date.now())
  }

  stop(): Promise<void> {
    this.#stopped = true
    return this.#flush()
  }

  #count(time: number, agentId: string | undefined, name: CounterName): void {
    const minute = Math.floor(time / MINUTE_MS)
    const key = `${minute} ${agentId} ${name}`
    const tally = this.#unwritten.get(key)
    if (tally) tally.count++
    else this.#unwritten.set(key, { minute, agentId, name, count: 1 })
    this.#flushLater()
  }

  #flushLater(): void {
    if (!this.#stopped) this.#timer ??= setTimeout(() => void this.#flush(), FLUSH_MS).unref()
  }

  #flush(): Promise<void> {
    clearTimeout(this.#timer)
    this.#timer = undefined
    return (this.#written = this.#written
      .then(() => this.#write())
      .catch((err: unknown) => this.#log.debug({ err }, 'counts for the charts were lost')))
  }

  async #write(): Promise<void> {
    if (this.#unwritten.size === 0) return
    if (!this.#store.healthy) return this.#flushLater()
    const counters = toCounters(this.#unwritten.values())
    this.#unwritten.clear()
    await this.#store.counters.add(counters)
  }
}

/** A tally counts in each period, for its own agent and for all. */
function toCounters(tallies: Iterable<Tally>): Counter[] {
  const counters = new Map<string, Counter>()
  for (const { minute, agentId, name, count } of tallies) {
    for (const period of PERIOD_NAMES) {
      const until = untilOf(period, minute * MINUTE_MS)
      for (const series of new Set([seriesOf(period), seriesOf(period, agentId)])) {
        const key = `${until} ${series} ${name}`
        counters.set(key, { until, series, name, count: count + (counters.get(key)?.count ?? 0) })
      }
    }
  }
  return [...counters.values()]
}
