import { setTimeout as sleep } from 'node:timers/promises'
import type { Lease } from '../../stores/store.js'
import { Executor, type ExecutorParts } from './executor.js'

/** How long the last commits of a stopping gateway may take. */
export const LAST_WRITES_MS = 2_000
const LOOK_MS = 10

/** Gives each lease that this gateway gets an executor. */
export class Executors {
  readonly #parts: ExecutorParts
  readonly #all = new Set<Executor>()

  constructor(parts: ExecutorParts) {
    this.#parts = parts
  }

  take(lease: Lease): void {
    const executor = new Executor(this.#parts, lease, () => this.#all.delete(executor))
    this.#all.add(executor)
    executor.start()
  }

  /** Gives the attempts that no other gateway could take up a bounded time to finish. */
  async stop(): Promise<void> {
    const { shutdown_grace_ms } = this.#parts.settings
    for (const executor of this.#all) executor.feed({ type: 'draining' })
    await until(() => [...this.#all].every((one) => one.canHandOver), shutdown_grace_ms)
    for (const executor of this.#all) executor.feed({ type: 'stopping' })
    await until(() => this.#all.size === 0, LAST_WRITES_MS)
  }
}

async function until(reached: () => boolean, limitMs: number): Promise<void> {
  for (const end = performance.now() + limitMs; !reached() && performance.now() < end;) {
    await sleep(LOOK_MS)
  }
}
