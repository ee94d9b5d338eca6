/** A contract's types, in the terms that both target languages are written from. */
import type { JsonObject } from '../../protocol/messages.js'

export type Type =
  | { kind: 'any' | 'never' | 'boolean' }
  | { kind: 'named'; name: string }
  | { kind: 'literal'; values: unknown[] }
  | { kind: 'string'; size: Size; patterns: Pattern[]; format?: string }
  | { kind: 'number'; integer: boolean; bounds: Bounds; multiples: number[] }
  | { kind: 'array'; prefix: Type[]; rest: Type; size: Size; unique: boolean }
  | { kind: 'record'; keys: Type; values: Type; size: Size }
  /** `tag` is a field whose value tells the members apart. */
  | { kind: 'union'; members: Type[]; tag?: string }

export type Of<Kind extends Type['kind']> = Extract<Type, { kind: Kind }>
export type Size = { min: number; max: number }
export type Bounds = Record<'ge' | 'gt' | 'le' | 'lt', number>
export type Pattern = { source: string; where: string }

export interface Field {
  name: string
  type: Type
  required: boolean
  description?: string
  default?: unknown
}

export interface Fields {
  kind: 'fields'
  fields: Field[]
  /** The type of any other field. It is absent where the schema is silent about them. */
  rest?: Type
}

export interface Declaration {
  name: string
  type: Type | Fields
  description?: string
  /** It is an action's whole input, output or event. */
  root: boolean
}

export interface ActionNames {
  input: string
  output: string
  events: [event: string, name: string][]
}

export interface Model {
  /** Each comes after those that it uses, except where they recurse. */
  declarations: Declaration[]
  actions: Map<string, ActionNames>
  /** The place in the contract of each rule that the types leave out. */
  gaps: Set<string>
}

/** One of the schemas that a value must fit all of. */
export interface Part {
  schema: JsonObject
  /** A JSON Pointer from the root schema. */
  path: string
}

export const ANY: Type = { kind: 'any' }
export const NEVER: Type = { kind: 'never' }

export function union(types: Type[], tag?: string): Type {
  const members = types
    .flatMap((type) => (type.kind === 'union' && !type.tag ? type.members : [type]))
    .filter((type) => type.kind !== 'never')
  if (members.some((type) => type.kind === 'any')) return ANY
  return members.length > 1 ? { kind: 'union', members, tag } : (members[0] ?? NEVER)
}

/** Takes `wanted`, with a number after it if it is taken. */
export function claim(taken: Set<string>, wanted: string): string {
  let name = wanted
  for (let count = 2; taken.has(name); count++) name = `${wanted}${count}`
  taken.add(name)
  return name
}

export const pascal = (text: string): string =>
  (text.match(/[A-Za-z0-9]+/g) ?? []).map((word) => word[0]!.toUpperCase() + word.slice(1)).join('')
