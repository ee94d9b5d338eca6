import { messageOf } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import { GRACE_MS } from '../../../protocol/limits.js'
import type { Log } from '../../log.js'
import type { AnswerSignal, CancelSignal, RunKey } from '../../runs/run.js'
import type { Limit, Listener, NewRun, Store, Worker } from '../wide-store.js'
import { StartupError } from '../../startup-error.js'
import type { RedisSettings } from '../index.js'
import { Listeners } from '../listeners.js'
import { Leases } from './leases.js'
import { Connection, ignore } from './connection.js'
import { RANK } from './jobs.js'
import { roomOf } from './limits.js'
import { News } from './news.js'
import { Records, toSignals } from './records.js'
import { inspectServer } from './server.js'

type Created = Awaited<ReturnType<Store['create']>>

export async function openRedisStore(settings: RedisSettings, log: Log): Promise<Store> {
  for (const { what, fix } of await inspectServer(settings)) log.warn(`${what} ${fix}`)
  const connection = new Connection(settings, log)
  try {
    await connection.open()
  } catch (cause) {
    await connection.close()
    const message = `Redis cannot be written: ${messageOf(cause)}. Check its memory and its ACL.`
    throw new StartupError(message, { cause })
  }
  return new RedisStore(connection, settings.takeover_ms, log)
}

/** The store that many gateways share. Redis holds the runs, and BullMQ hands them out. */
class RedisStore implements Store {
  readonly #connection: Connection
  readonly #records: Records
  readonly #leases: Leases
  readonly #listeners = new Listeners()
  readonly #news: News

  constructor(connection: Connection, takeoverMs: number, log: Log) {
    this.#connection = connection
    this.#records = new Records(connection)
    this.#leases = new Leases(connection, this.#records, takeoverMs, log)
    this.#news = new News(this.#leases, this.#listeners)
    connection.on('news', (message) => this.#news.hear(message))
    connection.on('down', (error) => this.#listeners.trouble(error))
  }

  get healthy(): boolean {
    return !this.#connection.failure
  }

  get: Store['get'] = (id) => this.#records.get(id)
  request: Store['request'] = (key) => this.#records.request(key)
  read: Store['read'] = (key, after) => this.#records.read(key, after)
  list: Store['list'] = (filter) => this.#records.list(filter)
  cached: Store['cached'] = (key) => this.#records.cached(key)
  erase: Store['erase'] = (keys) => this.#records.erase(keys)
  sweep: Store['sweep'] = (time) => this.#records.sweep(time)

  work(worker: Worker): Promise<void> {
    return this.#leases.work(worker)
  }

  pause(): Promise<void> {
    return this.#leases.pause()
  }

  async setLimits(limits: ReadonlyMap<string, Limit>): Promise<void> {
    this.#leases.jobs.limits = limits
    await this.#leases.jobs.apply().catch(ignore)
  }

  async create(run: NewRun): Promise<Created> {
    const { header, request, state, maxLiveRuns } = run
    const room = roomOf(this.#leases.jobs.limits, header.agent_id)
    const deferred = room ? run.deferred() : undefined
    const [status, job] = await this.#connection.script<[Created, string?]>(
      'create',
      ...[header.id, Date.now(), maxLiveRuns, header.agent_id, state.due_at],
      this.#earlyKey(header.id, header.user),
      ...[header, request, state].map((part) => JSON.stringify(part)),
      ...[room, deferred?.entry.json ?? '', deferred ? JSON.stringify(deferred.state) : ''],
      RANK[header.priority],
      ...[`${this.#connection.prefix}all`, ...this.#records.indexesOf(run)],
    )
    // Awaited, so that a caller's next run stands behind this one.
    if (job !== undefined) await this.#leases.place(run, job)
    return status
  }

  async cancel({ id, created_at }: RunKey, signal: CancelSignal): Promise<void> {
    const waiting = await this.#connection.script(
      'cancel',
      id,
      created_at,
      Date.now(),
      JSON.stringify(signal),
    )
    if (waiting) await this.#leases.expedite(id)
  }

  async cancelEarly(id: string, user: string, { reason }: CancelSignal): Promise<void> {
    const signal = JSON.stringify({ reason: reason && clip(reason) })
    await this.#connection.use((redis) =>
      redis.set(this.#earlyKey(id, user), signal, 'PX', GRACE_MS),
    )
  }

  async answer(
    { id, created_at }: RunKey,
    signal: AnswerSignal,
  ): Promise<AnswerSignal | undefined> {
    const values = [id, created_at, signal.seq, JSON.stringify(signal)]
    return toSignals(null, await this.#connection.script<string | null>('answer', ...values)).answer
  }

  callBack: Store['callBack'] = (...sent) => this.#news.callBack(...sent)

  async load(): Promise<Map<string, { waiting: number; active: number }>> {
    const { prefix } = this.#connection
    const load = new Map<string, { waiting: number; active: number }>()
    const counted = [...this.#leases.jobs.limits.keys()].map(async (id) => {
      const [live, active] = await this.#connection.use((redis) =>
        Promise.all([redis.zcard(`${prefix}lane:${id}`), redis.scard(`${prefix}active:${id}`)]),
      )
      if (live > 0) load.set(id, { waiting: Math.max(0, live - active), active })
    })
    await Promise.all(counted)
    return load
  }

  subscribe(id: string | undefined, listener: Listener): () => void {
    return this.#listeners.add(id, listener)
  }

  async getValue(key: string): Promise<string | undefined> {
    return (await this.#connection.use((redis) => redis.get(this.#valueKey(key)))) ?? undefined
  }

  async setValue(key: string, value: string, existing: 'keep' | 'replace'): Promise<string> {
    return this.#connection.use(async (redis) => {
      if (existing === 'keep')
        return (await redis.set(this.#valueKey(key), value, 'NX', 'GET')) ?? value
      await redis.set(this.#valueKey(key), value)
      return value
    })
  }

  async close(): Promise<void> {
    if (this.#connection.closed) return
    await this.#leases.close()
    await this.#connection.close(() => this.#news.told())
  }

  #earlyKey(id: string, user: string): string {
    return `${this.#connection.prefix}early:${id}:${JSON.stringify(user)}`
  }

  #valueKey(key: string): string {
    return `${this.#connection.prefix}value:${key}`
  }
}
