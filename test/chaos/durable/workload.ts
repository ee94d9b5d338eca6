import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { python, sdk } from '../../support/python-paths.js'
import { ps, stillRunning } from '../agents.js'
import type { Workload } from '../chaos.js'
import { service, until } from '../service.js'
import type { Fault } from '../system.js'
import type { Note } from './check.js'
import { AGENTS, plan } from './plan.js'

const path = (file: string) => fileURLToPath(new URL(file, import.meta.url))
const linesOf = (file: string) => readFileSync(file, 'utf8').split('\n').slice(0, -1)

export const DURABLE: Workload<{ ledger: Note[] }> = {
  width: 256,
  shutdown_grace_ms: 5_000,
  plan,
  agents: durableAgents,
}

/** A TypeScript and a Python agent on each transport, and the faults that strike them. */
async function durableAgents(folder: string) {
  if (!ps) throw new Error('A chaos run needs `ps`. Install procps.')
  if (!existsSync(python)) throw new Error('A durable chaos run needs Python. Run .ci/python.')
  const ledger = join(folder, 'ledger.ndjson')
  const pidFile = (name: string) => join(folder, `${name}.pids`)
  for (const file of [ledger, ...AGENTS.map(pidFile)]) writeFileSync(file, '')
  /** The agent's processes that have done work and still run. */
  const working = (name: string) =>
    stillRunning(linesOf(pidFile(name)).map(Number), `${name} ${folder}`)

  // One file starts in half the time, and a run starts it a hundred times.
  const bundle = join(folder, 'agent.mjs')
  await build({
    entryPoints: [path('agent.js')],
    outfile: bundle,
    bundle: true,
    platform: 'node',
    format: 'esm',
    tsconfigRaw: {},
    banner: {
      js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url)",
    },
  })

  const config: Record<string, object> = {}
  const faults: Record<string, Fault> = {}
  const servers: Awaited<ReturnType<typeof service>>[] = []
  for (const name of AGENTS) {
    const [program, ...args] = name.startsWith('py')
      ? [python, path('agent.py'), sdk, name, folder]
      : [process.execPath, bundle, name, folder]
    const shared = { may_call: [...AGENTS], retry: { max_attempts: 10, base_delay_ms: 100 } }
    if (name.endsWith('stdio')) {
      config[name] = { type: 'stdio', command: [program, ...args], ...shared }
      // Its gateway restarts it.
      const strike = (signal: NodeJS.Signals) => async (pick: number) => {
        let pids: number[] = []
        await until(`${name} to work`, () => (pids = working(name)).length > 0)
        process.kill(pids[Math.floor(pick * pids.length)], signal)
      }
      faults[`kill_${name}`] = strike('SIGKILL')
      faults[`deploy_${name}`] = strike('SIGTERM')
      continue
    }
    const server = await service(args, join(folder, `${name}.log`), program)
    servers.push(server)
    config[name] = { type: 'http', url: server.url, ...shared }
    faults[`kill_${name}`] = () => server.restart('SIGKILL')
    faults[`deploy_${name}`] = () => server.restart('SIGTERM')
  }
  faults.cut_agents = async () => void (await Promise.all(servers.map(({ cut }) => cut())))

  return {
    config,
    faults,
    records: () => ({ ledger: linesOf(ledger).map((line): Note => JSON.parse(line)) }),
    start: () => Promise.all(servers.map(({ start }) => start())),
    async close() {
      await Promise.all(servers.map(({ close }) => close()))
      await until('the stdio agents to exit', () => AGENTS.flatMap(working).length === 0)
    },
  }
}
