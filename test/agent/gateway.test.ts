import { once } from 'node:events'
import { trace } from '@opentelemetry/api'
import {
  InMemorySpanExporter,
  NodeTracerProvider,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-node'
import { expect, it, onTestFinished, vi } from 'vitest'
import { z } from 'zod'
import { AgentError, createAgent } from '../../src/agent/index.js'
import { defineContract, PaperclipError } from '../../src/protocol/index.js'
import { envelope } from '../support/caller.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { latch } from '../support/latch.js'
import { standalone } from './http.js'

const scope_secret = 'a secret that is long enough for HS256'
const worker = defineContract({ agent_id: 'worker', version: '1', actions: { work: {} } })
const helper = defineContract({
  agent_id: 'helper',
  version: '1',
  actions: { double: { input: z.object({ n: z.number() }), output: z.number() } },
})

async function configure(work, double: (input, run) => any = ({ n }) => n * 2) {
  const http = async (agent) => ({ type: 'http', url: await standalone(agent), scope_secret })
  const parent = await http(createAgent(worker, { work }, { scope_secret }))
  const child = await http(createAgent(helper, { double }, { scope_secret }))
  return { agents: { worker: { ...parent, may_call: ['helper'] }, helper: child } }
}

function quietLog() {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  return log
}

const answer = (gateway, paperclip_id, { payload: { question_id } }, value) =>
  gateway.post(envelope('answer', { paperclip_id, question_id, value }))

it('takes a request at the limit that it shares with its gateway', async () => {
  const max_message_bytes = 2000
  const agent = createAgent(worker, { work: () => 'done' }, { max_message_bytes })
  const gateway = await startGateway({
    paperclip: { max_message_bytes },
    agents: { worker: { type: 'http', url: await standalone(agent) } },
  })
  const { body } = await gateway.call({ input: { text: 'a'.repeat(1800) } })
  expect(body.payload).toMatchObject({ status: 'success', data: 'done' })
})

it('loses nothing and repeats nothing when the gateway is killed in mid-answer', async () => {
  const log = quietLog()
  const killed = latch()
  const double = vi.fn(async ({ n }) => (await killed.opened, n * 2))
  const work = vi.fn(async (_input, run) => {
    run.delta('one ')
    const inFlight = run.call(helper, 'double', { n: 1 })
    await killed.opened
    run.delta('two ')
    const whileDown = run.call('helper', 'double', { n: 2 })
    const results = [(await inFlight).data, (await whileDown).data]
    run.delta('three')
    return results
  })
  const config = await configure(work, double)
  const first = await spawnGateway(config)
  const id = await first.start()
  await expect.poll(() => double.mock.calls.length).toBe(1)
  await first.stop('SIGKILL')
  killed.open()

  // On another port, so the calls must follow the newest gateway_url.
  const second = await spawnGateway(config, first.folder)
  const events = await second.journal(id)
  expect(events.map(({ payload }) => payload.text ?? '').join('')).toBe('one two three')
  expect(events.at(-1)).toMatchObject({ event: 'completed', attempt: 1, payload: { data: [2, 4] } })
  expect([work.mock.calls.length, double.mock.calls.length]).toEqual([1, 2])
  expect(await second.list(`parent_id=${id}`)).toHaveLength(2)
  expect(JSON.stringify(log.mock.calls)).not.toContain('eyJ')
})

it('asks one question at a time, across a restart', async () => {
  const config = await configure((_input, { ask }) =>
    Promise.all([ask('Approve?', z.boolean()), ask('Name?', z.string().trim())]),
  )
  const first = await spawnGateway(config)
  const id = await first.start()
  const approve = await (await first.watch(`/runs/${id}/events`)).until('input_required')
  expect(approve.payload).toMatchObject({ question: 'Approve?', schema: { type: 'boolean' } })
  await first.stop('SIGKILL')

  const second = await spawnGateway(config, first.folder)
  expect((await answer(second, id, approve, 'yes')).code).toBe('invalid_payload')
  await answer(second, id, approve, false)
  const rest = await second.watch(`/runs/${id}/events?after=${approve.seq}`)
  await answer(second, id, await rest.until('input_required'), ' Ada ')
  expect((await rest.all()).at(-1).payload.data).toEqual([false, 'Ada'])
})

it('passes a cancel to the child, and rejects the call and the question', async () => {
  const signals = []
  let outcomes
  const config = await configure(
    async (_input, run) => {
      outcomes = await Promise.allSettled([run.call(helper, 'double', { n: 1 }), run.ask('Go on?')])
    },
    (_input, { signal }) => (signals.push(signal), once(signal, 'abort')),
  )
  const gateway = await startGateway(config)
  const id = await gateway.start()
  await expect.poll(() => signals.length).toBe(1)
  await gateway.cancel(id)
  await expect.poll(() => signals[0].aborted).toBe(true)
  await expect.poll(() => outcomes?.map(({ status }) => status)).toEqual(['rejected', 'rejected'])
  expect(outcomes[1].reason.name).toBe('AbortError')
})

it.each([
  ['helper', 'The call to helper/double failed (overloaded): Too busy.'],
  ['worker', 'The call to worker/double failed (forbidden)'],
])('fails the parent with what became of its call to %s', async (callee, text) => {
  quietLog()
  let caught
  const config = await configure(
    (_input, run) =>
      run.call(callee, 'double', { n: 1 }).catch((error) => Promise.reject((caught = error))),
    () => Promise.reject(new AgentError('Too busy.', { code: 'overloaded', retryable: true })),
  )
  const { metadata } = await (await startGateway(config)).call()
  expect(metadata).toMatchObject({ code: 'agent_error', error: expect.stringContaining(text) })
  expect(caught).toBeInstanceOf(PaperclipError)
})

it('makes one trace from the caller to the child', async () => {
  const exporter = new InMemorySpanExporter()
  const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] })
  provider.register()
  onTestFinished(() => trace.disable())
  const config = await configure(async (_input, run) => {
    await run.call(helper, 'double', { n: 1 })
    trace.getTracer('test').startSpan('own').end()
  })
  const traceId = 'ab'.repeat(16)
  const gateway = await startGateway(config)
  const { metadata } = await gateway.call({}, { traceparent: `00-${traceId}-${'cd'.repeat(8)}-01` })

  const spans = exporter.getFinishedSpans()
  const named = (name) => spans.find((span) => span.name === name)
  const lineage = (span) =>
    span
      ? [
          span.name,
          ...lineage(
            spans.find((other) => other.spanContext().spanId === span.parentSpanContext?.spanId),
          ),
        ]
      : []
  expect(new Set(spans.map((span) => span.spanContext().traceId))).toEqual(new Set([traceId]))
  expect(named('handle worker/work').attributes.paperclip_id).toBe(metadata.paperclip_id)
  expect(lineage(named('own')).slice(0, 3)).toEqual([
    'own',
    'handle worker/work',
    'attempt worker/work',
  ])
  expect(lineage(named('handle helper/double'))).toContain('handle worker/work')
})
