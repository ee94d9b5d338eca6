/** The long chaos run. docs/guarantees.md has the method. */
import { randomInt } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { runChaos } from './chaos.js'
import { check } from './check.js'
import { cluster } from './cluster.js'
import { figures } from './figures.js'
import { oneGateway } from './one-gateway.js'

const ONE_GATEWAY = {
  startSystem: oneGateway,
  runs: 10_000,
  faults: {
    kill_gateway: 55,
    kill_resumable: 15,
    kill_plain: 15,
    kill_stdio: 15,
    stop_gateway: 5,
    cut_callers: 20,
    cut_agents: 25,
  },
}
const CLUSTER = {
  startSystem: cluster,
  runs: 2_400,
  faults: {
    kill_node: 8,
    stop_next_node: 3,
    short_pause: 4,
    long_pause: 5,
    kill_redis: 5,
    kill_resumable: 1,
    kill_plain: 1,
    kill_stdio: 1,
    cut_callers: 1,
    cut_agents: 2,
  },
}

function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number of at most 15 digits.')
}

const options = new Command('npm run chaos --')
  .option('--seed <number>', 'repeat the work and the faults of an earlier run', wholeNumber)
  .option('--cluster', 'test three gateways on one Redis, behind nginx')
  .parse()
  .opts()
const seed = options.seed ?? randomInt(1e9)
const setup = options.cluster ? CLUSTER : ONE_GATEWAY

const folder = mkdtempSync(join(tmpdir(), 'paperclip-chaos-'))
const stop = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort())
console.log(`Seed ${seed}. Unless the run passes, its store and logs stay in ${folder}`)

const began = Date.now()
const seconds = () => Math.round((Date.now() - began) / 1000)
const history = await runChaos({
  seed,
  ...setup,
  folder,
  signal: stop.signal,
  onRound: (done, all) => done % 10 === 0 && console.log(`${done}/${all} faults, ${seconds()} s`),
}).catch((error) => {
  console.error(stop.signal.aborted ? 'Stopped.' : error)
  process.exit(1)
})

const { endings, ...totals } = figures(history)
console.table({ ...setup.faults, ...totals, seconds: seconds() })
console.table(endings)

const violations = check(history)
for (const { rule, id, detail } of violations.slice(0, 20)) console.log(`${rule} ${id}: ${detail}`)
console.log(`${violations.length} violations.`)
if (violations.length === 0) rmSync(folder, { recursive: true })
else {
  writeFileSync(join(folder, 'history.json'), JSON.stringify({ violations, ...history }))
  process.exitCode = 1
}
