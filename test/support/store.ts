import { join } from 'node:path'
import Database from 'libsql'
import { onTestFinished, vi } from 'vitest'
import * as stores from '../../src/gateway/stores/index.js'
import type { Store } from '../../src/gateway/stores/store.js'
import { tempFolder } from './folder.js'
import { onPostgres, onRedis } from './gateway.js'
import { ownPostgres, ownRedis } from './own-servers.js'

/** Gives a function that gives the store of the latest gateway that this process has started. */
export function watchStores(): () => Promise<Store> {
  const opened = vi.spyOn(stores, 'openStore')
  onTestFinished(() => opened.mockRestore())
  return () => opened.mock.results.at(-1)!.value
}

/** The settings of a store that the test has to itself, and can make refuse every write. */
export async function breakableStore() {
  if (onRedis) {
    const { url, client } = await ownRedis()
    const needReplicas = (count: number) => client.config('SET', 'min-replicas-to-write', count)
    return {
      store: { type: 'redis', url },
      refuseWrites: () => needReplicas(1).then(() => () => needReplicas(0)),
    }
  }
  if (onPostgres) {
    const { url, set } = await ownPostgres()
    const readOnly = (value: string) => set('default_transaction_read_only', value)
    return {
      store: { type: 'postgres', url },
      refuseWrites: () => readOnly('on').then(() => () => readOnly('off')),
    }
  }
  const path = join(tempFolder(), 'runs.db')
  return {
    store: { type: 'sqlite', path },
    async refuseWrites() {
      const db = new Database(path, { timeout: 5_000 })
      onTestFinished(() => void db.close())
      db.exec('BEGIN IMMEDIATE')
      return async () => void db.exec('ROLLBACK')
    },
  }
}
