import type { Counter, CounterStore } from '../counter-store.js'
import type { Connection } from './connection.js'

/** Names the hash of the counters that share these. */
const groupOf = (until: number, series: string): string => `${until}:${series}`

/** What the script `addCounters` takes. */
export const counterFacts = (counters: readonly Counter[]): string =>
  JSON.stringify(
    counters.map(({ until, series, name, count }) => [
      groupOf(until, series),
      `${until}`,
      name,
      `${count}`,
    ]),
  )

export function toCounters(group: string, hash: Record<string, string>): Counter[] {
  const colon = group.indexOf(':')
  const [until, series] = [Number(group.slice(0, colon)), group.slice(colon + 1)]
  return Object.entries(hash).map(([name, count]) => ({
    until,
    series,
    name,
    count: Number(count),
  }))
}

export class RedisCounters implements CounterStore {
  readonly #connection: Connection

  constructor(connection: Connection) {
    this.#connection = connection
  }

  async add(counters: readonly Counter[]): Promise<void> {
    await this.#connection.script('addCounters', counterFacts(counters))
  }

  async read(series: string, untils: readonly number[]): Promise<Counter[]> {
    const { prefix } = this.#connection
    const groups = untils.map((until) => groupOf(until, series))
    const hashes = await this.#connection.use((redis) =>
      Promise.all(groups.map((group) => redis.hgetall(`${prefix}counters:${group}`))),
    )
    return groups.flatMap((group, at) => toCounters(group, hashes[at]!))
  }

  async sweep(time: number): Promise<void> {
    while ((await this.#connection.script<number>('sweepCounters', time)) > 0);
  }
}
