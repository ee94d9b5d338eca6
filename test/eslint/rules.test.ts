import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Linter } from 'eslint'
import tseslint from 'typescript-eslint'
import { describe, expect, it } from 'vitest'
import paperclip from '../../src/eslint/index.js'
import { tempFolder } from '../support/folder.js'

const IMPORTS = `
import { chatAction, defineContract } from 'paperclip-protocol'
import { createAgent, AgentError } from 'paperclip-protocol/agent'
import { createClient, createRunner } from 'paperclip-protocol/client'
import { useAgent, useClient, usePaperclipAgent } from 'paperclip-protocol/react'
import { runAction } from 'paperclip-protocol/testing'
import { z } from 'zod'
`
const contract = (action: string) =>
  `export const c = defineContract({ agent_id: 'a', version: '1', actions: { go: { ${action} } } });`
const input = (schema: string) => contract(`input: ${schema}`)
const CONTRACT = contract(`
  input: z.object({ user_id: z.string(), rows: z.array(z.object({ n: z.int() })).optional(), any: z.json() }),
  output: z.object({ total: z.number() }),
  events: { found: z.object({ count: z.int() }) }`)
const CLIENT = `${CONTRACT} const client = createClient();`
const handler = (body: string, of = CONTRACT) =>
  `${of} createAgent(c, { async go(input, run) { ${body} } })`
const send = (schema: string, value: string) =>
  `${input(schema)} createClient().call(c, 'go', ${value})`

const chat = (options = '') =>
  `import { chatHandler } from 'paperclip-protocol/agent/ai-sdk'
   export const c = defineContract({ actions: { go: chatAction(${options}) } });`
const CHAT = chat('{ events: { found: z.object({ count: z.int() }) } }')
/** No rule has anything to say about these. */
const CHATS: [string][] = [
  [`${chat()} createAgent(c, { go: chatHandler({ model, stopWhen, onError() { throw 'x' } }) })`],
  [`${chat()} createAgent(c, { go: chatHandler((input, run) => ({ model, maxRetries: NaN })) })`],
  [`${chat()} createClient().call(c, 'go', { messages: [{ role: 'user', content: 'Hi' }] })`],
  [
    handler(
      `await run.tool('find', { orderId: 1 }, () => { return { at: new Date(), error: 'None' } })
       run.usage({ input_tokens: 1, output_tokens: 1 }); run.draft('{'); return { text: '' }`,
      CHAT,
    ),
  ],
]

