/** Rewrites a Zod regex as a JSON Schema `pattern` that refuses nothing which the regex takes. */

/** An escape, a class, a count, the opening of a special group, or one character. */
const TOKEN = /\\u[\da-f]{4}|\\[^]|\[(?:\\[^]|[^\]\\])*\]|\{\d+,?\d*\}|\(\?<?[=!:]?|[^]/gi
/** An atom that takes half of a character such as an emoji, when the regex has no `u` flag. */
const TAKES_HALVES = /^\.$|^\[\^|\\[SWD]|\\u[d-f]|[\ud800-\uffff]/
const MENTIONS_HALVES = /\\u[d-f][\da-f]{3}|[\ud800-\udfff]/i
const ANY_WIDE_CHARACTER = '[^\\x00-\\uffff]'

const tokensOf = (source: string): string[] => source.match(TOKEN) ?? []

/** Gives nothing if no pattern can stand for the regex. A pattern is read in Unicode mode. */
export function toPattern({ source, flags }: RegExp): string | undefined {
  if (/[imsv]/.test(flags)) return undefined
  if (flags.includes('u')) return source
  if (/\\[pPu]\{/.test(source)) return undefined
  return countsHalves(source) ? `${source}|${ANY_WIDE_CHARACTER}` : source
}

/** Whether the regex may depend on an emoji being two characters, as `/^.{2}$/` does. */
function countsHalves(source: string): boolean {
  if (MENTIONS_HALVES.test(source)) return true
  // `w` is an atom that takes halves, and `a` any other.
  const outline = tokensOf(source)
    .map((token) => {
      if (/^(\*|\?|\{0\D)/.test(token)) return '?'
      if (/^(\+|\{1\D)/.test(token)) return ''
      if (/^\{\d/.test(token)) return 'n'
      if (/^[(|)]|^\\[bB1-9]$/.test(token)) return '('
      return TAKES_HALVES.test(token) ? 'w' : 'a'
    })
    .join('')
  const required = outline.replace(/[wa]\?/g, '')
  return /wn|w\(*w/.test(required) || /w.*\(.*[wn]|\(.*w.*w|w.*\(\?/.test(required)
}

/** The pattern for text that will be trimmed before `source` is applied, if there is one. */
export function allowPadding(source: string): string | undefined {
  const tokens = tokensOf(source)
  if (tokens.some((token) => /^\(\?<?[=!]|^\\[bB]/.test(token))) return undefined
  return tokens.map((token) => (token === '^' ? '^\\s*' : token === '$' ? '\\s*$' : token)).join('')
}
