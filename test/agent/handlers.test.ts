import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { z } from 'zod'
import { AgentError, createAgent } from '../../src/agent/index.js'
import { RecentKeys } from '../../src/agent/recent-keys.js'
import { defineContract } from '../../src/protocol/index.js'
import { runAction } from '../../src/testing/index.js'
import { fixture } from './fixture.js'

const zodContract = (act) => defineContract({ agent_id: 'a', version: '1', actions: { act } })
const jsonContract = (act) => ({ agent_id: 'a', version: '1', actions: { act } })
const tryOut = (contract, act, input = {}, options?) =>
  runAction(createAgent(contract, { act }, options), 'act', input)
const failureOf = async (...args) => (await tryOut(...args)).response.metadata

describe('runAction', () => {
  it('gives the events, text and response', async () => {
    const { events, text, response } = await runAction(fixture().agent, 'spell', { word: 'hi' })
    expect(events.map(({ seq, event }) => `${seq} ${event}`).join()).toBe(
      '1 started,2 delta,3 delta,4 spelled,5 completed',
    )
    expect(text).toBe('hi')
    expect(response).toMatchObject({ status: 'success', data: { letters: 2 } })
    expect(events.at(-1).payload).toEqual(response)
  })

  it('passes the context and attempt, and leaves reasoning out of the text', async () => {
    const agent = createAgent(jsonContract({}), {
      act: (_, run) => (run.delta('hm', 'reasoning'), [run.context, run.attempt, run.id]),
    })
    const context = { user_id: 'u' }
    const { text, response } = await runAction(agent, 'act', {}, { context, attempt: 3 })
    expect(response.data).toEqual([context, 3, response.metadata.paperclip_id])
    expect(text).toBe('')
  })

  it('cancels by a signal', async () => {
    const { agent, seen } = fixture()
    const stop = new AbortController()
    const onEvent = ({ event }) => event === 'progress' && stop.abort()
    const { events, response } = await runAction(
      agent,
      'wait',
      {},
      { signal: stop.signal, onEvent },
    )
    expect([events.at(-1).event, response.metadata.code]).toEqual(['cancelled', 'cancelled'])
    await expect.poll(() => seen.aborts).toHaveLength(1)
    const late = await runAction(agent, 'wait', {}, { signal: stop.signal })
    expect([late.response.metadata.code, seen.calls]).toEqual(['cancelled', 1])
  })
})

describe('input', () => {
  it('gets Zod defaults and transforms', async () => {
    const input = z.object({ a: z.string().transform(Number), b: z.number().default(2) })
    const { response } = await tryOut(zodContract({ input }), (given) => given, { a: '1' })
    expect(response.data).toEqual({ a: 1, b: 2 })
  })

  it.each([
    ['synchronous', (n) => n % 2 === 0],
    ['asynchronous', async (n) => n % 2 === 0],
  ])('is held to a %s refinement', async (_, isEven) => {
    const contract = zodContract({ input: z.object({ n: z.number().refine(isEven, 'is odd') }) })
    const act = vi.fn(({ n }) => n)
    expect(await failureOf(contract, act, { n: 1 })).toMatchObject({
      code: 'invalid_payload',
      details: [{ path: '/n', message: 'is odd' }],
    })
    expect(act).not.toHaveBeenCalled()
    expect((await tryOut(contract, act, { n: 2 })).response.data).toBe(2)
  })

  it('is refused by path if JSON cannot carry it', async () => {
    const { code, details } = await failureOf(jsonContract({}), () => 1, { when: new Date() })
    expect([code, details[0].path]).toEqual(['invalid_payload', '/when'])
  })
})

