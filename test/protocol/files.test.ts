import { expect, it } from 'vitest'
import { z } from 'zod'
import { toJsonSchema } from '../../src/protocol/define-contract.js'
import { declaresFiles, file, findFiles } from '../../src/protocol/files.js'
import { compileSchema } from '../../src/protocol/validator.js'

const reference = { file_id: 'f', name: 'a', type: 'image/png', size: 10, sha256: '0' }

it.each([
  [{}, true],
  [{ type: 'application/ld+json' }, true],
  [{ type: 'application/ldxjson' }, false],
  [{ type: 'application/ld+json5' }, false],
  [{ type: 'x-image/png' }, false],
  [{ size: 11 }, false],
])('holds %o to its bounds, in Zod and as JSON Schema', (change, fits) => {
  const schema = file({ types: ['Image/*', 'application/ld+json'], max_bytes: 10 })
  const value = { ...reference, ...change }
  expect(schema.safeParse(value).success).toBe(fits)
  expect(!compileSchema(toJsonSchema(schema, 'input', ''))(value)).toBe(fits)
})

it.each([{ types: [] }, { types: ['.pdf'] }, { max_bytes: -1 }])('refuses %o', (options) => {
  expect(() => file(options)).toThrow('file() takes')
})

it('finds files in schemas and in values', () => {
  const declares = (v: z.ZodType) => declaresFiles(toJsonSchema(z.object({ v }), 'input', ''))
  expect([declares(z.array(file()).optional()), declares(z.string())]).toEqual([true, false])
  expect(findFiles({ 'a/b': [null, reference], c: { file_id: 'f' } })).toEqual([
    { path: '/a~1b/1', file: reference },
  ])
})
