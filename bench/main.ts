/** Runs every scenario against every side, on loopback. docs/performance.md has the method. */
import { availableParallelism, cpus } from 'node:os'
import { Rig } from './rig.js'
import { cancelLatency } from './scenarios/cancel.js'
import { throughput } from './scenarios/throughput.js'

const SCENARIOS = [throughput, cancelLatency]

console.log(`Node ${process.version}, ${availableParallelism()} × ${cpus()[0]?.model}`)
const rig = new Rig()
for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => void rig.close().then(() => process.exit(1)))
}
try {
  const agent = await rig.startProgram('agent')
  for (const scenario of SCENARIOS) {
    const { errors } = await scenario(rig, agent)
    // A missed target is a finding. A wrong reply makes the figures worthless.
    if (errors > 0) process.exitCode = 1
  }
} finally {
  await rig.close()
}
