import fc from 'fast-check'
import { expect, it } from 'vitest'
import { parseJson } from '../../src/protocol/parse-json.js'

it('gives what JSON.parse gives, whatever brackets and escapes the strings hold', () => {
  const tricky = fc.string({
    unit: fc.constantFrom('[', '{', '"', '\\', 'a'),
    maxLength: 2000,
    size: 'max',
  })
  fc.assert(
    fc.property(fc.array(fc.oneof(tricky, fc.jsonValue())), (value) => {
      const text = JSON.stringify(value)
      expect(parseJson(text)).toEqual(JSON.parse(text))
    }),
    { seed: 1 },
  )
})

it.each(['[', '{"a":', '["\\\\",'])('refuses megabytes of %s as too deep', (opening) => {
  expect(() => parseJson(opening.repeat(1_000_000))).toThrow(/nested more than 128 levels/)
})

it('takes a million objects and arrays, and refuses one more', () => {
  const list = (items: number) => `[${'[],'.repeat(items - 1)}{}]`
  expect(parseJson(list(999_999))).toHaveLength(999_999)
  expect(() => parseJson(list(1_000_000))).toThrow(/more than 1000000 objects and arrays/)
})
