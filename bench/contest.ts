/** Measures several sides in turns, so that a drift in the machine's speed falls on all alike. */
import { connect } from './calls.js'
import { ErrorCount, measureRate } from './load.js'
import type { Rig, Server } from './rig.js'
import type { Side } from './sides/side.js'

export const CONNECTIONS = 64
export const ROUNDS = 7
const WARM_UP_MS = 4_000
const ROUND_MS = 1_500

export interface Result {
  side: Side
  /** Runs a second, in each round. */
  rates: number[]
  errors: number
}

export async function contest(sides: Side[], rig: Rig, agent: Server): Promise<Result[]> {
  const entrants = await Promise.all(sides.map((side) => enter(side, rig, agent)))
  for (const entrant of entrants) await entrant.measure(WARM_UP_MS)
  for (let round = 0; round < ROUNDS; round++) {
    for (const entrant of round % 2 ? entrants.toReversed() : entrants) {
      entrant.rates.push(await entrant.measure(ROUND_MS))
    }
  }
  await Promise.all(entrants.map(({ connections }) => connections.close()))
  return entrants.map(({ side, rates, errors }) => ({ side, rates, errors: errors.count }))
}

/** One side's rate over another's, within each round. */
export const ratios = (of: Result, to: Result): number[] =>
  of.rates.map((rate, round) => rate / to.rates[round]!)

async function enter(side: Side, rig: Rig, agent: Server) {
  const { url, peers = [] } = await side.start(rig, agent)
  const connections = connect([url, ...peers], CONNECTIONS)
  const errors = new ErrorCount()
  let calls = 0
  async function call(): Promise<void> {
    // No two texts are alike, so a cached or misdelivered reply is an error.
    const text = `call ${calls++}`
    const reply = await side.echo(connections, text)
    if (reply !== text) throw new Error(`${side.name} echoed "${text}" as ${JSON.stringify(reply)}`)
  }
  const measure = (durationMs: number) =>
    measureRate(call, { concurrency: CONNECTIONS, durationMs, errors })
  return { side, connections, errors, measure, rates: [] as number[] }
}
