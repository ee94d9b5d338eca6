import { CONNECTIONS, contest, ratios, ROUNDS } from '../contest.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Scenario } from '../rig.js'
import { bareProxy } from '../sides/bare-proxy.js'
import { paperclip } from '../sides/paperclip.js'

const TARGET_RATIO = 0.4

export const throughput: Scenario = async (rig, agent) => {
  const results = await contest([bareProxy, paperclip], rig, agent)
  const [bare, ours] = [results[0]!, results[1]!]
  printTable(
    `Runs a second at ${CONNECTIONS} connections: median (lowest–highest) of ${ROUNDS} rounds`,
    results.map((result) => ({
      Side: result.side.name,
      'Runs a second': withSpread(result.rates, 0),
      'Of the bare proxy': withSpread(ratios(result, bare), 2),
      Errors: result.errors,
    })),
  )
  printTarget(`${TARGET_RATIO} of the bare proxy`, median(ratios(ours, bare)) >= TARGET_RATIO)
  return { errors: results.reduce((sum, { errors }) => sum + errors, 0) }
}