/** The code, and a part of each message that the rule should give for it. */
const CASES: Record<string, [string, ...string[]][]> = {
  'snake-case-fields': [
    ...CHATS,
    [chat('{ events: { e: z.object({ aB: z.int() }) } }'), '"a_b"'],
    [CONTRACT],
    [input('z.object({ userID: z.string(), HTTPStatus: z.int() })'), '"user_id"', '"http_status"'],
    [input("z.object({ 'start-time': z.string(), 名: z.string() })"), '"start_time"', 'Use a-z'],
    [contract('events: { e: z.object({ a: z.object({ aB: z.int() }).array() }) }'), '"a_b"'],
    [contract('output: z.record(z.string(), z.union([z.object({ aB: z.int() })]))'), '"a_b"'],
    [`const s = z.object({ aB: z.int() }); ${contract('input: s, output: s.partial()')}`, '"a_b"'],
    [`const s = z.object({ aB: z.int() }); ${input('s.omit({ aB: true })')}`],
    [`const s = z.object({ aB: z.int(), get kids() { return z.array(s) } }); ${input('s')}`, 'a_b'],
    ['const form = z.object({ firstName: z.string() })'],
    [`function f(defineContract) { ${input('z.object({ aB: z.int() })').slice(7)} }`],
    [
      `import * as p from 'paperclip-protocol'; import * as zod from 'zod'
       p.defineContract({ actions: { go: { input: zod.object({ aB: zod.int() }) } } })`,
      '"a_b"',
    ],
  ],
  'one-spelling': [
    [contract('input: z.object({ a_b: z.int() }), output: z.object({ a_b: z.int() })')],
    [input('z.object({ userId: z.int(), user_id: z.int() })'), 'Use "user_id"'],
    [
      contract('input: z.object({ file_name: z.int() }), output: z.object({ filename: z.int() })'),
      'Use "file_name"',
    ],
  ],
  'json-payloads': [
    ...CHATS,
    [`${CLIENT} client.call('a', 'go', { at: new Date().toISOString(), no: undefined })`],
    [`${CLIENT} client.call('a', 'go', { at: new Date() })`, 'toISOString()'],
    [`${CLIENT} const s = new Set(); client.start(c, 'go', { any: [s, ...s] })`, '[...set]'],
    [`useClient().call('a', 'go', { a: -1n, b: /x/, c() {} })`, 'BigInt', 'RegExp', 'Function'],
    [`useAgent({ action: 'go', payload: { a: -Infinity, b: [undefined] } })`, 'NaN', 'array'],
    [`usePaperclipAgent().execute({ input: { ...(x && { a: Buffer.from('') }) } })`, 'base64'],
    [`const { execute: go } = usePaperclipAgent('a', 'go'); go({ a: x ? 1 : new Map() })`, 'Map'],
    [handler("run.emit('found', { count: NaN }); return { total: new Date() }"), 'NaN', 'Date'],
    [handler('return new Promise(() => { return { total: new Date() } })')],
    [handler('return { at: new Date() }', contract('output: z.object({ at: z.coerce.string() })'))],
    [`${CLIENT} const p = { at: new Date() }; p.at = ''; client.call('a', 'go', p)`],
    [`${CLIENT} class Map {}; client.call('a', 'go', { a: new Map() }, { signal: new Date() })`],
    [`${CLIENT} function f(client, run) { client.call(1, 2, new Date()); run.emit('e', NaN) }`],
    [`import { createClient as make } from 'redis'; make().call('a', 'go', { at: new Date() })`],
    [`${CLIENT} const a = { ...a, b }, b = { a }, d = d ?? d; client.call(d, d, { a, d })`],
  ],
  'declared-fields': [
    ...CHATS,
    [handler("run.emit('found', { x: 1 }); run.emit('fuond')", CHAT), '"x"', '"fuond"'],
    [`${CLIENT} client.call(c, 'go', { user_id: '', rows: [{ n: 1 }], any: { x: 1 }, ...more })`],
    [`${CLIENT} client.call(c, 'go', { userId: '' })`, '"userId" (the nearest is "user_id")'],
    [`${CLIENT} client.call(c, 'go', { rows: [{ m: 1 }] })`, 'input field "m"'],
    [`${CLIENT} client.call(c, 'og', {})`, 'action "og" (the nearest is "go")'],
    [`${CLIENT} createRunner(client, c, 'go').execute({ x: 1 })`, '"x"'],
    [`${CONTRACT} const hook = usePaperclipAgent(c, 'go'); hook.execute({ x: 1 })`, '"x"'],
    [`${CONTRACT} const base = { x: 1 }; useAgent(c, 'go', { ...base })`, '"x"'],
    [`${CONTRACT} runAction(createAgent(c, {}), 'go', { x: 1 })`, '"x"'],
    [handler("run.emit('found', { x: 1 }); run.emit('fuond')"), 'event field "x"', 'event "fuond"'],
    [handler("await run.call(c, 'go', { x: 1 }); return run.partial({ y: 1 })"), '"x"', '"y"'],
    [handler('[].map(() => { return { x: 1 } }); return { sum: 1 }'), 'output field "sum"'],
    [
      `${CONTRACT} const go = (_, { emit }) => emit('found', { x: 1 }); createAgent(c, { go })`,
      '"x"',
    ],
    [
      send('z.object({ ...z.object({ a: z.int() }).shape }).extend({ b: z.int() })', '{ a, b, x }'),
      '"x"',
    ],
    [send('z.union([z.object({ a: z.int() }), z.object({ b: z.int() })])', '{ b, x }'), '"x"'],
    [send('z.union([z.object({ a: z.int() }), ...others])', '{ x }')],
    [send('z.looseObject({})', '{ x }')],
    [send('z.record(z.string(), z.int())', '{ x }')],
    [send('z.object({ ...unknown })', '{ x }')],
    [send('paged(z.object({}))', '{ x }')],
    [`const shape = {}; shape.x = z.int(); ${send('z.object(shape)', '{ x }')}`],
  ],
  'no-error-replies': [
    ...CHATS,
    [handler("throw new AgentError('No.')")],
    [
      handler('try { return { total: 1 } } catch (e) { return { error: e.message } }'),
      'AgentError',
    ],
    [handler("return x ? { total: 1 } : { status: 'error', total: 0 }"), 'AgentError'],
    [handler("return { ok: false, message: 'No.' }", 'const c = other;'), 'AgentError'],
    [handler("throw { code: 'no' }"), 'thrown object'],
    [handler("run.emit('failed', { error: 'No.' })"), '"failed"'],
    [handler('return { total: 1, error: null }')],
    [
      handler(
        "return { job_id: 1, status: 'failed', error }",
        contract('output: z.object({ job_id: z.int(), status: z.string(), error: z.string() })'),
      ),
    ],
    ["app.get('/', () => { return { status: 'error', error: 'No.' } })"],
  ],
}

