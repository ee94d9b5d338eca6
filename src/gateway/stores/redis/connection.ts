import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { Redis } from 'ioredis'
import { messageOf, refusal } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { within } from '../../within.js'
import type { RedisSettings } from '../index.js'
import { failing, ignore, SharedConnection } from '../shared/connection.js'
import { channelOf, createRedis, FAIL_FAST, RECONNECT_MS } from './client.js'
import { FORMAT } from './migrations.js'
import { scriptsFor, type ScriptName } from './scripts/index.js'

const HEARTBEAT_MS = 500
/** Counted in heartbeats, not in time, so that a stall of the gateway's own counts only once. */
const MISSED_HEARTBEATS = 4
const LAST_MESSAGES_MS = 3_000

export type Argument = string | number
type Scripts = Record<string, (values: Argument[]) => Promise<unknown>>

/** A gateway's connections to Redis, and whether they work. What is published while they do not is lost. */
export class Connection extends SharedConnection {
  /** The id that Redis held at the last heartbeat. */
  generation = ''
  readonly prefix: string
  readonly channel: string
  readonly commands: Redis
  /** For BullMQ's workers, whose commands wait for Redis to come back. */
  readonly forWorkers: Redis
  readonly #subscriber: Redis
  readonly #log: Log
  readonly #heartbeats = setInterval(() => void this.#heartbeat(), HEARTBEAT_MS)
  #subscribed = false
  #missed?: number

  constructor({ url, prefix, takeover_ms }: RedisSettings, log: Log) {
    super('Redis', takeover_ms, log)
    this.#log = log
    this.commands = createRedis(url, { ...FAIL_FAST, enableAutoPipelining: true })
    this.forWorkers = createRedis(url, {
      maxRetriesPerRequest: null,
      // Each worker has a copy of this client, which a close during an outage may leave connecting.
      retryStrategy: () => (this.closed ? null : RECONNECT_MS),
    })
    this.#subscriber = createRedis(url, FAIL_FAST)
    this.prefix = `${prefix}:`
    this.channel = channelOf(this.commands, prefix)
    for (const { name, lua } of scriptsFor(this.prefix, this.channel, takeover_ms)) {
      this.commands.defineCommand(`paperclip_${name}`, { numberOfKeys: 0, lua })
    }
    this.#subscriber.on('message', (_channel, message) => {
      // Some gateway has found Redis empty, and begun a new generation.
      if (message === 'G') this.checkGeneration().catch(ignore)
      else this.emit('message', message)
    })
    this.#subscriber.on('close', () => (this.#subscribed = false))
    for (const redis of [this.commands, this.#subscriber]) {
      // Not 0, to which BullMQ would add.
      redis.setMaxListeners(Infinity)
      redis.on('ready', () => void this.#heartbeat())
      redis.on('close', () => this.down(new Error('the connection closed')))
    }
  }

  async open(): Promise<void> {
    const up = once(this, 'up')
    await Promise.all(this.#clients.map((redis) => redis.connect()))
    await within(HEARTBEAT_MS * MISSED_HEARTBEATS * 2, up)
    if (this.failure) throw new Error(messageOf(this.failure.cause ?? 'it does not answer'))
  }

  /** Turns any failure into `overloaded`. A reader that could miss events is refused too. */
  async use<Result>(work: (redis: Redis) => Promise<Result>): Promise<Result> {
    if (!this.#subscribed) throw this.failure ?? failing(undefined)
    try {
      return await work(this.commands)
    } catch (cause) {
      if (this.commands.status === 'ready') this.logFailure(messageOf(cause))
      throw failing(cause)
    }
  }

  script<Result>(name: ScriptName, ...values: Argument[]): Promise<Result> {
    return this.use(() => this.#run<Result>(name, values))
  }

  /** Finds out at once whether Redis has lost its keys. */
  checkGeneration(): Promise<void> {
    return this.use(() => this.#stamp())
  }

  /** `passedOn` waits for whatever the last messages have set going. */
  async close(passedOn?: () => Promise<unknown>): Promise<void> {
    // The answer comes behind the messages about this gateway's last writes.
    if (this.#subscribed) {
      await within(LAST_MESSAGES_MS, this.#subscriber.ping().then(passedOn).catch(ignore))
    }
    clearInterval(this.#heartbeats)
    this.#subscribed = false
    await this.closeWith(() => this.#clients.forEach((redis) => redis.disconnect()))
  }

  get #clients(): Redis[] {
    return [this.commands, this.forWorkers, this.#subscriber]
  }

  #run<Result>(name: ScriptName, values: Argument[]): Promise<Result> {
    return (this.commands as unknown as Scripts)[`paperclip_${name}`]!(values) as Promise<Result>
  }

  async #heartbeat(): Promise<void> {
    if (this.#missed !== undefined) {
      if (++this.#missed < MISSED_HEARTBEATS) return
      for (const redis of this.#clients) redis.stream.destroy()
      return
    }
    if (this.commands.status !== 'ready' || this.#subscriber.status !== 'ready') return
    this.#missed = 0
    try {
      await this.#subscriber.subscribe(this.channel)
      this.#subscribed = !this.closed
      await this.#stamp()
      if (this.#subscribed) this.up()
    } catch (cause) {
      this.down(cause)
    } finally {
      this.#missed = undefined
    }
  }

  /** Writes the format and a generation, if Redis has none, and checks those that it has. */
  async #stamp(): Promise<void> {
    const stamps = [FORMAT, randomUUID()]
    const [format, generation] = await this.#run<[string, string]>('heartbeat', stamps)
    if (format !== String(FORMAT)) {
      // No command may touch a store of another format.
      this.#subscribed = false
      const cause = new Error(`it now holds format ${format}. Restart this gateway`)
      this.down(cause)
      throw cause
    }
    const known = this.generation
    this.generation = generation
    if (!known || known === generation) return
    this.#log.error('Redis has lost its keys, and with them every run. New runs are taken.')
    if (!this.failure) this.upSince = Date.now()
    this.emit('reset', refusal('overloaded', "The gateway's store has lost its runs."))
  }
}
