/**
 * The work that one check of a value may take. It is counted in steps of a few nanoseconds, not by
 * the clock, so that a busy machine refuses nothing that an idle one accepts.
 */
import { isObject } from './json.js'

const BASE_STEPS = 2_000_000
const STEPS_PER_CHARACTER = 100
const MAX_STEPS = 50_000_000

export class TooCostly extends Error {
  constructor() {
    super('it takes too many steps; shorten it, or simplify the patterns and unions of its schema')
  }
}

// Checks are synchronous, so one account serves them all. Outside a check it has no limit.
const account = { left: Infinity, unmeasured: undefined as unknown }
const wideObjects = new Map<object, string[]>()

/** Throws `TooCostly` once the present check has used up its steps. */
export function spend(steps: number): void {
  if ((account.left -= steps) < 0) extend()
}

/** Few checks need more than the base, so only those pay for measuring their value. */
function extend(): void {
  if (account.unmeasured !== undefined) {
    const limit = (MAX_STEPS - BASE_STEPS) / STEPS_PER_CHARACTER
    account.left += Math.min(sizeOf(account.unmeasured, limit), limit) * STEPS_PER_CHARACTER
    account.unmeasured = undefined
  }
  if (account.left < 0) throw new TooCostly()
}

/** Calls `check` with a budget that grows with the size of `value`. Calls do not nest. */
export function withBudget<Value, Result>(check: (value: Value) => Result, value: Value): Result {
  account.left = BASE_STEPS
  account.unmeasured = value
  try {
    return check(value)
  } finally {
    account.left = Infinity
    account.unmeasured = undefined
    if (wideObjects.size > 0) wideObjects.clear()
  }
}

/** `Object.keys`, which sorts a wide object's keys anew each time. A check pays for that once. */
export function keysOf(value: object): string[] {
  const keys = (wideObjects.size > 0 && wideObjects.get(value)) || Object.keys(value)
  if (keys.length > 1_000 && account.left !== Infinity) wideObjects.set(value, keys)
  return keys
}

/** Roughly the length of a value as JSON. Counting stops once it reaches `limit`. */
export function sizeOf(value: unknown, limit: number): number {
  if (typeof value === 'string') return value.length + 2
  let size = 2
  if (Array.isArray(value)) {
    for (let at = 0; at < value.length && size < limit; at++) {
      size += sizeOf(value[at], limit - size)
    }
  } else if (isObject(value)) {
    for (const key of keysOf(value)) {
      if (size >= limit) break
      size += key.length + sizeOf(value[key], limit - size)
    }
  }
  return size
}
