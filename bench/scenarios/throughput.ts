import { connect } from '../calls.js'
import { ErrorCount, measureRate } from '../load.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Rig, Scenario, Server } from '../rig.js'
import { bareProxy } from '../sides/bare-proxy.js'
import { paperclip } from '../sides/paperclip.js'
import type { Side } from '../sides/side.js'

/** The first is the one that the others are compared with. */
const SIDES = [bareProxy, paperclip]
const CONNECTIONS = 64
const WARM_UP_MS = 4_000
const ROUNDS = 7
const ROUND_MS = 1_500
const TARGET_RATIO = 0.4

export const throughput: Scenario = async (rig, agent) => {
  const entrants = await Promise.all(SIDES.map((side) => enter(side, rig, agent)))
  for (const entrant of entrants) await entrant.measure(WARM_UP_MS)
  for (let round = 0; round < ROUNDS; round++) {
    // Taking turns to go first spreads any drift in the machine's speed over all sides.
    for (const entrant of round % 2 ? entrants.toReversed() : entrants) {
      entrant.rates.push(await entrant.measure(ROUND_MS))
    }
  }
  await Promise.all(entrants.map(({ connections }) => connections.close()))

  const ratios = (rates: number[]) => rates.map((rate, round) => rate / entrants[0]!.rates[round]!)
  printTable(
    `Runs a second at ${CONNECTIONS} connections: median (lowest–highest) of ${ROUNDS} rounds`,
    entrants.map(({ side, rates, errors }) => ({
      Side: side.name,
      'Runs a second': withSpread(rates, 0),
      'Of the bare proxy': withSpread(ratios(rates), 2),
      Errors: errors.count,
    })),
  )
  const ours = entrants.find(({ side }) => side === paperclip)!
  printTarget(`${TARGET_RATIO} of the bare proxy`, median(ratios(ours.rates)) >= TARGET_RATIO)
  return { errors: entrants.reduce((sum, { errors }) => sum + errors.count, 0) }
}

async function enter(side: Side, rig: Rig, agent: Server) {
  const connections = connect((await side.start(rig, agent)).url, CONNECTIONS)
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
