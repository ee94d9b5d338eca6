/** All that the doctor knows of the store. */
import { statfsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { LoadedConfig } from '../../gateway/config/load.js'
import type { Findings } from '../../gateway/stores/fitness.js'
import {
  withPostgres,
  withRedis,
  type PostgresSettings,
  type RedisSettings,
} from '../../gateway/stores/index.js'
import { failed, inGatewaysWords, ok, warning, type Check } from './check.js'
import { inspectDatabase, nearestExisting } from './sqlite.js'

/** The write-ahead log alone may keep 64 MB. */
const LOW_MB = 100

const STATES = {
  absent: 'will be made at start-up',
  idle: 'can be written',
  held: 'is open in a gateway',
}

/** `held` says whether a gateway has the store to itself, if that can be told. */
export async function checkStore(
  config: LoadedConfig,
): Promise<{ checks: Check[]; held?: boolean }> {
  const { store, directory } = config
  if (store.type !== 'sqlite') return { checks: await checkServer(store) }
  const path = resolve(directory, store.path)
  try {
    const state = inspectDatabase(path)
    const checks = [ok('store', `${path} ${STATES[state]}.`), checkSpace(path)]
    return { checks, held: state === 'held' }
  } catch (error) {
    return { checks: [failed('store', ...inGatewaysWords(error, 'Check store.path.'))] }
  }
}

/** Loads each of the store's packages, so that a missing one is named. */
async function inspect(settings: RedisSettings | PostgresSettings): Promise<Findings> {
  if (settings.type === 'redis') {
    await withRedis(() => import('../../gateway/stores/redis/store.js'))
    return (await import('../../gateway/stores/redis/server.js')).inspectServer(settings)
  }
  const server = await withPostgres(() => import('../../gateway/stores/postgres/server.js'))
  return server.inspectServer(settings)
}

async function checkServer(settings: RedisSettings | PostgresSettings): Promise<Check[]> {
  try {
    const { weaknesses, needsUpgrade } = await inspect(settings)
    const kind = settings.type === 'redis' ? 'Redis' : 'PostgreSQL'
    const reached = ok('store', `${kind} at ${new URL(settings.url).host} answers.`)
    const checks = [reached, ...weaknesses.map(({ what, fix }) => warning('store', what, fix))]
    if (needsUpgrade) {
      const what = 'The store has an older format. The next start upgrades it, for good.'
      checks.push(warning('store', what, 'Back it up, and stop every older gateway first.'))
    }
    return checks
  } catch (error) {
    return [failed('store', ...inGatewaysWords(error, 'Check store.url.'))]
  }
}

/** For a gateway that is starting. Opening the store and listening fail by themselves. */
export function warnOfLowSpace(
  { store, directory }: LoadedConfig,
  say: (text: string) => void,
): void {
  if (store.type !== 'sqlite') return
  const { status, message, fix } = checkSpace(resolve(directory, store.path))
  if (status !== 'ok') say(`warning: ${message} ${fix}`)
}

function checkSpace(path: string): Check {
  const { bavail, bsize } = statfsSync(nearestExisting(path))
  const free = Math.floor((bavail * bsize) / 2 ** 20)
  const fix = 'Free some space, lower paperclip.retention_ms, or choose another store.path.'
  if (free === 0) return failed('space', "The store's disk is full.", fix)
  if (free < LOW_MB) return warning('space', `The store's disk has only ${free} MB free.`, fix)
  return ok('space', `${free} MB free.`)
}
