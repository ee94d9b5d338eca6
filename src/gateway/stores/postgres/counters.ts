import type { Counter, CounterStore } from '../counter-store.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'

export class PostgresCounters implements CounterStore {
  readonly #connection: Connection
  readonly #commits: Commits

  constructor(connection: Connection, commits: Commits) {
    this.#connection = connection
    this.#commits = commits
  }

  async add(counters: readonly Counter[]): Promise<void> {
    await this.#commits.change('add_counters', { counters })
  }

  read(series: string, untils: readonly number[]): Promise<Counter[]> {
    return this.#connection.query<Counter>(
      `SELECT until, series, name, count FROM ${this.#connection.schema}.counters
      WHERE until = ANY ($1::float8[]) AND series = $2`,
      [untils, series],
    )
  }

  async sweep(time: number): Promise<void> {
    while (await this.#commits.change<boolean>('sweep_counters', { time }));
  }
}
