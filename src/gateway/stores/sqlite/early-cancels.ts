import { clip } from '../../../protocol/json.js'
import { GRACE_MS } from '../../../protocol/limits.js'
import type { CancelSignal } from '../../runs/run.js'
import type { Commits } from './commits.js'
import type { StoreFile } from './file.js'

const KIND = 'early_cancel'
const MOST = 100_000

type Remembered = CancelSignal & { until: number }

const keyOf = (id: string, user: string): string => `${KIND}:${id}:${JSON.stringify(user)}`

/** Cancels that overtook their requests, oldest first. */
export class EarlyCancels {
  readonly #commits: Commits
  readonly #cancels: Map<string, Remembered>

  constructor(file: StoreFile, commits: Commits) {
    const stored = file
      .read((tables) => tables.notes(KIND))
      .map(([key, text]) => [key, JSON.parse(text) as Remembered] as const)
    this.#cancels = new Map(stored.sort(([, a], [, b]) => a.until - b.until))
    this.#commits = commits
  }

  add(id: string, user: string, { reason }: CancelSignal): void {
    const key = keyOf(id, user)
    const cancel = { reason: reason && clip(reason), until: Date.now() + GRACE_MS }
    this.#cancels.delete(key)
    this.#cancels.set(key, cancel)
    this.#commits.note(key, JSON.stringify(cancel))
    this.expire()
  }

  take(id: string, user: string): CancelSignal | undefined {
    if (this.#cancels.size === 0) return undefined
    const key = keyOf(id, user)
    const cancel = this.#cancels.get(key)
    if (this.#cancels.delete(key)) this.#commits.note(key, undefined)
    return cancel && cancel.until > Date.now() ? { reason: cancel.reason } : undefined
  }

  expire(): void {
    for (const [key, { until }] of this.#cancels) {
      if (until > Date.now() && this.#cancels.size <= MOST) return
      this.#cancels.delete(key)
      this.#commits.note(key, undefined)
    }
  }
}
