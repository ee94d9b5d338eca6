import type Database from 'libsql'

export type Value = string | number | null

/** Runs SQL, and prepares each text only once. Rows come as arrays. */
export class Statements {
  readonly #db: Database.Database
  readonly #prepared = new Map<string, Database.Statement>()

  constructor(db: Database.Database) {
    this.#db = db
  }

  transaction(work: () => void): void {
    try {
      this.run('BEGIN IMMEDIATE')
      work()
      this.run('COMMIT')
    } catch (error) {
      if (this.#db.inTransaction) this.run('ROLLBACK')
      throw error
    }
  }

  run(sql: string, values: Value[] = []): void {
    this.#execute('run', sql, values)
  }

  /** A third of the cost of `all`, which also leaves native memory for the collector to free. */
  first<Columns>(sql: string, values: Value[] = []): Columns | undefined {
    return this.#execute('get', sql, values) as Columns | undefined
  }

  all<Columns>(sql: string, values: Value[] = []): Columns[] {
    return this.#execute('all', sql, values) as Columns[]
  }

  #execute(how: 'run' | 'get' | 'all', sql: string, values: Value[]): unknown {
    let statement = this.#prepared.get(sql)
    if (!statement) {
      statement = how === 'run' ? this.#db.prepare(sql) : this.#db.prepare(sql).raw()
      this.#prepared.set(sql, statement)
    }
    try {
      return statement[how](values)
    } catch (error) {
      // A statement that failed is not reset, and would fail again.
      this.#prepared.delete(sql)
      throw error
    }
  }
}
