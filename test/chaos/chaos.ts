/** Drives a system through a plan, and gathers the history for the checker. */
import { limiter, type Limiter } from '../../src/gateway/stores/postgres/limiter.js'
import { latch } from '../support/latch.js'
import { chaosAgents } from './agents.js'
import { callers, type Callers } from './callers.js'
import { isEnding, type Event, type History, type RunRecord } from './check.js'
import type { Effects } from './effects/check.js'
import { chaosEffects } from './effects/effects.js'
import { plan, type Amounts, type Round } from './plan.js'
import type { Fault, StartSystem, System } from './system.js'

/** The kind of work that a chaos run does. `Records` is what its agents note for the checker. */
export interface Workload<Records> {
  /** Callers at work at once. */
  width: number
  shutdown_grace_ms: number
  plan(amounts: Amounts): Round[]
  agents(folder: string): Promise<{
    config: Record<string, object>
    faults: Record<string, Fault>
    records(): Records
    start(): Promise<unknown>
    /** To be called once the gateways are gone. */
    close(): Promise<void>
  }>
}

export const PLAIN: Workload<Omit<History, 'runs'>> = {
  width: 64,
  shutdown_grace_ms: 200,
  plan,
  agents: chaosAgents,
}

export interface ChaosOptions extends Amounts {
  startSystem: StartSystem
  /** Receives the store, the logs and the agents' record of starts. */
  folder: string
  signal: AbortSignal
  onRound?(done: number, all: number): void
}

/** Leaves no process behind, however it ends. */
export async function runChaos<Records>(
  work: Workload<Records>,
  options: ChaosOptions,
): Promise<Records & Effects & { runs: RunRecord[] }> {
  const over = new AbortController()
  const signal = AbortSignal.any([options.signal, over.signal])
  const agents = await work.agents(options.folder)
  const effects = await chaosEffects(options.seed)
  let system: System | undefined
  try {
    await agents.start()
    // Only a fault, never a slow machine, may end a run.
    const limits = { handshake_timeout_ms: 60_000, timeout_ms: 600_000 }
    const { shutdown_grace_ms } = work
    const config = {
      ...effects.config,
      paperclip: { ...limits, shutdown_grace_ms, cleanup_interval_ms: 1_000 },
      agents: { ...agents.config, ...effects.agents },
    }
    system = await options.startSystem(config, options.folder)

    const faults = { ...agents.faults, ...effects.faults, ...system.faults }
    const api = callers(system.url, signal)
    const rounds = work.plan(options)
    const runs: Promise<RunRecord>[] = []
    const inTurn = limiter(work.width)
    for (const [index, round] of rounds.entries()) {
      runs.push(...(await playRound(round, faults[round.fault], api, inTurn)))
      signal.throwIfAborted()
      options.onRound?.(index + 1, rounds.length)
    }
    const records = await readBack(await Promise.all(runs), api)
    const effected = await effects.records(records, api)
    signal.throwIfAborted()
    return { runs: records, ...effected, ...agents.records() }
  } finally {
    over.abort()
    await system?.close()
    await effects.close()
    await agents.close()
  }
}

/** Returns once the fault is mended, so runs that are still recovering meet the next one. */
async function playRound(round: Round, fault: Fault, api: Callers, inTurn: Limiter) {
  const mended = latch()
  const held = round.held.map((job) => {
    const asked = latch()
    const saw = (event: Event) =>
      (event.event === 'input_required' || isEnding(event)) && asked.open()
    const run = api.perform(job, { saw, mayAnswer: mended.opened })
    return { run, waiting: Promise.race([asked.opened, run]) }
  })
  await Promise.all(held.map(({ waiting }) => waiting))

  const due = latch()
  let seen = 0
  const saw = () => ++seen === round.strikeAt && due.open()
  const runs = round.jobs.map((job) => inTurn(() => api.perform(job, { saw })))
  await Promise.race([due.opened, Promise.all(runs)])
  await fault(round.pick).finally(mended.open)
  return [...held.map(({ run }) => run), ...runs]
}

/** Adds the stored journals, and the runs that agents started. */
async function readBack(runs: RunRecord[], api: Callers): Promise<RunRecord[]> {
  const inTurn = limiter(16)
  const known = new Set(runs.map(({ id }) => id))
  const children = (await api.list())
    .filter((id) => !known.has(id))
    .map((id) =>
      inTurn(async () => ({
        id,
        request: await api.requestOf(id),
        acknowledged: true,
        refusals: [],
      })),
    )
  const all = [...runs, ...(await Promise.all(children))]
  return Promise.all(
    all.map((run) => inTurn(async () => ({ ...run, stored: await api.stored(run.id) }))),
  )
}
