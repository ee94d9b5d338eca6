import type { Log } from '../../log.js'
import { ignore } from '../shared/connection.js'
import type { ValueStore } from '../store.js'
import type { Connection } from './connection.js'

/** If Redis loses its keys, this gateway stores again what it has set: its secrets are still in use. */
export class RedisValues implements ValueStore {
  readonly #connection: Connection
  readonly #log: Log
  readonly #inUse = new Map<string, string>()
  readonly #lost = new Set<string>()

  constructor(connection: Connection, log: Log) {
    this.#connection = connection
    this.#log = log
    connection.on('up', () => this.#restore())
    connection.on('reset', () => {
      for (const key of this.#inUse.keys()) this.#lost.add(key)
      this.#restore()
    })
  }

  async get(key: string): Promise<string | undefined> {
    const { prefix } = this.#connection
    return (await this.#connection.use((redis) => redis.get(`${prefix}value:${key}`))) ?? undefined
  }

  async set(key: string, value: string, existing: 'keep' | 'replace'): Promise<string> {
    const stands = await this.#connection.script<string>('setValue', key, value, existing)
    this.#inUse.set(key, stands)
    return stands
  }

  async delete(key: string): Promise<void> {
    this.#inUse.delete(key)
    this.#lost.delete(key)
    await this.#connection.script('deleteValue', key)
  }

  keys(): Promise<string[]> {
    return this.#connection.use((redis) => redis.smembers(`${this.#connection.prefix}values`))
  }

  #restore(): void {
    for (const key of this.#lost) {
      const value = this.#inUse.get(key)!
      this.#connection.script('setValue', key, value, 'keep').then((stands) => {
        this.#lost.delete(key)
        if (stands === value) return
        this.#log.warn(`Another gateway has stored a different "${key}". Restart this gateway.`)
      }, ignore)
    }
  }
}
