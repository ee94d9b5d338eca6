/** Real stores for one test: empty, filled from a sample, or copied from another. */
import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, onTestFinished, vi } from 'vitest'
import { copyStore } from '../../src/gateway/stores/copy/copy.js'
import { transferFor } from '../../src/gateway/stores/copy/transfers.js'
import { storeConfig } from '../../src/gateway/stores/index.js'
import { tempFolder } from '../support/folder.js'
import { ownRedis } from '../support/own-servers.js'
import { QUICK, startPostgres, type Postgres } from '../support/postgres.js'
import { findProgram } from '../support/programs.js'
import { restorePostgres, restoreRedis, restoreSqlite } from './dumps.js'

export type StoreType = 'sqlite' | 'redis' | 'postgres'
/** The `store` of a configuration. */
export type Settings = Record<string, any>

export const read = (folder: string, name: string) =>
  readFileSync(join(import.meta.dirname, folder, name), 'utf8')

interface Type {
  installed: unknown
  empty(): Promise<Settings>
  /** With `format` as its version, if one is given. */
  restore(store: Settings, folder: string, format?: number): unknown
}

/** A test file's tests share one server, and each store has a database in it. */
let postgres: Promise<Postgres> | undefined

/** Call it at the top of each file that uses these stores. */
export function stopServersAfterAll(): void {
  afterAll(async () => {
    await (await postgres)?.close()
    postgres = undefined
  })
}

const TYPES: Record<StoreType, Type> = {
  sqlite: {
    installed: true,
    empty: async () => ({ path: join(tempFolder(), 'runs.db') }),
    restore({ path }, folder, format) {
      const version = format ? `PRAGMA user_version = ${format}` : ''
      restoreSqlite(path, read(folder, 'sqlite.sql') + version)
    },
  },
  redis: {
    installed: findProgram('redis-server'),
    empty: async () => ({ type: 'redis', url: (await ownRedis()).url, takeover_ms: 2_000 }),
    restore({ url }, folder, format) {
      const version = format ? `["SET","paperclip:format","${format}"]` : ''
      return restoreRedis(url, read(folder, 'redis.jsonl') + version)
    },
  },
  postgres: {
    installed: findProgram('initdb'),
    async empty() {
      const { url, sql } = await (postgres ??= startPostgres({ settings: QUICK }))
      const name = randomUUID()
      await sql(`CREATE DATABASE "${name}" OWNER paperclip`)
      return { type: 'postgres', url: new URL(name, url).href, takeover_ms: 2_000 }
    },
    restore({ url }, folder, format) {
      const version = format ? `UPDATE paperclip.store SET format = ${format}` : ''
      return restorePostgres(url, read(folder, 'postgres.sql') + version)
    },
  },
}

export const STORE_TYPES = Object.keys(TYPES) as StoreType[]
export const lacks = (...types: StoreType[]) => types.some((type) => !TYPES[type].installed)
export const emptyStore = (type: StoreType) => TYPES[type].empty()

export async function sampleStore(type: StoreType, folder: string, format?: number) {
  const store = await emptyStore(type)
  await TYPES[type].restore(store, folder, format)
  return store
}

export const transferOf = (store: Settings) =>
  transferFor({ store: storeConfig.parse(store), directory: '.' })

/** In this process. */
export const copy = async (from: Settings, to: Settings) =>
  copyStore(await transferOf(from), await transferOf(to), () => {})

/** Copies a store through new ones of these types, and gives the last. */
export async function copiedThrough(store: Settings, types: StoreType[]): Promise<Settings> {
  for (const type of types) {
    const next = await emptyStore(type)
    await copy(store, next)
    store = next
  }
  return store
}

/** Sets the date to `later` ms after the crash, so that today's does not matter. */
export function setDate(killed_at: string, later: number): void {
  const now = Date.parse(killed_at) + later
  vi.useFakeTimers({ toFake: ['Date'], now, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
}
