import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Redis } from 'ioredis'
import { onSharedStore, storeFor } from './gateway.js'
import { query } from './postgres.js'

const READ: Record<string, (redis: Redis, key: string) => Promise<unknown>> = {
  string: (redis, key) => redis.get(key),
  hash: (redis, key) => redis.hgetall(key),
  list: (redis, key) => redis.lrange(key, 0, -1),
  set: (redis, key) => redis.smembers(key),
  zset: (redis, key) => redis.zrange(key, '0', '-1'),
  stream: (redis, key) => redis.xrange(key, '-', '+'),
  // It has expired since it was listed.
  none: async () => '',
}

async function inRedis(url: string, prefix: string): Promise<string> {
  const redis = new Redis(url)
  const found = []
  for (const key of await redis.keys(`${prefix}:*`)) {
    found.push(key, JSON.stringify(await READ[await redis.type(key)]!(redis, key)))
  }
  redis.disconnect()
  return found.join()
}

/** Every row of the schema's tables, as text. */
async function inPostgres(url: string, schema: string): Promise<string> {
  const tables = await query(url, 'SELECT tablename FROM pg_tables WHERE schemaname = $1', [schema])
  const reads = tables.map(({ tablename }) => `SELECT t::text FROM "${schema}"."${tablename}" t`)
  const rows = await query(url, reads.join(' UNION ALL '))
  const decoded = (_: string, hex: string) => Buffer.from(hex, 'hex').toString()
  return rows.map(({ t }) => t.replace(/\\x([\da-f]+)/g, decoded)).join()
}

/** What a shared store's server holds. */
export const inServer = ({ type, url, prefix, schema }: any): Promise<string> =>
  type === 'redis' ? inRedis(url, prefix) : inPostgres(url, schema)

/** All that a stopped gateway has left: its files, and what is in its store's server. */
export async function storedIn(folder: string): Promise<string> {
  const found = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'))
  if (onSharedStore) found.push(await inServer(storeFor(folder)))
  return found.join()
}
