import { trace } from '@opentelemetry/api'
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node'
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest'
import { AgentError, createAgent } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'
import { runAction } from '../../src/testing/index.js'

const log = vi.spyOn(console, 'error')
beforeEach(() => void log.mockReset().mockImplementation(() => {}))

function runWork(durable: boolean, work: (input, run) => unknown, options = {}) {
  const contract = defineContract({ agent_id: 'a', version: '1', actions: { work: { durable } } })
  return runAction(createAgent(contract, { work }), 'work', {}, { replay: durable, ...options })
}

const toolEvents = ({ events }) =>
  events.filter(({ event }) => event === 'paperclip_tool').map(({ payload }) => payload)

describe.each([false, true])('with durable: %s', (durable) => {
  const attempt = (work: (input, run) => unknown, options?: object) =>
    runWork(durable, work, options)

  it('shows a tool call between its texts, and takes its values as JSON writes them', async () => {
    const at = new Date(0)
    const body = vi.fn(() => ({ at, gone: undefined, ratio: NaN, id: 2 ** 60 }))
    const outcome = await attempt(async (_input, { delta, tool }) => {
      delta('Checking.')
      const order = await tool('find', { since: at }, body, { id: 't1' })
      delta('Shipped.')
      return order
    })
    const output = { at: at.toISOString(), ratio: null, id: String(2 ** 60) }
    const input = { since: at.toISOString() }
    expect(outcome.response.data).toStrictEqual(output)
    expect(outcome.parts).toEqual([
      { type: 'text', text: 'Checking.' },
      { type: 'tool', id: 't1', name: 'find', status: 'completed', input, output },
      { type: 'text', text: 'Shipped.' },
    ])
    expect(toolEvents(outcome).map(({ status }) => status)).toEqual(['running', 'completed'])
    expect(body).toHaveBeenCalledOnce()
  })

  it('tells apart calls that are alike, or share an id, whatever the length of the name', async () => {
    const name = 'n'.repeat(256)
    const keys: string[] = []
    const outcome = await attempt(async (_input, run) => {
      const call = (options?: object) => run.tool(name, {}, ({ key }) => keys.push(key), options)
      const alike = await Promise.all([call(), call()])
      return [...alike, await call({ id: name }), await call({ id: name })]
    })
    expect(outcome.response.data).toEqual([1, 2, 3, 4])
    expect(new Set(keys).size).toBe(4)
    expect(outcome.parts.map((part: any) => part.output)).toEqual([1, 2, 3, 4])
    expect(new Set(outcome.parts.map((part: any) => part.id)).size).toBe(3)
  })

  it("rethrows a body's error, and shows readers only an AgentError's text", async () => {
    const outcome = await attempt(async (_input, run) => {
      const fail = (error) => run.tool('pay', {}, () => Promise.reject(error)).catch(String)
      return [await fail(new AgentError('No such order.')), await fail(new Error('key sk-1'))]
    })
    expect(outcome.response.data).toEqual(['AgentError: No such order.', 'Error: key sk-1'])
    expect(outcome.parts).toMatchObject([
      { status: 'failed', error: 'No such order.' },
      { status: 'failed', error: expect.stringMatching(/^The tool failed. The agent's log has/) },
    ])
    expect(log).toHaveBeenCalledOnce()
    expect(String(log.mock.calls[0])).toContain('key sk-1')
  })

  it.each([
    [['t', {}], 'The tool "t" has no body'],
    [['', {}, () => 1], 'paperclip_tool/name'],
    [['t', { n: 1n }, () => 1], 'The input of the tool "t" cannot be written as JSON'],
    [['t', {}, () => 1n], 'The output of the tool "t" cannot be written as JSON'],
  ])('refuses the call %#', async (call, message) => {
    const { response } = await attempt((_input, run) => run.tool(...call))
    expect(response.metadata.error).toContain(message)
  })

  it("aborts the body's signal on Stop, and leaves no call running", async () => {
    const stop = new AbortController()
    let seen: AbortSignal
    const body = ({ signal }) => new Promise(() => ((seen = signal), stop.abort()))
    const { parts } = await attempt((_input, run) => run.tool('slow', {}, body), {
      signal: stop.signal,
    })
    expect(parts).toMatchObject([{ status: 'failed', error: expect.stringContaining('stopped') }])
    expect(seen!.aborted).toBe(true)
  })

  it('sums usage once, with a missing count as 0, and parses the draft', async () => {
    const outcome = await attempt(async (_input, run) => {
      run.usage({ input_tokens: 5, output_tokens: undefined, model: 'm' })
      run.draft('{"title":"Re')
      await run.tool('t', {}, () => run.usage({ input_tokens: NaN, output_tokens: 2 }))
      run.draft('port","tags":["a')
    })
    expect(outcome.usage).toEqual({ input_tokens: 5, output_tokens: 2 })
    expect(outcome.draft).toEqual({ title: 'Report', tags: ['a'] })
    const { response } = await attempt((_input, run) => run.usage({ input_tokens: -1 }))
    expect(response.metadata.error).toContain('paperclip_usage/input_tokens')
  })
})

it('refuses a tool inside a step', async () => {
  const { response } = await runWork(true, (_input, run) =>
    run.step('outer', () => run.tool('inner', {}, () => 1)),
  )
  expect(response.metadata.error).toContain('run.tool("inner") is inside the step "outer"')
})

it("traces a tool under its handler's span, with the GenAI attributes", async () => {
  const exporter = new InMemorySpanExporter()
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register()
  onTestFinished(() => trace.disable())
  const query = () => trace.getTracer('app').startSpan('query').end()
  await runWork(false, (_input, run) => run.tool('find', {}, query, { id: 't1' }))
  const [inner, tool, handler] = exporter.getFinishedSpans()
  expect(tool.name).toBe('execute_tool find')
  expect(tool.attributes).toMatchObject({
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'find',
    'gen_ai.tool.call.id': 't1',
  })
  expect(inner.parentSpanContext?.spanId).toBe(tool.spanContext().spanId)
  expect(tool.parentSpanContext?.spanId).toBe(handler.spanContext().spanId)
})
