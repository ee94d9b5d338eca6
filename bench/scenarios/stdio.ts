import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { connect } from '../calls.js'
import { contest, errorsOf } from '../contest.js'
import { checkEcho, oneAtATime, printTimes } from '../echoes.js'
import { printTable, withSpread } from '../report.js'
import type { Rig, Scenario, Server } from '../rig.js'
import { paperclip, serve } from '../sides/paperclip.js'
import { residentMb } from '../usage.js'

const STARTS = 5
const IDLE_MS = 1_000
const GIVE_UP_MS = 30_000

interface Program {
  name: string
  command: [string, ...string[]]
  cwd: string
}

interface Start {
  ms: number
  idleMb: number
}

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url))

export const stdio: Scenario = async (rig, agent) => {
  const programs = stdioAgents()
  const sides = programs.map(({ name, ...settings }) => ({
    ...paperclip,
    name,
    start: () => serve(rig, agent, { agents: { bench: { type: 'stdio', ...settings } } }),
  }))
  const overHttp = { ...paperclip, name: 'TypeScript agent, HTTP' }
  const results = await contest([overHttp, ...sides], oneAtATime, rig, agent)
  printTimes(results, results[0]!, "Of HTTP's time")

  const rows = []
  for (const program of programs) rows.push(await rowOf(program.name, () => startAgent(program)))
  rows.push(await rowOf('Gateway, SQLite', () => startGateway(rig, agent)))
  printTable(`From spawn to the first answer: median (lowest–highest) of ${STARTS} starts`, rows)
  return { errors: errorsOf(results) }
}

function stdioAgents(): Program[] {
  const typescript: Program = {
    name: 'TypeScript agent, stdio',
    command: [process.execPath, 'stdio-agent.js'],
    cwd: pathOf('../programs'),
  }
  // The interpreter's own path, since a version manager's shim would count in its start-up time.
  const script = 'import sys; assert sys.version_info >= (3, 10); print(sys.executable)'
  const found = spawnSync('python3', ['-c', script], { encoding: 'utf8' })
  if (found.status !== 0) {
    console.log('\nThe Python agent is skipped, because there is no Python 3.10 or later on PATH.')
    return [typescript]
  }
  const actions = pathOf('../programs/stdio_agent.py')
  const python: Program = {
    name: 'Python agent, stdio',
    command: [found.stdout.trim(), '-m', 'paperclip_protocol', 'serve', actions],
    cwd: pathOf('../../python'),
  }
  return [typescript, python]
}

async function rowOf(name: string, start: () => Promise<Start>) {
  const starts: Start[] = []
  while (starts.length < STARTS) starts.push(await start())
  const spread = (key: keyof Start) =>
    withSpread(
      starts.map((each) => each[key]),
      0,
    )
  return { Process: name, 'Start-up, ms': spread('ms'), 'Idle memory, MB': spread('idleMb') }
}

/** An agent is ready once it has given its contract. */
async function startAgent({ name, command: [program, ...args], cwd }: Program): Promise<Start> {
  const spawnedAt = performance.now()
  const child = spawn(program, args, {
    cwd,
    stdio: ['pipe', 'pipe', 'inherit'],
    timeout: GIVE_UP_MS,
  })
  try {
    child.stdin.write(`${JSON.stringify({ version: '1.2', type: 'describe', payload: {} })}\n`)
    for await (const line of createInterface({ input: child.stdout })) {
      if (line.includes('"echo"')) return await settle(child.pid!, spawnedAt)
    }
    throw new Error(`${name} ended without giving its contract.`)
  } finally {
    child.kill('SIGKILL')
  }
}

/** A gateway is ready once it has served a call, from a new store. */
async function startGateway(rig: Rig, agent: Server): Promise<Start> {
  const spawnedAt = performance.now()
  const gateway = await paperclip.start(rig, agent)
  const connections = connect(gateway.url, 1)
  await checkEcho(paperclip, connections)
  const start = await settle(gateway.process.pid!, spawnedAt)
  await connections.close()
  gateway.process.kill('SIGKILL')
  await once(gateway.process, 'exit')
  return start
}

async function settle(pid: number, spawnedAt: number): Promise<Start> {
  const ms = performance.now() - spawnedAt
  await sleep(IDLE_MS)
  return { ms, idleMb: residentMb(pid) }
}
