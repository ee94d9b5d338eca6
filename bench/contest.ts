/** Measures several sides in turns, so that a drift in the machine's speed falls on all alike. */
import type { Dispatcher } from 'undici'
import { connect } from './calls.js'
import { ErrorCount } from './load.js'
import type { Rig, Server } from './rig.js'
import type { Side } from './sides/side.js'
import { cpuMs } from './usage.js'

export interface Rules<S> {
  connections: number
  /** Turns that each side takes before any counts. */
  warmUpTurns: number
  rounds: number
  /** Loads one side for a while, and tells `tally` of each piece of work. */
  turn(side: S, connections: Dispatcher, tally: Tally, urls: string[]): Promise<unknown>
}

export interface Tally {
  successes: number
  /** The time, in ms, of each success, if the load tells it. */
  times: number[]
  errors: ErrorCount
}

export interface Result {
  name: string
  /** For each round, its tally's times. */
  times: number[][]
  /** For each round, the successes a second. */
  rates: number[]
  /** The CPU time of the side's own servers, for each success. */
  cpuMs: number
  errors: number
}

/** Gives a result for each side, in their order. The order of turns reverses every round. */
export async function contest<S extends Pick<Side, 'name' | 'start'>>(
  sides: S[],
  rules: Rules<S>,
  rig: Rig,
  agent: Server,
): Promise<Result[]> {
  const entrants = await Promise.all(
    sides.map(async (side) => {
      const first = await side.start(rig, agent)
      const servers = [first, ...(first.peers ?? [])]
      const urls = servers.map(({ url }) => url)
      const connections = connect(urls, rules.connections)
      const rounds: { successes: number; times: number[]; rate: number }[] = []
      return { side, servers, urls, connections, rounds, errors: new ErrorCount() }
    }),
  )
  async function takeTurn({ side, urls, connections, errors }: (typeof entrants)[number]) {
    const tally: Tally = { successes: 0, times: [], errors }
    const start = performance.now()
    await rules.turn(side, connections, tally, urls)
    return { ...tally, rate: tally.successes / ((performance.now() - start) / 1000) }
  }

  for (const entrant of entrants) {
    for (let turn = 0; turn < rules.warmUpTurns; turn++) await takeTurn(entrant)
  }
  // Read around all the rounds, so that work which a side puts off until after its turn counts.
  const cpuBefore = entrants.map(({ servers }) => cpuOf(servers))
  for (let round = 0; round < rules.rounds; round++) {
    for (const entrant of round % 2 ? entrants.toReversed() : entrants) {
      entrant.rounds.push(await takeTurn(entrant))
    }
  }
  await Promise.all(entrants.map(({ connections }) => connections.close()))

  return entrants.map(({ side, servers, rounds, errors }, at) => ({
    name: side.name,
    times: rounds.map(({ times }) => times),
    rates: rounds.map(({ rate }) => rate),
    cpuMs: (cpuOf(servers) - cpuBefore[at]!) / sum(rounds.map(({ successes }) => successes)),
    errors: errors.count,
  }))
}

/** Does one piece of work, and tallies its time or its error. */
export async function attempt(tally: Tally, work: () => Promise<void>): Promise<void> {
  const start = performance.now()
  try {
    await work()
    tally.successes++
    tally.times.push(performance.now() - start)
  } catch (error) {
    tally.errors.add(error)
  }
}

/** One side's figures over another's, within each round. */
export const ratios = (of: number[], to: number[]): number[] =>
  of.map((figure, round) => figure / to[round]!)

export const errorsOf = (results: Result[]): number => sum(results.map(({ errors }) => errors))

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0)
const cpuOf = (servers: Server[]) => sum(servers.map(({ process }) => cpuMs(process.pid!)))
