import { isEnding } from '../../../protocol/flow.js'
import { releaseAfterTurn, REPLIES, SMALL_BYTES, type ByteBudget } from '../../budget/budget.js'
import { textLength } from '../../budget/size.js'
import { findRun } from '../family.js'
import { hasEnded, isSameRun, type Entry, type RunKey } from '../run.js'
import type { RunStore } from '../../stores/store.js'
import { pageBytes, readForReply } from './large-reads.js'

/** More is read back from the store in a turn of its own, since an edge may have to parse it. */
const MOST_HANDED_OVER = 1024 * 1024

/**
 * One watcher's place in a journal. A reader that keeps up is handed events as they are stored; one
 * that falls behind reads them from the store. Nothing piles up in memory for either. A large batch
 * waits for room in the budget, and is emptied once the reader asks for the next.
 */
export class Subscription implements AsyncIterable<readonly Entry[]> {
  readonly #store: RunStore
  readonly #budget: ByteBudget
  readonly #run: RunKey
  readonly #unsubscribe: () => void
  #after: number
  #behind = true
  #closed = false
  #wake?: (entries?: readonly Entry[]) => void

  constructor(store: RunStore, budget: ByteBudget, run: RunKey, after: number) {
    this.#budget = budget
    this.#store = store
    this.#run = run
    this.#after = after
    this.#unsubscribe = store.subscribe(run.id, {
      entries: (entries, header) => {
        const next = isSameRun(header, run) && entries[0]!.seq === this.#after + 1
        this.#news(next && this.#wake ? this.#ifRoom(entries) : undefined)
      },
      trouble: () => this.#news(undefined),
    })
  }

  /** Yields the events after the cursor, in order and in batches, up to the ending. */
  async *[Symbol.asyncIterator](): AsyncIterator<readonly Entry[]> {
    try {
      while (!this.#closed) {
        const entries = await (this.#behind ? this.#catchUp() : this.#wait())
        if (!entries?.length || this.#closed) continue
        const ended = this.#passOver(entries)
        yield entries
        // A suspended loop keeps its last value, for as long as the run has nothing more to say.
        if (textLength(entries) > SMALL_BYTES) (entries as Entry[]).length = 0
        if (ended) return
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

  /** Moves the cursor past these events, and says whether they end the run. */
  #passOver(entries: readonly Entry[]): boolean {
    const { seq, event } = entries.at(-1)!
    this.#after = seq
    return isEnding(event)
  }

  /** The store shares its list among listeners, so a large one, which will be emptied, is copied. */
  #ifRoom(entries: readonly Entry[]): readonly Entry[] | undefined {
    const bytes = textLength(entries)
    if (bytes <= SMALL_BYTES) return entries
    if (bytes > MOST_HANDED_OVER || !this.#budget.hasRoom(REPLIES, bytes)) return undefined
    releaseAfterTurn(this.#budget.take(REPLIES, bytes))
    return [...entries]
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
      // A long replay takes a turn for each page, so it cannot keep the event loop to itself.
      const read = async () => (this.#closed ? [] : this.#store.read(this.#run, this.#after))
      const page = await readForReply(this.#budget, pageBytes(this.#budget, run), read)
      if (page.at(-1)?.seq !== run.state.last_seq) this.#behind = true
      return page
    }
    if (!run || hasEnded(run)) this.close()
    return undefined
  }
}
