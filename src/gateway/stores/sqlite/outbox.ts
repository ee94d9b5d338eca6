import type { OutboxMessage, OutboxStore } from '../store.js'
import { OUTBOX } from './batch.js'
import type { Parts } from './parts.js'

export class SqliteOutbox implements OutboxStore {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async work(take: (message: OutboxMessage) => void): Promise<void> {
    const left = this.#parts.file.read((tables) => tables.notes(OUTBOX))
    this.#parts.commits.onMessage = take
    for (const [, json] of left) take(JSON.parse(json) as OutboxMessage)
  }

  remove({ key }: OutboxMessage): void {
    this.#parts.commits.note(`${OUTBOX}:${key}`, undefined)
  }

  /** No other gateway shares the file, so the message stays in it until the next start. */
  release(): void {}
}
