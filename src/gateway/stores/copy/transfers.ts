import { resolve } from 'node:path'
import type { LoadedStore } from '../../config/load.js'
import { withRedis } from '../index.js'
import { sqliteTransfer } from '../sqlite/transfer.js'
import type { Transfer } from './records.js'

export async function transferFor({ store, directory }: LoadedStore): Promise<Transfer> {
  if (store.type === 'sqlite') return sqliteTransfer(resolve(directory, store.path))
  if (store.type === 'postgres') throw new Error('The PostgreSQL store is not complete.')
  const { redisTransfer } = await withRedis(() => import('../redis/transfer.js'))
  return redisTransfer(store)
}
