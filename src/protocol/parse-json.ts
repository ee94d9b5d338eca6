/**
 * Reads JSON from outside. What parsing costs depends on the text's shape far more than on its
 * length, so a costly shape is refused by a scan that builds nothing.
 */
import {
  DEFAULT_MAX_MESSAGE_BYTES,
  MAX_JSON_CONTAINERS,
  MAX_JSON_DEPTH,
  MAX_JSON_KEYS,
} from './limits.js'

/** Text that is only a little too deep is parsed, so that the later check can name the place. */
const REFUSED_DEPTH = 2 * MAX_JSON_DEPTH
/** `"":0,` is the shortest way to write a key. */
const SHORTEST_ENTRY = 5

const [QUOTE, BACKSLASH, COLON, ZERO, NINE] = [0x22, 0x5c, 0x3a, 0x30, 0x39]
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d]

/** The text may well be JSON, but it is past a limit. */
export class JsonLimitError extends SyntaxError {}

/** `JSON.parse`, which also throws a SyntaxError for text that is past a limit. */
export function parseJson(text: string): unknown {
  checkShape(text)
  return JSON.parse(text)
}

/** Throws the SyntaxError of `parseJson`, for text that a library will parse. */
export function checkShape(text: string): void {
  if (text.length <= REFUSED_DEPTH) return
  // Where larger messages are allowed, the limits grow in step.
  const scale = Math.max(1, text.length / DEFAULT_MAX_MESSAGE_BYTES)
  const most = Math.floor(MAX_JSON_CONTAINERS * scale)
  const keys =
    text.length > MAX_JSON_KEYS * SHORTEST_ENTRY
      ? new KeyCount(text, Math.floor(MAX_JSON_KEYS * scale))
      : undefined
  let [depth, containers, start, end] = [0, 0, 0, 0]
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    if (code === QUOTE) {
      start = index + 1
      index = end = endOfString(text, index)
    } else if (code === COLON) {
      keys?.add(depth, start, end)
      start = end
    } else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) {
      if (depth > 0) depth--
    } else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (++depth > REFUSED_DEPTH) {
        throw new JsonLimitError(`it is nested more than ${MAX_JSON_DEPTH} levels deep; flatten it`)
      }
      if (++containers > most) {
        throw new JsonLimitError(`it has more than ${most} objects and arrays; send it in parts`)
      }
      keys?.open(depth)
    }
  }
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end !== -1; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text.charCodeAt(end - backslashes - 1) === BACKSLASH) backslashes++
    if (backslashes % 2 === 0) return end
  }
  return text.length
}

/**
 * Counts the keys that are costly. Objects with the same keys in the same order share one layout,
 * so the rows of a table are cheap, while each key that makes a new layout takes microseconds.
 * A key such as "30" is costly every time, since its object gets a slot for each lower number.
 */
class KeyCount {
  readonly #text: string
  readonly #most: number
  /** Random, so that nobody can choose keys whose hashes collide. */
  readonly #seed = Math.random() * 2 ** 31
  readonly #layouts = new Set<number>()
  /** By depth: the hash of the open object's keys so far, and their number. */
  readonly #hashes = new Int32Array(REFUSED_DEPTH + 1)
  readonly #sizes = new Int32Array(REFUSED_DEPTH + 1)
  #sparse = 0

  constructor(text: string, most: number) {
    this.#text = text
    this.#most = most
  }

  open(depth: number): void {
    this.#hashes[depth] = this.#seed
    this.#sizes[depth] = 0
  }

  add(depth: number, start: number, end: number): void {
    if (this.#numberAt(start, end) > 2 * ++this.#sizes[depth]!) this.#sparse++
    else {
      let hash = this.#hashes[depth]!
      for (let index = start; index <= end; index++) {
        hash = Math.imul(hash ^ this.#text.charCodeAt(index), 0x5bd1e995)
        hash ^= hash >>> 15
      }
      this.#layouts.add((this.#hashes[depth] = hash))
    }
    if (this.#layouts.size + this.#sparse > this.#most) {
      const advice = 'send a list in place of a large map, or send it in parts'
      throw new JsonLimitError(`it has more than ${this.#most} different keys; ${advice}`)
    }
  }

  /** NaN for a key that is not a number. Digits may be escaped, as in "\u0033". */
  #numberAt(start: number, end: number): number {
    const first = this.#text.charCodeAt(start)
    if ((first < ZERO || first > NINE) && !this.#text.startsWith('\\u003', start)) return NaN
    return Number(this.#text.slice(start, end).replaceAll('\\u003', ''))
  }
}
