/**
 * Moves a contract's schema into an OpenAPI document, where `#` is the document and the dialect is
 * 2020-12. Whatever the schema refers to becomes a component of its own.
 */
import { unescape } from 'node:querystring'
import { isObject, own } from '../../../../protocol/json.js'
import type { JsonObject, JsonSchema } from '../../../../protocol/messages.js'

export const COMPONENTS = '#/components/schemas/'
export const ref = (name: string) => ({ $ref: COMPONENTS + name })

const ROOT = 'https://schema.invalid/root'
const keywords = (list: string) => new Set(list.split(' '))
const SUBSCHEMAS = keywords(
  'allOf anyOf oneOf not if then else items prefixItems contains unevaluatedItems ' +
    'additionalProperties unevaluatedProperties propertyNames contentSchema',
)
const SUBSCHEMAS_BY_NAME = keywords('properties patternProperties dependentSchemas')
const DATA = keywords('const enum default example examples type required dependentRequired')
const PLACES = keywords('$schema $id $anchor $dynamicAnchor')
const AFTER_DRAFT_07 = keywords(
  'prefixItems unevaluatedItems unevaluatedProperties dependentRequired dependentSchemas ' +
    'minContains maxContains',
)

const mapValues = (object: unknown, map: (value: unknown) => unknown): JsonObject =>
  Object.fromEntries(Object.entries(object as JsonObject).map(([key, one]) => [key, map(one)]))

/** The components that `schema` becomes: itself as `name`, and its parts as `name.Part`. */
export function embed(name: string, schema: JsonSchema): Record<string, JsonSchema> {
  const isDraft07 = isObject(schema) && String(schema.$schema).includes('draft-07')
  const resolve = resolverOf(schema)
  const components: Record<string, JsonSchema> = {}
  const names = new Map<unknown, string>()

  function hoist(part: unknown, wanted: string): string {
    if (!names.has(part)) {
      let free = wanted
      for (let n = 2; free in components; n++) free = `${wanted}_${n}`
      names.set(part, free)
      components[free] = {}
      // Many tools take only an object for a component.
      components[free] = isObject(part) ? (convert(part) as JsonObject) : part ? {} : { not: {} }
    }
    return COMPONENTS + names.get(part)!
  }

  function follow(from: JsonObject, address: string): string {
    const label = address
      .split(/[/#]/)
      .at(-1)!
      .replace(/[^\w-]/g, '_')
    return hoist(resolve(from, address) ?? true, `${name}.${label}`)
  }

  function convert(part: unknown): unknown {
    if (Array.isArray(part)) return part.map(convert)
    if (!isObject(part)) return part
    const entries = Object.entries(modernised(part, isDraft07)).flatMap(([key, value]) => {
      if (key === '$ref' || key === '$dynamicRef') return [['$ref', follow(part, String(value))]]
      if (SUBSCHEMAS.has(key)) return [[key, convert(value)]]
      if (SUBSCHEMAS_BY_NAME.has(key)) return [[key, mapValues(value, convert)]]
      if (key === 'discriminator' && isObject(value) && isObject(value.mapping)) {
        const mapping = mapValues(value.mapping, (address) => follow(part, String(address)))
        return [[key, { ...value, mapping }]]
      }
      const isKept = DATA.has(key) || (typeof value !== 'object' && !PLACES.has(key))
      return isKept ? [[key, value]] : []
    })
    return Object.fromEntries(entries as [string, unknown][])
  }

  hoist(schema, name)
  return components
}

/** Spells, as 2020-12 does, the older keywords that the gateway's validator obeys. */
function modernised(part: JsonObject, isDraft07: boolean): JsonObject {
  const { additionalItems, dependencies, nullable, ...schema } = part
  if (isDraft07) for (const key of AFTER_DRAFT_07) delete schema[key]
  if (Array.isArray(schema.items)) {
    schema.prefixItems = schema.items
    schema.items = additionalItems ?? true
  }
  for (const [name, needs] of Object.entries(isObject(dependencies) ? dependencies : {})) {
    const key = Array.isArray(needs) ? 'dependentRequired' : 'dependentSchemas'
    schema[key] = { ...(schema[key] as object), [name]: needs }
  }
  if (nullable === true) schema.type = [...new Set([schema.type, 'null'].flat())]
  return schema
}

/** Finds what a reference within `root` names, by `$id`, anchor or JSON Pointer. */
function resolverOf(root: JsonSchema): (from: JsonObject, address: string) => unknown {
  const places = new Map<string, unknown>([[ROOT, root]])
  const bases = new Map<unknown, string>()
  const split = (address: string, base: string): string[] =>
    (URL.parse(address, base)?.href ?? (address.startsWith('#') ? base : '') + address).split('#')

  function index(part: unknown, base: string): void {
    if (typeof part !== 'object' || part === null) return
    const { $id, $anchor, $dynamicAnchor } = part as JsonObject
    const [uri = base, fragment] = typeof $id === 'string' ? split($id, base) : []
    if (!places.has(uri)) places.set(uri, part)
    for (const anchor of [fragment, $anchor, $dynamicAnchor]) {
      if (anchor && typeof anchor === 'string') places.set(`${uri}#${anchor}`, part)
    }
    bases.set(part, uri)
    for (const child of Object.values(part)) index(child, uri)
  }
  index(root, ROOT)

  return (from, address) => {
    const [uri, fragment = ''] = split(address, bases.get(from)!)
    if (fragment === '' || fragment === '/') return places.get(uri!)
    if (!fragment.startsWith('/')) return places.get(`${uri}#${fragment}`)
    return fragment
      .split('/')
      .slice(1)
      .map((key) => unescape(key).replaceAll('~1', '/').replaceAll('~0', '~'))
      .reduce((part, key) => own((part ?? {}) as JsonObject, key), places.get(uri!))
  }
}
