/** `${NAME}` and its kin, by Docker Compose's rules. */
import { isObject, pointer } from '../../protocol/json.js'
import type { Detail } from '../../protocol/messages.js'

/** Scripts and prose, in which a `${…}` that is none of our forms belongs to another language. */
const FREE_TEXT =
  /^\/agents\/[^/]+\/(command|contract|options|actions\/[^/]+\/(description|input|output|body|result))(\/|$)/
const SECRET = /\/(secret|scope_secret|client_secret|metrics_token|api_key|token)$/
const CAPITALS = /^[A-Z_][A-Z\d_]*$/
const FORMS = '${NAME}, ${NAME:-default}, ${NAME:?message} or ${NAME:+other}'

/** Fills in variables after parsing, so that a value from the environment stays text. */
export function expand(value: unknown, path: string[], faults: Detail[]): unknown {
  if (Array.isArray(value)) return value.map((item, at) => expand(item, [...path, `${at}`], faults))
  if (isObject(value)) {
    const entries = Object.entries(value)
    return Object.fromEntries(
      entries.map(([key, item]) => [key, expand(item, [...path, key], faults)]),
    )
  }
  if (typeof value !== 'string') return value

  const where = pointer(path)
  const complain = (message: string): void => void faults.push({ path: where, message })
  if (SECRET.test(where) && value.startsWith('$') && CAPITALS.test(value.slice(1))) {
    complain('looks like a variable without braces, whose name would be the secret. Write ${NAME}')
  }
  return interpolate(value, FREE_TEXT.test(where), complain)
}

function interpolate(text: string, isFree: boolean, complain: (message: string) => void): string {
  const openings = /(?<!\$)(\$+)\{(\w*)(:?[-?+])?/g
  let result = ''
  let done = 0
  for (let match; (match = openings.exec(text));) {
    const [opening, dollars = '', name = '', operator] = match
    // Before a brace, each pair of dollar signs stands for one.
    result += text.slice(done, match.index) + '$'.repeat(dollars.length >> 1)
    done = match.index + dollars.length
    if (dollars.length % 2 === 0) continue

    const start = match.index + opening.length
    const end = closingBrace(text, start)
    // In a script, `${n-1}` and `${1:-x}` are the script's own.
    const isOurs = operator ? end >= 0 && (!isFree || CAPITALS.test(name)) : end === start
    if (name && isOurs) {
      const word = () => interpolate(text.slice(start, end), isFree, complain)
      result += substitute(name, operator, word, complain)
      done = openings.lastIndex = end + 1
    } else if (isFree) {
      result += '$'
    } else {
      // What follows the name may be a secret, so the message leaves it out.
      const form = `\${${name}${/^[^\w}]{0,2}/.exec(text.slice(done + 1 + name.length))![0]}…`
      const fault = end < 0 ? 'has no closing }' : `is none of ${FORMS}`
      complain(`holds "${form}", which ${fault}. For the text itself, write $\${`)
    }
  }
  return result + text.slice(done)
}

/** Where the brace that is open at `start` closes, or -1. */
function closingBrace(text: string, start: number): number {
  for (let at = start, depth = 1; at < text.length; at++) {
    if (text[at] === '{') depth++
    if (text[at] === '}' && --depth === 0) return at
  }
  return -1
}

/** `word` follows the operator. It is expanded only if it is used. */
function substitute(
  name: string,
  operator = '',
  word: () => string,
  complain: (message: string) => void,
): string {
  const found = Object.hasOwn(process.env, name) ? process.env[name] : undefined
  const counts = found !== undefined && !(found === '' && operator.startsWith(':'))
  if (operator.endsWith('+')) return counts ? word() : ''
  if (counts) return found
  if (operator.endsWith('-')) return word()
  const advice = word().replace(/\.$/, '')
  const state = found === undefined ? 'not set' : 'empty'
  complain(`needs the environment variable ${name}, which is ${state}${advice && `: ${advice}`}`)
  return ''
}
