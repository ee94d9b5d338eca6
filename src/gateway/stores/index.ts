/** The kinds of store: each one's settings, and how it is opened. */
import { resolve } from 'node:path'
import { z } from 'zod'
import { isObject } from '../../protocol/json.js'
import { choice, serverUrl, whole } from '../config/values.js'
import type { Log } from '../log.js'
import { withPeers } from '../optional-peers.js'
import type { Store } from './store.js'
import { openSqliteStore } from './sqlite/store.js'

const sqlite = z.strictObject({
  type: z.literal('sqlite').default('sqlite'),
  path: z.string().min(1).default('.paperclip/runs.db'),
  sync: choice(['normal', 'full']).default('normal'),
})

const takeover_ms = whole(1_000, 600_000).default(15_000)

const redis = z.strictObject({
  type: z.literal('redis'),
  url: serverUrl(/^rediss?$/, 'a redis:// or rediss://').refine(
    (url) => /^\/?\d*$/.test(new URL(url).pathname),
    'may have only a number as its path',
  ),
  prefix: z
    .string()
    .regex(/^[\w.:-]{1,64}$/, 'must be 1 to 64 letters, digits, or any of _ . : -')
    .default('paperclip'),
  takeover_ms,
})

const postgres = z.strictObject({
  type: z.literal('postgres'),
  url: serverUrl(/^postgres(ql)?$/, 'a postgres:// or postgresql://'),
  schema: z
    .string()
    .regex(
      /^(?!pg_)[A-Za-z_]\w{0,62}$/,
      'must be 1 to 63 letters, digits or _, and begin with neither a digit nor pg_',
    )
    .default('paperclip'),
  takeover_ms,
})

const kinds = z.discriminatedUnion('type', [sqlite, redis, postgres])

export const storeConfig = z.preprocess<unknown, typeof kinds, z.input<typeof kinds>>(
  (value, context) => {
    if (!isObject(value)) return value
    const { url } = value as { url?: unknown }
    if (url !== undefined && !('type' in value)) {
      const type = typeof url === 'string' && url.startsWith('postgres') ? 'postgres' : 'redis'
      context.addIssue({
        code: 'custom',
        path: ['url'],
        message: `needs "type: ${type}" beside it`,
      })
    }
    return typeof value.type === 'string' ? { ...value, type: value.type.toLowerCase() } : value
  },
  kinds,
)

export type RedisSettings = z.output<typeof redis>
export type PostgresSettings = z.output<typeof postgres>

export const withRedis = <Part>(load: () => Promise<Part>): Promise<Part> =>
  withPeers('The Redis store', 'bullmq@6 ioredis@6', load)

export const withPostgres = <Part>(load: () => Promise<Part>): Promise<Part> =>
  withPeers('The PostgreSQL store', 'bullmq@6 pg@8', load)

export async function openStore(
  config: z.output<typeof kinds>,
  directory: string,
  log: Log,
): Promise<Store> {
  if (config.type === 'sqlite') {
    return openSqliteStore(resolve(directory, config.path), config.sync, log)
  }
  if (config.type === 'postgres') {
    const { openPostgresStore } = await withPostgres(() => import('./postgres/store.js'))
    return openPostgresStore(config, log)
  }
  const { openRedisStore } = await withRedis(() => import('./redis/store.js'))
  return openRedisStore(config, log)
}
