/** Reads a call of `defineContract`. */
import type { Node } from 'estree'
import { near } from './rule.js'
import { shapeOf, type Side } from './shapes.js'
import { constantOf, entriesOf, importedName, propertyOf, trace, valueOf } from './trace.js'

export interface Field {
  name: string
  /** Its key or, if another file declares it, the last place in this file that leads there. */
  at: Node
}

/** The `actions` of a contract, if its definition can be found. */
export function actionsOf(contract: Node | undefined): Node | undefined {
  const call = valueOf(contract)
  const defined =
    call?.type === 'CallExpression' &&
    importedName(trace(call.callee)) === 'paperclip-protocol:defineContract'
  return defined ? propertyOf(call.arguments[0], 'actions') : undefined
}

/** What an action's author declared. For a `chatAction` that is its options, with no input or output. */
function declared(action: Node | undefined): Node | undefined {
  const call = valueOf(action)
  const isChat =
    call?.type === 'CallExpression' &&
    importedName(trace(call.callee)) === 'paperclip-protocol:chatAction'
  return isChat ? call.arguments[0] : action
}

export const actionNamed = (contract: Node | undefined, name: string): Node | undefined =>
  declared(propertyOf(actionsOf(contract), name))

export function actionOf(contract: Node | undefined, name: Node | undefined): Node | undefined {
  const action = constantOf(name)
  return typeof action === 'string' ? actionNamed(contract, action) : undefined
}

/** Every field of every input, output and event, at any depth. */
export function fieldsOfContract(call: Node): Field[] {
  const fields: Field[] = []
  const seen = new Set<Node>()

  function visit(schema: Node | undefined, side: Side, from: Node): void {
    if (!schema || seen.has(schema)) return
    seen.add(schema)
    const here = near(schema, from)
    const shape = shapeOf(schema, side)
    for (const [name, { key, value }] of shape.fields) {
      fields.push({ name, at: near(key, here) })
      visit(value, side, here)
    }
    for (const inner of [...shape.items, ...shape.values]) visit(inner, side, here)
  }

  for (const { value: written } of entriesOf(actionsOf(call)).named.values()) {
    const here = near(written, call)
    const action = declared(written)
    visit(propertyOf(action, 'input'), 'input', here)
    visit(propertyOf(action, 'output'), 'output', here)
    for (const { value } of entriesOf(propertyOf(action, 'events')).named.values()) {
      visit(value, 'output', here)
    }
  }
  return fields
}
