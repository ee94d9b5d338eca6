/**
 * The line in which new runs wait when they come faster than the gateway can start them.
 *
 * Only a few start in each turn of the event loop. That keeps turns short, so a backlog forms here,
 * where it can be timed, and not in the system's buffers. A line that soon empties was a burst. One
 * that does not is overload, and then whoever has waited too long is refused, as in CoDel.
 */
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { performance } from 'node:perf_hooks'
import { refusal } from '../../protocol/failures.js'
import type { Log } from '../log.js'

const RUNS_PER_TURN = 64
/** How long the line may go without emptying. This and the next two are in the gateway's own work. */
const BURST_MS = 400
/** The longest wait after that. */
const MAX_WAIT_MS = 100
/** No one stall counts for more. */
const MAX_TURN_MS = 100
/** The longest that the line stands still while connections are being accepted. */
const ACCEPTING_MS = 100
/** The first runs are slow because their code is not yet compiled, and none of them is refused. */
const WARM_UP_RUNS = 2_000
/** The log says that the gateway has caught up after this long without a refusal. */
const CALM_MS = 1_000

/** Node announces here each connection that any server of this process accepts. */
const ACCEPTED = 'net.server.socket'

interface Clocks {
  elapsedMs: number
  cpuMs: number
}

function readClocks(): Clocks {
  const { user, system } = process.cpuUsage()
  return { elapsedMs: performance.now(), cpuMs: (user + system) / 1000 }
}

interface Waiter {
  /** What `#workedMs` was when it came. */
  since: number
  resolve(): void
  reject(error: Error): void
}

export class Overload {
  readonly #log: Log
  readonly #readClocks: () => Clocks
  /** Made once, as a stack trace would be the dearest part of a refusal. */
  readonly #refusal = refusal(
    'overloaded',
    'The gateway is getting more runs than it can serve. Try again shortly.',
  )
  readonly #line: Waiter[] = []
  /** The clocks at the end of the last turn, if that left anyone in the line. */
  #clocks?: Clocks
  /** The gateway's own work since the line was last empty. */
  #workedMs = 0
  #movedAt = 0
  #started = 0
  #turn?: { started: number; accepted: boolean }
  #acceptedLastTurn = false
  #calm?: NodeJS.Timeout

  constructor(log: Log, clocks = readClocks) {
    this.#log = log
    this.#readClocks = clocks
    subscribe(ACCEPTED, this.#onAccepted)
  }

  /** Gives nothing if a run may start now. Otherwise it must wait, and may get `overloaded`. */
  admit(): Promise<void> | undefined {
    const turn = this.#thisTurn()
    if (this.#line.length > 0 || this.#acceptedLastTurn || turn.started >= RUNS_PER_TURN) {
      return new Promise((resolve, reject) => {
        this.#line.push({ since: this.#workedMs, resolve, reject })
      })
    }
    turn.started++
    this.#started++
    return undefined
  }

  stop(): void {
    unsubscribe(ACCEPTED, this.#onAccepted)
    clearTimeout(this.#calm)
  }

  readonly #onAccepted = (): void => void (this.#thisTurn().accepted = true)

  #thisTurn() {
    if (!this.#turn) setImmediate(() => this.#endTurn())
    return (this.#turn ??= { started: 0, accepted: false })
  }

  #endTurn(): void {
    const { started, accepted } = this.#turn!
    this.#turn = undefined
    this.#acceptedLastTurn = accepted
    if (this.#line.length > 0) this.#moveLine(RUNS_PER_TURN - started, accepted)
    if (this.#line.length > 0 || accepted) this.#thisTurn()
  }

  #moveLine(room: number, accepted: boolean): void {
    const now = this.#readClocks()
    if (!this.#clocks) this.#movedAt = now.elapsedMs
    else if (this.#started >= WARM_UP_RUNS) this.#workedMs += workBetween(this.#clocks, now)
    this.#clocks = now
    if (this.#workedMs > BURST_MS) this.#refuseLate()

    // Node accepts one connection in each turn. Turns that start no run are quick, and so bring in
    // the callers who still wait in the system's queue.
    if (!accepted || now.elapsedMs - this.#movedAt >= ACCEPTING_MS) {
      this.#movedAt = now.elapsedMs
      for (const waiter of this.#line.splice(0, room)) {
        this.#started++
        waiter.resolve()
      }
    }
    if (this.#line.length > 0) return
    this.#clocks = undefined
    this.#workedMs = 0
  }

  #refuseLate(): void {
    const inTime = this.#line.findIndex(({ since }) => this.#workedMs - since <= MAX_WAIT_MS)
    if (inTime === 0) return
    const late = this.#line.splice(0, inTime === -1 ? Infinity : inTime)
    for (const waiter of late) waiter.reject(this.#refusal)
    if (this.#calm) return void this.#calm.refresh()
    this.#log.warn('the gateway is falling behind, and refuses some new runs')
    this.#calm = setTimeout(() => {
      this.#calm = undefined
      this.#log.info('the gateway has caught up')
    }, CALM_MS).unref()
  }
}

/** Only the gateway's own work counts: refusing runs does not help a machine that sleeps or starves. */
const workBetween = (before: Clocks, now: Clocks): number =>
  Math.min(now.cpuMs - before.cpuMs, now.elapsedMs - before.elapsedMs, MAX_TURN_MS)
