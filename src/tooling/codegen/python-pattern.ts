/** Which of JavaScript's patterns mean the same in Python, once `_pattern` has adjusted them. */

const ESCAPE = String.raw`\\(?:[dDwWsfnrtv]|x[\da-fA-F]{2}|u(?![dD][89a-fA-F])[\da-fA-F]{4}|[^a-zA-Z\d])`
const SET = String.raw`\[\^?(?!\^?\])(?:${ESCAPE}|[^\\\]])+\]`
const REPEAT = String.raw`[*+?]|\{\d{1,9}(?:,\d{0,9})?\}`
/** Python looks behind only by a fixed width. */
const BEHIND = String.raw`\(\?<[=!](?:${ESCAPE}|${SET}|[^\\[()|*+?{])*\)`
const GROUP = String.raw`\((?:\?[:=!]|\?<\w+>|(?!\?))`
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\\[Sb]|${SET}|${BEHIND}|${GROUP}|${REPEAT}|[^\\[({]`,
  'gy',
)
/** Python refuses a range that ends in a class, as in `[\w-.]`. */
const CLASS_RANGE = /\\[dws]-(?!\])|(?<!^\[\^?|\\)-\\[dws]/i

export function isPortable(pattern: string): boolean {
  const tokens = pattern.match(TOKEN) ?? []
  const hasClassRange = tokens.some((token) => /^[[(]/.test(token) && CLASS_RANGE.test(token))
  return tokens.join('') === pattern && !hasClassRange
}
