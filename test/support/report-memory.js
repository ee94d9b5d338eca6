// Loaded into a gateway's process. At SIGUSR2 it collects garbage, and logs the bytes that are left.
import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

setFlagsFromString('--expose-gc')
const collect = runInNewContext('gc')

process.on('SIGUSR2', async () => {
  collect()
  // Buffers are freed after the collection that finds them dead.
  await sleep(0)
  collect()
  const { heapUsed, external } = process.memoryUsage()
  console.log(JSON.stringify({ msg: 'memory', bytes: heapUsed + external }))
})
