/** What a child run takes from its parent, whatever the calling agent sent. */
import { LRUCache } from 'lru-cache'
import type { JsonObject } from '../../../protocol/messages.js'
import type { RunStore } from '../../stores/store.js'
import { readClock } from '../clock.js'
import type { Run, RunKey } from '../run.js'

const LARGE_FAMILY = 32
const REUSE_CLOCK_MS = 1_000

const nameOf = ({ id, created_at }: RunKey): string => `${id} ${created_at}`

export class Inheritance {
  readonly #runs: RunStore
  readonly #deadlines = new LRUCache<string, number>({
    max: 1_000,
    ttl: REUSE_CLOCK_MS,
    ttlResolution: 0,
    perf: Date,
  })
  /** These are stored with the parent's input, which may be large, so it is read only once. */
  readonly #contexts = new LRUCache<string, JsonObject, RunKey>({
    maxSize: 4 * 1024 * 1024,
    sizeCalculation: (context) => JSON.stringify(context).length + 200,
    ignoreFetchAbort: true,
    fetchMethod: async (_name, _stale, { context: parent }) => {
      const request = await this.#runs.request(parent)
      const { user_id, claims, traceparent } = { ...request?.context, ...request?.injected }
      return { user_id, claims, traceparent }
    },
  })

  constructor(runs: RunStore) {
    this.#runs = runs
  }

  context(parent: RunKey): Promise<JsonObject> {
    return this.#contexts.forceFetch(nameOf(parent), { context: parent })
  }

  /**
   * Reading a clock visits the whole family, so that of a large one is reused for a second. A child
   * may be short of that much, if a question was open meanwhile.
   */
  async deadline(parent: Run): Promise<number> {
    const recent = this.#deadlines.get(nameOf(parent.header))
    if (recent !== undefined) return Math.max(recent, parent.state.due_at)
    const { due_at, familySize } = await readClock(this.#runs, parent)
    if (familySize >= LARGE_FAMILY) this.#deadlines.set(nameOf(parent.header), due_at)
    return due_at
  }
}
