// Loaded into the gateway. It finds the most CPU time that passed with no turn for a timer, which
// unlike the time on a clock does not grow when other programs hold the processors.
import { existsSync, readFileSync } from 'node:fs'
import { isMainThread } from 'node:worker_threads'

/** Linux tells the main thread's time. Elsewhere the garbage collector's threads count too. */
const SCHEDSTAT = '/proc/self/schedstat'
const cpuMs = existsSync(SCHEDSTAT)
  ? () => parseInt(readFileSync(SCHEDSTAT, 'latin1')) / 1e6
  : () => (process.cpuUsage().user + process.cpuUsage().system) / 1e3

let last = cpuMs()
let longest = 0

function tick() {
  const now = cpuMs()
  longest = Math.max(longest, now - last)
  last = now
}

if (isMainThread) {
  setInterval(tick, 10).unref()
  process.on('disconnect', () => process.exit())
  process.on('message', () => {
    tick()
    process.send(Math.round(longest))
    longest = 0
  })
}
