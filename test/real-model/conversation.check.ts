/** Conversations with a real model, through the `openai` back end and through `chatHandler`. */
import { join } from 'node:path'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { stepCountIs, tool } from 'ai'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { z } from 'zod'
import { chatHandler } from '../../src/agent/ai-sdk/index.js'
import { createAgent, serveHttp } from '../../src/agent/index.js'
import { chatAction, defineContract } from '../../src/protocol/index.js'
import type { caller } from '../support/caller.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import { CONTEXT_TOKENS, launchLlama } from './server.js'

type Caller = ReturnType<typeof caller>

const { MODEL_URL, MODEL_NAME = 'model' } = process.env
const MAX_TOKENS = 40
/** No model finishes this within `MAX_TOKENS`. */
const LONG = 'Write a long story about a lighthouse.'

let llama: Awaited<ReturnType<typeof launchLlama>> | undefined
const modelUrl = () => MODEL_URL || llama!.url

beforeAll(async () => {
  if (!MODEL_URL) llama = await launchLlama()
})
afterAll(() => llama?.stop())

const backEnd = (options?: object) => ({
  type: 'openai',
  url: modelUrl(),
  model: MODEL_NAME,
  options: { temperature: 0, max_tokens: MAX_TOKENS, ...options },
})

const support = defineContract({
  agent_id: 'worker',
  version: '1.0.0',
  actions: { chat: chatAction() },
})

async function agent(options?: object) {
  const provider = createOpenAICompatible({
    name: 'local',
    baseURL: modelUrl(),
    includeUsage: true,
  })
  const model = provider(MODEL_NAME)
  const providerOptions = llama && { local: { timings_per_token: true } }
  const chat = chatHandler({
    model,
    providerOptions,
    temperature: 0,
    maxOutputTokens: MAX_TOKENS,
    ...options,
  })
  const server = await serveHttp(createAgent(support, { chat }), { port: 0 })
  onTestFinished(() => server.close())
  return { type: 'http', url: server.url }
}

const user = (content: string) => ({ role: 'user', content })
const turn = (content: string, agent_id = 'worker') => ({
  agent_id,
  action: 'chat',
  input: { messages: [user(content)] },
  meta: { conversation_id: 'c1' },
})
const payloads = (events: any[], name: string) =>
  events.filter(({ event }) => event === name).map(({ payload }) => payload)
const turnsOf = async (gateway: Caller) => (await gateway.get('/conversations/c1')).body.turns

/** A turn whose first words have come, and whose model is still at work. */
async function midReply(gateway: Caller) {
  const stream = await gateway.stream(turn(LONG))
  await expect.poll(() => payloads(stream.events, 'delta').length).toBeGreaterThan(2)
  expect(names(stream.events)).not.toContain('completed')
  return { stream, id: stream.events[0].paperclip_id as string }
}

describe.each([
  { road: 'the openai back end', worker: backEnd, attempts: 2 },
  { road: 'chatHandler', worker: agent, attempts: 1 },
])('through $road', ({ worker, attempts }) => {
  it('three turns stream, remember, count tokens and survive Stop', async () => {
    const gateway = await startGateway({ agents: { worker: await worker() } })
    const first = await gateway.run(turn('Write one short sentence about a cat called Biscuit.'))
    expect(payloads(first.events, 'delta').length).toBeGreaterThan(1)
    expect(textOf(first.events)).toBe(first.data.text)

    const { stream, id } = await midReply(gateway)
    await gateway.cancel(id)
    const stopped = await stream.all()
    if (llama) {
      await expect.poll(llama.slot).toMatchObject({ busy: false })
      expect((await llama.slot()).written).toBeLessThan(MAX_TOKENS)
    }

    // Its words depend on where Stop fell, so the server's count shows that it had the history.
    const third = await gateway.run(turn('Say goodbye.'))

    const turns = await turnsOf(gateway)
    expect(turns).toMatchObject(
      [first.events, stopped, third.events].map((events) => ({
        status: events.at(-1).event,
        parts: [{ type: 'text', text: textOf(events) }],
      })),
    )
    expect(turns.map(({ status }: any) => status)).toEqual(['completed', 'cancelled', 'completed'])
    const [one, two, three] = turns.map(({ usage }: any) => usage)
    expect(one.output_tokens).toBeGreaterThanOrEqual(payloads(first.events, 'delta').length)
    const history = one.input_tokens + one.output_tokens + payloads(stopped, 'delta').length
    expect(three.input_tokens).toBeGreaterThan(history)
    if (llama) {
      expect(two.input_tokens).toBeGreaterThan(one.input_tokens)
      expect(two.output_tokens).toBeGreaterThan(0)
    }
    const sum = (key: string) => one[key] + (two?.[key] ?? 0) + three[key]
    expect((await gateway.get('/usage?by=model')).body.usage).toMatchObject([
      { key: MODEL_NAME, input_tokens: sum('input_tokens'), output_tokens: sum('output_tokens') },
    ])
  })

  it('a reply is whole, and there once, after the gateway is killed in the middle of it', async () => {
    const killed = await spawnGateway({ agents: { worker: await worker() } })
    const { id } = await midReply(killed)
    const gateway = await killed.crashAndRestart()
    const events = await gateway.journal(id)
    const { event, attempt, payload } = events.at(-1)
    expect([event, attempt]).toEqual(['completed', attempts])
    expect(textOf(events)).toBe(payload.data.text)
    expect(await turnsOf(gateway)).toMatchObject([
      { parts: [{ text: payload.data.text }], usage: { output_tokens: MAX_TOKENS } },
    ])
    const next = await gateway.run(turn('In one word, which building was that story about?'))
    expect(next.data.text).toMatch(/lighthouse/i)
  })
})

