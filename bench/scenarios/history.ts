import { randomInt } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { join } from 'node:path'
import { finished } from 'node:stream/promises'
import type { Dispatcher } from 'undici'
import { connect, echo } from '../calls.js'
import { AGENTS, fill, RUNS_A_SESSION, SPAN_MS, USERS } from '../fill.js'
import { fillPostgres } from '../fill-postgres.js'
import { eventsIn, get } from '../journals.js'
import { ErrorCount } from '../load.js'
import { median, percentile, printTable, printTarget } from '../report.js'
import type { Rig, Scenario, Server } from '../rig.js'
import { inTurn, stop, time } from '../pairs.js'
import { serve } from '../sides/paperclip.js'

const [FEW, MANY] = [1_000, 1_000_000]
const [WARM_UP, SAMPLES, STARTS] = [50, 200, 5]
const BACKLOG = 100_000
const SWEEP_AFTER_MS = 3_000
const GIVE_UP_MS = 60_000
const TARGET_RATIO = 1.5
const TARGET_SLOWEST_MS = 250

interface Stored {
  store: object
  ids: string[]
  /** Brings it into the system's cache. */
  warm?(): Promise<void>
}
type Call = (connection: Dispatcher, ids: string[]) => Promise<unknown>
type Filter = Record<string, string>

const user = () => `user-${randomInt(USERS)}`
const agent = () => `agent-${randomInt(AGENTS)}`
const session = (ids: string[]) => randomInt(ids.length / RUNS_A_SESSION)

/** A list must hold as many runs in the small store as in the large, or the times would not compare. */
function list(expected: number, filterOf: (ids: string[]) => Filter, limit = 50): Call {
  return async (connection, ids) => {
    const filter = filterOf(ids)
    const path = `/runs?${String(new URLSearchParams({ ...filter, limit: String(limit) }))}`
    const { runs } = JSON.parse(await get(connection, path)) as { runs: Filter[] }
    const fits = (run: Filter) =>
      Object.entries(filter).every(([name, is]) => name === 'cursor' || run[name] === is)
    if (runs.length !== expected || !runs.every(fits)) throw new Error(`Wrong runs for ${path}`)
  }
}

let calls = 0
async function startRun(connection: Dispatcher): Promise<void> {
  const text = `call ${calls++}`
  if ((await echo(connection, text)) !== text) throw new Error(`"${text}" did not come back`)
}

const CALLS: Record<string, Call> = {
  List: list(50, () => ({})),
  'List, from a random cursor': list(50, (ids) => ({ cursor: String(randomInt(51, ids.length)) })),
  'List by user': list(50, () => ({ user_id: user() })),
  'List by agent': list(50, () => ({ agent_id: agent() })),
  'List of completed runs': list(50, () => ({ status: 'completed' })),
  'List of failed runs': list(50, () => ({ status: 'failed' })),
  'List of running runs (none)': list(0, () => ({ status: 'running' })),
  'List by session': list(RUNS_A_SESSION, (ids) => ({ session_id: `session-${session(ids)}` })),
  'List by parent': list(4, (ids) => ({ parent_id: ids[session(ids) * RUNS_A_SESSION]! })),
  'List by user and status': list(10, () => ({ user_id: user(), status: 'failed' }), 10),
  'List by user and agent (none)': list(0, () => ({ user_id: user(), agent_id: 'bench' })),
  'Resume a random run': async (connection, ids) =>
    eventsIn(await get(connection, `/runs/${ids[randomInt(ids.length)]}/events?after=1`), 2, 1),
  // Last, because it adds to the stores.
  'Start a run, to its response': startRun,
}

export const history: Scenario = async (rig, worker) => {
  const stores: Stored[] = []
  for (const count of [FEW, MANY]) {
    const path = join(rig.newFolder(), 'runs.db')
    const warm = () => finished(createReadStream(path, { highWaterMark: 2 ** 22 }).resume())
    stores.push({ store: { path }, ids: await fill(path, count), warm })
  }
  return compare(rig, worker, stores)
}

/** The two stores are schemas of one server. */
export const historyOnPostgres: Scenario = async (rig, worker) => {
  const url = await rig.startPostgres()
  const stores = [FEW, MANY].map(async (count): Promise<Stored> => {
    const schema = `runs_${count}`
    return { store: { type: 'postgres', url, schema }, ids: await fillPostgres(url, schema, count) }
  })
  return compare(rig, worker, await Promise.all(stores))
}

