/** Opens a SQLite store as one side of a copy. Either side holds the gateway's lock. */
import { existsSync, statSync } from 'node:fs'
import type { CopySource, CopyTarget, Transfer } from '../copy/records.js'
import { inUse, noSuchSource, notEmpty } from '../copy/refusals.js'
import { configure, openLocked } from './database.js'
import { throughLock } from './failures.js'
import { checkFormat, COPY_MARK, FORMAT, isUnfinishedCopy, upgrade } from './migrations.js'
import type { Statements } from './statements.js'
import { countRecords, readRecords } from './transfer-reader.js'
import { recordWriter } from './transfer-writer.js'

export const sqliteTransfer = (path: string): Transfer => ({
  name: path,
  identity() {
    if (!existsSync(path)) return path
    const { dev, ino } = statSync(path, { bigint: true })
    return `file ${dev} ${ino}`
  },
  async openSource() {
    if (!existsSync(path)) throw noSuchSource(path)
    return open(path, asSource)
  },
  openTarget: () => open(path, asTarget),
})

function open<Side>(
  path: string,
  prepare: (sql: Statements, path: string) => Side,
): Promise<Side & { close(): void }> {
  return openLocked(path, inUse(path).message, async (sql) => {
    await throughLock(() => sql.script('PRAGMA schema_version'))
    return prepare(sql, path)
  })
}

/** An older format is upgraded in a transaction that is never committed. */
function asSource(sql: Statements, path: string): Omit<CopySource, 'close'> {
  const format = checkFormat(sql, path)
  if (format === 0) throw noSuchSource(path)
  sql.script('BEGIN')
  upgrade(sql, format)
  return { total: countRecords(sql), records: () => readRecords(sql) }
}

function asTarget(sql: Statements, path: string): Omit<CopyTarget, 'close'> {
  if (!isUnfinishedCopy(sql) && checkFormat(sql, path) > 0 && holdsRecords(sql)) {
    throw notEmpty(path)
  }
  // Overwriting each dropped page would take as much room again. VACUUM cuts them off instead.
  sql.script('PRAGMA secure_delete = OFF')
  sql.transaction(() => {
    for (const table of tablesOf(sql)) sql.script(`DROP TABLE ${table}`)
    upgrade(sql, 0)
    sql.script(`CREATE TABLE ${COPY_MARK} (unused); PRAGMA user_version = ${FORMAT}`)
  })
  sql.script('VACUUM')
  configure(sql, 'normal')
  // The doctor reads the file without its log.
  const settle = (): void => sql.script('PRAGMA wal_checkpoint(TRUNCATE)')
  settle()
  return {
    write: recordWriter(sql),
    finish() {
      sql.script(`PRAGMA synchronous = FULL; DROP TABLE ${COPY_MARK}`)
      settle()
    },
  }
}

const tablesOf = (sql: Statements): string[] =>
  sql
    .all<[string]>(
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
    )
    .flat()

/** A gateway that has taken no run leaves only values, and counters of what it refused. */
function holdsRecords(sql: Statements): boolean {
  return tablesOf(sql).some((table) => {
    if (table === 'counters') return false
    const where =
      table === 'notes'
        ? "WHERE key NOT LIKE 'value:%' AND key NOT IN ('swept', 'last_number')"
        : ''
    return sql.number(`SELECT count(*) FROM (SELECT 1 FROM ${table} ${where} LIMIT 1)`) > 0
  })
}
