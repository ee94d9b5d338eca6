import type Database from 'libsql'

export type Value = string | number | null

/** Past this, more rows in one statement save next to nothing. */
const ROWS_A_STATEMENT = 16

/** Runs SQL, and prepares each text only once. Rows come as arrays. */
export class Statements {
  readonly #db: Database.Database
  readonly #prepared = new Map<string, Database.Statement>()

  constructor(db: Database.Database) {
    this.#db = db
  }

  transaction<Result>(work: () => Result): Result {
    // Not prepared: the driver leaves a statement that met a lock running, which blocks every commit.
    this.script('BEGIN IMMEDIATE')
    try {
      const result = work()
      this.script('COMMIT')
      return result
    } catch (error) {
      if (this.#db.inTransaction) this.script('ROLLBACK')
      throw error
    }
  }

  script(sql: string): void {
    this.#db.exec(sql)
  }

  run(sql: string, values: Value[] = []): void {
    this.#execute('run', sql, values)
  }

  /** A statement keeps a copy of its last values, so it is then given nulls, and must do nothing. */
  runAndForget(sql: string, values: Value[]): void {
    this.run(sql, values)
    this.run(sql, Array<Value>(values.length).fill(null))
  }

  /** Inserts one large row. */
  runLarge(insert: string, row: Value[]): void {
    this.runAndForget(`${insert} SELECT ${row.map(() => '?').join()} WHERE ?1 IS NOT NULL`, row)
  }

  /** Gives a function that inserts many rows in few calls. Their values come in one flat list. */
  inserter(table: string, width: number): (values: Value[]) => void {
    const row = `(${Array(width).fill('?').join()})`
    // OR FAIL spares SQLite a journal for each statement. The transaction is rolled back whole.
    const texts = Array.from(
      { length: ROWS_A_STATEMENT + 1 },
      (_, rows) => `INSERT OR FAIL INTO ${table} VALUES ${Array(rows).fill(row).join()}`,
    )
    return (values) => {
      for (let at = 0; at < values.length; at += ROWS_A_STATEMENT * width) {
        const some = values.slice(at, at + ROWS_A_STATEMENT * width)
        this.run(texts[some.length / width]!, some)
      }
    }
  }

  number(sql: string): number {
    return this.first<[number]>(sql)![0]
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
