import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Redis } from 'ioredis'
import { storeFor } from './gateway.js'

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

/** All that a stopped gateway has left: its files, and its keys if it used Redis. */
export async function storedIn(folder: string): Promise<string> {
  const found = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'))
  const { url, prefix } = storeFor(folder)
  if (url) {
    const redis = new Redis(url)
    for (const key of await redis.keys(`${prefix}:*`)) {
      found.push(key, JSON.stringify(await READ[await redis.type(key)]!(redis, key)))
    }
    redis.disconnect()
  }
  return found.join()
}
