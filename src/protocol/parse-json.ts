import { MAX_JSON_CONTAINERS, MAX_JSON_DEPTH } from './limits.js'

/** Text that is only a little too deep is parsed, so that the later check can name the place. */
const REFUSED_DEPTH = 2 * MAX_JSON_DEPTH
/** Where larger messages are allowed, they may hold one object or array for this many characters. */
const CHARACTERS_PER_CONTAINER = 10

const [QUOTE, BACKSLASH] = [0x22, 0x5c]
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d]

/**
 * `JSON.parse` for text from outside. A parsed object or array takes some thirty times the memory
 * of its brackets, so text with too many, or too deep, gets its SyntaxError before any is built.
 */
export function parseJson(text: string): unknown {
  if (text.length > REFUSED_DEPTH) checkShape(text)
  return JSON.parse(text)
}

/** Throws the SyntaxError of `parseJson`, for text that a library will parse. */
export function checkShape(text: string): void {
  const most = Math.max(MAX_JSON_CONTAINERS, Math.floor(text.length / CHARACTERS_PER_CONTAINER))
  let [depth, containers] = [0, 0]
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    if (code === QUOTE) index = endOfString(text, index)
    else if (code === CLOSE_ARRAY || code === CLOSE_OBJECT) depth--
    else if (code === OPEN_ARRAY || code === OPEN_OBJECT) {
      if (++depth > REFUSED_DEPTH) {
        throw new SyntaxError(`it is nested more than ${MAX_JSON_DEPTH} levels deep; flatten it`)
      }
      if (++containers > most) {
        throw new SyntaxError(`it has more than ${most} objects and arrays; send it in parts`)
      }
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
