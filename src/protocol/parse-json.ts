/**
 * Reads JSON from outside. What parsing costs depends on the text's shape far more than on its
 * length, so a costly shape is refused by a scan that builds nothing.
 */
import {
  DEFAULT_MAX_MESSAGE_BYTES,
  MAX_JSON_CONTAINERS,
  MAX_JSON_DEPTH,
  MAX_JSON_KEYS,
  MAX_JSON_SHORT_STRINGS,
} from './limits.js'

/** Text that is only a little too deep is parsed, so that the later check can name the place. */
const REFUSED_DEPTH = 2 * MAX_JSON_DEPTH
/** `"":0,` is the shortest way to write a key. */
const SHORTEST_ENTRY = 5
/** V8 enters each string up to this length in a table, which is slow for one that is new. */
const SHORT_STRING = 10
/** Random, so that nobody can choose text whose hashes collide. */
const SEED = Math.random() * 2 ** 31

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
  const strings = new Set<number>()
  const mostStrings = Math.floor(MAX_JSON_SHORT_STRINGS * scale)
  const mayHaveMore = text.length > mostStrings * SHORTEST_ENTRY
  let [depth, containers, start, end] = [0, 0, 0, 0]
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    if (code === QUOTE) {
      start = index + 1
      index = end = endOfString(text, index)
      if (!mayHaveMore || end - start > SHORT_STRING) continue
      if (strings.add(hashOf(text, start, end, SEED)).size > mostStrings) {
        const what = `more than ${mostStrings} different short strings`
        throw new JsonLimitError(`it has ${what}; send it in parts`)
      }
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

/** Of the string from `start`, with its closing quote at `end`. */
function hashOf(text: string, start: number, end: number, seed: number): number {
  let hash = seed
  for (let index = start; index <= end; index++) {
    hash = Math.imul(hash ^ text.charCodeAt(index), 0x5bd1e995)
    hash ^= hash >>> 15
  }
  return hash
}

/**
 * Counts the keys that are costly. Objects with the same keys in the same order share one layout,
 * so the rows of a table are cheap, while each key that makes a new layout takes microseconds.
 * A key such as "30" is costly every time, since its object gets a slot for each lower number.
 */
class KeyCount {
  readonly #text: string
  readonly #most: number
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
    this.#hashes[depth] = SEED
    this.#sizes[depth] = 0
  }

  add(depth: number, start: number, end: number): void {
    if (this.#numberAt(start, end) > 2 * ++this.#sizes[depth]!) this.#sparse++
    else {
      this.#hashes[depth] = hashOf(this.#text, start, end, this.#hashes[depth]!)
      this.#layouts.add(this.#hashes[depth])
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