describe('a tool', () => {
  const inputSchema = z.object({ id: z.int() })
  const description = 'Finds an order by its number.'
  const ASK = 'Where is order 7?'

  it('runs in chatHandler, and its result reaches later turns, even of the back end', async () => {
    const asked: unknown[] = []
    const execute = (input: unknown) => (asked.push(input), { city: 'Lisbon', carrier: 'Pelican' })
    const tools = { find_order: tool({ description, inputSchema, execute }) }
    const worker = await agent({ tools, stopWhen: stepCountIs(3) })
    const gateway = await startGateway({ agents: { worker, plain: backEnd() } })

    const { data, events } = await gateway.run(turn(ASK))
    expect(payloads(events, 'paperclip_tool')).toMatchObject([
      { name: 'find_order', status: 'running', input: { id: 7 } },
      { status: 'completed', output: { city: 'Lisbon' } },
    ])
    expect(data.text).toContain('Lisbon')
    expect(asked).toEqual([{ id: 7 }])
    for (const agent_id of ['worker', 'plain']) {
      const reply = await gateway.call(turn('Which carrier was it?', agent_id))
      expect(reply.data.text).toContain('Pelican')
    }
  })

  it('is shown as not run by the back end, and the conversation goes on', async () => {
    const parameters = z.toJSONSchema(inputSchema)
    const tools = [{ type: 'function', function: { name: 'find_order', description, parameters } }]
    const gateway = await startGateway({ agents: { worker: backEnd({ tools }) } })
    const { data, events } = await gateway.run(turn(ASK))
    expect(JSON.parse(data.tool_calls[0].function.arguments)).toEqual({ id: 7 })
    expect(payloads(events, 'paperclip_tool')).toMatchObject([
      { name: 'find_order', status: 'running', input: { id: 7 } },
      { status: 'failed' },
    ])
    expect((await gateway.call(turn('Never mind. Say goodbye.'))).status).toBe(200)
  })
})

it('a schema gives a draft of the output', async () => {
  const gateway = await startGateway({ agents: { worker: backEnd() } })
  const schema = z.toJSONSchema(z.object({ city: z.string() }))
  const input = { messages: [user('Give the capital of France, as JSON.')], schema }
  const { data, events } = await gateway.run({ action: 'chat', input })
  const draft = payloads(events, 'paperclip_draft').map(({ text }) => text)
  expect(draft.length).toBeGreaterThan(2)
  expect([JSON.parse(draft.join('')).json, data.json]).toEqual(Array(2).fill({ city: 'Paris' }))
})

describe.skipIf(MODEL_URL)('llama.cpp', () => {
  it('refuses more than its context holds, and the conversation goes on without it', async () => {
    const gateway = await startGateway({ agents: { worker: backEnd() } })
    const { metadata } = await gateway.call(turn('word '.repeat(CONTEXT_TOKENS)))
    expect(metadata.error).toMatch(/are too long for the model.*history_turns/)
    expect((await gateway.call(turn('Say hello.'))).status).toBe(200)
  })

  it('with a strict template takes the turn after one that was stopped before any text', async () => {
    const strict = await launchLlama(
      '--chat-template-file',
      join(import.meta.dirname, 'alternating.jinja'),
    )
    onTestFinished(() => strict.stop())
    const worker = { ...backEnd({ max_tokens: 4 }), url: strict.url }
    const gateway = await startGateway({ agents: { worker } })
    const twice = { messages: [user('One'), user('Two')] }
    expect((await gateway.call({ action: 'chat', input: twice })).code).toBe('rejected')

    await gateway.cancel(await gateway.start(turn('Think this over. '.repeat(30))))
    expect((await gateway.call(turn('Say hello.'))).status).toBe(200)
    expect((await turnsOf(gateway))[0]).toMatchObject({ status: 'cancelled', parts: [] })
  })
})
