import { call } from '../calls.js'
import { attempt, contest, errorsOf, ratios, type Rules } from '../contest.js'
import { postgresFolder } from '../../test/support/postgres-programs.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Scenario } from '../rig.js'
import { paperclip, withFullSync } from '../sides/paperclip.js'
import type { Side } from '../sides/side.js'

const TURN_MS = 3_000
const TARGET_RATIO = 5

type Engine = Pick<Side, 'name' | 'start'>

const dbos: Engine = {
  name: 'DBOS, PostgreSQL',
  start: async (rig) => rig.startProgram('dbos', await rig.startPostgres()),
}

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
  if (!postgresFolder) {
    console.log('\nSkipped durable: install PostgreSQL, as with "apt install postgresql".')
    return { errors: 0 }
  }
  const agent = await rig.startProgram('durable-agent')
  const results = await contest([dbos, paperclip, withFullSync], rules, rig, agent)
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
  const met = errors === 0 && median(ofDbos[1]!) >= TARGET_RATIO
  printTarget(`SQLite at ${TARGET_RATIO} times the rate of DBOS`, met)
  return { errors }
}
