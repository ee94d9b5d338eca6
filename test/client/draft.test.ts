import { expect, it } from 'vitest'
import { parseDraft } from '../../src/client/draft.js'

it.each([
  ['', undefined],
  ['Sure!', undefined],
  ['"Hel', 'Hel'],
  ['{"ti', {}],
  ['{"a":1,"b":', { a: 1 }],
  ['{"a":[{"b":"x, ]} ', { a: [{ b: 'x, ]} ' }] }],
  ['{"a":"x\\', { a: 'x' }],
  ['{"a":"x\\"\\u00', { a: 'x"' }],
  ['[1, tr', [1]],
  ['[[1],[2.', [[1], []]],
  ['{"a":1} Done.', { a: 1 }],
])('reads the draft %j as %j', (text, value) => {
  expect(parseDraft(text)).toEqual(value)
})

it('has a value at each length of a draft, and the whole at its end', () => {
  const value = { a: ['é\n\\"', -1.5e-7, null, { '{': [true, {}] }], b: '\u0001' }
  const text = JSON.stringify(value, null, 1)
  for (let end = 1; end < text.length; end++) {
    expect(parseDraft(text.slice(0, end))).toBeTypeOf('object')
  }
  expect(parseDraft(text)).toEqual(value)
})
