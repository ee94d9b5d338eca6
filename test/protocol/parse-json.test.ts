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

it('takes half a million objects and arrays, and refuses one more', () => {
  const list = (items: number) => `[${'[],'.repeat(items - 1)}{}]`
  expect(parseJson(list(499_999))).toHaveLength(499_999)
  expect(() => parseJson(list(500_000))).toThrow(/more than 500000 objects and arrays/)
})

const repeated = (count: number, item: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => item(index)).join()

it.each<[string, (count: number) => string]>([
  ['in one object', (count) => `{${repeated(count, (index) => `"k${index}":0`)}}`],
  ['in an object each', (count) => `[${repeated(count, (index) => `{"k${index}":0}`)}]`],
  ['that are one high number', (count) => `[${repeated(count, () => '{"34":0}')}]`],
  ['that are an escaped number', (count) => `[${repeated(count, () => '{"\\u00334":0}')}]`],
])('takes 100,000 keys %s, and refuses a few more', (_, withKeys) => {
  expect(Object.keys(parseJson(withKeys(100_000)) as object)).toHaveLength(100_000)
  expect(() => parseJson(withKeys(100_100))).toThrow(/more than 100000 different keys/)
})

it('counts the keys of a table once, whether it is sent by row or by column', () => {
  const rows = repeated(200_000, (index) => `{"id":${index},"a":"b:c","d":{"e":1}}`)
  expect(parseJson(`[${rows}]`)).toHaveLength(200_000)
  const column = `{${repeated(50_000, (index) => `"${index}":1`)}}`
  expect(parseJson(`[${repeated(5, () => column)}]`)).toHaveLength(5)
})

it('takes 250,000 different short strings, and any number of repeats', () => {
  const list = (count: number, kinds: number) => `[${repeated(count, (at) => `"${at % kinds}"`)}]`
  expect(parseJson(list(600_000, 250_000))).toHaveLength(600_000)
  expect(() => parseJson(list(251_000, 251_000))).toThrow(/250000 different short strings/)
})
