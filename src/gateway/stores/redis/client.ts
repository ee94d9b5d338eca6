/** How a connection to Redis is made. */
import { isIP } from 'node:net'
import { Redis, type RedisOptions } from 'ioredis'

export const CONNECT_MS = 5_000
export const RECONNECT_MS = 200

/** A command fails at once while Redis is away, and none is sent twice behind the store's back. */
export const FAIL_FAST: RedisOptions = {
  enableOfflineQueue: false,
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
}

export function createRedis(url: string, options: RedisOptions): Redis {
  const { protocol, hostname } = new URL(url)
  // Node sends no SNI unless told to, and hosted servers route by it. It may not be an IP address.
  const needsSni = protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, ''))
  return new Redis(url, {
    ...(needsSni && { tls: { servername: hostname } }),
    lazyConnect: true,
    connectTimeout: CONNECT_MS,
    disconnectTimeout: 0,
    retryStrategy: () => RECONNECT_MS,
    // After a failover, the address may lead to the new primary.
    reconnectOnError: ({ message }) => message.includes('READONLY'),
    ...options,
  }).on('error', () => {})
}

/** Channels, unlike keys, are shared between the databases of a server. Every format has this one. */
export const channelOf = (redis: Redis, prefix: string): string =>
  `${prefix}:news:${redis.options.db}`
