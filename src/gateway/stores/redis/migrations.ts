/**
 * Brings a store up to this release's format. A migration first stamps the store with its own number,
 * so that no older gateway starts on it, and leaves the key `migration` there until it has finished.
 * Whichever gateway finds that key carries on. So each step must be safe to take twice, and is refused
 * once the migration has finished, since by then another gateway may be changing runs.
 */
import type { Redis } from 'ioredis'
import type { Log } from '../../log.js'
import { StartupError } from '../../startup-error.js'
import type { RedisSettings } from '../index.js'
import { channelOf, createRedis, FAIL_FAST } from './client.js'
import { toFormat2, type Command, type Migration } from './to-format-2.js'
import { toFormat3 } from './to-format-3.js'

/** The first turns format 1 into format 2, and so on. */
const MIGRATIONS: Migration[] = [toFormat2, toFormat3]
export const FORMAT = MIGRATIONS.length + 1

/** In place of the format's number, while `paperclip store copy` has not finished filling the store. */
export const COPY_MARK = 'unfinished-copy'

export const canRead = (format: string): boolean =>
  /^[1-9]\d*$/.test(format) && Number(format) <= FORMAT

export const unknownFormat = (prefix: string, format: string): string =>
  `"${prefix}" holds format ${format}, and this release reads format ${FORMAT}. Upgrade, or change store.prefix.`

/** Every gateway subscribes to the channel, but only to that of a store in its own format. */
const BEGIN = `
local format, progress = redis.call('GET', KEYS[1]), redis.call('GET', KEYS[2])
if not format or progress or not (tonumber(format) < tonumber(ARGV[1])) then
  return {format, progress, 0}
end
local gateways = redis.call('PUBSUB', 'NUMSUB', ARGV[2])[2]
if gateways > 0 then return {format, false, gateways} end
redis.call('SET', KEYS[2], '')
return {tostring(redis.call('INCR', KEYS[1])), '', 0}`

const STEP = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] or redis.call('EXISTS', KEYS[2]) == 0 then return 0 end
for _, command in ipairs(cjson.decode(ARGV[2])) do redis.call(unpack(command)) end
return 1`

class FinishedElsewhere extends Error {}

export async function migrate({ url, prefix }: RedisSettings, log: Log): Promise<void> {
  const redis = createRedis(url, { ...FAIL_FAST, enableAutoPipelining: true })
  try {
    await redis.connect()
    while (await runNextMigration(redis, prefix, log));
  } finally {
    redis.disconnect()
  }
}

/** Gives false if there is none to run. */
async function runNextMigration(redis: Redis, prefix: string, log: Log): Promise<boolean> {
  const keys = [`${prefix}:format`, `${prefix}:migration`] as const
  const found = await redis.eval(BEGIN, 2, ...keys, FORMAT, channelOf(redis, prefix))
  const [format, progress, gateways] = found as [string | null, string | null, number]
  if (format === null) return false
  if (!canRead(format)) throw new StartupError(unknownFormat(prefix, format))
  if (gateways > 0) {
    throw new StartupError(
      `"${prefix}" holds format ${format}, and cannot be upgraded while a gateway of an older ` +
        `release is connected to it (${gateways} now). Stop them all, and then start this one.`,
    )
  }
  if (progress === null) return false

  async function step(commands: Command[], reached?: string): Promise<void> {
    const all = reached === undefined ? commands : [...commands, ['SET', keys[1], reached]]
    const texts = JSON.stringify(all.map((command) => command.map(String)))
    if (!(await redis.eval(STEP, 2, ...keys, format!, texts))) throw new FinishedElsewhere()
  }
  log.info(`upgrading the store to format ${format}`)
  try {
    await MIGRATIONS[Number(format) - 2]!({ redis, prefix: `${prefix}:`, progress, step })
    await step([['DEL', keys[1]]])
  } catch (error) {
    if (!(error instanceof FinishedElsewhere)) throw error
  }
  return true
}