async function compare(rig: Rig, worker: Server, stores: Stored[]): Promise<{ errors: number }> {
  const errors = new ErrorCount()
  const open = ({ store }: Stored, paperclip = {}) => serve(rig, worker, { store, paperclip })

  const gateways: Server[] = []
  const starts: number[][] = [[], []]
  for (let round = 0; round < STARTS; round++) {
    for (const side of inTurn(round)) {
      await stop(gateways[side])
      starts[side]!.push(await time(async () => (gateways[side] = await open(stores[side]!))))
    }
  }
  const results = new Map([['Start the gateway', starts.map(median)]])

  // The small file is in the system's cache, so the large one must be too.
  await stores[1]!.warm?.()

  const connections = gateways.map(({ url }) => connect(url, 1))
  for (const [name, call] of Object.entries(CALLS)) {
    const times: number[][] = [[], []]
    for (let round = 0; round < WARM_UP + SAMPLES; round++) {
      for (const side of inTurn(round)) {
        const ms = await time(() =>
          call(connections[side]!, stores[side]!.ids).catch((error) => errors.add(error)),
        )
        if (round >= WARM_UP) times[side]!.push(ms)
      }
    }
    results.set(name, times.map(median))
  }
  await Promise.all(connections.map((connection) => connection.close()))
  await Promise.all(gateways.map(stop))

  printTable(
    `By the number of stored runs: medians of ${SAMPLES} calls, and of ${STARTS} starts`,
    [...results].map(([name, [few, many]]) => ({
      What: name,
      [FEW.toLocaleString('en')]: `${few!.toFixed(2)} ms`,
      [MANY.toLocaleString('en')]: `${many!.toFixed(2)} ms`,
      Ratio: (many! / few!).toFixed(2),
    })),
  )
  const flat = [...results.values()].every(([few, many]) => many! / few! <= TARGET_RATIO)
  printTarget(`at most ${TARGET_RATIO} times as long`, flat && errors.count === 0)

  const retention_ms = SPAN_MS * (1 - BACKLOG / MANY)
  const sweeper = await open(stores[1]!, { retention_ms, cleanup_interval_ms: SWEEP_AFTER_MS })
  await timeSweep(sweeper, stores[1]!.ids, errors)
  return { errors: errors.count }
}

/** Makes one call after another, from before the sweep begins until the backlog is gone. */
async function timeSweep({ url }: Server, ids: string[], errors: ErrorCount): Promise<void> {
  const connection = connect(url, 1)
  const deadline = performance.now() + GIVE_UP_MS
  const phases: { name: string; times: number[]; ms: number }[] = []
  const isKept = (id: string) =>
    connection
      .request({ method: 'GET', path: `/api/paperclip/runs/${id}` })
      .then(({ statusCode, body }) => body.dump().then(() => statusCode !== 404))

  for (const [name, id] of [
    ['Before the sweep', ids[0]!],
    ['During the sweep', ids[BACKLOG - 1]!],
  ] as const) {
    const times: number[] = []
    const ms = await time(async () => {
      // The look is a call too, and a stall could fall on it.
      for (let kept = true; kept;) {
        if (performance.now() > deadline) return errors.add(`Run ${id} was not swept.`)
        times.push(await time(() => startRun(connection).catch((error) => errors.add(error))))
        times.push(await time(async () => (kept = await isKept(id))))
      }
    })
    phases.push({ name, times, ms })
  }
  if (!(await isKept(ids[2 * BACKLOG]!))) errors.add('A run within retention was swept.')
  await connection.close()

  printTable(
    `Calls while ${BACKLOG.toLocaleString('en')} runs are swept from the large store`,
    phases.map(({ name, times, ms }) => {
      const at = (percent: number) => `${percentile(times, percent).toFixed(1)} ms`
      const Lasted = `${(ms / 1000).toFixed(1)} s`
      return { When: name, Lasted, Calls: times.length, p50: at(50), p99: at(99), Slowest: at(100) }
    }),
  )
  const met = errors.count === 0 && percentile(phases[1]!.times, 100) < TARGET_SLOWEST_MS
  printTarget(`the sweep stalls nothing: no call takes ${TARGET_SLOWEST_MS} ms`, met)
}
