/** Reading the query of a route that lists things. */
import { z } from 'zod'
import { check } from '../../../protocol/issues.js'
import { clip, pointer } from '../../../protocol/json.js'
import { MAX_PAGE_ITEMS } from '../../../protocol/limits.js'
import { malformed } from '../caller-message.js'

export const wholeNumber = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a whole number')
  .transform(Number)

const timestamp = z.union([z.iso.datetime({ offset: true }), z.iso.date()])

/** A timestamp, or a date in UTC, as milliseconds. A `+` that was not escaped arrives as a space. */
export const instant = z
  .string()
  .transform((text) => text.replace(/ (?=\d\d:\d\d$)(?<=T.*)/, '+'))
  .refine(
    (text) => timestamp.safeParse(text).success,
    'must be a date such as 2025-03-01, or a time with its zone such as 2025-03-01T09:30:00Z',
  )
  .transform(Date.parse)

/** Names that only keep a request out of a cache, such as jQuery's `_` or a bare number. */
const CACHE_BUSTER = /^(_.*|[\d.]+|t|ts|v|cb|r|rand(om)?|no[-_]?cache|cache[-_]?bust(er)?)$/i

export const paging = (defaultLimit: number) => ({
  limit: wholeNumber.pipe(z.number().min(1).max(MAX_PAGE_ITEMS)).default(defaultLimit),
  cursor: z.string().optional(),
})

export function read<Schema extends z.ZodType>(schema: Schema, value: unknown, subject: string) {
  const checked = check(schema, value)
  if (checked.details) throw malformed(subject, checked.details)
  return checked.value
}

/** A filter that was ignored, or that hid an earlier one of its name, would give the wrong runs. */
export function filtersIn(query: URLSearchParams): Record<string, string> {
  const filters = new Map<string, string>()
  for (const [name, value] of query) {
    if (value === '' || CACHE_BUSTER.test(name)) continue
    if ((filters.get(name) ?? value) !== value) {
      throw malformed('query', [
        { path: pointer([clip(name)]), message: 'may have only one value' },
      ])
    }
    filters.set(name, value)
  }
  return Object.fromEntries(filters)
}
