/** Times a side's echoes, one at a time. */
import type { Dispatcher } from 'undici'
import { attempt, ratios, type Result, type Rules } from './contest.js'
import { median, percentile, printTable, withSpread } from './report.js'
import type { Side } from './sides/side.js'

const CALLS_A_TURN = 200
const GIVE_UP_AFTER_ERRORS = 3

let calls = 0

export async function checkEcho(side: Side, connections: Dispatcher): Promise<void> {
  // No two texts are alike, so a cached or misdelivered reply is an error.
  const text = `call ${calls++}`
  const reply = await side.echo(connections, text)
  if (reply !== text) throw new Error(`${side.name} echoed "${text}" as ${JSON.stringify(reply)}`)
}

export const oneAtATime: Rules<Side> = {
  connections: 1,
  warmUpTurns: 15,
  rounds: 15,
  async turn(side, connections, tally) {
    for (let call = 0; call < CALLS_A_TURN && tally.errors.count < GIVE_UP_AFTER_ERRORS; call++) {
      await attempt(tally, () => checkEcho(side, connections))
    }
  },
}

/** One side's median time over another's, within each round. */
export const timeRatios = (of: Result, to: Result): number[] =>
  ratios(of.times.map(median), to.times.map(median))

export function printTimes(results: Result[], base: Result, baseColumn: string): void {
  printTable(
    `One call at a time: median (lowest–highest) of ${oneAtATime.rounds} rounds of ${CALLS_A_TURN} calls`,
    results.map((result) => ({
      Side: result.name,
      'Median, ms': withSpread(result.times.map(median), 2),
      'p99, ms': percentile(result.times.flat(), 99).toFixed(1),
      [baseColumn]: withSpread(timeRatios(result, base), 2),
      Errors: result.errors,
    })),
  )
}
