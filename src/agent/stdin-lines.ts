/** Splits stdin into lines, holding only the two ends of one that is too long. */

const END_BYTES = 1024
const NEWLINE = 10

/** `oversize`: the text is the line's start and end, without its middle. */
type OnLine = (text: string, oversize: boolean) => void

export class StdinLines {
  readonly #maxBytes: number
  readonly #onLine: OnLine
  readonly #decoder = new TextDecoder()
  #parts: Buffer[] = []
  #bytes = 0

  /** `onLine` never sees a blank line. */
  constructor(maxBytes: number, onLine: OnLine) {
    this.#maxBytes = maxBytes
    this.#onLine = onLine
  }

  push(chunk: Buffer): void {
    let start = 0
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      this.#add(chunk.subarray(start, end))
      this.end()
    }
    if (start < chunk.length) this.#add(chunk.subarray(start))
  }

  /** Gives up the last line, which may lack its newline. */
  end(): void {
    const text = this.#decoder.decode(Buffer.concat(this.#parts))
    const oversize = this.#bytes > this.#maxBytes
    this.#parts = []
    this.#bytes = 0
    if (text.trim()) this.#onLine(text, oversize)
  }

  #add(part: Buffer): void {
    this.#parts.push(part)
    this.#bytes += part.length
    if (this.#bytes <= this.#maxBytes) return
    const held = Buffer.concat(this.#parts)
    const tail = Math.max(END_BYTES, held.length - END_BYTES)
    this.#parts = [held.subarray(0, END_BYTES), held.subarray(tail)]
  }
}

/**
 * The id and attempt of a request that cannot be parsed, so that its refusal can name it. A gateway
 * writes them after the input and the context, so the last match is not one of the caller's.
 */
export function addressIn(line: string): { paperclip_id: string; attempt: number } | undefined {
  const ends = line.slice(0, END_BYTES) + line.slice(END_BYTES).slice(-END_BYTES)
  const last = (pattern: RegExp) => [...ends.matchAll(pattern)].at(-1)?.[1]
  const paperclip_id = last(/"paperclip_id"\s*:\s*"([^"\\]+)"/g)
  if (paperclip_id === undefined || !/"type"\s*:\s*"request"/.test(ends)) return undefined
  return { paperclip_id, attempt: Number(last(/"attempt"\s*:\s*(\d+)/g) ?? 1) }
}
