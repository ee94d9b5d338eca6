import { isSameRun, type RunKey } from '../../runs/run.js'
import type { Listeners } from '../listeners.js'
import type { Commits } from './commits.js'
import type { EarlyCancels } from './early-cancels.js'
import type { Eraser } from './eraser.js'
import type { StoreFile } from './file.js'
import { toLive, type LiveRun, type LiveRuns } from './live-runs.js'

/** What the store's interfaces share. */
export interface Parts {
  file: StoreFile
  commits: Commits
  live: LiveRuns
  earlyCancels: EarlyCancels
  eraser: Eraser
  listeners: Listeners
}

/** A run that may be left a signal. A parked one is read from the file, and is not yet in `live`. */
export function liveOrParked({ live, file }: Parts, key: RunKey): LiveRun | undefined {
  if (live.has(key.id)) return live.find(key)
  const row = file.read((tables) => tables.find(key.id))
  return row?.parked && isSameRun(row.header, key) ? toLive(row) : undefined
}
