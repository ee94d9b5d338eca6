/** Compares the bounds on numbers, strings and sizes. */
import { unmet, type Comparison, type Fault } from './comparison.js'
import { stated, variantsOf, type Kind, type Variant } from './variants.js'

const NUMBER_FORMATS = ['int32', 'int64', 'float', 'double']
const SIZES = {
  string: ['Length', 'character'],
  array: ['Items', 'item'],
  object: ['Properties', 'field'],
} as const

export function compareLimits(
  comparison: Comparison,
  sent: Variant,
  taken: Variant,
  kind: Kind,
): Fault[] {
  const added = <Value>(keyword: string): Value[] =>
    stated<Value>(taken, keyword).filter((value) => !stated(sent, keyword).includes(value))
  const rules: string[] = []
  const isNumber = kind === 'integer' || kind === 'fraction'
  if (isNumber) {
    rules.push(...bound(sent, taken, kind, 1), ...bound(sent, taken, kind, -1))
    const steps = [...stated<number>(sent, 'multipleOf'), ...(kind === 'integer' ? [1] : [])]
    for (const step of added<number>('multipleOf')) {
      if (!steps.some((given) => given % step === 0)) rules.push(`be a multiple of ${step}`)
    }
  }
  if (isNumber || kind === 'string') {
    for (const format of added<string>('format')) {
      if (NUMBER_FORMATS.includes(format) === isNumber) rules.push(`have the format "${format}"`)
    }
  }
  for (const pattern of kind === 'string' ? added<string>('pattern') : []) {
    const types = taken.find((one) => one.rules.pattern === pattern)!.rules.mediaTypes
    if (!types) rules.push(`match /${pattern}/`)
    else if (!stated<string[]>(sent, 'mediaTypes').some((given) => covers(types, given))) {
      rules.push(`be ${types.join(' or ')}`)
    }
  }
  if (kind === 'array' && added('uniqueItems').includes(true) && sizeOf(sent, kind).most > 1) {
    rules.push('have no repeated item')
  }
  if (kind === 'string' || kind === 'array' || kind === 'object') {
    const [suffix, unit] = SIZES[kind]
    const given = sizeOf(sent, kind)
    const least = Math.max(...stated<number>(taken, `min${suffix}`))
    const most =
      kind === 'array'
        ? sizeOf(taken, kind).most
        : Math.min(...stated<number>(taken, `max${suffix}`))
    const units = (count: number): string => `${count} ${unit}${count === 1 ? '' : 's'}`
    if (given.least < least) rules.push(`have at least ${units(least)}`)
    if (given.most > most) rules.push(`have at most ${units(most)}`)
  }
  return rules.flatMap((rule) => unmet(comparison, rule))
}

const covers = (types: string[], given: string[]): boolean =>
  given.every((type) => types.includes(type) || types.includes(type.replace(/\/.*/, '/*')))

export function sizeOf(
  variant: Variant,
  kind: keyof typeof SIZES,
): { least: number; most: number } {
  const [suffix] = SIZES[kind]
  const tuples = variant.flatMap(({ rules: { items, prefixItems = [] } }) =>
    kind === 'array' && items && variantsOf([items]).length === 0 ? [prefixItems.length] : [],
  )
  return {
    least: Math.max(0, ...stated<number>(variant, `min${suffix}`)),
    most: Math.min(...stated<number>(variant, `max${suffix}`), ...tuples),
  }
}

/** Compares the lower bounds. With a `sign` of -1, the upper ones, as lower bounds of -x. */
function bound(sent: Variant, taken: Variant, kind: Kind, sign: 1 | -1): string[] {
  const keywords = sign > 0 ? ['minimum', 'exclusiveMinimum'] : ['maximum', 'exclusiveMaximum']
  const [given, wanted] = [sent, taken].map((variant) => {
    const [closed, open] = keywords.map((keyword) =>
      Math.max(...stated<number>(variant, keyword).map((limit) => limit * sign)),
    ) as [number, number]
    return { at: Math.max(closed, open), isOpen: open >= closed }
  }) as [Bound, Bound]
  if (given.at > wanted.at || (given.at === wanted.at && (given.isOpen || !wanted.isOpen)))
    return []
  const firstWhole = ({ at, isOpen }: Bound): number =>
    isOpen ? Math.floor(at) + 1 : Math.ceil(at)
  const first = firstWhole(given)
  if (kind === 'integer' && Number.isSafeInteger(first) && first >= firstWhole(wanted)) return []
  const [closed, open] = sign > 0 ? ['at least', 'above'] : ['at most', 'below']
  return [`be ${wanted.isOpen ? open : closed} ${wanted.at * sign}`]
}

interface Bound {
  at: number
  isOpen: boolean
}
