/** The file that a node is in, and the files that it imports. */
import { readFileSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { Linter, type Rule, type SourceCode } from 'eslint'
import type { Node } from 'estree'

export interface Module {
  filename: string
  code: SourceCode
  parser: Linter.Parser | undefined
}

const EXTENSIONS = ['.ts', '.tsx', '.mts', '.js', '.jsx', '.mjs']

const byProgram = new WeakMap<Node, Module>()
const parsed = new Map<string, { text: string; parser: Module['parser']; module?: Module }>()

export const parentOf = (node: Node): Node | null => (node as Rule.Node).parent

export function moduleOf(node: Node): Module {
  const parent = parentOf(node)
  return parent ? moduleOf(parent) : byProgram.get(node)!
}

/** Makes the file being linted known to `moduleOf`. */
export function enter({ physicalFilename, sourceCode, languageOptions }: Rule.RuleContext): void {
  const parser = languageOptions.parser
  byProgram.set(sourceCode.ast, { filename: physicalFilename, code: sourceCode, parser })
}

/** The module behind a relative import, if it exists and the importer's parser can read it. */
export function load(
  specifier: string,
  { filename: importer, parser }: Module,
): Module | undefined {
  if (!specifier.startsWith('.')) return undefined
  const path = resolve(dirname(importer), specifier)
  const stems = [path.replace(/\.m?[jt]sx?$/, ''), resolve(path, 'index')]
  const filename = [path, ...stems.flatMap((stem) => EXTENSIONS.map((end) => stem + end))].find(
    (name) => EXTENSIONS.some((end) => name.endsWith(end)) && isFile(name),
  )
  if (!filename) return undefined

  // An editor keeps the plugin loaded while files change.
  const text = readFileSync(filename, 'utf8')
  const known = parsed.get(filename)
  if (known?.text === text && known.parser === parser) return known.module
  const module = parse(filename, text, parser)
  parsed.set(filename, { text, parser, module })
  return module
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile()
  } catch {
    return false
  }
}

function parse(filename: string, text: string, parser: Module['parser']): Module | undefined {
  const cwd = dirname(filename)
  const linter = new Linter({ cwd })
  const parserOptions = { ecmaFeatures: { jsx: true }, tsconfigRootDir: cwd }
  const config = {
    files: EXTENSIONS.map((end) => `*${end}`),
    languageOptions: { parser, parserOptions },
  }
  const messages = linter.verify(text, config, { filename, allowInlineConfig: false })
  if (messages.some(({ fatal }) => fatal)) return undefined
  const module = { filename, code: linter.getSourceCode(), parser }
  byProgram.set(module.code.ast, module)
  return module
}
