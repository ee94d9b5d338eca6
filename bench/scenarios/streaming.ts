import type { Dispatcher } from 'undici'
import { post } from '../calls.js'
import { attempt, contest, errorsOf, ratios, type Rules } from '../contest.js'
import { deltaText } from '../contract.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Scenario } from '../rig.js'
import { paperclip } from '../sides/paperclip.js'
import { relay } from '../sides/relay.js'

const RUNS = 100
const DELTAS = 1_000
const TARGET_RATIO = 0.5

const TEXT = '"text":"'
const EXPECTED = Array.from({ length: DELTAS }, (_, index) => `${TEXT}${deltaText(index)}"`)

const rules: Rules<unknown> = {
  connections: RUNS,
  warmUpTurns: 2,
  rounds: 7,
  turn: (_side, connections, tally) =>
    Promise.all(Array.from({ length: RUNS }, () => attempt(tally, () => readRun(connections)))),
}

export const streaming: Scenario = async (rig, agent) => {
  const results = await contest([relay, paperclip], rules, rig, agent)
  const [theirs, ours] = [results[0]!, results[1]!]
  printTable(
    `${RUNS} runs of ${DELTAS} deltas at once: median (lowest–highest) of ${rules.rounds} rounds`,
    results.map(({ name, rates, cpuMs, errors }) => ({
      Side: name,
      'Events a second': withSpread(
        rates.map((runs) => runs * DELTAS),
        0,
      ),
      'Of the relay': withSpread(ratios(rates, theirs.rates), 2),
      'CPU an event': `${((cpuMs * 1000) / DELTAS).toFixed(1)} µs`,
      Errors: errors,
    })),
  )
  const met = median(ratios(ours.rates, theirs.rates)) >= TARGET_RATIO
  printTarget(`${TARGET_RATIO} of the relay`, met)
  return { errors: errorsOf(results) }
}

/** Throws unless each delta comes once, in order. To parse them would cost as much as to relay. */
async function readRun(connections: Dispatcher): Promise<void> {
  const request = { agent_id: 'bench', action: 'stream', input: { count: DELTAS } }
  let seen = 0
  let rest = ''
  let completed = false
  for await (const chunk of await post(connections, 'request', request, 'text/event-stream')) {
    const text = rest + (chunk as Buffer).toString('latin1')
    const lines = text.slice(0, text.lastIndexOf('\n') + 1)
    rest = text.slice(lines.length)
    for (let at = lines.indexOf(TEXT); at >= 0; at = lines.indexOf(TEXT, at + 1)) {
      if (seen === DELTAS || !lines.startsWith(EXPECTED[seen]!, at)) {
        throw new Error(`Delta ${seen} was ${lines.slice(at, lines.indexOf('\n', at))}`)
      }
      seen++
    }
    completed ||= seen === DELTAS && lines.includes('"event":"completed"')
  }
  if (!completed) throw new Error(`A run sent ${seen} of ${DELTAS} deltas, and did not complete.`)
}
