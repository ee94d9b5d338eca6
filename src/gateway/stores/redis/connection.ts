import { EventEmitter, once } from 'node:events'
import type { Redis } from 'ioredis'
import { messageOf, refusal } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { within } from '../../within.js'
import type { RedisSettings } from '../index.js'
import { scriptsFor, type ScriptName } from './scripts.js'
import { createRedis, FAIL_FAST, FORMAT } from './server.js'

const BEAT_MS = 500
/** Counted in beats, not in time, so that a stall of the gateway's own counts only once. */
const SILENT_BEATS = 4
const LAST_NEWS_MS = 3_000

export type Argument = string | number
type Scripts = Record<ScriptName, (values: Argument[]) => Promise<unknown>>

const failing = (cause: unknown): Error =>
  refusal('overloaded', "The gateway's store is out of reach or failing. Try again later.", {
    cause,
  })

/** A gateway's connections to Redis, and whether they work. News sent while they do not is lost. */
export class Connection extends EventEmitter<{ up: []; down: [Error]; news: [string] }> {
  /** Why the store cannot be written, while that is so. */
  failure?: Error = failing(undefined)
  closed = false
  readonly prefix: string
  readonly channel: string
  readonly commands: Redis
  /** For BullMQ's workers, whose commands wait for Redis to come back. */
  readonly patient: Redis
  readonly #news: Redis
  readonly #log: Log
  readonly #beating = setInterval(() => void this.#beat(), BEAT_MS)
  #listening = false
  #wasUp = false
  #silentBeats?: number

  constructor({ url, prefix, takeover_ms }: RedisSettings, log: Log) {
    super()
    this.#log = log
    this.commands = createRedis(url, { ...FAIL_FAST, enableAutoPipelining: true })
    this.patient = createRedis(url, { maxRetriesPerRequest: null })
    this.#news = createRedis(url, FAIL_FAST)
    this.prefix = `${prefix}:`
    // Channels, unlike keys, are shared between the databases of a server.
    this.channel = `${prefix}:news:${this.commands.options.db}`
    for (const { name, lua } of scriptsFor(this.prefix, this.channel, takeover_ms)) {
      this.commands.defineCommand(`paperclip_${name}`, { numberOfKeys: 0, lua })
    }
    this.#news.on('message', (_channel, message) => this.emit('news', message))
    this.#news.on('close', () => (this.#listening = false))
    for (const redis of [this.commands, this.#news]) {
      // Not 0, to which BullMQ would add.
      redis.setMaxListeners(Infinity)
      redis.on('ready', () => void this.#beat())
      redis.on('close', () => this.#down(new Error('the connection closed')))
    }
  }

  async open(): Promise<void> {
    const up = once(this, 'up')
    await Promise.all([this.commands, this.patient, this.#news].map((redis) => redis.connect()))
    await within(BEAT_MS * SILENT_BEATS * 2, up)
    if (this.failure) throw new Error(messageOf(this.failure.cause ?? 'it does not answer'))
  }

  /** Turns any failure into `overloaded`. A reader that could miss news is refused too. */
  async use<Result>(work: (redis: Redis) => Promise<Result>): Promise<Result> {
    if (!this.#listening) throw this.failure ?? failing(undefined)
    try {
      return await work(this.commands)
    } catch (cause) {
      throw failing(cause)
    }
  }

  script<Result>(name: ScriptName, ...values: Argument[]): Promise<Result> {
    return this.use((redis) => {
      const defined = redis as unknown as Record<string, Scripts[ScriptName]>
      return defined[`paperclip_${name}`]!(values) as Promise<Result>
    })
  }

  /** `told` waits for whatever the last news has set going. */
  async close(told?: () => Promise<unknown>): Promise<void> {
    // The answer comes behind any news of this gateway's last writes.
    if (this.#listening) await within(LAST_NEWS_MS, this.#news.ping().then(told).catch(ignore))
    clearInterval(this.#beating)
    this.closed = true
    this.#listening = false
    this.failure = refusal('overloaded', 'The gateway is stopping. Try again shortly.')
    for (const redis of [this.commands, this.patient, this.#news]) redis.disconnect()
    this.emit('down', this.failure)
  }

  /** The probe is a write, which a Redis that is full or read-only refuses. */
  async #beat(): Promise<void> {
    if (this.#silentBeats !== undefined) {
      if (++this.#silentBeats < SILENT_BEATS) return
      for (const redis of [this.commands, this.patient, this.#news]) redis.stream.destroy()
      return
    }
    if (this.commands.status !== 'ready' || this.#news.status !== 'ready') return
    this.#silentBeats = 0
    try {
      await this.#news.subscribe(this.channel)
      this.#listening = !this.closed
      await this.commands.set(`${this.prefix}format`, FORMAT, 'NX')
      if (this.#listening) this.#up()
    } catch (cause) {
      this.#down(cause)
    } finally {
      this.#silentBeats = undefined
    }
  }

  #up(): void {
    if (!this.failure) return
    if (this.#wasUp) this.#log.info('the store works again')
    this.#wasUp = true
    this.failure = undefined
    this.emit('up')
  }

  #down(cause: unknown): void {
    if (this.closed) return
    if (!this.failure) this.#log.error(`The store is failing: Redis: ${messageOf(cause)}.`)
    this.failure = failing(cause)
    this.emit('down', this.failure)
  }
}

/** For a failure that the connection reports, and that a later look at what is overdue mends. */
export function ignore(): void {}
