/** Loads a side with `wrk`, which takes far less of the shared cores than a load written for Node. */
import { execFile, spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import type { Rules, Tally } from './contest.js'
import type { Side, WrkCall } from './sides/side.js'

const SCRIPT = fileURLToPath(new URL('echo.lua', import.meta.url))
const TURN_SECONDS = 2

export const hasWrk = (): boolean => !spawnSync('wrk', ['--help']).error

export const manyAtOnce: Rules<Side> = {
  connections: 64,
  warmUpTurns: 3,
  rounds: 7,
  turn(side, _connections, tally, urls) {
    return Promise.all(urls.map((url) => wrk(url, side.wrk, this.connections / urls.length, tally)))
  },
}

async function wrk(url: string, call: WrkCall, connections: number, tally: Tally): Promise<void> {
  const headers = ['content-type: application/json', ...(call.headers ?? [])]
  const { stdout } = await promisify(execFile)('wrk', [
    ...['--threads', '1', '--connections', String(connections)],
    ...['--duration', `${TURN_SECONDS}s`, '--timeout', '10s', '--script', SCRIPT],
    ...headers.flatMap((header) => ['--header', header]),
    ...[new URL(call.path, url).href, '--', call.body, call.reply],
  ])
  const [report, right, wrong, lost] = /^Tally: (\d+) right, (\d+) wrong, (\d+) lost.*/ms.exec(
    stdout,
  )!
  tally.successes += Number(right)
  tally.errors.add(report, Number(wrong) + Number(lost))
}
