import { expect, it, onTestFinished, vi } from 'vitest'
import { z } from 'zod'
import { AgentError, createAgent } from '../../src/agent/index.js'
import { runAction } from '../../src/testing/index.js'
import { contract as speller } from './fixture.js'
import { open, post, standalone } from './http.js'
import { cancelOf, outline, request } from './wire.js'

const agentOf = (work) =>
  createAgent({ agent_id: 'a', version: '1', actions: { work: {} } }, { work })
const attempt = (work, options) => runAction(agentOf(work), 'work', {}, options)
const spell = (_input, run) => run.call(speller, 'spell', { word: 'ab' }).then(({ data }) => data)

it('scripts answers and child calls', async () => {
  const onCall = vi.fn(() => ({ letters: 2 }))
  const { events, response } = await attempt(
    async (input, run) => [await run.ask('Sure?', z.boolean()), await spell(input, run)],
    { attempt: 3, onAsk: async ({ question }) => question === 'Sure?', onCall },
  )
  expect(response.data).toEqual([true, { letters: 2 }])
  expect(onCall.mock.calls).toEqual([
    [{ agent_id: 'fixture', action: 'spell', input: { word: 'ab' } }],
  ])
  expect(events.map(({ seq, event }) => `${seq} ${event}`)).toEqual([
    '1 started',
    '2 input_required',
    '3 answered',
    '4 completed',
  ])
  expect(events[2].payload).toEqual({ question_id: 'q-3-1', value: true })
})

it('scripts a child that fails', async () => {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  const onCall = () => Promise.reject(new AgentError('No ink.', { code: 'dry' }))
  const { response } = await attempt(spell, { onCall })
  expect(response.metadata.error).toBe('The call to fixture/spell failed (dry): No ink.')
})

it('fails an answer that breaks a refinement', async () => {
  const even = z.number().refine((n) => n % 2 === 0, 'must be even')
  const { response } = await attempt((_input, run) => run.ask('How many?', even), {
    onAsk: () => 3,
  })
  expect(response.metadata).toMatchObject({
    code: 'invalid_payload',
    details: [{ message: 'must be even' }],
  })
})

it.each([
  ['an onAsk', (_input, run) => run.ask('Sure?'), {}],
  ['no answer', (_input, run) => run.ask('Sure?'), { onAsk() {} }],
  ['an onCall', spell, {}],
  ['data/letters', spell, { onCall: () => ({ letters: 'two' }) }],
])('rejects a faulty script, naming %s', async (text, work, options) => {
  await expect(attempt((input, run) => work(input, run).catch(() => {}), options)).rejects.toThrow(
    text,
  )
})

it('ignores a repeated answer, and a question that could not be sent', async () => {
  const url = await standalone(
    agentOf((_input, { ask }) =>
      Promise.all([ask('A?'), ask(7).catch(({ code }) => code), ask('B?')]),
    ),
  )
  const sent = request('work')
  const stream = await open(url, sent)
  await expect.poll(() => outline(stream.lines)).toContain('input_required')
  for (const [question_id, value] of [
    ['q-1-1', 'a'],
    ['q-1-1', 'again'],
    ['q-1-3', 'b'],
  ]) {
    const answer = { ...cancelOf(sent, { question_id, value }), type: 'answer' }
    expect((await post(url, answer)).status).toBe(204)
  }
  expect((await stream.done).at(-1).payload.payload.data).toEqual([
    'a',
    'invalid_execution_flow',
    'b',
  ])
})
