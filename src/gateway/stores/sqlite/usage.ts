import { setImmediate as nextTurn } from 'node:timers/promises'
import {
  pagesOfUsage,
  type UsageFilter,
  type UsageRecord,
  type UsageStore,
} from '../usage-store.js'
import type { Parts } from './parts.js'

export class SqliteUsage implements UsageStore {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  records(filter: UsageFilter): AsyncIterable<UsageRecord[]> {
    const { file } = this.#parts
    return pagesOfUsage(filter, (after) => file.read(({ usage }) => usage.page(filter, after)))
  }

  async anonymize(user: string): Promise<void> {
    const { file, eraser } = this.#parts
    while (await file.erase(({ usage }) => usage.anonymize(user))) await nextTurn()
    await eraser.finish()
  }
}
