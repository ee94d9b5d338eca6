/** Runs the named scenarios, or all but the soak, on loopback. docs/reference/performance.md has the method. */
import { availableParallelism, cpus } from 'node:os'
import { parseArgs } from 'node:util'
import { postgresFolder } from '../test/support/postgres-programs.js'
import { Rig } from './rig.js'
import { cancelLatency } from './scenarios/cancel.js'
import { conversations } from './scenarios/conversations.js'
import { durable } from './scenarios/durable.js'
import { fairness } from './scenarios/fairness.js'
import { files, filesOnS3 } from './scenarios/files.js'
import { history, historyOnPostgres } from './scenarios/history.js'
import { latency } from './scenarios/latency.js'
import { live } from './scenarios/live.js'
import { overload } from './scenarios/overload.js'
import { paint } from './scenarios/paint.js'
import { parked } from './scenarios/parked.js'
import { postgres } from './scenarios/postgres.js'
import { size } from './scenarios/size.js'
import { soak } from './scenarios/soak.js'
import { stdio } from './scenarios/stdio.js'
import { steps } from './scenarios/steps.js'
import { streaming } from './scenarios/streaming.js'
import { headline, throughput } from './scenarios/throughput.js'
import { hasWrk } from './wrk.js'

const { values, positionals } = parseArgs({
  options: { chart: { type: 'boolean' }, minutes: { type: 'string' } },
  allowPositionals: true,
})

const SCENARIOS = new Map([
  ['headline', headline],
  ['throughput', throughput(values)],
  ['latency', latency],
  ['streaming', streaming],
  ['stdio', stdio],
  ['cancel', cancelLatency],
  ['paint', paint],
  ['live', live],
  ['overload', overload],
  ['history', history],
  ['size', size],
  ['durable', durable],
  ['postgres', postgres],
  ['postgres-history', historyOnPostgres],
  ['steps', steps],
  ['parked', parked],
  ['conversations', conversations],
  ['fairness', fairness],
  ['files', files],
  ['files-s3', filesOnS3],
  ['soak', soak(values)],
])

// The soak takes ten minutes, so it runs only when it is named.
const usual = [...SCENARIOS.keys()].filter((name) => name !== 'soak')
const names = positionals.length > 0 ? positionals : usual
const unknown = names.find((name) => !SCENARIOS.has(name))
if (unknown !== undefined) {
  console.error(
    `There is no scenario "${unknown}". Choose from ${[...SCENARIOS.keys()].join(', ')}.`,
  )
  process.exit(1)
}
const needsWrk = names.find((name) => ['headline', 'throughput', 'postgres'].includes(name))
if (needsWrk && !hasWrk()) {
  console.error(
    `The scenario "${needsWrk}" needs wrk on PATH. Install it, as with "apt install wrk" or "brew install wrk".`,
  )
  process.exit(1)
}

console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}`)
let rig: Rig
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void rig.close().then(() => process.exit(1)))
}
for (const name of names) {
  if (!postgresFolder && /^(durable|postgres)/.test(name)) {
    console.log(`\nSkipped ${name}: install PostgreSQL, as with "apt install postgresql".`)
    continue
  }
  // A rig for each, so that no scenario shares the machine with the servers of an earlier one.
  rig = new Rig()
  try {
    const { errors } = await SCENARIOS.get(name)!(rig, await rig.startProgram('agent'))
    // A missed target is a finding. A wrong reply makes the figures worthless.
    if (errors > 0) process.exitCode = 1
  } finally {
    await rig.close()
  }
}
