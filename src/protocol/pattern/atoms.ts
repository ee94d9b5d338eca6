/** The parts of a pattern that look at one character or one position. */
import type { AST } from '@eslint-community/regexpp'
import { spend } from '../budget.js'

export type CharacterTest = (code: number) => boolean
export type PositionTest = (text: string, at: number) => boolean

/** The built-in engine is safe on one character, and knows case folding and Unicode properties. */
export function characterTest(node: AST.Element, flags: string): CharacterTest {
  if (node.type === 'Character' && !flags.includes('i')) return (code) => code === node.value
  const source = node.raw === '\\' ? '\\\\' : node.raw
  const ascii: (boolean | undefined)[] = []
  let native: RegExp | undefined
  const test = (code: number) => {
    spend(native ? 10 : 2_000 + 40_000 * (source.split(/\\p/i).length - 1))
    native ??= new RegExp(`^(?:${source})`, flags)
    return native.test(String.fromCodePoint(code))
  }
  return (code) => (code < 128 ? (ascii[code] ??= test(code)) : test(code))
}

export const isStart: PositionTest = (_text, at) => at === 0
export const isEnd: PositionTest = (text, at) => at === text.length

/** For `^`, `$`, `\b` and `\B`. */
export function positionTest(node: AST.BoundaryAssertion, flags: string): PositionTest {
  if (node.kind !== 'word') return node.kind === 'start' ? isStart : isEnd
  const native = new RegExp(node.raw, `${flags}y`)
  return (text, at) => {
    spend(2)
    native.lastIndex = at
    return native.test(text)
  }
}

/** The character that is read next from `at`, or -1 at the end of the text. */
export function characterAt(text: string, at: number, backward: boolean, unicode: boolean): number {
  if (!backward) {
    if (at >= text.length) return -1
    const unit = text.charCodeAt(at)
    return unit >= 0xd800 && unicode ? text.codePointAt(at)! : unit
  }
  if (at <= 0) return -1
  const pair = unicode && at > 1 ? text.codePointAt(at - 2)! : 0
  return pair > 0xffff ? pair : text.charCodeAt(at - 1)
}

/** The position after reading the character `code` from `at`. */
export function past(at: number, code: number, backward: boolean): number {
  const width = code > 0xffff ? 2 : 1
  return backward ? at - width : at + width
}

/** Whether a match can begin nowhere but at the start of the text. */
export function isAnchored({ alternatives }: AST.Pattern): boolean {
  return alternatives.every(({ elements }) => elements[0]?.raw === '^')
}
