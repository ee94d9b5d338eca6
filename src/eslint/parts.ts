/** Walks a payload and its schema together. */
import type { Node } from 'estree'
import { sideOf, type Payload } from './payloads.js'
import { near } from './rule.js'
import { merge, shapeOf, UNKNOWN, type Shape } from './shapes.js'
import { entriesOf, valueOf, withoutCycles } from './trace.js'

export interface Part {
  /** The expression as it was written out, which may be in another file. */
  node: Node
  /** Where to report it. */
  at: Node
  shape: Shape
  depth: number
}

/** The values that an expression may have: one for each branch of `?:`, `??`, `||` or `&&`. */
export const branchesOf: (expression: Node) => Node[] = withoutCycles(
  (expression: Node) => {
    const node = valueOf(expression) ?? expression
    if (node.type === 'ConditionalExpression') {
      return [node.consequent, node.alternate].flatMap((branch) => branchesOf(branch))
    }
    if (node.type !== 'LogicalExpression') return [node]
    const branches = node.operator === '&&' ? [node.right] : [node.left, node.right]
    return branches.flatMap((branch) => branchesOf(branch))
  },
  () => [],
)

/** The payload, and every value within it that is written out. */
export function partsOf(payload: Payload): Part[] {
  const side = sideOf(payload)
  const parts: Part[] = []

  const visit = withoutCycles(
    (value: Node, shape: Shape, from: Node, depth: number): void => {
      // An agent's schema may turn anything into JSON. A caller's input is sent as it is.
      if (shape.converts && payload.kind !== 'input' && payload.kind !== 'partial') return
      for (const node of branchesOf(value)) {
        const at = near(value, from)
        parts.push({ node, at, shape, depth })
        const within = (inner: Node, schemas: Node[]) => {
          const shapes = schemas.map((schema) => shapeOf(schema, side))
          const known = shapes.length > 0 && !shape.open
          visit(inner, merge(known ? shapes : [...shapes, UNKNOWN]), at, depth + 1)
        }
        if (node.type === 'ArrayExpression') {
          for (const item of node.elements) if (item) within(item, shape.items)
        }
        if (node.type !== 'ObjectExpression') continue
        for (const [name, entry] of entriesOf(node).named) {
          const declared = shape.fields.filter(([field]) => field === name)
          within(entry.value, [...declared.map(([, field]) => field.value), ...shape.values])
        }
        // Such as `...(since && { since })`, which `entriesOf` cannot count on.
        for (const item of node.properties) {
          if (item.type !== 'SpreadElement' || entriesOf(item.argument).named.size > 0) continue
          for (const branch of branchesOf(item.argument)) {
            if (branch.type === 'ObjectExpression') visit(branch, shape, at, depth + 1)
          }
        }
      }
    },
    () => {},
  )

  if (payload.value) visit(payload.value, shapeOf(payload.schema, side), payload.at, 0)
  return parts
}

/** Whether a schema is known to have no place for this field. */
export const lacks = ({ open, values, fields }: Shape, name: string): boolean =>
  !open && values.length === 0 && !fields.some(([field]) => field === name)
