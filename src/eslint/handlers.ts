/** Finds the handlers that a file gives to `createAgent`. */
import type { CallExpression, Function as FunctionNode, Node } from 'estree'
import { actionNamed } from './contracts.js'
import { moduleOf } from './modules.js'
import { entriesOf, importedName, trace, traceInFile, valueOf } from './trace.js'

export interface Handler {
  /** The call of `createAgent`. */
  call: Node
  node: FunctionNode
  /** The action's definition in the contract. */
  action: Node | undefined
}

export const isFunction = (node: Node | undefined): node is FunctionNode =>
  node !== undefined && /^(Arrow)?Function(Expression|Declaration)$/.test(node.type)

/** The last name in a callee, read without opening another file. */
export const calledName = (call: CallExpression): string =>
  traceInFile(call.callee).path.at(-1) ?? ''

export function handlersIn(calls: CallExpression[]): Handler[] {
  return calls
    .filter((call) => calledName(call) === 'createAgent')
    .filter(({ callee }) => importedName(trace(callee)) === 'paperclip-protocol/agent:createAgent')
    .flatMap((call) =>
      [...entriesOf(call.arguments[1]).named].flatMap(([name, { value }]) => {
        const node = valueOf(value)
        const action = actionNamed(call.arguments[0], name)
        return isFunction(node) ? [{ call, node, action }] : []
      }),
    )
}

/** What a function returns or throws itself, leaving out the functions within it. */
export function exitsOf(
  { body }: FunctionNode,
  type: 'ReturnStatement' | 'ThrowStatement',
): Node[] {
  if (body.type !== 'BlockStatement') return type === 'ReturnStatement' ? [body] : []
  const { visitorKeys } = moduleOf(body).code
  function visit(node: Node | null | undefined): Node[] {
    if (!node || isFunction(node)) return []
    if (node.type === type) return node.argument ? [node.argument] : []
    const children = node as unknown as Record<string, Node | Node[] | null>
    return (visitorKeys[node.type] ?? []).flatMap((key) => [children[key]].flat().flatMap(visit))
  }
  return visit(body)
}
