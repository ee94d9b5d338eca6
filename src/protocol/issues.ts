import type { z } from 'zod'
import { clip, pointer } from './json.js'
import type { Detail } from './messages.js'
import { nearestHint } from './nearest.js'

export const MAX_DETAILS = 20

/** `a string`, `an object`, `null`: a JSON type as it reads in a sentence. */
export function typeInWords(type: string): string {
  if (type === 'int' || type === 'integer') return 'a whole number'
  if (type === 'null') return type
  if (type === 'record') return 'an object'
  return `${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`
}

export const oneOf = (values: readonly unknown[]): string =>
  `must be ${values.length > 1 ? 'one of ' : ''}${clip(values.map((value) => JSON.stringify(value)).join(', '))}`

/** Words Zod's complaints as predicates, so that each reads on from its path. */
const inWords: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'invalid_type':
      return issue.input === undefined ? 'is required' : `must be ${typeInWords(issue.expected)}`
    case 'invalid_value':
      return oneOf(issue.values)
    case 'invalid_union':
      return Array.isArray(issue.options)
        ? oneOf(issue.options.filter((one) => one !== undefined))
        : undefined
    case 'too_small':
      return issue.origin === 'number' ? `must be at least ${issue.minimum}` : 'is too short'
    case 'too_big':
      return issue.origin === 'number' ? `must be at most ${issue.maximum}` : 'is too long'
    case 'unrecognized_keys':
      // The valid keys ride to `toDetails` in the message, as the finished issue lacks its schema.
      return Object.keys((issue.inst as z.ZodObject).shape).join(' ')
    default:
      return undefined
  }
}

function toDetails(issue: z.core.$ZodIssue): Detail[] {
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.slice(0, MAX_DETAILS).map((key) => ({
      path: pointer([...issue.path, clip(key)]),
      message: `is not a known field${nearestHint(key, issue.message.split(' ').filter(Boolean))}`,
    }))
  }
  const message = issue.code === 'invalid_key' ? issue.issues[0]!.message : issue.message
  return [{ path: pointer(issue.path), message }]
}

export type Checked<Value> = { value: Value; details?: undefined } | { details: Detail[] }

/** Parses with one of our own Zod schemas, and names what is wrong by path. */
export function check<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
): Checked<z.output<Schema>> {
  const quick = schema.safeParse(value)
  if (quick.success) return { value: quick.data }
  const { issues } = schema.safeParse(value, { error: inWords }).error!
  // A misspelt key explains the missing one that follows from it, so it goes first.
  const misspelt = (issue: z.core.$ZodIssue) => Number(issue.code === 'unrecognized_keys')
  const ordered = issues.slice(0, MAX_DETAILS).sort((a, b) => misspelt(b) - misspelt(a))
  return { details: ordered.flatMap(toDetails).slice(0, MAX_DETAILS) }
}
