/** Notices that the gateway is falling behind, and rations new runs until it has caught up. */
import { performance } from 'node:perf_hooks'
import { refusal } from '../../protocol/failures.js'
import type { Log } from '../log.js'

const SAMPLE_MS = 100
const LAG_MS = 50
/** Longer than a burst that the gateway can simply work through. */
const SUSTAINED_MS = 4_000
/** No one stall counts for more, and strain rises no further than this past `SUSTAINED_MS`. */
const STEP_MS = 1_000
/** How much faster an idle gateway recovers than a busy one that keeps up. */
const IDLE_WEIGHT = 4
/** Bounds the work of a turn, and so its lag. This many callers who wait for replies lose nothing. */
const RUNS_PER_TURN = 100

/** What happened between two ticks of a timer that asked for `SAMPLE_MS`. */
export interface Sample {
  elapsedMs: number
  cpuMs: number
  /** How long the event loop had nothing to do. */
  idleMs: number
  refused: boolean
}

/** Strain is the time for which the gateway has lagged, less the time that it has had to recover. */
export function nextStrain(strain: number, { elapsedMs, cpuMs, idleMs, refused }: Sample): number {
  const workedMs = Math.min(cpuMs, elapsedMs - idleMs)
  // Only the gateway's own work counts: refusing runs does not help a machine that sleeps or starves.
  const lagMs = (elapsedMs - SAMPLE_MS) * (workedMs / elapsedMs)
  // Refusals hide the lag that would be there without them.
  return lagMs > LAG_MS || refused
    ? Math.min(strain + Math.min(workedMs, STEP_MS), SUSTAINED_MS + STEP_MS)
    : Math.max(strain - elapsedMs - idleMs * IDLE_WEIGHT, 0)
}

export const isOverloaded = (strain: number): boolean => strain >= SUSTAINED_MS

function readClocks() {
  const { user, system } = process.cpuUsage()
  return {
    at: performance.now(),
    cpu: (user + system) / 1000,
    idle: performance.eventLoopUtilization().idle,
  }
}

export class Overload {
  readonly #log: Log
  readonly #timer = setInterval(() => this.#sample(), SAMPLE_MS).unref()
  /** Made once, as a stack trace would be the dearest part of a refusal. */
  readonly #refusal = refusal(
    'overloaded',
    'The gateway is getting more runs than it can serve. Try again shortly.',
  )
  #clocks = readClocks()
  #strain = 0
  #refused = false
  #thisTurn = 0

  constructor(log: Log) {
    this.#log = log
  }

  /** Throws `overloaded` if there is no room for one more run now. */
  admit(): void {
    if (!isOverloaded(this.#strain)) return
    if (this.#thisTurn++ === 0) setImmediate(() => (this.#thisTurn = 0))
    if (this.#thisTurn <= RUNS_PER_TURN) return
    this.#refused = true
    throw this.#refusal
  }

  stop(): void {
    clearInterval(this.#timer)
  }

  #sample(): void {
    const [before, now] = [this.#clocks, readClocks()]
    const was = isOverloaded(this.#strain)
    this.#strain = nextStrain(this.#strain, {
      elapsedMs: now.at - before.at,
      cpuMs: now.cpu - before.cpu,
      idleMs: now.idle - before.idle,
      refused: this.#refused,
    })
    this.#clocks = now
    this.#refused = false
    if (isOverloaded(this.#strain) === was) return
    if (was) this.#log.info('the gateway has caught up')
    else this.#log.warn('the gateway is falling behind, and rations new runs')
  }
}
