import fc from 'fast-check'
import { expect, it } from 'vitest'
import { boundedPattern } from '../../src/protocol/pattern/index.js'

const RUNS = Number(process.env.PATTERN_RUNS ?? 3000)

const atom = fc.constantFrom(
  ...String.raw`a b a . \w \s \W [ab] [^a] [😀] (?:😀) \u00e9`.split(' '),
)
const assertion = fc.constantFrom('^', '$', '\\b', '\\B')
const count = fc.constantFrom('', '', '*', '+', '?', '*?', '+?', '{2}', '{1,2}', '{0,20000}')
const { pattern } = fc.letrec<{ pattern: string; element: string }>((tie) => ({
  element: fc.oneof(
    { maxDepth: 2 },
    { weight: 4, arbitrary: fc.tuple(atom, count).map((parts) => parts.join('')) },
    assertion,
    fc.constant('\\1'),
    fc
      .tuple(fc.constantFrom('(', '(', '(?:'), tie('pattern'), count)
      .map(([open, inner, times]) => `${open}${inner})${times}`),
    fc
      .tuple(fc.constantFrom('(?=', '(?!', '(?<=', '(?<!'), tie('pattern'))
      .map(([open, inner]) => `${open}${inner})`),
  ),
  pattern: fc
    .array(fc.array(tie('element'), { maxLength: 3 }), { minLength: 1, maxLength: 2 })
    .map((alternatives) => alternatives.map((elements) => elements.join('')).join('|')),
}))
const text = fc.string({ unit: fc.constantFrom(...'aabb \né😀'), maxLength: 5 })

it('matches what the built-in engine matches', { timeout: 600_000 }, () => {
  const texts = fc.array(text, { minLength: 12, maxLength: 12 })
  const property = fc.property(
    pattern,
    fc.boolean(),
    fc.boolean(),
    texts,
    (inner, whole, u, all) => {
      fc.pre(!inner.includes('\\1') || /\((?!\?)/.test(inner))
      // The built-in engine also starts a search within a surrogate pair, against the standard.
      const source = whole ? `^(?:${inner})$` : u ? `^[^]*?(?:${inner})` : inner
      const native = new RegExp(source, u ? 'u' : '')
      const bounded = boundedPattern(whole ? native : new RegExp(inner, native.flags))
      expect(all.map((one) => bounded.test(one))).toEqual(all.map((one) => native.test(one)))
    },
  )
  fc.assert(property, { seed: 13, numRuns: RUNS })
})

it.each([
  ['a backreference', /^(["']).*\1$/, `"${'a'.repeat(1_000_000)}"`],
  ['a repeated group with a backreference', /^(?:(.)(?!\1))*$/, 'ab'.repeat(20_000)],
  ['a lookahead at each character', /^((?!foo).)*$/, 'fo'.repeat(500_000)],
  ['more states than are kept', /^.{1,4000}$/, 'a'.repeat(4000)],
])('matches long text against %s', (_name, native, long) => {
  expect(boundedPattern(native).test(long)).toBe(true)
  expect(boundedPattern(native).test(`${long}\n`)).toBe(false)
})
