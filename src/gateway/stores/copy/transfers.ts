import { resolve } from 'node:path'
import type { LoadedStore } from '../../config/load.js'
import { withPostgres, withRedis } from '../index.js'
import { sqliteTransfer } from '../sqlite/transfer.js'
import type { Transfer } from './records.js'

export async function transferFor({ store, directory }: LoadedStore): Promise<Transfer> {
  if (store.type === 'sqlite') return sqliteTransfer(resolve(directory, store.path))
  if (store.type === 'postgres') {
    const { postgresTransfer } = await withPostgres(() => import('../postgres/transfer.js'))
    return postgresTransfer(store)
  }
  const { redisTransfer } = await withRedis(() => import('../redis/transfer.js'))
  return redisTransfer(store)
}
