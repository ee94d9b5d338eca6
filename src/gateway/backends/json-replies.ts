/** An agent's JSON, and the cause when it cannot be taken. */
import { messageOf } from '../../protocol/failures.js'
import { clip, isObject } from '../../protocol/json.js'
import { checkShape, parseJson } from '../../protocol/parse-json.js'
import type { Closure } from './backend.js'

/** Nothing, for text that is not JSON or is past the limits of `parseJson`. */
export function tryJson(text: string): unknown {
  try {
    return parseJson(text)
  } catch {
    return undefined
  }
}

/** Gives the closure if the text begins as JSON, but is too deep or too dense to be parsed. */
export function pastJsonLimits(text: string): Closure | undefined {
  try {
    if (/^\s*[[{]/.test(text)) checkShape(text)
    return undefined
  } catch (error) {
    const what = `sent JSON that cannot be taken: ${messageOf(error)}`
    return { how: 'garbled', what, cause: clip(text) }
  }
}

/** For text that `parseJson` has refused. */
export const notJson = (text: string, kind: 'line' | 'reply'): Closure =>
  pastJsonLimits(text) ?? {
    how: 'garbled',
    what: `sent a ${kind} that is not JSON`,
    cause: clip(text),
  }

/** Whether a value has more than `limit` parts, at any depth, apart from those under an `opaque` key. */
export function hasMoreParts(value: unknown, limit: number, opaque: string[] = []): boolean {
  let parts = 0
  const passes = (item: unknown): boolean => {
    if (++parts > limit) return true
    if (Array.isArray(item)) return item.some(passes)
    if (!isObject(item)) return false
    return Object.keys(item).some((key) => !opaque.includes(key) && passes(item[key]))
  }
  return passes(value)
}
