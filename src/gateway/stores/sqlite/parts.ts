import type { Listeners } from '../listeners.js'
import type { Commits } from './commits.js'
import type { EarlyCancels } from './early-cancels.js'
import type { StoreFile } from './file.js'
import type { LiveRuns } from './live-runs.js'

/** What the store's interfaces share. */
export interface Parts {
  file: StoreFile
  commits: Commits
  live: LiveRuns
  earlyCancels: EarlyCancels
  listeners: Listeners
}
