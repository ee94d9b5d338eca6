/** How an answer is typed, which follows from its question's schema. */
import { messageOf, refusal } from '../protocol/failures.js'
import { clip, isObject } from '../protocol/json.js'
import type { JsonSchema } from '../protocol/messages.js'

export interface AnswerForm {
  /** What to type, such as `yes or no`. */
  hint: string
  /** Throws `invalid_payload` if the text means nothing. The gateway checks the rest. */
  read(text: string): unknown
}

export function formOf(schema: JsonSchema = true): AnswerForm {
  const { $schema, description, title, ...rules } = isObject(schema) ? schema : {}
  const choices = choicesOf(rules)
  if (choices) return choiceForm(choices)
  if (rules.type === 'boolean') return { hint: 'yes or no', read: readYesOrNo }
  if (rules.type === 'string') return { hint: 'text', read: (text) => text }
  if (Object.keys(rules).length === 0) return { hint: 'text or JSON', read: readLoosely }
  if (rules.type === 'number' || rules.type === 'integer') {
    return { hint: 'a number', read: (text) => readJson(text, 'a number') }
  }
  // A union may allow a string, which needs no quotes.
  const read = typeof rules.type === 'string' ? readJson : readLoosely
  return { hint: `JSON that fits ${clip(JSON.stringify(rules), 500)}`, read }
}

const unreadable = (text: string, wanted: string) =>
  refusal('invalid_payload', `"${clip(text)}" is not ${wanted}.`)

const fold = (text: string) => text.trim().toLowerCase()

function choicesOf(rules: Record<string, unknown>): unknown[] | undefined {
  if (Array.isArray(rules.enum)) return rules.enum as unknown[]
  if ('const' in rules) return [rules.const]
  const union = rules.anyOf ?? rules.oneOf
  if (!Array.isArray(union)) return undefined
  const parts = union.map((part) => (isObject(part) ? choicesOf(part) : undefined))
  return parts.every(Boolean) ? parts.flat() : undefined
}

function choiceForm(choices: unknown[]): AnswerForm {
  const names = choices.map((one) => (typeof one === 'string' ? one : JSON.stringify(one)))
  const hint = `one of ${names.join(', ')}`
  return {
    hint,
    read(text) {
      const exact = names.indexOf(text.trim())
      const index = exact >= 0 ? exact : names.map(fold).indexOf(fold(text))
      if (index < 0) throw unreadable(text, hint)
      return choices[index]
    },
  }
}

function readYesOrNo(text: string): boolean {
  if (['y', 'yes', 'true'].includes(fold(text))) return true
  if (['n', 'no', 'false'].includes(fold(text))) return false
  throw unreadable(text, 'yes or no')
}

function readJson(text: string, wanted?: string): unknown {
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw unreadable(text, wanted ?? `JSON: ${messageOf(cause)}`)
  }
}

function readLoosely(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}