function lint(code: string, parser?: any, cwd = process.cwd()) {
  const config = [
    { files: ['*.ts'], languageOptions: parser ? { parser } : {} },
    paperclip.configs.recommended,
  ]
  const messages = new Linter({ cwd }).verify(code, config, join(cwd, 'main.ts'))
  expect(messages.filter(({ ruleId }) => !ruleId)).toEqual([])
  return messages
}

const texts = (messages: Linter.LintMessage[]) => messages.map(({ message }) => message)
const containing = (...parts: string[]) => parts.map((part) => expect.stringContaining(part))

describe.each([
  ['the default parser', undefined],
  ["typescript-eslint's parser", tseslint.parser],
])('with %s', (_name, parser) => {
  describe.each(Object.entries(CASES))('%s', (rule, cases) => {
    it.each(cases)('case %#', (code, ...expected) => {
      const found = lint(IMPORTS + code, parser).filter((m) => m.ruleId === `paperclip/${rule}`)
      expect(texts(found), code).toEqual(containing(...expected))
    })
  })

  it('follows relative imports and re-exports, and sees them change', () => {
    const folder = tempFolder()
    const write = (name: string, text: string) => writeFileSync(join(folder, name), text)
    write('contract.ts', `\uFEFF${IMPORTS}${CONTRACT}`.replaceAll('\n', '\r\n'))
    write('api.js', `${IMPORTS} export default createClient()`)
    write('index.ts', "export * from './index.js'; export * from './contract.js'")
    const code = "import api from './api'; import { c } from '.'; api.call(c, 'go', { x: 1 })"
    expect(texts(lint(code, parser, folder))).toEqual(containing('"x"'))
    write('contract.ts', IMPORTS + input('z.object({ x: z.int() })'))
    expect(lint(code, parser, folder)).toEqual([])
    write('contract.ts', 'export const c = {{')
    expect(lint(code, parser, folder)).toEqual([])
  })

  it('reports a field of an imported schema where the contract uses it', () => {
    const folder = tempFolder()
    writeFileSync(join(folder, 's.js'), `${IMPORTS} export const s = z.object({ aB: z.int() })`)
    const code = `${IMPORTS}import { s } from './s.js'\n${input('\ns')}`
    expect(lint(code, parser, folder)).toMatchObject([{ line: 10, column: 1, endColumn: 2 }])
  })
})

it('sees through TypeScript syntax, and knows a parameter by its imported type', () => {
  const code = `${IMPORTS}${CONTRACT}
    import type { Client } from 'paperclip-protocol/client'
    import type { Run } from 'paperclip-protocol/agent'
    const f = (client: Client) => client!.call(c, 'go' as const, { x: 1 } as any)
    const g = ({ emit }: Run<unknown>) => emit?.('found', { at: new Date() } satisfies object)
    const h = (run: Other) => run.emit('found', { at: new Date() })`
  expect(texts(lint(code, tseslint.parser))).toEqual(containing('"x"', 'Date'))
})
