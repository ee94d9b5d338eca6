/** Finds the values that a file sends through Paperclip, each with its schema if that is known. */
import type { CallExpression, Node } from 'estree'
import { actionOf, actionsOf } from './contracts.js'
import { calledName, exitsOf, handlersIn, type Handler } from './handlers.js'
import { near } from './rule.js'
import type { Side } from './shapes.js'
import { constantOf, importedName, propertyOf, trace, valueOf } from './trace.js'

export interface Payload {
  kind: 'input' | 'event' | 'result' | 'partial'
  /** A place in the file being linted. */
  at: Node
  value: Node | undefined
  schema?: Node
  /** The name of the action or event, and the object that should declare it. */
  name?: Node
  declaredIn?: Node
}

const SENDERS = /^(call|start|execute|emit|partial|useAgent|runAction)$/
const CLIENT =
  /^paperclip-protocol\/(client:(createClient\(\)|Client)|react:useClient\(\)|testing:scriptedClient\(\))$/

export const sideOf = ({ kind }: Payload): Side => (kind === 'input' ? 'input' : 'output')

export function payloadsIn(calls: CallExpression[]): Payload[] {
  const handlers = handlersIn(calls)
  const results = handlers.flatMap(({ call, node, action }) =>
    exitsOf(node, 'ReturnStatement').map((value): Payload => {
      return { kind: 'result', at: near(value, call), value, schema: propertyOf(action, 'output') }
    }),
  )
  const senders = calls.filter((call) => SENDERS.test(calledName(call)))
  return [...results, ...senders.flatMap((call) => sentBy(call, handlers) ?? [])]
}

function sentBy(at: CallExpression, handlers: Handler[]): Payload | undefined {
  const [first, second, third] = at.arguments
  const input = (contract?: Node, name?: Node, value?: Node): Payload => {
    const schema = propertyOf(actionOf(contract, name), 'input')
    return { kind: 'input', at, value, schema, name, declaredIn: actionsOf(contract) }
  }

  const origin = trace(at.callee)
  switch (importedName(origin)) {
    case 'paperclip-protocol/react:useAgent':
      return input(first, second, second ? third : propertyOf(first, 'payload'))
    case 'paperclip-protocol/testing:runAction': {
      const agent = valueOf(first)
      const made = agent && sourceOf(agent) === 'paperclip-protocol/agent:createAgent()'
      return input(made ? (agent as CallExpression).arguments[0] : undefined, second, third)
    }
  }

  const { node: owner, path } = origin
  const method = path.join('.')
  const source = sourceOf(owner) ?? ''
  if (CLIENT.test(source) && /^(call|start)$/.test(method)) return input(first, second, third)
  const runner = source === 'paperclip-protocol/client:createRunner()'
  if (
    method === 'execute' &&
    (runner || source === 'paperclip-protocol/react:usePaperclipAgent()')
  ) {
    const [contract, name] = (owner as CallExpression).arguments.slice(runner ? 1 : 0)
    return input(contract, name, name ? first : propertyOf(first, 'input'))
  }

  const owners = handlers.filter(({ node }) => node.params[1] === owner)
  if (owners.length === 0 && source !== 'paperclip-protocol/agent:Run') return undefined
  // A function that handles several actions has no one schema.
  const action = owners.length === 1 ? owners[0]!.action : undefined
  if (method === 'call') return input(first, second, third)
  if (method === 'partial') {
    return { kind: 'partial', at, value: first, schema: propertyOf(action, 'output') }
  }
  if (method !== 'emit') return undefined
  const declaredIn = propertyOf(action, 'events')
  const schema = propertyOf(declaredIn, String(constantOf(first)))
  return { kind: 'event', at, value: second, schema, name: first, declaredIn }
}

/** The import that made a value, with `()` after it, or that is a parameter's declared type. */
function sourceOf(node: Node): string | undefined {
  if (node.type === 'CallExpression') return `${importedName(trace(node.callee))}()`
  const typed = node as { typeAnnotation?: { typeAnnotation?: { typeName?: Node } } }
  const type = typed.typeAnnotation?.typeAnnotation?.typeName
  return type && importedName(trace(type))
}
