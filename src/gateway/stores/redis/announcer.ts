import { refusal } from '../../../protocol/failures.js'
import type { RunHeader } from '../../runs/run.js'
import { fromChunk, type Chunk } from '../chunks.js'
import type { Listeners } from '../listeners.js'
import type { Records } from './records.js'

/** Passes each run's new chunks to listeners in order, and reads those too large to come as news. */
export class Announcer {
  readonly #listeners: Listeners
  readonly #records: Records
  /** For a run whose chunk is being read, what its next chunk must wait for. */
  readonly #behind = new Map<string, Promise<void>>()

  constructor(listeners: Listeners, records: Records) {
    this.#listeners = listeners
    this.#records = records
  }

  announce(header: RunHeader, chunk: Chunk): void {
    const earlier = this.#behind.get(header.id)
    if (chunk[1] && !earlier) return this.#listeners.announce(header, fromChunk(chunk))
    const told = this.#announceAfter(earlier, header, chunk).finally(() => {
      if (this.#behind.get(header.id) === told) this.#behind.delete(header.id)
    })
    this.#behind.set(header.id, told)
  }

  async #announceAfter(
    earlier: Promise<void> | undefined,
    header: RunHeader,
    [last, sent]: Chunk,
  ): Promise<void> {
    await earlier
    try {
      const body = sent || (await this.#records.chunk(header.id, last))
      if (!body) throw refusal('unknown_run', `Run ${header.id} has been erased.`)
      this.#listeners.announce(header, fromChunk([last, body]))
    } catch (error) {
      this.#listeners.trouble(error as Error, header.id)
    }
  }
}
