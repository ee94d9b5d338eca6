import { expect, onTestFinished } from 'vitest'
import { createLog } from '../../src/gateway/log.js'
import { Scheduler, type SchedulerClock } from '../../src/gateway/scheduler/scheduler.js'
import { openStore, storeConfig } from '../../src/gateway/stores/index.js'
import type { Lease, Limit, OutboxMessage } from '../../src/gateway/stores/store.js'
import { newId } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { onSharedStore, storeFor } from '../support/gateway.js'

export const DAY_MS = 24 * 60 * 60_000
export const UNLIMITED = { slots: Infinity }
export const REQUEST = { input: { text: 'é\0\ud800' }, context: {}, injected: {} }

interface Options {
  limits?: Record<string, Limit>
  /** The `store` setting. By default, a new store of the kind that this project tests. */
  settings?: object
  clock?: SchedulerClock
}

export const entry = (seq: number, text = '') => ({
  seq,
  event: 'note',
  json: JSON.stringify({ event: 'note', seq, text }),
})

/** What `submit` takes. `fields` go in the header, but for `due_at`. */
export function newRun({ due_at = Date.now() + DAY_MS, ...fields }: any = {}): any {
  const header = { id: newId(), user: 'ada', agent_id: 'a', priority: 'normal', created_at: 1 }
  Object.assign(header, { action: 'work' }, fields)
  const state = { status: 'queued', last_seq: 0, attempt: 1, agent_id: header.agent_id, due_at }
  const deferred = () => ({ entry: entry(1), state: { ...state, last_seq: 1 } })
  return { header, state, request: REQUEST, deferred, maxLiveRuns: 1000 }
}

/** Most tests count on keeping their leases, so a busy machine must not lose a lock. */
export const newSettings = (takeover_ms = 30_000) => ({
  ...storeFor(tempFolder()),
  ...(onSharedStore && { takeover_ms }),
})

/** A store and its scheduler, with no gateway around them. The test is the holder of each lease. */
export async function open(options: Options = {}) {
  const { limits = { a: UNLIMITED, b: UNLIMITED }, settings = newSettings() } = options
  const logs: any[] = []
  const log = createLog('info', { write: (line) => void logs.push(JSON.parse(line)) })
  const store = await openStore(storeConfig.parse(settings), '/', log)
  onTestFinished(() => store.close())
  const scheduler = new Scheduler(store.queue, options.clock)
  const leases: Lease[] = []
  const messages: OutboxMessage[] = []
  const waiting = new Set<() => void>()
  const setLimits = (limits: object) => scheduler.setLimits(new Map(Object.entries(limits)))
  await setLimits(limits)
  await store.outbox.work((message) => void messages.push(message))
  await scheduler.start((lease) => {
    leases.push(lease)
    for (const check of waiting) check()
  })

  /** The run's first lease from this store, or a later one. */
  const leaseOn = (id: string, index = 0) =>
    new Promise<Lease>((resolve) => {
      const check = () => {
        const lease = leases.filter((one) => idOf(one) === id)[index]
        if (!lease) return void waiting.add(check)
        waiting.delete(check)
        resolve(lease)
      }
      check()
    })
  async function submit(expected: string, fields?: object) {
    const run = newRun(fields)
    expect(await scheduler.submit(run)).toBe(expected)
    return run.header
  }
  return {
    ...{ store, runs: store.runs, scheduler, settings, logs, leases, messages },
    ...{ setLimits, leaseOn, submit },
    /** Starts a run, and gives its lease. */
    add: async (fields?: object) => leaseOn((await submit('accepted', fields)).id),
    /** Stops, and opens the same store again. */
    reopen: (more?: Options) => store.close().then(() => open({ ...options, settings, ...more })),
  }
}

export const idOf = (lease: Lease) => lease.run.header.id

/** Commits the event at `seq`, and a change to the state. */
export const write = (lease: Lease, seq: number, change = {}, outbox?: OutboxMessage[]) =>
  lease.commit([entry(seq)], { ...lease.run.state, last_seq: seq, ...change }, outbox)

/** Ends a run to which its holder has written nothing else. */
export const end = (lease: Lease, change = {}) =>
  write(lease, lease.run.state.last_seq + 1, { status: 'completed', ended_at: 2, ...change })

/** Gives a run back, as a holder does for a retry or a fallback. */
export function giveBack(lease: Lease, change = {}) {
  const written = write(lease, lease.run.state.last_seq + 1, change)
  lease.release()
  return written
}

export const message = (key: string): OutboxMessage => ({
  key,
  kind: 'cancel',
  body: { text: 'é\0\ud800', list: [] },
  until: Date.now() + DAY_MS,
})

/** A clock that moves only when it is told to. */
export function falseClock() {
  let now = Date.now()
  const timers = new Set<{ at: number; wake: () => void }>()
  const delays: number[] = []
  return {
    delays,
    timers,
    now: () => now,
    after(ms: number, wake: () => void) {
      const timer = { at: now + ms, wake }
      delays.push(ms)
      timers.add(timer)
      return () => void timers.delete(timer)
    },
    skip(ms: number) {
      now += ms
      for (const timer of [...timers]) if (timer.at <= now && timers.delete(timer)) timer.wake()
    },
  }
}
