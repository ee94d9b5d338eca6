/** The long chaos run. docs/reference/guarantees.md has the method. */
import { randomInt } from 'node:crypto'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Command, InvalidArgumentError } from 'commander'
import { PLAIN, runChaos } from './chaos.js'
import { check } from './check.js'
import { cluster, postgresCluster } from './cluster.js'
import { check as checkDurable } from './durable/check.js'
import { figures as durableFigures } from './durable/figures.js'
import { DURABLE } from './durable/workload.js'
import { checkEffects, effectFigures } from './effects/check.js'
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
    receiver_outage: 5,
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
    receiver_outage: 2,
  },
}

const DURABLE_AGENT_FAULTS = {
  kill_ts_http: 40,
  kill_ts_stdio: 45,
  kill_py_http: 40,
  kill_py_stdio: 70,
  deploy_ts_http: 4,
  deploy_ts_stdio: 4,
  deploy_py_http: 4,
  deploy_py_stdio: 4,
  cut_agents: 5,
}
const DURABLE_ONE_GATEWAY = {
  startSystem: oneGateway,
  runs: 10_000,
  faults: { ...DURABLE_AGENT_FAULTS, kill_gateway: 8, stop_gateway: 2, cut_callers: 3 },
}
const DURABLE_CLUSTER = {
  startSystem: cluster,
  runs: 10_000,
  faults: {
    ...DURABLE_AGENT_FAULTS,
    kill_node: 6,
    stop_next_node: 2,
    long_pause: 2,
    kill_redis: 2,
  },
}

/** The same cluster on PostgreSQL, which meets each of its own faults as often as Redis is killed. */
function onPostgres({ runs, faults: { kill_redis: times, ...others } }: any) {
  const own = ['crash', 'restart', 'cut', 'silence'].map((how) => [`${how}_postgres`, times])
  return { startSystem: postgresCluster, runs, faults: { ...others, ...Object.fromEntries(own) } }
}

const KINDS = {
  plain: { work: PLAIN, check, figures, setups: [ONE_GATEWAY, CLUSTER] },
  durable: {
    work: DURABLE,
    check: checkDurable,
    figures: durableFigures,
    setups: [DURABLE_ONE_GATEWAY, DURABLE_CLUSTER],
  },
}

function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text)
  throw new InvalidArgumentError('It must be a whole number of at most 15 digits.')
}

const options = new Command('npm run chaos --')
  .option('--seed <number>', 'repeat the work and the faults of an earlier run', wholeNumber)
  .option('--cluster', 'test three gateways on one Redis, behind nginx')
  .option('--postgres', 'test the same cluster on PostgreSQL')
  .option('--durable', 'run durable actions, on TypeScript and Python agents')
  .option('--percent <number>', 'do this share of the runs and of each fault', wholeNumber, 100)
  .parse()
  .opts()
const seed = options.seed ?? randomInt(1e9)
const kind: any = options.durable ? KINDS.durable : KINDS.plain
const whole = options.postgres ? onPostgres(kind.setups[1]) : kind.setups[options.cluster ? 1 : 0]
const share = (count: number) => Math.ceil((count * options.percent) / 100)
const faults = Object.entries<number>(whole.faults).map(([name, times]) => [name, share(times)])
const setup = { ...whole, runs: share(whole.runs), faults: Object.fromEntries(faults) }

const folder = mkdtempSync(join(tmpdir(), 'paperclip-chaos-'))
const stop = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stop.abort())
console.log(`Seed ${seed}. Unless the run passes, its store and logs stay in ${folder}`)

const began = Date.now()
const seconds = () => Math.round((Date.now() - began) / 1000)
const history = await runChaos<object>(kind.work, {
  seed,
  ...setup,
  folder,
  signal: stop.signal,
  onRound: (done, all) => done % 10 === 0 && console.log(`${done}/${all} faults, ${seconds()} s`),
}).catch((error) => {
  console.error(stop.signal.aborted ? 'Stopped.' : error)
  process.exit(1)
})

const { endings, ...totals } = kind.figures(history)
console.table({ ...setup.faults, ...totals, ...effectFigures(history), seconds: seconds() })
console.table(endings)

const violations = [...kind.check(history), ...checkEffects(history)]
for (const { rule, id, detail } of violations.slice(0, 20)) console.log(`${rule} ${id}: ${detail}`)
console.log(`${violations.length} violations.`)
if (violations.length === 0) rmSync(folder, { recursive: true })
else {
  writeFileSync(join(folder, 'history.json'), JSON.stringify({ violations, ...history }))
  process.exitCode = 1
}
