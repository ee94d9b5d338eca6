/** What the Python SDK can need on a busy machine, for a long list of small objects. */
const MS_PER_MIB = 2_000

/**
 * The time that an agent needs to parse and check the requests that it has not yet answered. It
 * does that before it sends a handshake, and one request at a time, so a small request may have to
 * wait for a large one.
 */
export class ReadingTime {
  #bytes = 0

  /** What to add to the deadline of a handshake. */
  get ms(): number {
    return Math.floor((this.#bytes / 2 ** 20) * MS_PER_MIB)
  }

  /** Counts a request until the function that this gives is first called. */
  add(bytes: number): () => void {
    this.#bytes += bytes
    return () => {
      this.#bytes -= bytes
      bytes = 0
    }
  }
}
