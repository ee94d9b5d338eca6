import { expect, it, onTestFinished } from 'vitest'
import { formOf } from '../../src/cli/answer-text.js'
import { createClient } from '../../src/client/index.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { startPair } from '../support/gateway.js'
import { node } from './command.js'

const secret = 'a secret that is long enough for HS256'
const QUESTIONS = [
  { question_id: 'q1', question: 'Send it?\x1b[2J', schema: { type: 'boolean' } },
  { question_id: 'q2', question: 'How many?', schema: { type: 'integer', maximum: 9 } },
]

function paperclip(args: string[], env: object = {}) {
  const started = node(['dist/cli/main.js', ...args], { env: { ...process.env, ...env } })
  onTestFinished(() => void started.child.kill())
  return started
}

/** A gateway whose agent asks both questions, and returns the answers. */
async function asking() {
  const { gateway } = await startPair(async (attempt) => {
    const events = createClient({ url: gateway.url }).run(attempt.request.paperclip_id).events()
    const values: unknown[] = []
    attempt.begin().emit('input_required', QUESTIONS[0])
    for await (const { event, payload } of events) {
      if (event !== 'answered') continue
      if (values.push(payload.value) === 2) return attempt.complete(values)
      attempt.emit('input_required', QUESTIONS[1])
    }
  })
  return (...args: string[]) => paperclip(args, { PAPERCLIP_URL: gateway.url })
}

it('answers in order with --answer, then says how to answer the rest', async () => {
  const run = await asking()
  const both = await run('call', 'worker', 'work', '--answer', 'No', '--answer', '3').done
  expect(both).toMatchObject({ code: 0, stdout: '[false,3]\n' })
  expect(both.stderr).toContain('Send it?\\u001b[2J')

  const call = run('call', 'worker', 'work', '--answer', 'y')
  await expect.poll(() => call.output.stderr).toMatch(/How many\?\n.*a number.*VALUE\n/)
  const id = /paperclip answer (\S+)/.exec(call.output.stderr)![1]!
  expect(await run('answer', id, '10').done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('invalid_payload'),
  })
  expect(await run('answer', id, '7').done).toMatchObject({
    code: 0,
    stdout: 'Answered: How many?\n',
  })
  expect(await call.done).toMatchObject({ code: 0, stdout: '[true,7]\n' })
  expect(await run('answer', id, '8').done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no open question'),
  })
})

it('leaves the run waiting when an --answer does not fit, for the same call to join', async () => {
  const run = await asking()
  const wrong = await run('call', 'worker', 'work', '--answer', 'yes', '--answer', 'few').done
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('"few" is not a number') })
  const id = /paperclip answer (\S+)/.exec(wrong.stderr)![1]!
  const again = run('call', 'worker', 'work', '--id', id, '--answer', 'yes', '--answer', '2')
  expect(await again.done).toMatchObject({ code: 0, stdout: '[true,2]\n' })
})

it.each([
  [{ type: 'boolean' }, ' YES ', true],
  [{ type: 'string' }, '42', '42'],
  [{ type: 'string', enum: ['Fast', 'Cheap'] }, 'cheap', 'Cheap'],
  [{ anyOf: [{ const: 1 }, { const: 'all' }] }, '1', 1],
  [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 'later', 'later'],
  [{ type: 'object' }, '{"a":1}', { a: 1 }],
  [undefined, 'go on', 'go on'],
  [undefined, '[1]', [1]],
])('reads an answer to %j from %j', (schema, text, value) => {
  expect(formOf(schema).read(text)).toEqual(value)
})

it('sends --token, else PAPERCLIP_TOKEN, and says so when there is none', async () => {
  const { url } = (await startPair(undefined, { auth: { jwt: { secret } } })).gateway
  const config = writeConfig({ auth: { jwt: { secret } } }, tempFolder())
  const token = (await paperclip(['token', '--config', config]).done).stdout
  const flagged = paperclip(['call', 'worker', 'work', '--url', url, '--token', token], {
    PAPERCLIP_TOKEN: 'stale',
  })
  expect(await flagged.done).toMatchObject({ code: 0, stdout: '{}\n' })
  const listed = await paperclip(['runs', '--url', url], { PAPERCLIP_TOKEN: token }).done
  expect(listed.stdout).toContain('completed')
  expect(await paperclip(['agents', '--url', url]).done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--token or PAPERCLIP_TOKEN'),
  })
})
