/**
 * Zod builds an issue for every faulty item, which for a long list from outside takes seconds and
 * hundreds of megabytes. These schemas stop soon after the first fault.
 */
import { z } from 'zod'
import { isObject } from './json.js'

/** How many items are still checked from the first faulty one on. */
const EXPLAINED = 20

function upToFault<Item>(items: Item[], fits: (item: Item) => boolean): Item[] | undefined {
  const fault = items.length > EXPLAINED ? items.findIndex((item) => !fits(item)) : -1
  return fault === -1 ? undefined : items.slice(0, fault + EXPLAINED)
}

export function listOf<Item extends z.ZodType>(item: Item) {
  return z.preprocess(
    (list) => (Array.isArray(list) && upToFault(list, (one) => z.validate(item, one))) || list,
    z.array(item),
  )
}

export function recordOf<Value extends z.ZodType>(key: z.ZodString, value: Value) {
  return z.preprocess(
    (record) => {
      if (!isObject(record)) return record
      const fits = (name: string) => z.validate(key, name) && z.validate(value, record[name])
      // Zod skips `__proto__`, so a fault under that name would not fail the shortened record.
      const names = Object.keys(record).filter((name) => name !== '__proto__')
      const kept = upToFault(names, fits)
      return kept ? Object.fromEntries(kept.map((name) => [name, record[name]])) : record
    },
    z.record(key, value),
  )
}
