import type { ValueStore } from '../store.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import { keyOf } from './rows.js'

const parse = (entry: string) => JSON.parse(entry) as [key: string, value: string]

export class PostgresValues implements ValueStore {
  readonly #connection: Connection
  readonly #commits: Commits
  readonly #select: string

  constructor(connection: Connection, commits: Commits) {
    this.#connection = connection
    this.#commits = commits
    this.#select = `SELECT entry FROM ${connection.schema}.named_values`
  }

  async get(key: string): Promise<string | undefined> {
    const [found] = await this.#connection.query<{ entry: string }>(
      `${this.#select} WHERE name = $1`,
      [keyOf(key)],
    )
    return found && parse(found.entry)[1]
  }

  async set(key: string, value: string, existing: 'keep' | 'replace'): Promise<string> {
    const args = { name: keyOf(key), entry: JSON.stringify([key, value]), existing }
    return parse(await this.#commits.change('set_value', args))[1]
  }

  async delete(key: string): Promise<void> {
    await this.#commits.change('delete_value', { name: keyOf(key) })
  }

  async keys(): Promise<string[]> {
    const rows = await this.#connection.query<{ entry: string }>(this.#select)
    return rows.map(({ entry }) => parse(entry)[0])
  }
}
