/** A JSON Schema as a graph: references followed, drafts made alike, annotations dropped. */
import { TYPES_KEYWORD, typesPattern } from '../../protocol/files.js'
import { canonicalJson, isObject, own } from '../../protocol/json.js'
import type { JsonObject, JsonSchema } from '../../protocol/messages.js'

/** Ends a comparison that cannot be made. The message completes "cannot be judged: …". */
export class Unjudged extends Error {}

export interface Rules {
  [keyword: string]: unknown
  type?: string[]
  enum?: unknown[]
  allOf?: Schema[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  properties?: Record<string, Schema>
  patternProperties?: Record<string, Schema>
  additionalProperties?: Schema
  propertyNames?: Schema
  required?: string[]
  prefixItems?: Schema[]
  items?: Schema
  /** What the `pattern` of a file's type stands for. */
  mediaTypes?: string[]
}

let count = 0

export class Schema {
  readonly id = count++
  constructor(public rules: Rules) {}
}

export const ANYTHING = new Schema({})
export const NOTHING = new Schema({ type: [] })

const words = (text: string): string[] => text.split(' ')
const ONE = words(
  'additionalProperties propertyNames items contains not if then else unevaluatedItems unevaluatedProperties',
)
const LISTS = words('allOf anyOf oneOf prefixItems')
const MAPS = words('properties patternProperties dependentSchemas dependencies')
export const SCALAR_RULES = words(
  'minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format formatMinimum formatMaximum formatExclusiveMinimum formatExclusiveMaximum',
)
const PLAIN = SCALAR_RULES.concat(
  words(
    'enum required minItems maxItems uniqueItems minContains maxContains minProperties maxProperties dependentRequired',
  ),
)
const AFTER_DRAFT_07 = words(
  'prefixItems minContains maxContains dependentRequired dependentSchemas unevaluatedItems unevaluatedProperties',
)

/** Reads a valid schema as the gateway's validator does. */
export function graphOf(root: JsonSchema = true): Schema {
  const draft07 = isObject(root) && String(root.$schema).includes('draft-07')
  const made = new Map<JsonObject, Schema>()

  function schemaOf(json: unknown): Schema {
    if (!isObject(json)) return json === false ? NOTHING : ANYTHING
    if (!made.has(json)) made.set(json, new Schema({}))
    return made.get(json)!
  }

  function refuseScopes(json: unknown): void {
    if (!isObject(json)) return
    const scoped = ['$dynamicRef', '$recursiveRef', ...(json === root ? [] : ['$id'])]
    const found = scoped.find((keyword) => typeof json[keyword] === 'string')
    if (found) throw new Unjudged(`it uses "${found}"`)
  }

  function follow(ref: string): unknown {
    if (!/^#(\/.+)?$/.test(ref)) throw new Unjudged(`"${ref}" is not a reference such as #/$defs/a`)
    let target: unknown = root
    for (const step of ref.split('/').slice(1)) {
      const key = decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~')
      refuseScopes((target = own(target as JsonObject, key)))
    }
    return target
  }

  function rulesOf(source: JsonObject): Rules {
    refuseScopes(source)
    const json = draft07 ? fromDraft07(source) : source
    if (json.not === true || canonicalJson(json.not) === '{}') return NOTHING.rules
    const rules: Rules = {}
    const types = Array.isArray(json[TYPES_KEYWORD]) && json[TYPES_KEYWORD].map(String)
    if (types && json.pattern === typesPattern(types)) rules.mediaTypes = types
    for (const [keyword, value] of Object.entries(json)) {
      if (value === undefined) continue
      if (PLAIN.includes(keyword)) rules[keyword] = value
      else if (ONE.includes(keyword)) rules[keyword] = schemaOf(value)
      else if (LISTS.includes(keyword)) rules[keyword] = (value as unknown[]).map(schemaOf)
      else if (MAPS.includes(keyword)) {
        const entries = Object.entries(value as JsonObject)
        rules[keyword] = Object.fromEntries(
          entries.map(([key, item]) => [key, Array.isArray(item) ? item : schemaOf(item)]),
        )
      }
    }
    if (json.type) rules.type = [json.type, json.nullable ? 'null' : []].flat() as string[]
    if (json.const !== undefined) {
      const only = canonicalJson(json.const)
      rules.enum = rules.enum?.filter((value) => canonicalJson(value) === only) ?? [json.const]
    }
    if (typeof json.$ref === 'string') {
      rules.allOf = [schemaOf(follow(json.$ref)), ...(rules.allOf ?? [])]
    }
    return rules
  }

  const graph = schemaOf(root)
  // The map grows as it is read.
  for (const [json, schema] of made) schema.rules = rulesOf(json)
  return graph
}

function fromDraft07(source: JsonObject): JsonObject {
  const json = Object.fromEntries(
    Object.entries(source).filter(([keyword]) => !AFTER_DRAFT_07.includes(keyword)),
  )
  if (!Array.isArray(json.items)) return json
  return { ...json, prefixItems: json.items, items: json.additionalItems }
}

/** What a schema refers to, if that is all that it does. */
export function targetOf(schema: Schema): Schema {
  const { allOf } = schema.rules
  return allOf?.length === 1 && Object.keys(schema.rules).length === 1 ? allOf[0]! : schema
}

/** Whether two schemas, or two parts of their rules, say the same thing in the same way. */
export function isSame(one: unknown, other: unknown): boolean {
  const seen = new Set<string>()
  const pairs = [[one, other]]
  for (const [a, b] of pairs) {
    if (a === b) continue
    if (a instanceof Schema && b instanceof Schema) {
      if (!seen.has(`${a.id} ${b.id}`)) pairs.push([a.rules, b.rules])
      seen.add(`${a.id} ${b.id}`)
      continue
    }
    if (!a || !b || typeof a !== 'object' || typeof b !== 'object') return false
    if (Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false
    if (Object.keys(a).length !== Object.keys(b).length) return false
    for (const [key, value] of Object.entries(a)) {
      if (!Object.hasOwn(b, key)) return false
      pairs.push([value, (b as JsonObject)[key]])
    }
  }
  return true
}
