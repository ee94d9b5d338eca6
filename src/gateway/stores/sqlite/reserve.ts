import { randomBytes } from 'node:crypto'
import { appendFileSync, rmSync, statfsSync, statSync } from 'node:fs'
import { dirname } from 'node:path'

const BLOCK_BYTES = 64 * 1024

/** A file that only takes up room, so that there is some to give back when the disk is full. */
export class Reserve {
  readonly #path: string
  #size: number

  constructor(path: string) {
    this.#path = path
    this.#size = statSync(path, { throwIfNoEntry: false })?.size ?? 0
  }

  growTo(size: number): void {
    if (this.#size >= size) return
    // Zeros would take no room on a file system that compresses.
    const block = randomBytes(BLOCK_BYTES)
    for (; this.#size < size; this.#size += block.length) {
      appendFileSync(this.#path, block, { mode: 0o600 })
    }
  }

  release(): void {
    rmSync(this.#path, { force: true })
    this.#size = 0
  }

  /** How many bytes are free on its disk. */
  freeBytes(): number {
    const { bavail, bsize } = statfsSync(dirname(this.#path))
    return bavail * bsize
  }
}
