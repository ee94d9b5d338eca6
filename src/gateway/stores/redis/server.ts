/** Judging whether a Redis server is fit to hold runs. */
import { StartupError } from '../../startup-error.js'
import { within } from '../../within.js'
import { unfinishedCopy } from '../copy/refusals.js'
import { certificateAdvice, inBrief, type Findings, type Weakness } from '../fitness.js'
import type { RedisSettings } from '../index.js'
import { aclFor, missingRights } from './acl.js'
import { CONNECT_MS, createRedis, FAIL_FAST } from './client.js'
import { canRead, COPY_MARK, FORMAT, unknownFormat } from './migrations.js'

/** It leaves out the address's password. */
export function storeName({ url, prefix }: RedisSettings): string {
  const { protocol, host, pathname } = new URL(url)
  return `${protocol}//${host}${pathname} (prefix ${prefix})`
}

/** The next step after a connection has failed. */
function adviceOn(fault: unknown, why: string, url: string): string {
  if (/NOAUTH|WRONGPASS|NOPERM/.test(why)) return 'Check the user and password in store.url.'
  const trust = "Set NODE_EXTRA_CA_CERTS to the file of its authority's certificate."
  const advice = certificateAdvice(fault, trust)
  if (advice) return advice
  if (/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|^ERR /.test(why)) return 'Start it, or correct store.url.'
  // A server that wants a client's certificate may hang up before it has said so.
  return url.startsWith('rediss:')
    ? 'Set its tls-auth-clients to no or optional, or if that port has no TLS, begin store.url with redis://.'
    : 'Check store.url, and if that port has TLS, begin it with rediss://.'
}

/**
 * Looks at the server, and changes nothing. Throws a StartupError if it cannot be used.
 * `serverId` is the same for one server, by whatever address it is reached.
 */
export async function inspectServer(
  settings: RedisSettings,
  purpose: 'serve' | 'copy' = 'serve',
): Promise<Findings & { serverId: string }> {
  const { url, prefix } = settings
  const redis = createRedis(url, FAIL_FAST)
  // The address may hold a password.
  const name = `Redis at ${new URL(url).host}`
  let fault: unknown
  let lacking: string | undefined
  let found: [info: string, format: string | null] | undefined
  redis.on('error', (error) => (fault ??= error))
  const asked = redis.connect().then(async () => {
    lacking = await missingRights(redis, prefix)
    if (lacking) return
    found = await Promise.all([redis.info(), redis.get(`${prefix}:format`)])
  })
  await within(
    CONNECT_MS,
    asked.catch((error: unknown) => (fault ??= error)),
  )
  redis.disconnect()
  if (lacking) {
    const fix = `Give it this ACL: ${aclFor(prefix)}`
    throw new StartupError(
      `${name} cannot be used: the user in store.url may not ${lacking}. ${fix}`,
    )
  }
  if (fault || !found) {
    const why = fault ? inBrief(fault) : `no answer in ${CONNECT_MS} ms`
    const fix = adviceOn(fault, why, url)
    throw new StartupError(`${name} cannot be used: ${why}. ${fix}`, { cause: fault })
  }

  const [info, format] = found
  const fact = (key: string) => new RegExp(`^${key}:(.*)$`, 'm').exec(info)?.[1]
  const refuse = (why: string): never => {
    throw new StartupError(`${name} cannot be used: ${why}`)
  }
  if (parseInt(fact('redis_version') ?? '7') < 7) {
    refuse(`it is version ${fact('redis_version')}. Use Redis 7 or later, or Valkey.`)
  }
  if (fact('cluster_enabled') === '1') refuse('it is part of a Redis Cluster. Use a single server.')
  if (fact('role') === 'slave') refuse('it is a replica. Name the primary in store.url.')
  if (format === COPY_MARK) {
    if (purpose === 'serve') throw unfinishedCopy(storeName(settings))
  } else if (format !== null && !canRead(format)) refuse(unknownFormat(prefix, format))

  const weaknesses: Weakness[] = []
  const policy = fact('maxmemory_policy') ?? 'noeviction'
  if (policy !== 'noeviction') {
    const what = `${name} may evict runs when it is full: its maxmemory-policy is ${policy}.`
    weaknesses.push({ what, fix: 'Set maxmemory-policy to noeviction.' })
  }
  if (fact('aof_enabled') === '0') {
    const what = `${name} has no append-only file, so a restart loses runs.`
    weaknesses.push({ what, fix: 'Set appendonly to yes.' })
  }
  const needsUpgrade = format !== null && Number(format) < FORMAT
  return { weaknesses, needsUpgrade, serverId: fact('run_id') ?? new URL(url).host }
}
