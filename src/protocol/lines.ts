/** Splits a stream of bytes into lines, holding no more than `maxBytes` of any one. */
export class LineSplitter {
  readonly #maxBytes: number
  readonly #onLine: (line: string) => void
  readonly #decoder = new TextDecoder()
  #parts: Uint8Array[] = []
  #bytes = 0

  /** `onLine` never sees a blank line. */
  constructor(maxBytes: number, onLine: (line: string) => void) {
    this.#maxBytes = maxBytes
    this.#onLine = onLine
  }

  /** Returns false if a line is past the limit. The splitter is of no more use after that. */
  push(chunk: Uint8Array): boolean {
    for (let start = 0; start < chunk.length;) {
      const newline = chunk.indexOf(10, start)
      const end = newline === -1 ? chunk.length : newline
      this.#bytes += end - start
      this.#parts.push(chunk.subarray(start, end))
      if (this.#bytes > this.#maxBytes) return false
      if (newline !== -1) this.end()
      start = end + 1
    }
    return true
  }

  /** The pieces of the line that is being read, or that passed the limit. */
  get unfinished(): readonly Uint8Array[] {
    return this.#parts
  }

  get unfinishedBytes(): number {
    return this.#bytes
  }

  /** Gives up the last line, which may lack its newline. */
  end(): void {
    const parts = this.#parts
    this.#parts = []
    this.#bytes = 0
    let line = ''
    for (let index = 0; index < parts.length; index++) {
      // Asking to stream takes a decoder off its fast path, so whole lines do not ask.
      const more = index < parts.length - 1
      line += this.#decoder.decode(parts[index], more ? { stream: true } : undefined)
    }
    if (line.trim()) this.#onLine(line)
  }
}
