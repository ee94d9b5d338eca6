import { runInNewContext } from 'node:vm'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { canonicalJson, findNonJson } from '../../src/protocol/json.js'

const nested = (levels) => JSON.parse('['.repeat(levels) + ']'.repeat(levels))

describe('findNonJson', () => {
  it.each([
    ['Date', new Date()],
    ['function', () => 1],
    ['undefined', undefined],
    ['NaN', NaN],
    ['-Infinity', -Infinity],
    ['BigInt', 1n],
    ['symbol', Symbol()],
    ['Map', new Map()],
    ['Uint8Array', Buffer.from('a')],
    ['Promise', Promise.resolve()],
    ['Error', new Error('a')],
    ['too large', 2 ** 53],
    ['too large', -(2 ** 64)],
  ])('finds %s by path', (word, value) => {
    expect(findNonJson({ fine: [1], 'a/b~': [0, value] })).toEqual({
      path: '/a~1b~0/1',
      message: expect.stringContaining(word),
    })
  })

  it('finds a hole in an array', () => {
    expect(findNonJson(new Array(1))?.path).toBe('/0')
  })

  it('finds an object that would write itself as something else', () => {
    class Money {
      cents = 5
      toJSON = undefined as unknown
    }
    class Day {
      toJSON() {
        return '2024-06-15'
      }
    }
    expect(findNonJson({ price: new Money() })).toBeUndefined()
    expect(findNonJson({ day: new Day() })).toEqual({
      path: '/day',
      message: expect.stringContaining('toJSON'),
    })
  })

  it('tells a cycle from an object that is used twice', () => {
    const shared: any = {}
    expect(findNonJson([shared, shared])).toBeUndefined()
    shared.self = [shared]
    expect(findNonJson(shared)).toEqual({
      path: '/self/0',
      message: expect.stringContaining('contains itself'),
    })
  })

  it.each([
    ['an undefined property', { a: undefined }],
    ['the largest exact number', 2 ** 53 - 1],
    ['a number too large to be an id', 6.02e23],
    ['an object with no prototype', Object.create(null)],
    ['an object from another realm', runInNewContext('({ a: [{}] })')],
    ['data named toJSON', { toJSON: 'text' }],
  ])('lets %s through', (_name, value) => {
    expect(findNonJson(value)).toBeUndefined()
  })

  it('allows 128 levels, counting those that will enclose the value', () => {
    expect(findNonJson(nested(128))).toBeUndefined()
    expect(findNonJson(nested(126), 2)).toBeUndefined()
    for (const found of [findNonJson(nested(127), 2), findNonJson(nested(100_000))]) {
      expect(found?.message).toContain('128 levels')
    }
  })
})

describe('canonicalJson', () => {
  const reversed = (value) =>
    JSON.parse(JSON.stringify(value), (_key, item) =>
      item && typeof item === 'object' && !Array.isArray(item)
        ? Object.fromEntries(Object.entries(item).reverse())
        : item,
    )

  it('ignores the order of keys, and loses nothing', () => {
    fc.assert(
      fc.property(fc.jsonValue(), (value) => {
        expect(canonicalJson(reversed(value))).toBe(canonicalJson(value))
        expect(JSON.parse(canonicalJson(value))).toEqual(reversed(value))
      }),
      { seed: 1 },
    )
  })

  it('keeps the order of arrays, and __proto__ as data', () => {
    const value = JSON.parse('{"b":[2,1],"__proto__":{"z":1,"a":2}}')
    expect(canonicalJson(value)).toBe('{"__proto__":{"a":2,"z":1},"b":[2,1]}')
  })
})
