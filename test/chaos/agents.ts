import { spawnSync } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { findProgram } from '../support/programs.js'
import type { Start } from './check.js'
import { AGENTS, MAX_ATTEMPTS } from './plan.js'
import { service, until } from './service.js'
import type { Fault } from './system.js'

const program = fileURLToPath(new URL('agent.js', import.meta.url))
/** Tells a stdio agent from a process that has its id since. Nothing here runs without it. */
export const ps = findProgram('ps')

/** Those of these processes whose command still ends so. An id may have been reused. */
export function stillRunning(pids: number[], commandEnd: string): number[] {
  if (pids.length === 0) return []
  const args = ['-ww', '-o', 'pid=,args=', '-p', pids.join()]
  const lines = spawnSync(ps!, args, { encoding: 'utf8' }).stdout.split('\n')
  return lines.filter((line) => line.endsWith(commandEnd)).map((line) => parseInt(line))
}

/** One agent of each kind, and the faults that strike them. */
export async function chaosAgents(folder: string) {
  if (!ps) throw new Error('A chaos run needs `ps`. Install procps.')
  const file = join(folder, 'starts.ndjson')
  writeFileSync(file, '')
  const http = (name: string) => service([program, name, file], join(folder, `${name}.log`))
  const [resumable, plain] = [await http('resumable'), await http('plain')]
  const killedAt: Record<number, number> = {}

  function starts(): Start[] {
    const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1)
    return lines.map((line) => JSON.parse(line))
  }
  /** The stdio agents that have done work and still run. */
  function stdioPids(): number[] {
    const pids = new Set(starts().flatMap(({ agent, pid }) => (agent === 'stdio' ? pid : [])))
    return stillRunning([...pids], `stdio ${file}`)
  }

  const faults: Record<string, Fault> = {
    kill_resumable() {
      killedAt[resumable.pid()] = Date.now()
      return resumable.restart('SIGKILL')
    },
    kill_plain: () => plain.restart('SIGKILL'),
    // Its gateway restarts it.
    async kill_stdio(pick) {
      let pids: number[] = []
      await until('a stdio agent to kill', () => (pids = stdioPids()).length > 0)
      const pid = pids[Math.floor(pick * pids.length)]
      process.kill(pid, 'SIGKILL')
      await until('the stdio agent to die', () => !stdioPids().includes(pid))
    },
    cut_agents: async () => void (await Promise.all([resumable.cut(), plain.cut()])),
  }

  const shared = () => ({
    may_call: [...AGENTS],
    retry: { max_attempts: MAX_ATTEMPTS, base_delay_ms: 100 },
  })
  return {
    config: {
      resumable: { type: 'http', url: resumable.url, ...shared() },
      plain: { type: 'http', url: plain.url, ...shared() },
      stdio: { type: 'stdio', command: [process.execPath, program, 'stdio', file], ...shared() },
    },
    faults,
    records: () => ({ starts: starts(), killedAt }),
    start: () => Promise.all([resumable.start(), plain.start()]),
    async close() {
      await Promise.all([resumable.close(), plain.close()])
      await until('the stdio agents to exit', () => stdioPids().length === 0)
    },
  }
}
