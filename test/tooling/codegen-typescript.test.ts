import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import ts from 'typescript'
import { expect, it } from 'vitest'
import { z } from 'zod'
import { toJsonSchema } from '../../src/protocol/define-contract.js'
import { file } from '../../src/protocol/files.js'
import { compileSchema } from '../../src/protocol/validator.js'
import { generate } from '../../src/tooling/codegen/index.js'
import { pascal } from '../../src/tooling/codegen/model.js'
import { chatContract } from '../support/chat-work.js'
import { tempFolder } from '../support/folder.js'
import { anySchema, contractOf, EXACT, LOOSE, seeded } from './codegen-cases.js'

const random = seeded(1)
const RANDOM = Object.fromEntries(
  Array.from({ length: 60 }, (_, i) => [`random_${i}`, anySchema(random)]),
)
const contract = contractOf({ ...EXACT, ...LOOSE, ...RANDOM })
contract.actions.count = {
  input: {
    type: 'object',
    properties: { text: { type: 'string' }, unit: { enum: ['word', 'line'] } },
    required: ['text'],
  },
  output: { type: 'object', properties: { total: { type: 'integer' } }, required: ['total'] },
  events: { page: { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] } },
}
contract.actions.scan = { input: toJsonSchema(z.object({ docs: z.array(file()) }), 'input', '') }

const USE = `
import { createAgent } from 'paperclip-protocol/agent'
import { createClient } from 'paperclip-protocol/client'
import { useAgent } from 'paperclip-protocol/react'
import { contract } from './count.js'
import { contract as chat } from './chat.js'
import { contract as all } from './all.js'
import type * as T from './all.js'

const client = createClient()
await client.call(all, 'scan', { docs: [new Blob([])] })
// @ts-expect-error
await client.call(all, 'scan', { docs: ['a.pdf'] })
export const ids = (input: T.Actions['scan']['handler']['input']) => input.docs.map((doc) => doc.file_id)
export const total: number | undefined = (await client.call(contract, 'count', { text: '' })).data?.total
// @ts-expect-error
await client.call(contract, 'count', { text: '', unti: 'word' })
// @ts-expect-error
await client.call(contract, 'count', { text: '', unit: 'page' })
// @ts-expect-error
await client.call(contract, 'count', {})
// @ts-expect-error
await client.call(contract, 'cuont', { text: '' })
useAgent(contract, 'count', { text: '' }).data?.total
// @ts-expect-error
useAgent(contract, 'count', { text: '' }).data?.totl
createAgent(contract, { count: ({ text }, run) => (run.emit('page', { n: 1 }), { total: text.length }) })
// @ts-expect-error
createAgent(contract, { count: (_, run) => (run.emit('page', { n: '1' }), { total: 1 }) })
// @ts-expect-error
createAgent(contract, { count: () => ({ total: '1' }) })

await client.call(chat, 'work', { messages: [{ role: 'user', content: 'Hi' }] })
// @ts-expect-error
await client.call(chat, 'work', { messages: [{ role: 'tool', content: 'Hi' }] })
createAgent(chat, { work: ({ messages: [first] }) => ({ text: first?.role === 'tool' ? first.tool_call_id : '' }) })
`

const VALUES: [name: string, good: unknown, bad: unknown][] = [
  ['optional', { b: null }, { a: null, b: 1 }],
  ['pair', ['a'], ['a', 1, 2]],
  ['row', ['a', 1, 2], ['a', 'b']],
  ['record', { a: 1 }, { a: 'b' }],
  ['mixed_enum', { a: 1 }, true],
  ['all_of', { a: 1, b: 'c' }, { b: 'c' }],
  ['either_field', { b: 'c' }, {}],
  ['expression', { kind: 'not', of: { kind: 'leaf' } }, { kind: 'not', of: { kind: 'tree' } }],
  ['tree', { name: 'a', children: [{ name: 'b' }] }, { name: 'a', children: [{}] }],
  ['names', { 'a-b': [1], '': [], valueOf: [] }, { 'a-b': 1, valueOf: [] }],
]

it('compiles, and makes a wrong field a compile error', () => {
  const folder = tempFolder()
  const values = VALUES.map(([name, good, bad], index) => {
    expect([good, bad].map((value) => !compileSchema(EXACT[name])(value))).toEqual([true, false])
    return `export const good${index}: T.${pascal(name)}Output = ${JSON.stringify(good)}
// @ts-expect-error
export const bad${index}: T.${pascal(name)}Output = ${JSON.stringify(bad)}`
  })
  const files = {
    'all.ts': generate(contract, 'typescript').code,
    'count.ts': generate({ ...contract, actions: { count: contract.actions.count } }, 'typescript')
      .code,
    'chat.ts': generate(chatContract, 'typescript').code,
    'use.ts': USE + values.join('\n'),
  }
  for (const [name, code] of Object.entries(files)) writeFileSync(join(folder, name), code)
  const program = ts.createProgram([join(folder, 'use.ts')], {
    strict: true,
    skipLibCheck: true,
    verbatimModuleSyntax: true,
    module: ts.ModuleKind.Preserve,
    target: ts.ScriptTarget.ES2023,
    types: ['node'],
    paths: {
      'paperclip-protocol': [resolve('dist/protocol/index.d.ts')],
      'paperclip-protocol/*': [resolve('dist/*/index.d.ts')],
    },
  })
  const errors = ts
    .getPreEmitDiagnostics(program)
    .map(
      ({ file, start, messageText }) =>
        `${file?.text.slice(start, start! + 80)}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
    )
  expect(errors).toEqual([])
})

it('holds the very contract that it came from', () => {
  const { outputText } = ts.transpileModule(generate(contract, 'typescript').code, {
    compilerOptions: { module: ts.ModuleKind.CommonJS },
  })
  const exports: any = {}
  new Function('exports', outputText)(exports)
  expect(JSON.stringify(exports.contract)).toBe(JSON.stringify(contract))
})

it('refuses unions that multiply without end', () => {
  const allOf = Array.from({ length: 30 }, () => ({ anyOf: [{ minimum: 1 }, { maximum: 0 }] }))
  expect(() => generate(contractOf({ vast: { allOf } }), 'typescript')).toThrow(
    /vast\/output expands to over/,
  )
})