describe('what a handler sends', () => {
  const cycle = {}
  cycle.self = cycle

  it.each([
    [new Date(), '/value'],
    [() => {}, '/value'],
    [[undefined], '/value/0'],
    [NaN, '/value'],
    [1n, '/value'],
    [2 ** 60, '/value'],
    [cycle, '/value/self'],
  ])('is refused by path if JSON cannot carry it (%#)', async (value, path) => {
    const open = z.object({ value: z.unknown() })
    for (const contract of [
      zodContract({ output: open, events: { note: open } }),
      jsonContract({ events: { note: {} } }),
    ]) {
      for (const [code, act] of [
        ['invalid_output', () => ({ value })],
        ['invalid_output', (_, run) => run.partial({ value })],
        ['invalid_output', (_, run) => run.partial({}, { value })],
        ['invalid_execution_flow', (_, run) => run.emit('note', { value })],
      ]) {
        expect(await failureOf(contract, act)).toMatchObject({ code, details: [{ path }] })
      }
    }
  })

  it.each([
    ['invalid_output', 'output/n', () => ({ n: '1' })],
    ['invalid_output', 'output', () => {}],
    ['invalid_execution_flow', 'note/n', (_, run) => run.emit('note', { n: '1' })],
    ['invalid_execution_flow', 'nearest is "note"', (_, run) => run.emit('not')],
    ['invalid_execution_flow', 'no event "completed"', (_, run) => run.emit('completed')],
    ['invalid_execution_flow', 'progress/percent', (_, run) => run.progress(101)],
    ['invalid_execution_flow', 'delta/text', (_, run) => run.delta(undefined)],
    ['invalid_execution_flow', 'max_message_bytes', (_, run) => run.delta('a'.repeat(2000))],
  ])('fails as %s, naming %s', async (code, text, act) => {
    const shape = z.object({ n: z.number() })
    const typed = zodContract({ output: shape, events: { note: shape } })
    for (const contract of [typed, JSON.parse(JSON.stringify(typed))]) {
      const { events, response } = await tryOut(contract, act, {}, { max_message_bytes: 1000 })
      expect(response.metadata).toMatchObject({ code, error: expect.stringContaining(text) })
      expect(events.map(({ seq, event }) => `${seq} ${event}`)).toEqual(['1 started', '2 failed'])
    }
  })

  it('may be partial, or nothing', async () => {
    const contract = zodContract({ output: z.object({ a: z.number(), b: z.number() }) })
    const { response } = await tryOut(contract, (_, run) => run.partial({ a: 1 }, { left: 1 }))
    expect(response).toMatchObject({ status: 'partial', data: { a: 1 }, metadata: { left: 1 } })
    expect((await tryOut(jsonContract({}), () => {})).response.data).toBeNull()
  })

  it('is parsed by its Zod schema', async () => {
    const contract = zodContract({ output: z.object({ a: z.number().default(1) }) })
    expect((await tryOut(contract, () => ({ secret: 1 }))).response.data).toEqual({ a: 1 })
  })
})

describe('a throw', () => {
  it('of an AgentError reaches callers, all but its cause', async () => {
    const log = vi.spyOn(console, 'error').mockImplementation(() => {})
    onTestFinished(() => log.mockRestore())
    const retry_strategy = { type: 'exponential_backoff', max_attempts: 2 }
    const error = new AgentError('Busy', { code: 'busy', retry_strategy, cause: 'internal' })
    const failed = await failureOf(jsonContract({}), () => Promise.reject(error))
    expect(failed).toMatchObject({ code: 'busy', error: 'Busy', retryable: true, retry_strategy })
    expect(JSON.stringify(failed)).not.toContain('internal')
    expect(log.mock.calls[0]).toEqual(expect.arrayContaining([failed.paperclip_id, error]))
  })

  it('is not retried unless it says so', async () => {
    const { response } = await runAction(fixture().agent, 'fail', { deliberate: true })
    expect(response.metadata).toMatchObject({
      code: 'agent_error',
      retryable: false,
      retry_strategy: { type: 'none' },
    })
  })
})

it.each([
  ['"act" has no handler', {}, {}],
  ['nearest is "act"', { acts() {} }, {}],
  ['nearest is "max_buffer_ms"', { act() {} }, { maxBufferMs: 1 }],
  ['max_events_per_batch must be at least 1', { act() {} }, { max_events_per_batch: 0 }],
])('createAgent refuses a mistake: %s', (text, handlers, options) => {
  expect(() => createAgent(jsonContract({}), handlers, options)).toThrow(text)
})

it('remembers a bounded number of attempts', () => {
  const keys = new RecentKeys(2)
  for (const key of 'abcde') keys.add(key)
  expect([...'abcde'].filter((key) => keys.has(key))).toEqual(['c', 'd', 'e'])
})
