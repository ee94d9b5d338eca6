/** The long chaos run. docs/guarantees.md has the method. */
import { randomInt } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { runChaos } from './chaos.js'
import { check } from './check.js'
import { figures } from './figures.js'
import { oneGateway } from './one-gateway.js'

const RUNS = 10_000
const FAULTS = {
  kill_gateway: 55,
  kill_resumable: 15,
  kill_plain: 15,
  kill_stdio: 15,
  stop_gateway: 5,
  cut_callers: 20,
  cut_agents: 25,
}

function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number of at most 15 digits.')
}

const { seed = randomInt(1e9) } = new Command('npm run chaos --')
  .option('--seed <number>', 'repeat the work and the faults of an earlier run', wholeNumber)
  .parse()
  .opts()

const folder = mkdtempSync(join(tmpdir(), 'paperclip-chaos-'))
const stop = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort())
console.log(`Seed ${seed}. Unless the run passes, its store and logs stay in ${folder}`)

const began = Date.now()
const seconds = () => Math.round((Date.now() - began) / 1000)
const history = await runChaos({
  seed,
  runs: RUNS,
  faults: FAULTS,
  startSystem: oneGateway,
  folder,
  signal: stop.signal,
  onRound: (done, all) => done % 10 === 0 && console.log(`${done}/${all} faults, ${seconds()} s`),
}).catch((error) => {
  console.error(stop.signal.aborted ? 'Stopped.' : error)
  process.exit(1)
})

const { endings, ...totals } = figures(history)
console.table({ ...FAULTS, ...totals, seconds: seconds() })
console.table(endings)

const violations = check(history)
for (const { rule, id, detail } of violations.slice(0, 20)) console.log(`${rule} ${id}: ${detail}`)
console.log(`${violations.length} violations.`)
if (violations.length === 0) rmSync(folder, { recursive: true })
else {
  writeFileSync(join(folder, 'history.json'), JSON.stringify({ violations, ...history }))
  process.exitCode = 1
}
