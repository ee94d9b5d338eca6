import type { Entry, RunHeader } from '../runs/run.js'
import type { Listener } from './store.js'

/** Who in this process is listening to which run. The key `undefined` stands for every run. */
export class Listeners {
  readonly #byRun = new Map<string | undefined, Set<Listener>>()

  add(id: string | undefined, listener: Listener): () => void {
    const listeners = this.#byRun.get(id) ?? new Set()
    this.#byRun.set(id, listeners.add(listener))
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#byRun.delete(id)
    }
  }

  want(id: string): boolean {
    return this.#byRun.has(id) || this.#byRun.has(undefined)
  }

  announce(header: RunHeader, entries: readonly Entry[]): void {
    if (entries.length === 0) return
    this.#byRun.get(header.id)?.forEach((listener) => listener.entries(entries, header))
    this.#byRun.get(undefined)?.forEach((listener) => listener.entries(entries, header))
  }

  /** Tells those who listen to one run, or else everyone. */
  trouble(error: Error, id?: string): void {
    for (const listeners of id ? [this.#byRun.get(id) ?? []] : this.#byRun.values()) {
      for (const listener of listeners) listener.trouble?.(error)
    }
  }
}
