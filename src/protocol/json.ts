import { MAX_JSON_DEPTH } from './limits.js'
import type { Detail, JsonObject } from './messages.js'

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

/** A record's own entry, so that a name such as `constructor` finds nothing. */
export function own<Value>(
  record: Record<string, Value> | undefined,
  key: string,
): Value | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined
}

export function pointer(path: readonly PropertyKey[]): string {
  return path.map((key) => '/' + String(key).replace(/~/g, '~0').replace(/\//g, '~1')).join('')
}

export interface FoundBlob {
  blob: Blob
  path: (string | number)[]
}

/**
 * Finds the first part of `value` that would not arrive as it was sent. An undefined property is
 * fine: it arrives absent. `depth` is the number of levels that will enclose `value` on the wire.
 * With `blobs`, a `File` or `Blob` is fine too, and is added to that list.
 */
export function findNonJson(value: unknown, depth = 0, blobs?: FoundBlob[]): Detail | undefined {
  const path: (string | number)[] = []
  const ancestors: object[] = []

  function visit(item: unknown): string | undefined {
    if (item === null || typeof item === 'string' || typeof item === 'boolean') return undefined
    if (typeof item === 'number') return numberProblem(item)
    if (typeof item === 'bigint') return 'is a BigInt, which JSON cannot carry; send a string'
    if (item === undefined) return 'is undefined, which JSON cannot carry; send null'
    if (typeof item !== 'object') return `is a ${typeof item}, which JSON cannot carry`
    if (ancestors.includes(item)) return 'contains itself, which JSON cannot carry'
    if (depth + ancestors.length >= MAX_JSON_DEPTH) {
      return `is nested more than ${MAX_JSON_DEPTH} levels deep; flatten it`
    }
    ancestors.push(item)
    if (Array.isArray(item)) {
      for (let index = 0; index < item.length; index++) {
        const problem = visitAt(index, item[index])
        if (problem) return problem
      }
    } else {
      // The tag, unlike the prototype, is the same for objects from another realm.
      const tag = Object.prototype.toString.call(item)
      if (blobs && / (Blob|File)]/.test(tag)) {
        blobs.push({ blob: item as Blob, path: [...path] })
        return void ancestors.pop()
      }
      if (tag === '[object Date]') return 'is a Date, which JSON cannot carry; send toISOString()'
      if (tag !== '[object Object]') {
        return `is a ${tag.slice(8, -1)}, which JSON cannot carry; send a plain object, array or string`
      }
      if (typeof (item as JsonObject).toJSON === 'function') {
        return 'has a toJSON method, so it would arrive as something else; send what that returns'
      }
      for (const key of Object.keys(item)) {
        const child = (item as JsonObject)[key]
        const problem = child === undefined ? undefined : visitAt(key, child)
        if (problem) return problem
      }
    }
    ancestors.pop()
    return undefined
  }

  function visitAt(key: string | number, item: unknown): string | undefined {
    path.push(key)
    const problem = visit(item)
    if (!problem) path.pop()
    return problem
  }

  const message = visit(value)
  return message ? { path: pointer(path), message } : undefined
}

function numberProblem(value: number): string | undefined {
  if (!Number.isFinite(value)) return `is ${value}, which JSON cannot carry; send null or a string`
  // This range holds 64-bit ids, which a double would round in silence.
  const size = Math.abs(value)
  return size >= 2 ** 53 && size <= 2 ** 64
    ? 'is a whole number too large to carry exactly; send it as a string'
    : undefined
}

/** The same text for equal values, whatever the order of their keys. */
export function canonicalJson(value: unknown): string {
  if (!isContainer(value)) return JSON.stringify(value)
  if (Array.isArray(value)) {
    if (!value.some(isContainer)) return JSON.stringify(value)
    return `[${Array.from(value, (item) => canonicalJson(item) ?? 'null').join()}]`
  }
  const object = value as JsonObject
  if (typeof object.toJSON === 'function') return canonicalJson((object.toJSON as () => unknown)())
  // Array indexes stay first and in order of size, as in any object. Stored keys depend on that.
  const keys = Object.keys(object)
  const firstName = keys.findIndex((key) => !isArrayIndex(key))
  const names = firstName === -1 ? [] : keys.splice(firstName).sort()
  const entries: string[] = []
  for (const key of keys.concat(names)) {
    const text: string | undefined = canonicalJson(object[key])
    if (text !== undefined) entries.push(`${JSON.stringify(key)}:${text}`)
  }
  return `{${entries.join()}}`
}

const isContainer = (value: unknown): value is object => typeof value === 'object' && value !== null
const isArrayIndex = (key: string): boolean =>
  /^(0|[1-9]\d{0,9})$/.test(key) && Number(key) < 2 ** 32 - 1

/** Whether `value` and all within it are more than `limit` values. It counts no further. */
export function hasMoreValuesThan(limit: number, value: unknown): boolean {
  const found = [value]
  for (const one of found) {
    if (!isContainer(one)) continue
    for (const item of Array.isArray(one) ? (one as unknown[]) : Object.values(one)) {
      if (found.push(item) > limit) return true
    }
  }
  return false
}

/** Details as one clause of a message, such as `input/text must be a string`. */
export function describeDetails(subject: string, details: readonly Detail[]): string {
  const shown = details.slice(0, 3).map(({ path, message }) => `${subject}${clip(path)} ${message}`)
  return shown.join('; ') + (details.length > 3 ? `; and ${details.length - 3} more` : '')
}

/** Shortens text from outside before it is quoted in a message. */
export function clip(text: string, length = 200): string {
  return text.length > length ? `${text.slice(0, length)}…` : text
}
