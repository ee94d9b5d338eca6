/** Reads from the source of a Zod schema which fields it declares. */
import type { Node } from 'estree'
import { entriesOf, importedName, trace, valueOf, withoutCycles, type Entry } from './trace.js'

/** `output` covers events too: an agent's values pass through the schema before they are sent. */
export type Side = 'input' | 'output'

/** One level of a schema. A union has the parts of all its options. */
export interface Shape {
  fields: [name: string, entry: Entry][]
  /** The schemas of an array's items. */
  items: Node[]
  /** The schemas of a record's values. */
  values: Node[]
  /** It may take more than is listed here. */
  open: boolean
  /** It may turn a value into another. */
  converts: boolean
}

const CLOSED: Shape = { fields: [], items: [], values: [], open: false, converts: false }
export const UNKNOWN: Shape = { ...CLOSED, open: true }
const CONVERTS: Shape = { ...UNKNOWN, converts: true }

const ZOD = /^zod(?:\/v4)?(?:\/mini)?:(?:z\.|default\.)?(.+)$/
const SAME_FIELDS =
  /^(optional|exactOptional|nullable|nullish|nonoptional|default|prefault|describe|meta|register|refine|superRefine|check|readonly|brand|partial|required|min|max|length|nonempty)$/

export function merge(shapes: Shape[]): Shape {
  return {
    fields: shapes.flatMap(({ fields }) => fields),
    items: shapes.flatMap(({ items }) => items),
    values: shapes.flatMap(({ values }) => values),
    open: shapes.some(({ open }) => open),
    converts: shapes.some(({ converts }) => converts),
  }
}

export function shapeOf(schema: Node | undefined, side: Side): Shape {
  const node = valueOf(schema)
  return node ? read(node, side) : UNKNOWN
}

const read = withoutCycles(
  (node: Node, side: Side): Shape => {
    if (node.type === 'Property' || node.type === 'ArrowFunctionExpression') {
      return shapeOf(resultOf(node.type === 'Property' ? node.value : node), side)
    }
    if (node.type !== 'CallExpression') return UNKNOWN
    const callee = trace(node.callee)
    const maker = ZOD.exec(importedName(callee) ?? '')?.[1]
    if (maker) return made(maker, node.arguments, side)
    if (callee.path.length !== 1) return UNKNOWN
    return derived(callee.node, callee.path[0]!, node.arguments[0], side)
  },
  () => UNKNOWN,
)

/** What a getter or the function of `z.lazy` returns, if that is all it does. */
function resultOf(node: Node): Node | undefined {
  const body = 'params' in node ? node.body : undefined
  if (body?.type !== 'BlockStatement') return body
  return (body.body[0]?.type === 'ReturnStatement' && body.body[0].argument) || undefined
}

function made(maker: string, [first, second]: Node[], side: Side): Shape {
  switch (maker) {
    case 'object':
    case 'strictObject':
      return fieldsOf(first, side)
    case 'looseObject':
      return { ...fieldsOf(first, side), open: true }
    case 'array':
      return first ? { ...CLOSED, items: [first] } : UNKNOWN
    case 'tuple':
      return { ...CLOSED, items: [...elementsOf(first), ...(second ? [second] : [])] }
    case 'record':
    case 'partialRecord':
      return second ? { ...CLOSED, values: [second] } : UNKNOWN
    case 'union':
    case 'xor':
    case 'discriminatedUnion': {
      const options = elementsOf(maker === 'discriminatedUnion' ? second : first)
      return merge(options.map((option) => shapeOf(option, side)))
    }
    case 'intersection':
      return merge([shapeOf(first, side), shapeOf(second, side)])
    case 'null':
      return CLOSED
    case 'lazy':
      return shapeOf(first, side)
    default:
      if (/^(coerce\.|preprocess$|codec$|pipe$|transform$)/.test(maker)) return CONVERTS
      return SAME_FIELDS.test(maker) ? shapeOf(first, side) : UNKNOWN
  }
}

function derived(from: Node, method: string, argument: Node | undefined, side: Side): Shape {
  if (method === 'array') return { ...CLOSED, items: [from] }
  const base = shapeOf(from, side)
  switch (method) {
    case 'extend':
    case 'safeExtend':
    case 'merge': {
      const added = method === 'merge' ? shapeOf(argument, side) : fieldsOf(argument, side)
      const fields = [...new Map([...base.fields, ...added.fields])]
      return { ...merge([base, added]), fields }
    }
    case 'pick':
    case 'omit': {
      const { named, complete } = entriesOf(argument)
      const fields = base.fields.filter(([name]) => named.has(name) === (method === 'pick'))
      return complete ? { ...base, fields } : UNKNOWN
    }
    case 'and':
    case 'or':
      return merge([base, shapeOf(argument, side)])
    case 'strict':
    case 'strip':
      return base
    case 'loose':
    case 'passthrough':
    case 'catchall':
      return { ...base, open: true }
    case 'transform':
    case 'pipe':
    case 'catch':
      return side === 'input' ? base : CONVERTS
    default:
      return SAME_FIELDS.test(method) ? base : { ...UNKNOWN, converts: base.converts }
  }
}

/** The argument of `z.object`: a literal, another schema's `.shape`, or spreads of these. */
const fieldsOf = withoutCycles(
  (argument: Node | undefined, side: Side): Shape => {
    if (!argument) return CLOSED
    const { node, path } = trace(argument)
    if (path.join() === 'shape') return shapeOf(node, side)
    if (path.length > 0 || node.type !== 'ObjectExpression') return UNKNOWN
    const parts = node.properties.map((property): Shape => {
      if (property.type === 'SpreadElement') return fieldsOf(property.argument, side)
      const { named, complete } = entriesOf({ ...node, properties: [property] })
      return { ...CLOSED, fields: [...named], open: !complete }
    })
    const all = merge(parts)
    return { ...all, fields: [...new Map(all.fields)] }
  },
  () => UNKNOWN,
)

/** A list that cannot be read stands for itself, and so for an unknown schema. */
function elementsOf(list: Node | undefined): Node[] {
  const node = valueOf(list)
  if (node?.type !== 'ArrayExpression') return list ? [list] : []
  return node.elements.filter((element) => element !== null)
}
