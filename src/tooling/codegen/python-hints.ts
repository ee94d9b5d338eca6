/** Writes the model's types as Python type hints. */
import { isObject } from '../../protocol/json.js'
import type { Of, Size, Type } from './model.js'
import { typeOfValue } from './parts.js'
import { isAttribute } from './python-names.js'
import { isPortable } from './python-pattern.js'
import { quote } from './text.js'

export interface Scope {
  /** The names that the file has defined so far. Any other is quoted. */
  defined: Set<string>
  /** The names that were used before they were defined. */
  recursive: Set<string>
  gaps: Set<string>
}

const PLAIN: Record<string, string> = {
  string: 'str',
  number: 'float',
  boolean: 'bool',
  array: 'list[Any]',
  object: 'dict[str, Any]',
  null: 'None',
}

export function hint(type: Type, scope: Scope): string {
  switch (type.kind) {
    case 'any':
      return 'Any'
    case 'never':
      return '_Never'
    case 'boolean':
      return 'bool'
    case 'named':
      if (scope.defined.has(type.name)) return type.name
      scope.recursive.add(type.name)
      return quote(type.name)
    case 'literal':
      return literal(type.values)
    case 'string':
      return string(type, scope)
    case 'number':
      return number(type)
    case 'array':
      return array(type, scope)
    case 'record': {
      const dict = `dict[${hint(type.keys, scope)}, ${hint(type.values, scope)}]`
      return annotated(dict, ...field(lengths(type.size)))
    }
    case 'union': {
      const members = either(type.members.map((member) => hint(member, scope)))
      // Without its tag, Pydantic tries every member at every level of a recursive union.
      const tagged = type.tag !== undefined && isAttribute(type.tag)
      return annotated(members, ...field(tagged ? [`discriminator=${quote(type.tag!)}`] : []))
    }
  }
}

export function either(hints: string[]): string {
  const members = [...new Set(hints)]
  const quoted = members.length > 1 && members.some((member) => member.startsWith('"'))
  return quoted ? `Union[${members.join(', ')}]` : members.join(' | ')
}

export function annotated(base: string, ...notes: string[]): string {
  return notes.length > 0 ? `Annotated[${base}, ${notes.join(', ')}]` : base
}

export function value(json: unknown): string {
  if (typeof json === 'string') return quote(json)
  if (typeof json === 'boolean') return json ? 'True' : 'False'
  if (typeof json === 'number') return String(json)
  if (Array.isArray(json)) return `[${json.map(value).join(', ')}]`
  if (!isObject(json)) return 'None'
  const entries = Object.entries(json).map(([key, item]) => `${quote(key)}: ${value(item)}`)
  return `{${entries.join(', ')}}`
}

const field = (settings: string[]) => (settings.length > 0 ? [`Field(${settings.join(', ')})`] : [])

const lengths = ({ min, max }: Size) => [
  ...(min > 0 ? [`min_length=${min}`] : []),
  ...(max < Infinity ? [`max_length=${max}`] : []),
]

export const fitsLiteral = (json: unknown): boolean =>
  typeof json === 'string' || typeof json === 'boolean' || Number.isSafeInteger(json)

function literal(values: unknown[]): string {
  const listed = values.filter(fitsLiteral)
  const others = values.filter((item) => !fitsLiteral(item))
  const base = either([
    ...(listed.length > 0 ? [`Literal[${listed.map(value).join(', ')}]`] : []),
    ...others.map((item) => PLAIN[typeOfValue(item)]!),
  ])
  if (values.every((item) => typeof item === 'string' || item === null)) return base
  // A Literal alone takes True for 1.
  const whole = listed.some((item) => typeof item === 'number') ? ['_Whole'] : []
  return annotated(base, ...whole, `_among(${values.map(value).join(', ')})`)
}

function string({ size, patterns, format }: Of<'string'>, scope: Scope): string {
  const rules = patterns.flatMap(({ source, where }) => {
    if (isPortable(source)) return [`_pattern(${quote(source)})`]
    scope.gaps.add(where)
    return []
  })
  const noted = format === undefined ? [] : [`json_schema_extra=${value({ format })}`]
  return annotated('str', ...field([...lengths(size), ...noted]), ...rules)
}

function number({ integer, bounds, multiples }: Of<'number'>): string {
  const limits = Object.entries(bounds)
    .filter(([, limit]) => Number.isFinite(limit))
    .map(([name, limit]) => {
      const round = name === 'ge' || name === 'lt' ? Math.ceil : Math.floor
      return `${name}=${integer ? BigInt(round(limit)) : limit}`
    })
  const rules = [...(integer ? ['_Whole'] : []), ...multiples.map((of) => `_multiple(${of})`)]
  return annotated(integer ? 'int' : 'float', ...field(limits), ...rules)
}

function array({ prefix, rest, size, unique }: Of<'array'>, scope: Scope): string {
  const rules = unique ? ['_Unique'] : []
  const more = hint(rest, scope)
  if (prefix.length === 0) return annotated(`list[${more}]`, ...field(lengths(size)), ...rules)

  const items = prefix.map((item) => hint(item, scope))
  const longest = rest.kind === 'never' ? items.length : items.length - 1
  const tuples: string[] = []
  for (let length = size.min; length <= longest; length++) {
    tuples.push(`tuple[${items.slice(0, length).join(', ') || '()'}]`)
  }
  if (rest.kind !== 'never') {
    const row = `_Row(${[...items, more].join(', ')})`
    const limits = lengths({ ...size, min: size.min > items.length ? size.min : 0 })
    tuples.push(annotated('tuple[Any, ...]', row, ...field(limits)))
  }
  return tuples.length > 0 ? annotated(either(tuples), '_Tuple', ...rules) : '_Never'
}
