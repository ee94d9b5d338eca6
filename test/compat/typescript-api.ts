/** What the package's subpaths declare, read from dist/ by the TypeScript compiler. */
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import ts from 'typescript'

const root = join(import.meta.dirname, '../..')
const printer = ts.createPrinter({ removeComments: true })

const print = (node: ts.Node): string =>
  printer
    .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
    .replace(/^(export |declare |default )+/, '')
    .replace(/import\("\.[^"]*"\)\./g, '')
    .replace(/\s+/g, ' ')
    .replace(/;$/, '')

/** A private member, or one whose name begins with `~`, which is for the package's own use. */
const isInternal = (node: ts.Node): boolean =>
  (ts.isClassElement(node) || ts.isTypeElement(node)) &&
  /^(#|private |(readonly )?'~)/.test(print(node))

/** One line for a declaration, and one for each member of an interface or a class. */
function linesOf(node: ts.Declaration): string[] {
  if (ts.isVariableDeclaration(node)) return [`const ${print(node)}`]
  if (!ts.isInterfaceDeclaration(node) && !ts.isClassDeclaration(node)) return [print(node)]
  const name = node.name!.text
  const generics = node.typeParameters ? `<${node.typeParameters.map(print).join(', ')}>` : ''
  const kind = ts.isClassDeclaration(node) ? 'class' : 'interface'
  const head = [
    kind,
    name + generics,
    ...(node.heritageClauses ?? []).map((it) => print(it).trim()),
  ]
  const members = [...node.members].filter((member) => !isInternal(member)).map(print)
  return [head.join(' '), ...members.map((member) => `${kind} ${name} { ${member} }`)]
}

/** Each subpath's exports, and then the declarations of those and of every type that they name. */
export function typescriptApi(): string[] {
  const { name, exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  const entries = Object.entries<any>(exports).map(([path, { types }]) => ({
    path: name + path.slice(1),
    file: types && join(root, types),
  }))
  const program = ts.createProgram(
    entries.flatMap(({ file }) => file ?? []),
    { module: ts.ModuleKind.NodeNext, noLib: true, types: [] },
  )
  const checker = program.getTypeChecker()
  const resolve = (symbol: ts.Symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol
  const reached = new Set<ts.Declaration>()

  function reach(symbol: ts.Symbol): void {
    // configuration.txt has what this schema allows.
    if (symbol.name === 'configSchema') return
    for (const node of symbol.declarations ?? []) {
      const isOurs = node.getSourceFile().fileName.startsWith(join(root, 'dist'))
      if (
        isOurs &&
        (ts.isVariableDeclaration(node) || (node.parent && ts.isSourceFile(node.parent)))
      ) {
        reached.add(node)
      }
    }
  }

  function follow(node: ts.Node): void {
    if (isInternal(node)) return
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node)
    if (symbol) reach(resolve(symbol))
    ts.forEachChild(node, follow)
  }

  const exported = entries.flatMap(({ path, file }) => {
    if (!file) return [`${path} is exported`]
    const module = checker.getSymbolAtLocation(program.getSourceFile(file)!)!
    const lines = checker.getExportsOfModule(module).map((symbol) => {
      reach(resolve(symbol))
      const typeOnly = symbol.declarations!.some(ts.isTypeOnlyImportOrExportDeclaration)
      const isValue = !typeOnly && resolve(symbol).flags & ts.SymbolFlags.Value
      return `${path} exports the ${isValue ? 'value' : 'type'} ${symbol.name}`
    })
    return lines.sort()
  })
  for (const node of reached) follow(node)
  const declared = [...reached].map(linesOf).sort(([a], [b]) => (a! < b! ? -1 : 1))
  return [...exported, ...declared.flat()]
}
