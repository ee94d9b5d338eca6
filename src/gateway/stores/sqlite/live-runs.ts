import { isSameRun, type Entry, type RunKey, type RunRequest } from '../../runs/run.js'
import type { Lease, OutboxMessage } from '../store.js'
import type { Row, Tables } from './tables.js'

/** A run that is neither ended nor parked, or not yet durably. Its fields run ahead of the file. */
export interface LiveRun extends Row {
  /** What the file holds, and so what readers may see. Absent until the run is stored. */
  durable?: Row
  lease?: Lease
  /** The rest is held only until it is stored. */
  unwritten: Entry[]
  request?: RunRequest
  answer?: { seq: number; json: string }
  outbox?: readonly OutboxMessage[]
  steps?: string[]
}

export const toLive = (row: Row): LiveRun => ({ ...row, durable: row, unwritten: [] })

/** One gateway owns the file, so the records of its live runs are in memory too, by id. */
export class LiveRuns extends Map<string, LiveRun> {
  #lastNumber: number

  constructor(tables: Tables) {
    super(tables.live().map((row) => [row.header.id, toLive(row)]))
    this.#lastNumber = tables.lastNumber()
  }

  nextNumber(): number {
    return ++this.#lastNumber
  }

  find(key: RunKey): LiveRun | undefined {
    const live = this.get(key.id)
    return live && isSameRun(live.header, key) ? live : undefined
  }
}
