import { setImmediate as nextTurn } from 'node:timers/promises'
import type { RunKey } from '../../runs/run.js'
import type { Settled, TakenWebhook, WebhookStore } from '../webhook-store.js'
import type { Parts } from './parts.js'
import type { WebhookTable } from './webhook-table.js'

/** No other gateway shares the file, so claims are kept in memory, and never run out. */
export class SqliteWebhooks implements WebhookStore {
  onStored?: (receiver: string) => void
  readonly #parts: Parts
  readonly #claimed = new Set<string>()

  constructor(parts: Parts) {
    this.#parts = parts
    parts.commits.onWebhook = (receiver) => this.onStored?.(receiver)
  }

  async take(receiver: string, now: number, limit: number, bytes: number): Promise<TakenWebhook[]> {
    const taken: TakenWebhook[] = []
    this.#parts.file.read(({ webhooks }) => {
      for (const key of webhooks.due(receiver, now, limit + this.#claimed.size)) {
        if (this.#claimed.has(key) || taken.length === limit || bytes <= 0) continue
        taken.push(webhooks.get(key))
        bytes -= taken.at(-1)!.message.body.response?.length ?? 0
      }
    })
    for (const { message } of taken) this.#claimed.add(message.key)
    return taken
  }

  async renew(): Promise<void> {}

  async settle(settled: readonly Settled[]): Promise<void> {
    await this.#parts.file.erase(({ webhooks }) => settled.forEach((one) => webhooks.settle(one)))
    for (const { key } of settled) this.#claimed.delete(key)
  }

  async count(receiver: string): Promise<number> {
    return this.#parts.file.read(({ webhooks }) => webhooks.count(receiver))
  }

  expire(now: number): Promise<string[]> {
    return this.#remove((table) => table.expired(now))
  }

  async eraseResponses(user: string, runs: readonly RunKey[]): Promise<void> {
    const { file, eraser } = this.#parts
    if (!file.read(({ webhooks }) => webhooks.ofUser(user).length)) return
    await file.erase(({ webhooks }) => runs.forEach((run) => webhooks.eraseResponses(run)))
    await eraser.finish()
  }

  async eraseUser(user: string): Promise<void> {
    while ((await this.#remove((table) => table.ofUser(user))).length > 0);
    await this.#parts.eraser.finish()
  }

  /** Each has a transaction and a turn of its own, since it may be large. */
  async #remove(choose: (table: WebhookTable) => string[]): Promise<string[]> {
    const { file } = this.#parts
    const keys = file.read(({ webhooks }) => choose(webhooks))
    for (const key of keys) {
      await file.erase(({ webhooks }) => webhooks.settle({ key }))
      await nextTurn()
    }
    return keys
  }
}
