/** What a name is bound to, in a scope or among a module's exports. */
import type { Scope } from 'eslint'
import type { Identifier, Literal, Node } from 'estree'
import { load, moduleOf, parentOf, type Module } from './modules.js'

/**
 * The value is `node`, read along `path`. For a package's export, `node` is the declaration that
 * imports it; for a parameter or a global, its name or pattern.
 */
export interface Origin {
  node: Node
  path: string[]
}

const nameOf = (node: Identifier | Literal): string =>
  node.type === 'Identifier' ? node.name : String(node.value)

export function variableOf(node: Identifier): Scope.Variable | undefined {
  let scope: Scope.Scope | null = moduleOf(node).code.getScope(node)
  while (scope && !scope.set.has(node.name)) scope = scope.upper
  return scope?.set.get(node.name)
}

/** Where a variable gets its one value. A variable that is changed later has none. */
export function declarationOf(node: Identifier): Origin | undefined {
  const variable = variableOf(node)
  // A type may share the name of a value.
  const definition = variable?.defs.find(({ type }) => (type as string) !== 'Type')
  if (!definition || isChanged(variable!)) return undefined
  if (definition.type === 'FunctionName') return { node: definition.node, path: [] }
  if (definition.type === 'ImportBinding') {
    const { node: specifier, parent } = definition
    if (specifier.type === 'ImportNamespaceSpecifier') return { node: parent, path: [] }
    const name = specifier.type === 'ImportSpecifier' ? nameOf(specifier.imported) : 'default'
    return { node: parent, path: [name] }
  }

  const path: string[] = []
  let pattern: Node = definition.name
  for (let above = parentOf(pattern); above?.type === 'Property'; above = parentOf(pattern)) {
    if (above.computed) return undefined
    path.unshift(nameOf(above.key as Identifier | Literal))
    pattern = parentOf(above)!
  }
  const holder = parentOf(pattern)
  if (holder?.type === 'VariableDeclarator' && holder.init) return { node: holder.init, path }
  return definition.type === 'Parameter' && holder === definition.node
    ? { node: pattern, path }
    : undefined
}

const changed = new WeakMap<Scope.Variable, boolean>()

function isChanged(variable: Scope.Variable): boolean {
  if (!changed.has(variable)) changed.set(variable, variable.references.some(changes))
  return changed.get(variable)!
}

function changes(reference: Scope.Reference): boolean {
  if (reference.isWrite()) return !reference.init
  let target = reference.identifier as Node
  let above = parentOf(target)
  while (above?.type === 'MemberExpression' && above.object === target) {
    target = above
    above = parentOf(above)
  }
  if (above?.type === 'AssignmentExpression') return above.left === target
  if (above?.type === 'UnaryExpression') return above.operator === 'delete'
  return (
    above?.type === 'CallExpression' &&
    above.arguments[0] === target &&
    moduleOf(above).code.getText(above.callee) === 'Object.assign'
  )
}

export function exportOf(
  module: Module,
  name: string,
  seen = new Set<Module>(),
): Origin | undefined {
  if (seen.has(module)) return undefined
  seen.add(module)
  const everything: string[] = []
  for (const node of module.code.ast.body) {
    if (node.type === 'ExportDefaultDeclaration' && name === 'default') {
      return { node: node.declaration as Node, path: [] }
    }
    if (node.type === 'ExportAllDeclaration') {
      if (!node.exported) everything.push(String(node.source.value))
      else if (nameOf(node.exported) === name) return { node, path: [] }
    }
    if (node.type !== 'ExportNamedDeclaration') continue
    const local = node.specifiers.find(({ exported }) => nameOf(exported) === name)?.local
    if (local) return node.source ? { node, path: [nameOf(local)] } : { node: local, path: [] }
    const declared = node.declaration && module.code.getDeclaredVariables(node.declaration)
    // The variables of a function's declaration include its parameters.
    const variable = declared?.find((one) => one.name === name && one.scope.type === 'module')
    if (variable) return { node: variable.identifiers[0]!, path: [] }
  }
  for (const specifier of everything) {
    const other = load(specifier, module)
    const origin = other && exportOf(other, name, seen)
    if (origin) return origin
  }
  return undefined
}
