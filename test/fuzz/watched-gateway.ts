import { fork, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { until } from '../chaos/service.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import type { Config } from '../support/gateway.js'

const main =
  process.env.FUZZ_CLI ?? fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const probe = new URL('stall-probe.js', import.meta.url).href

export type WatchedGateway = Awaited<ReturnType<typeof watchedGateway>>

/** `paperclip serve` with a small heap, and the means to learn what harm a message did it. */
export async function watchedGateway(config: Config) {
  let child: ChildProcess
  let closed: Promise<unknown>
  let stderr: string
  let folder: string

  const gateway = {
    url: '',
    /** What was logged since the last `inspect`. */
    logs: [] as any[],
    isAlive: () => child.exitCode === null && child.signalCode === null,

    /** Starts with an empty store, so that the run which killed the last is not resumed. */
    async start() {
      await stop()
      folder = tempFolder()
      const args = ['serve', '--config', writeConfig(config, folder), '--port', '0']
      const execArgv = ['--max-old-space-size=256', '--import', probe]
      child = fork(main, args, { execArgv, silent: true, cwd: folder })
      closed = once(child, 'close').catch(() => {})
      stderr = gateway.url = ''
      child.stderr!.on('data', (chunk) => (stderr += chunk))
      createInterface({ input: child.stdout! }).on('line', (line) => {
        if (!line.endsWith('}')) return
        const entry = JSON.parse(line)
        gateway.logs.push(entry)
        if (entry.msg === 'listening') gateway.url = entry.url
      })
      await until('the gateway', async () => {
        if (!gateway.isAlive()) throw new Error(stderr + JSON.stringify(gateway.logs))
        return gateway.url !== '' && (await fetch(`${gateway.url}/readyz`)).ok
      })
      await longestStall()
    },

    reload(agents: Config) {
      writeConfig({ ...config, agents: { ...config.agents, ...agents } }, folder)
      child.kill('SIGHUP')
    },

    /** What has happened since the last call. */
    async inspect() {
      const stall = await longestStall()
      const internal = gateway.logs.splice(0).find(({ code }) => code === 'internal')
      const lastWords = /^(FATAL ERROR|\w*Error\b).*/m.exec(stderr)?.[0] ?? stderr.slice(-300)
      return { death: stall === undefined ? lastWords : undefined, stall: stall ?? 0, internal }
    },
  }

  async function longestStall(): Promise<number | undefined> {
    if (!gateway.isAlive()) return void (await closed)
    // A gateway that never answers is stopped, and counts as dead.
    const timer = setTimeout(() => ((stderr += 'It was frozen.'), child.kill('SIGKILL')), 60_000)
    const ms = await new Promise<number | undefined>((resolve) => {
      const gone = () => resolve(undefined)
      child.once('close', gone).once('message', (ms: number) => {
        child.off('close', gone)
        resolve(ms)
      })
      child.send('report', () => {})
    })
    clearTimeout(timer)
    return ms
  }

  async function stop() {
    child?.kill('SIGKILL')
    await closed
  }

  try {
    await gateway.start()
  } finally {
    onTestFinished(stop)
  }
  return gateway
}
