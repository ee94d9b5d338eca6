import { call } from '../calls.js'
import { attempt, contest, errorsOf, ratios, type Rules } from '../contest.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Rig, Scenario } from '../rig.js'
import { onPostgres, paperclip, withFullSync } from '../sides/paperclip.js'
import type { Side } from '../sides/side.js'

const TURN_MS = 3_000

type Engine = Pick<Side, 'name' | 'start'>

const dbos = (url: string): Engine => ({
  name: 'DBOS, PostgreSQL',
  start: (rig) => rig.startProgram('dbos', url),
})

let calls = 0

/** Not `wrk`, which drops the calls under way when a turn ends: a third of a slow side's work. */
const rules: Rules<Engine> = {
  connections: 64,
  warmUpTurns: 3,
  rounds: 5,
  turn(_side, connections, tally) {
    const end = performance.now() + TURN_MS
    async function tenSteps(): Promise<void> {
      const text = `call ${calls++}`
      const reply = await call<{ text: string }>(connections, 'ten_steps', { text })
      if (reply.text !== text) throw new Error(`"${text}" did not come back`)
    }
    async function loop(): Promise<void> {
      while (performance.now() < end) await attempt(tally, tenSteps)
    }
    return Promise.all(Array.from({ length: this.connections }, loop))
  },
}

export const durable: Scenario = async (rig) => {
  const { errors, compare } = await raceDbos(rig, await rig.startPostgres(), [
    paperclip,
    withFullSync,
  ])
  compare('SQLite', paperclip, 5)
  return { errors }
}

/** Measures DBOS and Paperclip on this one server, and any other sides, and prints their table. */
export async function raceDbos(rig: Rig, url: string, others: Engine[] = []) {
  const postgres = onPostgres(url)
  const sides = [dbos(url), postgres, ...others]
  const results = await contest(sides, rules, rig, await rig.startProgram('durable-agent'))
  const ofDbos = results.map(({ rates }) => ratios(rates, results[0]!.rates))
  printTable(
    `Ten-step runs at ${rules.connections} connections: median (lowest–highest) of ${rules.rounds} rounds`,
    results.map(({ name, rates, times, errors }, at) => ({
      Side: name,
      'Runs a second': withSpread(rates, 0),
      'Of DBOS': withSpread(ofDbos[at]!, 1),
      'A run, median': `${median(times.flat()).toFixed(0)} ms`,
      Errors: errors,
    })),
  )
  const errors = errorsOf(results)
  function compare(name: string, side: Engine, least: number): void {
    const met = errors === 0 && median(ofDbos[sides.indexOf(side)]!) >= least
    printTarget(`${name} at ${least} times the rate of DBOS`, met)
  }
  compare('PostgreSQL', postgres, 3)
  return { errors, compare }
}
