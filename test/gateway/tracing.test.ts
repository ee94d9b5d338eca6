import { SpanStatusCode, trace } from '@opentelemetry/api'
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base'
import { describe, expect, it, onTestFinished } from 'vitest'
import { createAgent, serveHttp } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'
import { caller } from '../support/caller.js'
import { turn } from '../support/conversation.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway, startPair } from '../support/gateway.js'
import {
  echo,
  hold,
  holdAndResume,
  rawAgent,
  resumableContract,
  type Attempt,
} from '../support/raw-agent.js'

const TRACE = '0af7651916cd43dd8448eb211c80319c'
const CALLER_SPAN = 'b7ad6b7169203331'
const traceparent = `00-${TRACE}-${CALLER_SPAN}-01`
const traceOf = ({ request }: Attempt) => request.context.traceparent.split('-')[1]

function recordSpans() {
  const exporter = new InMemorySpanExporter()
  trace.setGlobalTracerProvider(
    new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
  )
  onTestFinished(() => trace.disable())
  return () =>
    exporter.getFinishedSpans().map((span) => ({
      ...span.spanContext(),
      parent: span.parentSpanContext?.spanId,
      name: span.name,
      attributes: span.attributes,
      status: span.status,
    }))
}

describe('with an OpenTelemetry SDK', () => {
  it('one trace runs from the caller through the gateway to an agent and its child run', async () => {
    const spans = recordSpans()
    const contract = defineContract({
      agent_id: 'worker',
      version: '1.0.0',
      actions: { work: {}, help: {} },
    })
    const agent = createAgent(contract, {
      work: async (_, run) => (await run.call('worker', 'help')).metadata.paperclip_id,
      help: () => 'done',
    })
    const server = await serveHttp(agent, { port: 0 })
    onTestFinished(() => server.close())
    const gateway = await startGateway({
      agents: { worker: { type: 'http', url: server.url, may_call: ['worker'] } },
    })
    const { metadata, data: childId } = await gateway.call({}, { traceparent })
    await expect.poll(spans).toHaveLength(6)

    const chain = [spans().find(({ parent }) => parent === CALLER_SPAN)]
    while (chain.length < 6)
      chain.push(spans().find(({ parent }) => parent === chain.at(-1)?.spanId))
    const ids = [metadata.paperclip_id, childId].flatMap((id) => [id, id, id])
    expect(chain).toMatchObject(
      ids.map((paperclip_id) => ({ traceId: TRACE, attributes: { paperclip_id } })),
    )
  })

  it("each attempt has a span under the run's, which is the agent's parent", async () => {
    const spans = recordSpans()
    const { agent, gateway } = await startPair((attempt) =>
      attempt.request.attempt > 1
        ? echo(attempt)
        : attempt
            .begin()
            .fail({ retry_strategy: { type: 'exponential_backoff', base_delay_ms: 1 } }),
    )
    await gateway.call()
    const run = spans().find(({ name }) => name === 'run worker/work')!
    const attempts = spans().filter(({ parent }) => parent === run.spanId)
    expect(attempts).toMatchObject([
      {
        attributes: { 'paperclip.attempt': 1 },
        status: { code: SpanStatusCode.ERROR, message: 'agent_error' },
      },
      { attributes: { 'paperclip.attempt': 2 }, status: { code: SpanStatusCode.UNSET } },
    ])
    expect(agent.attempts.map(({ request }) => request.context.traceparent)).toEqual(
      attempts.map(({ spanId }) => `00-${run.traceId}-${spanId}-01`),
    )
  })

  it("an attempt's span has its usage, under the GenAI names", async () => {
    const spans = recordSpans()
    const usage = { input_tokens: 3, output_tokens: 4, model: 'small' }
    const { gateway } = await startPair((attempt) =>
      attempt.begin().emit('paperclip_usage', usage).emit('paperclip_usage', usage).complete(),
    )
    await gateway.call(turn('Hello'))
    expect(spans().find(({ name }) => name === 'attempt worker/work')!.attributes).toMatchObject({
      'gen_ai.operation.name': 'invoke_agent',
      'gen_ai.conversation.id': 'c1',
      'gen_ai.response.model': 'small',
      'gen_ai.usage.input_tokens': 6,
      'gen_ai.usage.output_tokens': 8,
    })
  })

  it("a caller's choice not to sample is kept", async () => {
    const spans = recordSpans()
    const { agent, gateway } = await startPair()
    await gateway.call({}, { traceparent: traceparent.replace(/01$/, '00') })
    expect((await agent.attempt()).request.context.traceparent).toMatch(
      new RegExp(`^00-${TRACE}-\\w+-00$`),
    )
    expect(spans()).toEqual([])
  })
})

describe('without one', () => {
  it("a child run is in its parent's trace, though the agent passes nothing on", async () => {
    const { agent, gateway } = await startPair(hold, { worker: { may_call: ['worker'] } })
    await gateway.start()
    const parent = await agent.attempt()
    await caller(gateway.url, parent.request.context.scope_token).start()
    expect(traceOf(parent)).toMatch(/^[0-9a-f]{32}$/)
    expect(traceOf(await agent.attempt(1))).toBe(traceOf(parent))
  })

  it('the trace outlasts the gateway', async () => {
    const agent = await rawAgent(holdAndResume, resumableContract())
    const gateway = await spawnGateway({ agents: { worker: agent.config } })
    await gateway.call({}, { traceparent, prefer: 'respond-async' })
    await agent.attempt()
    await gateway.crashAndRestart()
    expect(traceOf(await agent.attempt(1))).toBe(TRACE)
  })
})
