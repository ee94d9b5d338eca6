/**
 * Regular expressions with JavaScript's meaning, whose work counts against the present budget.
 * The built-in engine cannot be stopped, may take exponential time, and overflows on long text.
 */
import { RegExpParser, visitRegExpAST, type AST } from '@eslint-community/regexpp'
import { spend } from '../budget.js'
import { Automaton } from './automaton.js'
import { backtracker } from './backtracker.js'

/** A pattern that is larger than this, with its counted repeats written out, gets no automaton. */
const MAX_NODES = 10_000

export interface Pattern {
  test(text: string): boolean
  /** Ajv tells patterns apart by this. */
  toString(): string
}

/** Of the flags it knows `u`, and `i` where there is no backreference. */
export function boundedPattern({ source, flags, unicode }: RegExp): Pattern {
  let test: ((text: string) => boolean) | undefined
  const build = () => {
    spend(source.length * 100)
    const tree = new RegExpParser({ ecmaVersion: 2024 }).parsePattern(source, 0, source.length, {
      unicode,
    })
    if (hasBackreference(tree) || countNodes(tree) > MAX_NODES) return backtracker(tree, flags)
    const automaton = new Automaton(tree, flags)
    return (text: string) => automaton.matches(text, 0)
  }
  return { test: (text) => (test ??= build())(text), toString: () => `/${source}/${flags}` }
}

function hasBackreference(tree: AST.Pattern): boolean {
  let found = false
  visitRegExpAST(tree, { onBackreferenceEnter: () => void (found = true) })
  return found
}

function countNodes(node: AST.Node): number {
  if (node.type === 'Quantifier') {
    return (node.max === Infinity ? node.min + 1 : node.max) * countNodes(node.element) + 1
  }
  const parts: AST.Node[] =
    node.type === 'Alternative' ? node.elements : 'alternatives' in node ? node.alternatives : []
  return parts.reduce((sum, part) => sum + countNodes(part), 1)
}
