import { setImmediate as nextTurn } from 'node:timers/promises'
import { USAGE_PAGE, type UsageFilter, type UsageRecord, type UsageStore } from '../usage-store.js'
import type { Parts } from './parts.js'

export class SqliteUsage implements UsageStore {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async *records(filter: UsageFilter): AsyncIterable<UsageRecord[]> {
    for (let last: UsageRecord | undefined; ; await nextTurn()) {
      const page = this.#parts.file.read(({ usage }) => usage.page(filter, last))
      last = page.at(-1)
      if (last) yield page
      if (page.length < USAGE_PAGE) return
    }
  }

  async anonymize(user: string): Promise<void> {
    const { file, eraser } = this.#parts
    while (await file.erase(({ usage }) => usage.anonymize(user))) await nextTurn()
    await eraser.finish()
  }
}
