import { isEnding } from '../../../protocol/flow.js'
import { findRun } from '../family.js'
import { hasEnded, isSameRun, type Entry, type RunKey } from '../run.js'
import type { RunStore } from '../../stores/store.js'

/**
 * One watcher's place in a journal. A reader that keeps up is handed events as they are stored; one
 * that falls behind reads them from the store. Nothing piles up in memory for either.
 */
export class Subscription implements AsyncIterable<readonly Entry[]> {
  readonly #store: RunStore
  readonly #run: RunKey
  readonly #unsubscribe: () => void
  #after: number
  #behind = true
  #closed = false
  #wake?: (entries?: readonly Entry[]) => void

  constructor(store: RunStore, run: RunKey, after: number) {
    this.#store = store
    this.#run = run
    this.#after = after
    this.#unsubscribe = store.subscribe(run.id, {
      entries: (entries, header) => {
        const next = isSameRun(header, run) && entries[0]!.seq === this.#after + 1
        this.#news(next ? entries : undefined)
      },
      trouble: () => this.#news(undefined),
    })
  }

  /** Yields the events after the cursor, in order and in batches, up to the ending. */
  async *[Symbol.asyncIterator](): AsyncIterator<readonly Entry[]> {
    try {
      while (!this.#closed) {
        const entries = await (this.#behind ? this.#catchUp() : this.#wait())
        const last = entries?.at(-1)
        if (!last || this.#closed) continue
        this.#after = last.seq
        yield entries!
        if (isEnding(last.event)) return
      }
    } finally {
      this.close()
    }
  }

  close(): void {
    this.#closed = true
    this.#unsubscribe()
    this.#news(undefined)
  }

  #news(entries: readonly Entry[] | undefined): void {
    const wake = this.#wake
    this.#wake = undefined
    if (!wake || !entries) this.#behind = true
    wake?.(entries)
  }

  #wait(): Promise<readonly Entry[] | undefined> {
    return new Promise((resolve) => (this.#wake = resolve))
  }

  async #catchUp(): Promise<readonly Entry[] | undefined> {
    this.#behind = false
    const run = await findRun(this.#store, this.#run)
    if (run && run.state.last_seq > this.#after) {
      const page = await this.#store.read(this.#run, this.#after)
      if (page.at(-1)?.seq !== run.state.last_seq) {
        this.#behind = true
        // A long replay to a quick reader must not keep the event loop to itself.
        await new Promise(setImmediate)
      }
      return page
    }
    if (!run || hasEnded(run)) this.close()
    return undefined
  }
}
