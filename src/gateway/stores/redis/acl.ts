/** What the store needs its Redis user to be allowed. */
import type { Redis } from 'ioredis'
import { messageOf } from '../../../protocol/failures.js'
import { channelOf } from './client.js'

/** The commands of the store and of BullMQ that take keys, by their least number of arguments. */
const KEY_COMMANDS = {
  1: 'del exists get getdel hgetall incr llen pttl scard smembers srandmember unlink zcard zpopmin',
  2: 'bzpopmin hdel hexists hget hmget hstrlen lpush rpoplpush rpush sadd set sismember srem zrem zscore',
  3: 'hincrby hmset hset hsetnx lrange lrem xrange xtrim zadd zcount zrange zrangebyscore',
  4: 'xadd',
}

/** Asks of each command without running it. A server that cannot say is taken to allow it. */
const DENIED = `local denied = {}
for _, call in ipairs(cjson.decode(ARGV[1])) do
  local known, allowed = pcall(redis.acl_check_cmd, unpack(call))
  if known and not allowed then table.insert(denied, call[1]) end
end
return denied`

export const aclFor = (prefix: string): string =>
  `~${prefix}:* &${prefix}:* +@read +@write +@scripting +@pubsub +@connection -@dangerous +info`

/** What this user lacks, in words. Gives nothing if it has all. */
export async function missingRights(redis: Redis, prefix: string): Promise<string | undefined> {
  const key = `${prefix}:probe`
  const channel = channelOf(redis, prefix)
  const onKeys = Object.entries(KEY_COMMANDS).flatMap(([count, names]) =>
    names.split(' ').map((name) => [name, ...Array<string>(Number(count)).fill(key)]),
  )
  const calls = [
    ...onKeys,
    ['evalsha', 'sha', '0'],
    ['info'],
    ['publish', channel, ''],
    ['subscribe', channel],
  ]
  let denied: string[]
  try {
    denied = (await redis.eval(DENIED, 0, JSON.stringify(calls))) as string[]
  } catch (error) {
    if (messageOf(error).startsWith('NOPERM')) return 'run eval, which is in @scripting'
    throw error
  }
  if (denied.length === 0) return undefined
  if (onKeys.every(([name]) => denied.includes(name!))) return `use the keys ${prefix}:*`
  const onChannel = denied.includes('publish') || denied.includes('subscribe')
  return `run ${denied.join(', ')}${onChannel ? ` (the channel is ${channel})` : ''}`
}
