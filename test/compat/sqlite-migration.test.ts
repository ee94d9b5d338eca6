import { execFile } from 'node:child_process'
import { createHash } from 'node:crypto'
import { copyFileSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import Database from 'libsql'
import { expect, it } from 'vitest'
import { openDatabase } from '../../src/gateway/stores/sqlite/database.js'
import { tempFolder } from '../support/folder.js'
import { dumpSqlite, restoreSqlite } from './dumps.js'

const here = (name: string) => join(import.meta.dirname, name)
const newPath = () => join(tempFolder(), 'runs.db')
const digest = (path: string) => createHash('sha256').update(dumpSqlite(path)).digest('hex')
const open = async (path: string) => (await openDatabase(path, 'normal')).close()

function format1(changes: string): string {
  const path = newPath()
  restoreSqlite(path, readFileSync(here('format-1-undelivered/sqlite.sql'), 'utf8') + changes)
  return path
}

/** Gives whether the process was killed before it had opened the store. */
const openAndDie = (path: string, nth: number) =>
  promisify(execFile)(process.execPath, [here('open-and-die.js'), path, String(nth)]).then(
    () => false,
    (error) => (expect(error.signal).toBe('SIGKILL'), true),
  )

it.each(['a new store', 'a format-1 store'])(
  'brings %s to the same end after a kill before any of its statements',
  async (kind) => {
    // An answer larger than SQLite's cache puts uncommitted pages in the log.
    const large = "json_set(signals, '$.answer.value', hex(zeroblob(2000000)))"
    const original = format1(`UPDATE runs SET signals = ${large} WHERE status = 'running'`)
    const fresh = (): string => {
      const path = newPath()
      if (kind !== 'a new store') copyFileSync(original, path)
      return path
    }
    const undisturbed = fresh()
    await open(undisturbed)
    const expected = digest(undisturbed)

    let [kills, longestLog] = [0, 0]
    for (let path; await openAndDie((path = fresh()), kills + 1); kills++) {
      const log = statSync(`${path}-wal`, { throwIfNoEntry: false })
      longestLog = Math.max(longestLog, log?.size ?? 0)
      await open(path)
      expect(digest(path), `kill ${kills + 1}`).toBe(expected)
    }
    expect(kills).toBeGreaterThan(8)
    if (kind !== 'a new store') expect(longestLog).toBeGreaterThan(1_000_000)
  },
  120_000,
)

it('gives a migrated store the tables of a new one', async () => {
  const schemas = []
  for (const path of [newPath(), format1('')]) {
    await open(path)
    const db = new Database(path)
    schemas.push(db.prepare('SELECT name, sql FROM sqlite_schema ORDER BY name').raw().all())
    db.close()
  }
  expect(schemas[1]).toEqual(schemas[0])
})

it('writes no more for 20,000 ended runs than for none', async () => {
  const logSizes = []
  for (const count of [0, 20_000]) {
    const path = format1(`
      WITH RECURSIVE more(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM more LIMIT ${count})
      INSERT INTO runs SELECT 100 + i, 'pc-' || i, user, agent_id, NULL, NULL, NULL, created_at,
        status, epoch, ended_at, NULL, state, signals, header FROM more, runs WHERE n = 1`)
    const file = await openDatabase(path, 'normal')
    logSizes.push(statSync(`${path}-wal`).size)
    file.close()
  }
  expect(logSizes[1]).toBeLessThan(logSizes[0]! * 1.5)
})
