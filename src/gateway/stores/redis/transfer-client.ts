import type { Redis } from 'ioredis'
import { inUse } from '../copy/refusals.js'
import type { RedisSettings } from '../index.js'
import { channelOf, createRedis, FAIL_FAST } from './client.js'
import type { Argument } from './connection.js'
import { scriptsFor, type ScriptName } from './scripts/index.js'

type Scripts = Record<string, (values: Argument[]) => Promise<unknown>>

/** A copy's connections to Redis. They are not made again, since Redis may have lost writes by then. */
export class TransferClient {
  readonly redis: Redis
  readonly prefix: string
  readonly #subscriber: Redis
  readonly #channel: string
  readonly #name: string

  constructor({ url, prefix, takeover_ms }: RedisSettings, name: string) {
    const options = { ...FAIL_FAST, retryStrategy: null }
    this.redis = createRedis(url, { ...options, enableAutoPipelining: true })
    this.prefix = `${prefix}:`
    this.#subscriber = createRedis(url, options)
    this.#channel = channelOf(this.redis, prefix)
    this.#name = name
    for (const { name, lua } of scriptsFor(this.prefix, this.#channel, takeover_ms)) {
      this.redis.defineCommand(`paperclip_${name}`, { numberOfKeys: 0, lua })
    }
  }

  /** Subscribes as a gateway does, so that another copy sees this one. */
  async open(): Promise<void> {
    await Promise.all([this.redis.connect(), this.#subscriber.connect()])
    await this.#subscriber.subscribe(this.#channel)
    await this.checkAlone()
  }

  async checkAlone(): Promise<void> {
    const [, subscribers] = await this.redis.pubsub('NUMSUB', this.#channel)
    if (Number(subscribers) > 1) throw inUse(this.#name)
  }

  script<Result>(name: ScriptName, ...values: Argument[]): Promise<Result> {
    return (this.redis as unknown as Scripts)[`paperclip_${name}`]!(values) as Promise<Result>
  }

  /** Pages of the keys that begin with `stem`, without it. A key may come twice. */
  async *keys(stem: string): AsyncIterable<string[]> {
    const whole = this.prefix + stem
    const pages = this.redis.scanStream({ match: `${whole}*`, count: 1_000 })
    for await (const keys of pages as AsyncIterable<string[]>) {
      if (keys.length > 0) yield keys.map((key) => key.slice(whole.length))
    }
  }

  close(): void {
    this.redis.disconnect()
    this.#subscriber.disconnect()
  }
}
