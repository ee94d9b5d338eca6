/** Turns JSON Schema into the model. What the model cannot hold widens a type, and is a gap. */
import type { AgentContract, JsonSchema } from '../../protocol/messages.js'
import { WrongCall } from '../wrong-call.js'
import { readArray, readNumber, readObject, readString, readValues, type Reading } from './kinds.js'
import { ANY, claim, pascal, union } from './model.js'
import type { Fields, Model, Part, Type } from './model.js'
import { areApart, binds, child, children, flatten, said, tagOf, target } from './parts.js'
import { toPart, typesOf, UNCARRIED, valuesOf } from './parts.js'

/** Unions under `allOf` multiply, so a small schema could have no end of types. */
const MAX_PARTS = 50_000

export function readModel(contract: AgentContract): Model {
  const model: Model = { declarations: [], actions: new Map(), gaps: new Set() }
  const taken = new Set<string>()
  const reads: (() => void)[] = []
  for (const [action, { input, output, events = {} }] of Object.entries(contract.actions)) {
    // The roots take their names first, so that no nested type displaces one.
    const root = (suffix: string, place: string, schema: JsonSchema | undefined): string => {
      const name = claim(taken, pascal(action) + suffix)
      const reader = new Reader(model, taken, name, `${action}/${place}`, toPart(schema, ''))
      reads.push(() => reader.readRoot(place !== 'output'))
      return name
    }
    model.actions.set(action, {
      input: root('Input', 'input', input),
      output: root('Output', 'output', output),
      events: Object.entries(events).map(([event, schema]) => [
        event,
        root(`${pascal(event)}Event`, `events/${event}`, schema),
      ]),
    })
  }
  for (const read of reads) read()
  return model
}

/** Reads one root schema. */
class Reader implements Reading {
  readonly #named = new Map<string, Type>()
  #count = 0

  constructor(
    private readonly model: Model,
    private readonly taken: Set<string>,
    private readonly name: string,
    private readonly place: string,
    readonly root: Part,
  ) {}

  /** The protocol makes an input or an event an object, whether or not its schema says so. */
  readRoot(object: boolean): void {
    const parts = flatten(this.root, [this.root])
    if (object && typesOf(parts).join() !== 'object') parts.push(toPart({ type: 'object' }, '!'))
    this.#declare(this.name, parts, [], true)
  }

  where(part: Part, keyword: string): string {
    return `${this.place}${part.path}/${keyword}`
  }

  gap(parts: Part[], ...keywords: string[]): void {
    for (const part of parts) {
      for (const keyword of keywords) {
        if (keyword in part.schema) this.model.gaps.add(this.where(part, keyword))
      }
    }
  }

  /** `chosen` has the place of each union that these parts hold one branch of. */
  read(given: Part[], name: string, chosen: string[] = []): Type {
    const parts = flatten(this.root, given)
    this.#count += parts.length
    if (this.#count > MAX_PARTS) {
      throw new WrongCall(
        `${this.place} expands to over ${MAX_PARTS} schemas. Simplify its unions.`,
      )
    }
    const known = this.#named.get(keyOf(parts, chosen))
    if (known) {
      this.#noteGaps(parts)
      return known
    }
    // Only a reference can recurse, and a name is what ends that.
    const [reference] = said<string>(parts, '$ref')
    if (reference === undefined) return this.#inline(this.#build(parts, name, chosen), name, parts)
    const defined = /^#\/(?:\$defs|definitions)\/(?!__schema)([^/]+)$/.exec(reference)?.[1]
    const wanted = defined ? this.name + pascal(defined) : name
    return this.#declare(claim(this.taken, wanted), parts, chosen, false)
  }

  #declare(name: string, parts: Part[], chosen: string[], root: boolean): Type {
    const named: Type = { kind: 'named', name }
    this.#named.set(keyOf(parts, chosen), named)
    const type = this.#build(parts, name, chosen, root)
    this.model.declarations.push({ name, type, root, description: descriptionOf(parts) })
    return named
  }

  /** An object with fields always gets a name. */
  #inline(type: Type | Fields, wanted: string, parts: Part[]): Type {
    if (type.kind !== 'fields') return type
    const name = claim(this.taken, wanted)
    this.model.declarations.push({ name, type, root: false, description: descriptionOf(parts) })
    return { kind: 'named', name }
  }

  #noteGaps(parts: Part[]): void {
    this.gap(parts, ...UNCARRIED)
    const lost = ({ schema: { $ref } }: Part) => !target(this.root, String($ref))
    this.gap(parts.filter(lost), '$ref')
  }

  #build(parts: Part[], name: string, chosen: string[], root = false): Type | Fields {
    this.#noteGaps(parts)
    if (!parts.some(binds)) return ANY
    for (const part of parts) {
      for (const keyword of ['anyOf', 'oneOf']) {
        const place = `${part.path}/${keyword}`
        if (!(keyword in part.schema) || chosen.includes(place)) continue
        const options = children(part, keyword)
        const branches = options.map((option) => flatten(this.root, [...parts, option]))
        const tag = tagOf(this.root, branches)
        if (keyword === 'oneOf' && !tag && !areApart(branches)) this.gap([part], keyword)
        const several = branches.filter((branch) => typesOf(branch).includes('object')).length > 1
        const members = options.map((option, index) => {
          const label = tag ? this.#tagValue(branches[index]!, tag) : `Option${index + 1}`
          const suffix = several ? label : this.taken.has(name) ? 'Object' : ''
          return this.read([option, ...parts.map(spent)], name + suffix, [...chosen, place])
        })
        return union(members, tag)
      }
    }
    const values = valuesOf(parts)
    if (values) return readValues(this, parts, values)
    const types = typesOf(parts).map((type): Type | Fields => {
      if (type === 'string') return readString(this, parts)
      if (type === 'array') return readArray(this, parts, name)
      if (type === 'object') return readObject(this, parts, name, root)
      if (type === 'boolean') return { kind: 'boolean' }
      if (type === 'null') return { kind: 'literal', values: [null] }
      return readNumber(this, parts, type === 'integer')
    })
    if (types.length === 1) return types[0]!
    const objectName = this.taken.has(name) ? `${name}Object` : name
    return union(types.map((type) => this.#inline(type, objectName, parts)))
  }

  #tagValue(parts: Part[], tag: string): string {
    const field = parts.flatMap((part) => child(part, 'properties', tag))
    return pascal(String(valuesOf(flatten(this.root, field))![0]))
  }
}

/** A part as a union's branch inherits it: its reference and description belong to the union. */
function spent({ schema: { $ref, description, ...schema }, path }: Part): Part {
  return { schema, path }
}

/** The same for any two lists of parts that say the same. */
function keyOf(parts: Part[], chosen: string[]): string {
  const open = (part: Part, keyword: string) =>
    keyword in part.schema && !chosen.includes(`${part.path}/${keyword}`)
  const keys = parts
    .map((part) => {
      const { anyOf, oneOf, ...schema } = part.schema
      const state = [binds({ ...part, schema }), open(part, 'anyOf'), open(part, 'oneOf')]
      return state.includes(true) ? `${part.path} ${state.join()}` : ''
    })
    .filter(Boolean)
  return JSON.stringify(keys.sort())
}

function descriptionOf(parts: Part[]): string | undefined {
  return said<string>(parts, 'description').at(-1)
}
