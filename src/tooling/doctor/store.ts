/** All that the doctor knows of the store. */
import { statfsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { LoadedConfig } from '../../gateway/config/load.js'
import { failed, inGatewaysWords, ok, warning, type Check } from './check.js'
import { inspectDatabase, nearestExisting } from './sqlite.js'

/** The write-ahead log alone may keep 64 MB. */
const LOW_MB = 100

const STATES = {
  absent: 'will be made at start-up',
  idle: 'can be written',
  held: 'is open in a gateway',
}

const pathOf = ({ directory, store }: LoadedConfig): string => resolve(directory, store.path)

/** `held` says whether a gateway has the store open, if that can be told. */
export function checkStore(config: LoadedConfig): { checks: Check[]; held?: boolean } {
  const path = pathOf(config)
  try {
    const state = inspectDatabase(path)
    const checks = [ok('store', `${path} ${STATES[state]}.`), checkSpace(config)]
    return { checks, held: state === 'held' }
  } catch (error) {
    return { checks: [failed('store', ...inGatewaysWords(error, 'Check store.path.'))] }
  }
}

export function checkSpace(config: LoadedConfig): Check {
  const { bavail, bsize } = statfsSync(nearestExisting(pathOf(config)))
  const free = Math.floor((bavail * bsize) / 2 ** 20)
  const fix = 'Free some space, lower paperclip.retention_ms, or choose another store.path.'
  if (free === 0) return failed('space', "The store's disk is full.", fix)
  if (free < LOW_MB) return warning('space', `The store's disk has only ${free} MB free.`, fix)
  return ok('space', `${free} MB free.`)
}
