export type Channel = 'text' | 'reasoning'

const OPEN = '<think>'
const CLOSE = '</think>'

/**
 * A server with no reasoning parser leaves `<think>…</think>` at the start of the content.
 * This puts it on its own channel, however the tags are split among chunks.
 */
export class ThinkingSplitter {
  #state: 'before' | 'inside' | 'after' | 'text' = 'before'
  #blank = ''
  #held = ''

  constructor(private readonly write: (text: string, channel: Channel) => void) {}

  feed(piece: string): void {
    this.#held += piece
    if (this.#state === 'before') this.#findOpening()
    if (this.#state === 'inside') this.#findClosing()
    if (this.#state === 'after' && (this.#held = this.#held.trimStart())) this.#state = 'text'
    if (this.#state === 'text') this.flush()
  }

  /** Writes what was held back in case it began a tag. */
  flush(): void {
    this.write(this.#blank + this.#held, this.#state === 'inside' ? 'reasoning' : 'text')
    this.#blank = this.#held = ''
  }

  #findOpening(): void {
    const start = this.#held.trimStart()
    this.#blank += this.#held.slice(0, this.#held.length - start.length)
    this.#held = start
    if (start.startsWith(OPEN)) {
      this.#state = 'inside'
      this.#blank = ''
      this.#held = start.slice(OPEN.length)
    } else if (!OPEN.startsWith(start)) this.#state = 'text'
  }

  #findClosing(): void {
    const held = this.#held
    const end = held.indexOf(CLOSE)
    if (end >= 0) {
      this.write(held.slice(0, end), 'reasoning')
      this.#state = 'after'
      this.#held = held.slice(end + CLOSE.length)
      return
    }
    const last = held.lastIndexOf('<')
    const sure = last >= 0 && CLOSE.startsWith(held.slice(last)) ? last : held.length
    this.write(held.slice(0, sure), 'reasoning')
    this.#held = held.slice(sure)
  }
}
