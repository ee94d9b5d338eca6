/** Finds, for the values of one variant, a variant on the other side that takes them. */
import { typeInWords } from '../../protocol/issues.js'
import { clip } from '../../protocol/json.js'
import { fault, unmet, type Comparison, type Fault } from './comparison.js'
import { compareLimits } from './limits.js'
import { compareFields, compareItems } from './members.js'
import { compareOpaque } from './opaque.js'
import {
  fieldOf,
  kindsOf,
  mayHold,
  requiredOf,
  tagBetween,
  valuesOf,
  variantsOf,
  type Kind,
  type Variant,
} from './variants.js'

const either = new Intl.ListFormat('en', { type: 'disjunction' })
const listed = (values: unknown[]): string =>
  clip(either.format(values.map((value) => JSON.stringify(value))))

const lost = (comparison: Comparison, what: string): Fault[] =>
  fault(comparison, `no longer accepts ${what}`, `may now be ${what}`)

export function compareVariant(comparison: Comparison, sent: Variant, taken: Variant[]): Fault[] {
  const faults: Fault[] = []
  const lostKinds: Kind[] = []
  const lostValues: unknown[] = []
  for (const kind of kindsOf(sent)) {
    const candidates = taken.filter((variant) => kindsOf(variant).includes(kind))
    const values = valuesOf(sent, kind)
    if (!values && candidates.length === 0) lostKinds.push(kind)
    else if (!values) {
      // That it must be whole is the news, not the bounds that Zod gives every whole number.
      if (kind === 'integer' && lostKinds.includes('fraction')) continue
      faults.push(...compareKind(comparison, sent, candidates, kind))
    }
    for (const value of values ?? []) {
      const holders = candidates.filter((variant) => mayHold(variant, value))
      if (holders.length === 0) lostValues.push(value)
      else faults.push(...best(holders, (holder) => compareValue(comparison, sent, holder, kind)))
    }
  }
  const isNumber = lostKinds.includes('fraction') && lostKinds.includes('integer')
  const what = lostKinds
    .filter((kind) => !(isNumber && kind === 'integer'))
    .map((kind) => typeInWords(isNumber && kind === 'fraction' ? 'number' : kind))
    .concat(lostValues.map((value) => JSON.stringify(value)))
  return what.length > 0 ? [...lost(comparison, clip(either.format(what))), ...faults] : faults
}

/** No faults if any candidate has none, else those of the nearest. */
function best(candidates: Variant[], faultsOf: (candidate: Variant) => Fault[]): Fault[] {
  const weight = (faults: Fault[]): number => faults.filter((each) => !each.isWarning).length
  let fewest: Fault[] | undefined
  for (const candidate of candidates) {
    const faults = faultsOf(candidate)
    if (faults.length === 0) return faults
    if (!fewest || weight(faults) < weight(fewest)) fewest = faults
  }
  return fewest!
}

/** What is left to ask once `mayHold` has passed a listed value. */
function compareValue(comparison: Comparison, sent: Variant, taken: Variant, kind: Kind): Fault[] {
  return kind === 'array' || kind === 'object'
    ? compareRules(comparison, sent, taken, kind)
    : compareOpaque(sent, taken, kind)
}

function compareKind(comparison: Comparison, sent: Variant, taken: Variant[], kind: Kind): Fault[] {
  let candidates = taken.filter((variant) => !valuesOf(variant, kind))
  if (candidates.length === 0) {
    return unmet(comparison, `be ${listed(taken.flatMap((variant) => valuesOf(variant, kind)!))}`)
  }
  if (kind === 'object' && candidates.length > 1) {
    const tags = candidates.map((variant) => tagBetween(sent, variant))
    if (tags.includes(undefined)) candidates = candidates.filter((_, at) => tags[at] === undefined)
    else {
      const tag = tags[0]!
      const values = choicesOf(sent, tag)
      if (values && tags.every((each) => each === tag)) {
        return lost(comparison, `an object whose "${tag}" is ${listed(values)}`)
      }
    }
  }
  return best(candidates, (variant) => compareRules(comparison, sent, variant, kind))
}

function choicesOf(variant: Variant, name: string): unknown[] | undefined {
  if (!requiredOf(variant).includes(name)) return undefined
  const lists = variantsOf(fieldOf(variant, name)).flatMap((field) =>
    kindsOf(field).map((kind) => valuesOf(field, kind)),
  )
  return lists.includes(undefined) ? undefined : lists.flat()
}

function compareRules(comparison: Comparison, sent: Variant, taken: Variant, kind: Kind): Fault[] {
  return [
    ...compareLimits(comparison, sent, taken, kind),
    ...(kind === 'array' ? compareItems(comparison, sent, taken) : []),
    ...(kind === 'object' ? compareFields(comparison, sent, taken) : []),
    ...compareOpaque(sent, taken, kind),
  ]
}
