/** Follows an expression to where its value was written, through scopes and relative imports. */
import type { MemberExpression, Node, Property } from 'estree'
import { declarationOf, exportOf, variableOf, type Origin } from './bindings.js'
import { load, moduleOf } from './modules.js'

export interface Entry {
  key: Node
  value: Node
}

/** `complete` is false if a spread or a computed key may add more. */
export interface Entries {
  named: Map<string, Entry>
  complete: boolean
}

const WRAPPER = /^(ChainExpression|TS(As|Satisfies|NonNull)Expression|TSTypeAssertion)$/

/** Gives `fallback` where `work` comes back to a node that it is still working on. */
export function withoutCycles<Key, Rest extends unknown[], Result>(
  work: (key: Key, ...rest: Rest) => Result,
  fallback: (key: Key, ...rest: Rest) => Result,
): (key: Key, ...rest: Rest) => Result {
  const active = new Set<Key>()
  return (key, ...rest) => {
    if (active.has(key)) return fallback(key, ...rest)
    active.add(key)
    try {
      return work(key, ...rest)
    } finally {
      active.delete(key)
    }
  }
}

const step = withoutCycles(
  (node: Node, path: string[], acrossFiles: boolean): Origin => {
    const next = (to: Node, along = path) => step(to, along, acrossFiles)
    if (WRAPPER.test(node.type)) return next((node as { expression: Node }).expression)
    switch (node.type) {
      case 'Identifier': {
        const origin = declarationOf(node)
        if (!origin) break
        const along = [...origin.path, ...path]
        const parameter = variableOf(node)?.defs[0]?.type === 'Parameter'
        return parameter ? { node: origin.node, path: along } : next(origin.node, along)
      }
      case 'MemberExpression': {
        const name = keyOf(node)
        if (name !== undefined) return next(node.object, [name, ...path])
        break
      }
      case 'ObjectExpression': {
        const entry = path.length > 0 && entriesOf(node).named.get(path[0]!)
        if (entry) return next(entry.value, path.slice(1))
        break
      }
      case 'ImportDeclaration':
      case 'ExportNamedDeclaration':
      case 'ExportAllDeclaration': {
        const module = acrossFiles && path[0] && load(String(node.source?.value), moduleOf(node))
        const origin = module && exportOf(module, path[0]!)
        if (origin) return next(origin.node, [...origin.path, ...path.slice(1)])
      }
    }
    return { node, path }
  },
  (node, path) => ({ node, path }),
)

export const trace = (node: Node): Origin => step(node, [], true)
export const traceInFile = (node: Node): Origin => step(node, [], false)

/** The expression that `node` stands for, if that was written out somewhere. */
export function valueOf(node: Node | undefined): Node | undefined {
  const origin = node && trace(node)
  return origin?.path.length === 0 ? origin.node : undefined
}

export function constantOf(node: Node | undefined): unknown {
  const value = valueOf(node)
  if (value?.type === 'Literal') return value.value
  const plain = value?.type === 'TemplateLiteral' && value.expressions.length === 0
  return plain ? value.quasis[0]!.value.cooked : undefined
}

/** Such as `paperclip-protocol/agent:createAgent`, however it was imported. */
export function importedName({ node, path }: Origin): string | undefined {
  return 'source' in node && node.source?.type === 'Literal'
    ? `${String(node.source.value)}:${path.join('.')}`
    : undefined
}

/** Such as `Buffer.from`, unless the file declares that name itself. */
export function globalName(expression: Node): string | undefined {
  const { node, path } = trace(expression)
  if (node.type !== 'Identifier' || variableOf(node)?.defs.length) return undefined
  return [node.name, ...path].join('.').replace(/^(globalThis|window)\./, '')
}

const entriesOfObject = withoutCycles(
  (object: Node | undefined): Entries => {
    const entries: Entries = { named: new Map(), complete: object?.type === 'ObjectExpression' }
    for (const item of object?.type === 'ObjectExpression' ? object.properties : []) {
      if (item.type === 'SpreadElement') {
        const { named, complete } = entriesOf(item.argument)
        for (const [name, entry] of named) entries.named.set(name, entry)
        entries.complete &&= complete
        continue
      }
      const name = keyOf(item)
      if (name === undefined) entries.complete = false
      else
        entries.named.set(name, { key: item.key, value: item.kind === 'init' ? item.value : item })
    }
    return entries
  },
  () => ({ named: new Map(), complete: false }),
)

/** The properties of an object literal, with its spreads laid in. A getter's value is the getter. */
export const entriesOf = (node: Node | undefined): Entries =>
  entriesOfObject(node?.type === 'ObjectExpression' ? node : valueOf(node))

export const propertyOf = (node: Node | undefined, name: string): Node | undefined =>
  entriesOf(node).named.get(name)?.value

export function keyOf(node: Property | MemberExpression): string | undefined {
  const key = node.type === 'Property' ? node.key : node.property
  if (!node.computed && key.type === 'Identifier') return key.name
  const name = constantOf(key)
  return typeof name === 'string' || typeof name === 'number' ? String(name) : undefined
}
