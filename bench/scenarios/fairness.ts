import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { toEntry } from '../../src/gateway/runs/machine/entries.js'
import { newRun, newWaitingRun } from '../../src/gateway/runs/machine/machine.js'
import type { RunHeader } from '../../src/gateway/runs/run.js'
import { Scheduler } from '../../src/gateway/scheduler/scheduler.js'
import type { Lease, Store } from '../../src/gateway/stores/store.js'
import { postgresFolder } from '../../test/support/postgres-programs.js'
import { withStore } from '../fill-conversations.js'
import { inTurn } from '../pairs.js'
import { median, printTable, printTarget } from '../report.js'
import type { Rig, Scenario } from '../rig.js'

const [FEW, MANY] = [100, 10_000]
const [WARM_UP, SAMPLES] = [100, 400]
const AT_ONCE = 500
const HOUR_MS = 60 * 60_000
const GIVE_UP_MS = 10_000
/** What counts as no more, given the noise. */
const TARGET_RATIO = 1.5

const STORES: Record<string, (rig: Rig) => Promise<object>> = {
  SQLite: async (rig) => ({ path: join(rig.newFolder(), 'runs.db') }),
  Redis: async (rig) => ({ type: 'redis', url: await rig.startRedis() }),
  ...(postgresFolder && {
    PostgreSQL: async (rig: Rig) => ({ type: 'postgres', url: await rig.startPostgres() }),
  }),
}

/** Whose each waiting run is, and whether a newcomer's run must pass them. */
const QUEUES = {
  'One user has them all': { userOf: () => 'busy', newcomerIsNext: true },
  'Each has its own user': { userOf: () => randomUUID(), newcomerIsNext: false },
}
type Shape = (typeof QUEUES)[keyof typeof QUEUES]

export const fairness: Scenario = async (rig) => {
  if (!postgresFolder)
    console.log('\nSkipped PostgreSQL: install it, as with "apt install postgresql".')
  const rows = []
  let errors = 0
  for (const [Store, newStore] of Object.entries(STORES)) {
    for (const [name, shape] of Object.entries(QUEUES)) {
      const [small, large] = [await newStore(rig), await newStore(rig)]
      const { few, many, wrong } = await withStore(small, (one) =>
        withStore(large, (other) => compare([one, other], shape)),
      )
      errors += wrong
      rows.push({
        Store,
        'The waiting runs': name,
        [`With ${FEW}`]: `${few.toFixed(3)} ms`,
        [`With ${MANY.toLocaleString('en')}`]: `${many.toFixed(3)} ms`,
        Ratio: (many / few).toFixed(2),
        'Out of turn': wrong,
      })
    }
  }
  printTable(`From the end of a run to the lease of the next: medians of ${SAMPLES}`, rows)
  printTarget("another user's run takes the next free slot", errors === 0)
  const flat = rows.every(({ Ratio }) => Number(Ratio) <= TARGET_RATIO)
  printTarget(`the choice takes at most ${TARGET_RATIO} times as long`, flat)
  return { errors }
}

async function compare(stores: Store[], shape: Shape) {
  const agents = stores.map((store) => new BusyAgent(store, shape))
  for (const [side, agent] of agents.entries()) await agent.fill(side ? MANY : FEW)
  const times: number[][] = [[], []]
  for (let round = 0; round < WARM_UP + SAMPLES; round++) {
    for (const side of inTurn(round)) {
      const ms = await agents[side]!.freeSlot()
      if (round >= WARM_UP) times[side]!.push(ms)
    }
  }
  const [few, many] = times.map(median) as [number, number]
  return { few, many, wrong: agents[0]!.wrong + agents[1]!.wrong }
}

/** An agent with two slots, behind the real scheduler. The user `busy` keeps one of them throughout. */
class BusyAgent {
  /** How many slots went to another run than the order says. */
  wrong = 0
  readonly #scheduler: Scheduler
  readonly #shape: Shape
  /** The ids of the waiting runs, by age. */
  readonly #waiting: string[] = []
  #held!: Lease
  #onLease?: (lease: Lease) => void

  constructor(store: Store, shape: Shape) {
    this.#scheduler = new Scheduler(store.queue)
    this.#shape = shape
  }

  async fill(count: number): Promise<void> {
    await this.#scheduler.setLimits(new Map([['bench', { slots: 2 }]]))
    await this.#scheduler.start((lease) => this.#onLease?.(lease))
    for (let slot = 0; slot < 2; slot++) {
      ;[{ lease: this.#held }] = await Promise.all([this.#nextLease(), this.#submit('busy')])
    }
    // The first go one at a time, since only those can come to the front and so their order matters.
    while (this.#waiting.length < count) {
      const left = count - this.#waiting.length
      const length = this.#waiting.length < WARM_UP + SAMPLES ? 1 : Math.min(AT_ONCE, left)
      const ids = Array.from({ length }, () => this.#submit(this.#shape.userOf()))
      this.#waiting.push(...(await Promise.all(ids)))
    }
  }

  /** A new user's run joins the queue, and a run ends. Gives the time until its slot is taken. */
  async freeSlot(): Promise<number> {
    this.#waiting.push(await this.#submit(randomUUID()))
    const expected = this.#shape.newcomerIsNext ? this.#waiting.pop() : this.#waiting.shift()
    // So that the pass which the new run has caused is not timed.
    await this.#scheduler.load()
    const next = this.#nextLease()
    const start = performance.now()
    const [{ lease, at }] = await Promise.all([next, end(this.#held)])
    if (lease.run.header.id !== expected) this.wrong++
    this.#held = lease
    return at - start
  }

  #nextLease(): Promise<{ lease: Lease; at: number }> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error('No run took a free slot.')), GIVE_UP_MS)
      this.#onLease = (lease) => {
        resolve({ lease, at: performance.now() })
        clearTimeout(timer)
      }
    })
  }

  async #submit(user: string): Promise<string> {
    const header: RunHeader = {
      id: `pc-${randomUUID()}`,
      user,
      scopes: [],
      agent_id: 'bench',
      action: 'echo',
      priority: 'normal',
      timeout_ms: HOUR_MS,
      created_at: Date.now(),
    }
    await this.#scheduler.submit({
      header,
      request: { input: {}, context: {}, injected: {} },
      state: newRun(header),
      deferred: () => newWaitingRun(header),
      maxLiveRuns: 2 * MANY,
      fresh: true,
    })
    return header.id
  }
}

function end(lease: Lease): Promise<void> {
  const { header, state } = lease.run
  const [last_seq, ended_at] = [state.last_seq + 1, Date.now()]
  const entry = toEntry(header.id, state, 'completed', { data: {} }, ended_at)
  return lease.commit([entry], { ...state, status: 'completed', last_seq, ended_at })
}
