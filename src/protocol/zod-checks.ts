/**
 * Which of a string's, number's or array's checks are sure to hold on the wire. Zod publishes them
 * all, though a step such as `trim()` puts some on the other side of a change to the value.
 */
import { z } from 'zod'
import type { JsonObject } from './messages.js'
import { allowPadding, toPattern } from './zod-patterns.js'

export type Io = 'input' | 'output'
type Check = z.core.$ZodCheck<never>
type Change = 'trim' | 'case' | 'other'

/** The fields of a check's definition that are read here. */
interface CheckDefinition {
  check: string
  format?: string
  pattern?: RegExp
  position?: number
  includes?: string
  minimum?: number
  length?: number
  normalize?: boolean
  tx?: unknown
}

const CONSTRAINTS =
  /^(\$ref|allOf|pattern|format|contentEncoding|multipleOf|(min|max|exclusive).*)$/
/** Names that a custom format may share with one that the gateway enforces by other rules. */
const ENFORCED_FORMAT =
  /^((iso-)?(date|time|date-?time)|duration|ur[il].*|email|hostname|ipv[46]|[gu]uid|.*json-pointer.*|byte)$/

const definitionOf = (check: Check) => check._zod.def as CheckDefinition

export function checksOf(schema: z.core.$ZodType): Check[] {
  const own = schema._zod.traits.has('$ZodCheck') ? [schema as unknown as Check] : []
  return [...own, ...(schema._zod.def.checks ?? [])]
}

function changeBy(check: Check): Change | undefined {
  const { check: kind, format, normalize, tx } = definitionOf(check)
  if (format === 'url') return normalize ? 'other' : 'trim'
  if (kind !== 'overwrite') return undefined
  // Zod marks its own steps in no way but by their code.
  const is = (known: Check) => String(tx) === String(definitionOf(known).tx)
  if (is(z.trim())) return 'trim'
  return is(z.toLowerCase()) || is(z.toUpperCase()) ? 'case' : 'other'
}

/** The checks that stand for `check` in JSON Schema, where no change of the value is in the way. */
function published(check: Check): Check[] {
  const { format = '', pattern, position, includes } = definitionOf(check)
  // Zod checks these two with a URL parser, which takes more than its patterns do.
  if (format === 'ipv6' || format === 'cidrv6') return [named(format)]
  if (position !== undefined) return [z.includes(includes!)]
  const source = pattern && toPattern(pattern)
  const isOwnRule = check instanceof z.core.$ZodCustomStringFormat || format === 'email'
  const isStock = [z.regexes.email, z.regexes.hostname].some((it) => it.source === pattern?.source)
  const isMisnamed = isOwnRule && !isStock && ENFORCED_FORMAT.test(format)
  if (source === pattern?.source && !isMisnamed) return [check]
  return source === undefined ? [] : [matching(source)]
}

const named = (format: string): Check =>
  new z.core.$ZodCheckStringFormat({ check: 'string_format', format })

/** Only the source is ever read, so it need not compile without the flags that it had. */
const matching = (source: string): Check => z.regex({ source, flags: 'u' } as RegExp)

/** What is known of a value before `change`, if it passes `check` after it. */
function before(change: Change, check: Check): Check[] {
  const { check: kind, pattern, minimum, length, format } = definitionOf(check)
  const least = minimum ?? length
  if (change === 'other') return []
  if (change === 'case') {
    // A change of case may lengthen text, and never shortens it.
    if (kind === 'max_length') return [check]
    return [
      ...(least ? [z.minLength(1)] : []),
      ...(length === undefined ? [] : [z.maxLength(length)]),
    ]
  }
  if (format === 'url') return [check]
  if (least !== undefined) return [z.minLength(least)]
  const padded = pattern && allowPadding(pattern.source)
  return padded === undefined ? [] : [matching(padded)]
}

/** What is known of a value after `change`, if it passed `check` before it. */
function after(change: Change, check: Check): Check[] {
  const { check: kind, format, minimum, length } = definitionOf(check)
  if (change === 'other') return []
  if (/^(email|url|[gu]uid)$/.test(format ?? '') && change === 'trim') return [check]
  if (change === 'trim') {
    return kind === 'max_length' ? [check] : length === undefined ? [] : [z.maxLength(length)]
  }
  if (format === 'email' || format === 'guid') return [check]
  const least = minimum ?? length
  return least === undefined ? [] : [z.minLength(least)]
}

/** An input is what the first check sees, and an output what the last one leaves. */
function checksOnTheWire(checks: Check[], io: Io): Check[] {
  let sure: Check[] = []
  for (const check of io === 'input' ? [...checks].reverse() : checks) {
    const change = changeBy(check)
    const isUrl = definitionOf(check).format === 'url'
    // `z.url()` also drops tabs and line breaks within the text, which no pattern survives.
    if (isUrl) sure = sure.filter((other) => !definitionOf(other).pattern)
    if (change) sure = sure.flatMap((other) => (io === 'input' ? before : after)(change, other))
    if (!change || isUrl) sure.push(...published(check))
  }
  return io === 'input' ? sure.reverse() : sure
}

/** Replaces the constraints in `json` with those that are sure to hold, if they differ. */
export function keepSureChecks(schema: z.core.$ZodType, json: JsonObject, io: Io): void {
  const all = checksOf(schema)
  const sure = checksOnTheWire(all, io)
  const constraining = all.filter((check) => definitionOf(check).check !== 'overwrite')
  if (sure.length === constraining.length && sure.every((check) => all.includes(check))) return

  const { type } = schema._zod.def
  const base: z.ZodType =
    type === 'string' ? z.string() : type === 'number' ? z.number() : z.array(z.unknown())
  const { $schema, items, ...rebuilt } = z.toJSONSchema(
    base.check(...(sure as z.core.$ZodCheck<unknown>[])),
  )
  for (const key of Object.keys(json)) if (CONSTRAINTS.test(key)) delete json[key]
  const { id, ...meta } = z.globalRegistry.get(schema) ?? {}
  Object.assign(json, rebuilt, meta)
}
