/** Random schemas over a small vocabulary, small mutations of them, and values that nearly fit. */
import fc from 'fast-check'

const NAMES = ['a', 'b', 'kind', 'x_1']
const SCALARS = [
  null,
  true,
  false,
  -1,
  0,
  0.5,
  1,
  1.5,
  2,
  3,
  4,
  '',
  'a',
  'b',
  'ab',
  'bcd',
  '2020-01-01',
]
const TYPES = ['null', 'boolean', 'integer', 'number', 'string', 'array', 'object']

export function generator(seed: number) {
  const stream = fc.sample(fc.noBias(fc.nat(1_000_002)), { seed, numRuns: 997 })
  let drawn = 0
  const below = (n: number) => (stream[drawn % 997]! + stream[Math.floor(drawn++ / 997) % 997]!) % n
  const pick = <T>(items: T[]): T => items[below(items.length)]!
  const some = <T>(items: T[]): T[] => items.filter(() => below(2))
  const fields = (make: (name: string) => unknown) =>
    Object.fromEntries(some(NAMES).map((name) => [name, make(name)]))
  const ref = () => ({ $ref: pick(['#/$defs/one', '#/$defs/two']) })

  /** `inside` is true below a field or item, where a reference cannot loop without end. */
  function rules(depth: number, inside: boolean): Record<string, () => unknown> {
    const member = () => schema(depth - 1, true)
    const branch = () => schema(depth - 1, inside)
    const branches = () => [branch(), branch()]
    const each = (keywords: string, make: () => unknown) =>
      Object.fromEntries(keywords.split(' ').map((keyword) => [keyword, make]))
    return {
      type: () => [...new Set([pick(TYPES), pick(TYPES)])],
      enum: () => [...new Set([pick(SCALARS), pick(SCALARS), pick<unknown>([[1], { a: 1 }, 'a'])])],
      const: () => pick(SCALARS),
      ...each('minimum maximum exclusiveMinimum exclusiveMaximum', () => pick([0, 0.5, 1, 2, 3])),
      ...each('minLength maxLength minItems maxItems minProperties maxProperties', () => below(3)),
      multipleOf: () => pick([0.5, 1, 2, 4]),
      pattern: () => pick(['^a', 'b']),
      format: () => pick(['date', 'int32']),
      uniqueItems: () => pick([true, false]),
      description: () => pick(NAMES),
      required: () => some(NAMES),
      dependentRequired: () => ({ a: some(NAMES) }),
      properties: () => fields(member),
      patternProperties: () => ({ [pick(['^x_', '^[ab]'])]: member() }),
      propertyNames: () => pick([{ maxLength: 1 }, { enum: ['a', 'b'] }, { pattern: '^a' }]),
      prefixItems: () => [member(), member()].slice(below(2)),
      ...each('items additionalProperties', () => (below(2) ? member() : false)),
      ...each('contains unevaluatedProperties', member),
      ...each('anyOf oneOf allOf', branches),
      ...each('not if then', branch),
    }
  }

  function schema(depth: number, inside: boolean): any {
    if (inside && below(6) === 0) return ref()
    const rule = rules(depth, inside)
    const typed = (type: string, keywords: string) => ({
      type,
      ...Object.fromEntries(some(keywords.split(' ')).map((key) => [key, rule[key]!()])),
    })
    const object = () => ({
      ...typed('object', 'required additionalProperties'),
      properties: rule.properties!() as object,
    })
    const tagged = (tag: string) => {
      const { properties, ...rest } = object()
      return { ...rest, properties: { ...properties, kind: { const: tag } }, required: ['kind'] }
    }
    const leaves = [
      () => typed(pick(['integer', 'number']), 'minimum exclusiveMaximum'),
      () => typed('string', 'maxLength pattern'),
      () => ({ enum: rule.enum!() }),
      () => ({ type: rule.type!() }),
      () => ({}),
    ]
    if (depth <= 0) return pick<() => unknown>(leaves)()
    return pick<() => unknown>([
      object,
      object,
      () => typed('array', 'items prefixItems maxItems'),
      () => typed('object', 'patternProperties additionalProperties propertyNames'),
      () => ({ oneOf: [tagged('a'), tagged('b')] }),
      () => ({ [pick(['anyOf', 'anyOf', 'oneOf', 'allOf'])]: rule.anyOf!() }),
      pick(leaves),
    ])()
  }

  const document = () => ({
    anyOf: [schema(2, false), ...some([ref()])],
    $defs: { one: schema(2, false), two: schema(1, false) },
  })

  /** Adds, changes or drops one keyword somewhere. */
  function mutate(original: any): any {
    const copy = structuredClone(original)
    const nodes = [copy]
    for (const node of nodes) {
      const maps = [node.$defs, node.properties, node.patternProperties, node.prefixItems]
      const children = [...maps, node.anyOf, node.oneOf, node.allOf]
        .flatMap((map) => Object.values(map ?? {}))
        .concat(node.items, node.additionalProperties, node.not, node.contains)
      nodes.push(...children.filter((child) => typeof child === 'object'))
    }
    const node = pick(nodes)
    const rule = rules(1, false)
    const present = Object.keys(node).filter((keyword) => keyword in rule)
    const how = present.length === 0 ? 0 : below(4)
    const keyword = pick(how === 0 ? Object.keys(rule) : present)
    if (how === 1) delete node[keyword]
    else if (how === 2 && node.properties) node.properties[pick(NAMES)] = schema(0, true)
    else node[keyword] = rule[keyword]!()
    return copy
  }

  function value(root: any, node: any = root, depth = 4): unknown {
    if (depth === 0 || below(12) === 0) return pick(SCALARS)
    if (node.$ref) return value(root, root.$defs[node.$ref.slice(8)], depth)
    const union = node.anyOf ?? node.oneOf ?? node.allOf
    if (union && below(5)) return value(root, pick(union), depth)
    if (node.const !== undefined) return node.const
    if (node.enum) return pick(node.enum)
    const type = pick([node.type ?? TYPES].flat())
    const member = (as: unknown) => value(root, as ?? {}, depth - 1)
    if (type === 'array') {
      return Array.from({ length: below(4) }, (_, at) =>
        member(node.prefixItems?.[at] ?? node.items),
      )
    }
    if (type !== 'object') {
      const like = type === 'null' ? 'object' : type === 'integer' ? 'number' : type
      return pick(SCALARS.filter((scalar) => typeof scalar === like))
    }
    const declared = some(Object.keys(node.properties ?? {}))
    const names = [...(node.required ?? []), ...declared, ...some([pick([...NAMES, 'z', 'x_2'])])]
    return Object.fromEntries(
      names.map((name) => [name, member(node.properties?.[name] ?? node.additionalProperties)]),
    )
  }

  return { document, mutate, value }
}
