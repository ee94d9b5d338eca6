/** Runs the named scenarios, or all, on loopback. docs/performance.md has the method. */
import { availableParallelism, cpus } from 'node:os'
import { Rig } from './rig.js'
import { cancelLatency } from './scenarios/cancel.js'
import { cluster } from './scenarios/cluster.js'
import { paint } from './scenarios/paint.js'
import { throughput } from './scenarios/throughput.js'

const SCENARIOS = new Map([
  ['throughput', throughput],
  ['cluster', cluster],
  ['cancel', cancelLatency],
  ['paint', paint],
])

const names = process.argv.length > 2 ? process.argv.slice(2) : [...SCENARIOS.keys()]
const unknown = names.find((name) => !SCENARIOS.has(name))
if (unknown !== undefined) {
  console.error(
    `There is no scenario "${unknown}". Choose from ${[...SCENARIOS.keys()].join(', ')}.`,
  )
  process.exit(1)
}

console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}`)
const rig = new Rig()
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void rig.close().then(() => process.exit(1)))
}
try {
  const agent = await rig.startProgram('agent')
  for (const name of names) {
    const { errors } = await SCENARIOS.get(name)!(rig, agent)
    // A missed target is a finding. A wrong reply makes the figures worthless.
    if (errors > 0) process.exitCode = 1
  }
} finally {
  await rig.close()
}
