import type { ValueStore } from '../store.js'
import type { Parts } from './parts.js'

export const VALUE = 'value'

export class SqliteValues implements ValueStore {
  readonly #parts: Parts

  constructor(parts: Parts) {
    this.#parts = parts
  }

  async get(key: string): Promise<string | undefined> {
    return this.#parts.file.read((tables) => tables.note(`${VALUE}:${key}`))
  }

  async set(key: string, value: string, existing: 'keep' | 'replace'): Promise<string> {
    const { file, commits } = this.#parts
    const name = `${VALUE}:${key}`
    const unwritten = commits.unwritten(name)
    const earlier = unwritten ? unwritten.value : file.read((tables) => tables.note(name))
    const stands = existing === 'keep' ? (earlier ?? value) : value
    if (stands === earlier && !unwritten) return stands
    commits.note(name, stands)
    await commits.next
    return stands
  }

  async delete(key: string): Promise<void> {
    this.#parts.commits.note(`${VALUE}:${key}`, undefined)
    await this.#parts.commits.next
  }

  async keys(): Promise<string[]> {
    const names = this.#parts.file.read((tables) => tables.noteKeys(VALUE))
    return names.map((name) => name.slice(VALUE.length + 1))
  }
}
