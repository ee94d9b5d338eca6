import type { Entry, Run, RunRequest } from '../../runs/run.js'
import type { Lease } from '../wide-store.js'
import type { Row } from './tables.js'

/** A run that has not ended, or whose ending is not yet durable. Its fields run ahead of the file. */
export interface LiveRun extends Row {
  /** What the file holds, and so what readers may see. Absent until the run is stored. */
  durable?: Run
  /** Held only until it is stored. */
  request?: RunRequest
  unwritten: Entry[]
  lease?: Lease
}
