import { SharedOutbox } from '../shared/outbox.js'
import type { WebhookStore } from '../webhook-store.js'
import type { Connection } from './connection.js'

export class RedisOutbox extends SharedOutbox {
  readonly #connection: Connection
  readonly #claims: string

  constructor(connection: Connection, webhooks: WebhookStore) {
    super(connection, webhooks)
    this.#connection = connection
    this.#claims = `${connection.prefix}outbox:claims`
  }

  protected unclaimed(limit: number): Promise<string[]> {
    return this.#connection.use((redis) =>
      redis.zrangebyscore(this.#claims, '-inf', Date.now(), 'LIMIT', 0, limit),
    )
  }

  protected takeOver(keys: string[]): Promise<string[]> {
    return this.#connection.script('claimMessages', Date.now(), ...keys)
  }

  protected claimFor(ms: number, keys: string[]): Promise<unknown> {
    const scored = keys.flatMap((key) => [ms && Date.now() + ms, key])
    return this.#connection.use((redis) => redis.zadd(this.#claims, 'XX', ...scored))
  }

  protected erase(key: string): Promise<unknown> {
    return this.#connection.script('removeMessage', key)
  }
}
