/** Compares the items of arrays and the fields of objects. */
import { fault, under, type Comparison, type Fault } from './comparison.js'
import { ANYTHING, Schema } from './graph.js'
import { sizeOf } from './limits.js'
import { fieldOf, requiredOf, stated, variantsOf, type Variant } from './variants.js'

const STRING = new Schema({ type: ['string'] })

const isEmpty = (schemas: Schema[]): boolean => variantsOf(schemas).length === 0
const isFree = (schemas: Schema[]): boolean =>
  schemas.every(({ rules }) => Object.keys(rules).length === 0)
const namesOf = (variant: Variant): Set<string> =>
  new Set(stated<object>(variant, 'properties').flatMap((fields) => Object.keys(fields)))

export function compareItems(comparison: Comparison, sent: Variant, taken: Variant): Fault[] {
  const itemOf = (variant: Variant, index: number): Schema[] =>
    variant.flatMap(({ rules }) => rules.prefixItems?.[index] ?? rules.items ?? [])
  const prefixes = stated<Schema[]>([...sent, ...taken], 'prefixItems')
  const rest = Math.max(0, ...prefixes.map(({ length }) => length))
  // Items past the end of what is taken are a fault of size.
  const length = Math.min(rest + 1, sizeOf(sent, 'array').most, sizeOf(taken, 'array').most)
  return Array.from({ length }, (_, index) =>
    under(
      index === rest ? '*' : String(index),
      comparison.compare(itemOf(sent, index), itemOf(taken, index)),
    ),
  ).flat()
}

export function compareFields(comparison: Comparison, sent: Variant, taken: Variant): Fault[] {
  const [sentNames, takenNames] = [namesOf(sent), namesOf(taken)]
  const [promised, required] = [new Set(requiredOf(sent)), new Set(requiredOf(taken))]
  const isInput = comparison.side === 'input'
  // An object that has only `additionalProperties` is a record: any name in it is meant.
  const isRecord = sentNames.size === 0 && stated(sent, 'additionalProperties').length > 0
  const doubt = (message: string): Fault[] =>
    comparison.lenient ? [] : [{ path: [], message, isWarning: true }]

  function compareField(name: string): Fault[] {
    const [from, to] = [fieldOf(sent, name), fieldOf(taken, name)]
    const onlySent = sentNames.has(name) && !takenNames.has(name)
    const onlyTaken = takenNames.has(name) && !sentNames.has(name)
    const isMissing = required.has(name) && !promised.has(name)
    if (isMissing && onlyTaken) return fault(comparison, 'is new and required', 'was removed')
    if (!isEmpty(from) && isEmpty(to)) {
      return fault(comparison, 'is no longer accepted', 'is new, and the old object was closed')
    }
    const faults = comparison.compare(from, to)
    if (isMissing) return [...fault(comparison, 'is now required', 'may now be absent'), ...faults]
    const isGone = isEmpty(from) ? !isEmpty(to) : isFree(from) && faults.length > 0
    if (onlyTaken && !isInput && isGone) return [{ path: [], message: 'was removed' }]
    if (onlyTaken && faults.length > 0 && isFree(from) && !isRecord && !promised.has(name)) {
      return doubt('is new in an open object: a caller that already sends it may be refused')
    }
    if (onlySent && isInput && isFree(to) && stated(taken, 'properties').length > 0) {
      return doubt('is no longer declared: it is still accepted, but may be ignored')
    }
    return faults
  }

  const names = new Set([...sentNames, ...takenNames, ...required])
  return [
    ...[...names].flatMap((name) => under(name, compareField(name))),
    ...taken.flatMap((schema) => compareOthers(comparison, sent, schema)),
    ...compareNames(comparison, sent, taken),
  ]
}

/** The fields that neither side names. */
function compareOthers(comparison: Comparison, sent: Variant, { rules }: Schema): Fault[] {
  const patterned = sent.find((schema) => schema.rules.patternProperties)?.rules
  const plain = sent.filter((schema) => !schema.rules.patternProperties)
  const always = stated<Schema>(plain, 'additionalProperties')
  // Each such field fits one of these: by its pattern, or by having none.
  const groups = new Map<string | undefined, Schema>([
    ...Object.entries(patterned?.patternProperties ?? {}),
    [undefined, patterned?.additionalProperties ?? ANYTHING],
  ])
  const compare = (from: Schema, to: Schema): Fault[] =>
    isEmpty([to]) && !isEmpty([from, ...always])
      ? fault(comparison, 'no longer accepts undeclared fields', 'may now have undeclared fields')
      : under('*', comparison.compare([from, ...always], [to]))

  const patterns = new Map(Object.entries(rules.patternProperties ?? {}))
  const byPattern = [...patterns].flatMap(([pattern, to]) => {
    const twin = groups.get(pattern)
    return (twin ? [twin] : [...groups.values()]).flatMap((from) => compare(from, to))
  })
  const others = [...groups].flatMap(([pattern, from]) =>
    pattern !== undefined && patterns.has(pattern)
      ? []
      : compare(from, rules.additionalProperties ?? ANYTHING),
  )
  return [...byPattern, ...others]
}

const listedNames = new WeakMap<Schema, Schema>()

function compareNames(comparison: Comparison, sent: Variant, taken: Variant): Fault[] {
  const wanted = stated<Schema>(taken, 'propertyNames')
  if (wanted.length === 0) return []
  const given = [STRING, ...stated<Schema>(sent, 'propertyNames')]
  for (const schema of sent) {
    const { additionalProperties, patternProperties } = schema.rules
    if (patternProperties || !additionalProperties || !isEmpty([additionalProperties])) continue
    if (!listedNames.has(schema))
      listedNames.set(schema, new Schema({ enum: [...namesOf([schema])] }))
    given.push(listedNames.get(schema)!)
  }
  return comparison
    .compare(given, wanted)
    .map(({ path, message }) => ({ path, message: `has a key that ${message}` }))
}
