/** The keywords that are not reasoned about: each must stay as it was. */
import type { Fault } from './comparison.js'
import { isSame, SCALAR_RULES, type Schema } from './graph.js'
import { areApart, type Kind, type Variant } from './variants.js'

/** Keywords that work together, with the kind of value that they concern if it is only one. */
const GROUPS: [keywords: string[], kind?: Kind][] = [
  [['not']],
  [['oneOf']],
  [['if', 'then', 'else']],
  [['contains', 'minContains', 'maxContains'], 'array'],
  [['dependentRequired'], 'object'],
  [['dependentSchemas'], 'object'],
  [['dependencies'], 'object'],
  ...SCALAR_RULES.filter((keyword) => /^format./.test(keyword)).map((keyword): [string[], Kind] => [
    [keyword, 'format'],
    'string',
  ]),
]
/** These depend on every keyword beside them. */
const UNEVALUATED: Partial<Record<Kind, string>> = {
  array: 'unevaluatedItems',
  object: 'unevaluatedProperties',
}

const exclusive = new WeakMap<Schema[], boolean>()

/** A `oneOf` whose branches cannot overlap is an `anyOf`. */
function isPlainUnion(branches: Schema[]): boolean {
  if (!exclusive.has(branches)) {
    const apart = branches.every((a, index) =>
      branches.slice(index + 1).every((b) => areApart([a], [b])),
    )
    exclusive.set(branches, apart)
  }
  return exclusive.get(branches)!
}

export function compareOpaque(sent: Variant, taken: Variant, kind: Kind): Fault[] {
  return taken.flatMap((schema) => {
    const { rules } = schema
    const changed = GROUPS.filter(([keywords, only = kind]) => {
      if (only !== kind || rules[keywords[0]!] === undefined) return false
      if (keywords[0] === 'oneOf' && isPlainUnion(rules.oneOf!)) return false
      return !sent.some((given) => keywords.every((key) => isSame(given.rules[key], rules[key])))
    }).map(([keywords]) => keywords[0]!)
    const unevaluated = UNEVALUATED[kind]
    if (unevaluated && rules[unevaluated] && !sent.some((given) => isSame(given, schema))) {
      changed.push(unevaluated)
    }
    return changed.map((keyword) => ({
      path: [],
      message: `cannot be judged: the change involves ${keyword === 'oneOf' ? 'a "oneOf" whose branches may overlap' : `"${keyword}"`}`,
    }))
  })
}
