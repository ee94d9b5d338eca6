import fc from 'fast-check'
import { expect, it } from 'vitest'
import { LineSplitter } from '../../src/protocol/lines.js'

/** Feeds `text` in chunks of the given sizes, over and over. */
function split(text: string, sizes: number[], maxBytes = Infinity) {
  const lines: string[] = []
  const splitter = new LineSplitter(maxBytes, (line) => lines.push(line))
  const bytes = Buffer.from(text)
  for (let start = 0, turn = 0; start < bytes.length; turn++) {
    const chunk = bytes.subarray(start, (start += sizes[turn % sizes.length]))
    if (!splitter.push(chunk)) return { lines, tooLong: true }
  }
  splitter.end()
  return { lines, tooLong: false }
}

const text = fc.string({ unit: fc.constantFrom(...'a{ \r\n\né合📎\u2028'), size: 'medium' })
const sizes = fc.array(fc.integer({ min: 1, max: 12 }), { minLength: 1 })

it('gives the same lines however the bytes are cut', () => {
  fc.assert(
    fc.property(text, sizes, (text, sizes) => {
      const lines = text.split('\n').filter((line) => line.trim())
      expect(split(text, sizes)).toEqual({ lines, tooLong: false })
    }),
    { seed: 1, numRuns: 300 },
  )
})

it('stops at the same line however the bytes are cut', () => {
  fc.assert(
    fc.property(text, sizes, (text, sizes) => {
      expect(split(text, sizes, 20)).toEqual(split(text, [Infinity], 20))
    }),
    { seed: 1, numRuns: 300 },
  )
})

it('counts the bytes of one line, without waiting for its end', () => {
  expect(split('合同\n合同\n', [1], 6)).toEqual({ lines: ['合同', '合同'], tooLong: false })
  expect(split('ok\n合同!', [1], 6)).toEqual({ lines: ['ok'], tooLong: true })
})

it.each([1, 100])('reads a byte-order mark and CRLF in chunks of %i', (size) => {
  const { lines } = split('\uFEFF{"a":1}\r\n\r\n{"a":2}', [size])
  expect(lines.map((line) => JSON.parse(line))).toEqual([{ a: 1 }, { a: 2 }])
})
