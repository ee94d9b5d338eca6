import fc from 'fast-check'
import { expect, it } from 'vitest'
import { canonicalJson, isObject } from '../../src/protocol/json.js'

/** Stored ids and cache keys are hashes of this text. */
const bySortedCopies = (value: unknown) =>
  JSON.stringify(value, (_key, item) =>
    isObject(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  )

it('gives the text of a copy whose keys were put in sorted', () => {
  const odd = ['0', '9', '10', '01', '-1', '4294967294', '4294967295', '__proto__', 'toJSON', '']
  const key = fc.oneof(fc.constantFrom(...odd), fc.string({ unit: 'binary' }))
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.constantFrom(undefined, new Date(0)),
      fc.array(tie('value')),
      fc.dictionary(key, tie('value')),
    ),
  }))
  fc.assert(
    fc.property(value, (one) => void expect(canonicalJson(one)).toBe(bySortedCopies(one))),
    { seed: 1, numRuns: 500 },
  )
})
