import { COUNTERS_A_STEP, type Counter } from '../counter-store.js'
import type { Statements, Value } from './statements.js'

const KEY = 'until, series, name'

export class CounterTable {
  readonly #sql: Statements

  constructor(sql: Statements) {
    this.#sql = sql
  }

  add(counters: readonly Counter[]): void {
    const add =
      'INSERT INTO counters VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count'
    for (const { until, series, name, count } of counters)
      this.#sql.run(add, [until, series, name, count])
  }

  read(series: string, until: number): Counter[] {
    return this.#select('until = ? AND series = ?', [until, series])
  }

  /** The next few, in the order of their keys. */
  after(last?: Counter): Counter[] {
    const key = last ? [last.until, last.series, last.name] : [0, '', '']
    return this.#select(`(${KEY}) > (?, ?, ?) ORDER BY ${KEY} LIMIT ${COUNTERS_A_STEP}`, key)
  }

  hasExpired(time: number): boolean {
    return this.#sql.first('SELECT 1 FROM counters WHERE until < ? LIMIT 1', [time]) !== undefined
  }

  removeSome(time: number): void {
    const expired = `SELECT ${KEY} FROM counters WHERE until < ? LIMIT ${COUNTERS_A_STEP}`
    this.#sql.run(`DELETE FROM counters WHERE (${KEY}) IN (${expired})`, [time])
  }

  #select(clauses: string, values: Value[]): Counter[] {
    return this.#sql
      .all<[number, string, string, number]>(
        `SELECT ${KEY}, count FROM counters WHERE ${clauses}`,
        values,
      )
      .map(([until, series, name, count]) => ({ until, series, name, count }))
  }
}
