/** `chatHandler` with the real AI SDK and provider, a real gateway and a scripted model server. */
import { randomUUID } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { hasToolCall, Output, smoothStream, stepCountIs, tool } from 'ai'
import { build } from 'esbuild'
import { beforeAll, beforeEach, describe, expect, it, vi } from 'vitest'
import { z } from 'zod'
import { chatHandler } from '../../../src/agent/ai-sdk/index.js'
import { AgentError, createAgent, serveHttp } from '../../../src/agent/index.js'
import { createClient } from '../../../src/client/index.js'
import { createGateway } from '../../../src/gateway/index.js'
import { fold, initialSummary } from '../../../src/protocol/fold.js'
import { chatAction, defineContract } from '../../../src/protocol/index.js'
import { answerFrom, noAnswer, runAction } from '../../../src/testing/index.js'
import { caller } from '../../support/caller.js'
import { startGateway, withTestDefaults } from '../../support/gateway.js'
import { tempFolder } from '../../support/folder.js'
import { call, hang, modelServer, refuse } from './model-server.js'

const here = (path: string) => fileURLToPath(new URL(path, import.meta.url))
const user = (content: unknown) => ({ role: 'user', content })
const toolOf = (execute: (input: any, options: any) => unknown, fields = {}) =>
  tool({ inputSchema: z.object({ id: z.number() }), execute, ...fields })

const support = defineContract({
  agent_id: 'support',
  version: '1',
  actions: {
    plain: chatAction(),
    durable: chatAction({ durable: true }),
    report: { durable: true, output: z.object({ title: z.string() }) },
  },
})

export function chatSuite(version: 6 | 7) {
  let server: Awaited<ReturnType<typeof modelServer>>
  let gateway: ReturnType<typeof caller>
  let options: object
  let conversation_id: string
  const modelNamed = (name: string) =>
    createOpenAICompatible({ name: 'google', baseURL: server.url, apiKey: 'sk-secret' })(name)
  const chat: any = chatHandler(async () => ({
    model: modelNamed('small'),
    stopWhen: stepCountIs(10),
    ...options,
  }))
  const agent = createAgent(
    support,
    { plain: chat, durable: chat, report: chat },
    { park_after_ms: 20 },
  )
  const log = vi.spyOn(console, 'error')

  beforeAll(async () => {
    const folder = mkdtempSync(join(tmpdir(), 'paperclip-chat-'))
    server = await modelServer()
    const { url, close } = await serveHttp(agent, { port: 0 })
    const config = withTestDefaults({ agents: { support: { type: 'http', url } } }, folder)
    const instance = await createGateway(config, { log: { write() {} } })
    gateway = caller(await instance.listen({ port: 0 }))
    await instance.ready()
    return async () => {
      await instance.close()
      await close()
      server.close()
      rmSync(folder, { recursive: true })
    }
  })

  beforeEach(() => {
    options = {}
    conversation_id = randomUUID()
    log.mockReset().mockImplementation(() => {})
  })

  const turn = (action: string, content: unknown, agent_id = 'support') => ({
    agent_id,
    action,
    input: { messages: [user(content)] },
    meta: { conversation_id },
  })
  const ended = async (id: string, from = gateway): Promise<any> =>
    (await from.journal(id)).reduce(fold, initialSummary(id))
  /** Waits for the nth event of that name. */
  async function seen(id: string, name: string, nth = 1, from = gateway) {
    const stream = await from.watch(`/runs/${id}/events`)
    const find = () => stream.events.filter(({ event }) => event === name)[nth - 1]
    await expect.poll(find).toBeDefined()
    stream.close()
    return find().payload
  }
  const lastResults = () =>
    server.requests
      .at(-1)
      .messages.filter(({ role }) => role === 'tool')
      .map(({ content }) => content)

  describe.each(['plain', 'durable'] as const)('a %s action', (action) => {
    const start = (content: unknown = 'Hi') => gateway.start(turn(action, content))
    const say = async (content?: unknown) => ended(await start(content))
    /** In this process, and replayed after each step if it is durable. */
    const alone = (more = {}, messages: any[] = [user('Hi')]) =>
      runAction(agent, action, { messages }, { replay: action === 'durable', ...more })

    it('sends files to the model, and lets none fail a later turn', async () => {
      const client = createClient({ url: gateway.url })
      const part = async (name: string, type: string) => ({
        type: 'file',
        file: await client.upload(new File(['abc'], name, { type })),
      })
      const sent = () => JSON.stringify(server.requests.at(-1).messages)
      server.script(['A cat.'], ['Yes.'], [refuse(400, 'No images.')], ['Still a cat.'])
      await say([await part('a.png', 'image/png')])
      expect(sent()).toContain('data:image/png;base64,YWJj')
      const refused = await say([await part('a.zip', 'application/zip')])
      expect(refused.failure).toMatchObject({
        code: 'invalid_payload',
        error: expect.stringContaining('"a.zip"'),
      })
      expect((await say('Sure?')).data).toEqual({ text: 'Yes.' })
      expect(sent()).toContain('YWJj')
      // Now the model is one that takes no images.
      expect((await say('Really?')).data).toEqual({ text: 'Still a cat.' })
      expect(sent()).toContain('a.png is no longer available')
    })

    it('streams a turn with a tool, and gives the next turn its result', async () => {
      options = { system: 'Be brief.', tools: { find: toolOf(() => ({ at: new Date(0) })) } }
      server.script(
        [{ reasoning_content: 'Hm.' }, 'Check', 'ing.', call('find', { id: 7 })],
        ['Shipped.'],
        ['Soon.'],
      )
      const output = { at: '1970-01-01T00:00:00.000Z' }
      expect(await say('Where is 7?')).toMatchObject({
        data: { text: 'Shipped.' },
        usage: { input_tokens: 20, output_tokens: 6 },
        parts: [
          { type: 'reasoning', text: 'Hm.' },
          { type: 'text', text: 'Checking.' },
          { id: 'call_0', name: 'find', status: 'completed', input: { id: 7 }, output },
          { type: 'text', text: 'Shipped.' },
        ],
      })
      const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,iVBORw0KGgo=' } }
      await say([{ type: 'text', text: 'When?' }, image])
      expect(server.requests[2].messages).toEqual([
        { role: 'system', content: 'Be brief.' },
        user('Where is 7?'),
        { role: 'assistant', content: 'Checking.', tool_calls: [call('find', { id: 7 }).call] },
        { role: 'tool', tool_call_id: 'call_0', content: JSON.stringify(output) },
        { role: 'assistant', content: 'Shipped.' },
        user([{ type: 'text', text: 'When?' }, image]),
      ])
    })

    it('stops inside a tool, keeps the usage, and has its next turn accepted', async () => {
      let signal: AbortSignal
      const slow = toolOf((_input, { abortSignal }) => new Promise(() => (signal = abortSignal)))
      options = { tools: { slow } }
      server.script([call('slow', { id: 1 })], ['Yes.'])
      const id = await start()
      await seen(id, 'paperclip_tool')
      await gateway.cancel(id)
      expect(await ended(id)).toMatchObject({ status: 'cancelled', usage: { input_tokens: 10 } })
      await expect.poll(() => signal.aborted).toBe(true)
      expect(await say('Still there?')).toMatchObject({ status: 'completed', text: 'Yes.' })
      expect(lastResults()).toEqual([expect.stringContaining('stopped')])
      expect(log).not.toHaveBeenCalled()
    })

    it('stops in mid-reply, hangs up on the model, and keeps the tokens known so far', async () => {
      let hungUp = false
      const sofar = { choices: [], usage: { prompt_tokens: 10, completion_tokens: 1 } }
      server.script([sofar, 'One', (response) => hang(response).then(() => (hungUp = true))])
      const id = await start()
      await seen(id, 'delta')
      await gateway.cancel(id)
      const usage = { input_tokens: 10, output_tokens: 1 }
      expect(await ended(id)).toMatchObject({ status: 'cancelled', text: 'One', usage })
      await expect.poll(() => hungUp).toBe(true)
      expect(log).not.toHaveBeenCalled()

      server.script([sofar, 'One'])
      expect((await say()).usage).toEqual({ input_tokens: 10, output_tokens: 3 })
    })

    it("keeps llama.cpp's running counts of a stopped reply, with the tokens in its cache", async () => {
      options = { providerOptions: { google: { timings_per_token: true } } }
      const words = [1, 2].map((predicted_n) => ({
        choices: [{ delta: { content: 'a' } }],
        timings: { cache_n: 9, prompt_n: 1, predicted_n },
      }))
      server.script([...words, hang])
      const id = await start()
      const usage = { input_tokens: 10, output_tokens: 2 }
      await gateway.reaches(id, { usage })
      await gateway.cancel(id)
      expect(await ended(id)).toMatchObject({ status: 'cancelled', usage })
      expect(server.requests[0].timings_per_token).toBe(true)

      server.script(words)
      expect((await say()).usage).toEqual({ input_tokens: 10, output_tokens: 3 })
    })

    it('asks about each call that needs approval, though the model reuses its id', async () => {
      const refund = vi.fn(() => 'refunded')
      options = { tools: { refund: toolOf(refund, { needsApproval: ({ id }) => id > 0 }) } }
      const [free, costly] = [call('refund', { id: 0 }), call('refund', { id: 7 })]
      server.script(['One.', free], [costly], [costly], ['Done.'])
      const id = await start()
      for (const [at, answer] of [true, false].entries()) {
        const { question_id, ...asked } = await seen(id, 'input_required', at + 1)
        const question = 'Run the tool "refund" with {"id":7}?'
        expect(asked).toEqual({ question, schema: { type: 'boolean' } })
        await gateway.answer(id, answer, question_id)
      }
      const { text, parts } = await ended(id)
      expect(text).toBe('One.Done.')
      expect(parts.slice(1, 4).map(({ status }) => status)).toEqual([
        'completed',
        'completed',
        'failed',
      ])
      expect(lastResults()).toEqual(['refunded', 'refunded', expect.stringContaining('denied')])
      expect([refund.mock.calls.length, server.requests.length]).toEqual([2, 4])
    })

    it('asks a supervisor, and takes silence for a denial', async () => {
      const refund = vi.fn(() => 'refunded')
      const question = ({ input }) => `Refund ${input.id}?`
      const approval = { scope: 'refunds', timeout_ms: 60_000, question }
      options = { tools: { refund: toolOf(refund, { needsApproval: true }) }, approval }
      server.script([call('refund', { id: 1 }, 'a'), call('refund', { id: 2 }, 'b')], ['Done.'])
      const onAsk = vi.fn(({ question }) =>
        question === 'Refund 1?' ? answerFrom('ann', true) : noAnswer,
      )
      await alone({ onAsk })
      expect(onAsk.mock.calls.map(([asked]) => asked.scope)).toEqual(['refunds', 'refunds'])
      expect(lastResults()).toEqual(['refunded', expect.stringContaining('Nobody answered')])
      expect(refund).toHaveBeenCalledOnce()
    })

    it.runIf(version === 7).each(['by tool', 'as a function'])(
      'obeys toolApproval %s',
      async (form) => {
        const verdicts = ['approved', { type: 'denied', reason: 'Too much.' }, 'user-approval']
        const rule = vi.fn(({ id }, { runtimeContext }) => runtimeContext.verdicts[id])
        const toolApproval =
          form === 'by tool' ? { refund: rule } : (all) => rule(all.toolCall.input, all)
        const tools = { refund: toolOf(({ id }) => `refunded ${id}`) }
        options = { tools, toolApproval, runtimeContext: { verdicts } }
        server.script(
          verdicts.map((_, id) => call('refund', { id }, `c${id}`)),
          ['Done.'],
        )
        const onAsk = vi.fn(() => true)
        await alone({ onAsk })
        const denied = expect.stringContaining('Too much.')
        expect(lastResults()).toEqual(['refunded 0', denied, 'refunded 2'])
        expect([onAsk.mock.calls.length, rule.mock.calls.length]).toEqual([1, 3])
      },
    )

    it('gives the model what went wrong with a tool call, and goes on', async () => {
      const find = toolOf(({ id }) => {
        throw id ? new Error('db.internal is down') : new AgentError('No such order.')
      })
      options = { tools: { find } }
      const bad = [{ id: 0 }, { id: 1 }, { id: 'x' }, '{"id"']
      const calls = bad.map((input, at) => call('find', input, `c${at}`))
      server.script([...calls, call('lose', {})], ['Sorry.'], ['Yes.'])
      const { status, parts } = await say()
      expect(status).toBe('completed')
      expect(parts.map((part) => part.error ?? part.text)).toEqual([
        'No such order.',
        expect.stringContaining('The tool failed.'),
        expect.stringContaining('Invalid input'),
        expect.stringContaining('Invalid input'),
        expect.stringContaining('lose'),
        'Sorry.',
      ])
      expect(lastResults()).toHaveLength(5)
      expect(lastResults()).toContainEqual(expect.stringContaining('db.internal is down'))
      expect((await say()).text).toBe('Yes.')
      expect(lastResults()).toHaveLength(5)
    })

    it('runs both of two calls with one id, and takes the last output of a generator', async () => {
      const find = toolOf(async function* ({ id }) {
        yield* ['looking', `found ${id}`]
      })
      options = { tools: { find } }
      server.script([call('find', { id: 1 }), call('find', { id: 2 })], ['Done.'])
      expect((await alone()).text).toBe('Done.')
      expect(lastResults()).toEqual(['found 1', 'found 2'])
    })

    it('keeps prepareStep, stopWhen, callbacks, transforms and signatures working', async () => {
      const onFinish = vi.fn()
      options = {
        tools: { find: toolOf(() => 'found'), finish: toolOf(() => 'finished') },
        prepareStep: ({ stepNumber }) => (stepNumber ? { model: modelNamed('large') } : undefined),
        stopWhen: hasToolCall('finish'),
        experimental_transform: smoothStream({ delayInMs: null }),
        onFinish,
      }
      const signed = call('find', { id: 1 }, 'a', {
        extra_content: { google: { thought_signature: 'signed' } },
      })
      server.script(['One tw', 'o three', signed], [call('finish', { id: 1 })])
      const { events, response } = await alone()
      const sent = (name) => events.filter(({ event }) => event === name).map((e: any) => e.payload)
      expect(response.status).toBe('success')
      expect(sent('delta').map(({ text }) => text)).toEqual(['One ', 'two ', 'three'])
      expect(sent('paperclip_usage').map(({ model }) => model)).toEqual(['small', 'large'])
      expect(server.requests.map(({ model }) => model)).toEqual(['small', 'large'])
      expect(server.requests[1].messages[1].tool_calls).toEqual([signed.call])
      const { steps, totalUsage } = onFinish.mock.lastCall![0]
      expect(steps.map(({ text }) => text)).toEqual(['One two three', ''])
      expect(totalUsage.inputTokens).toBe(20)
    })

    it.each([
      [400, 'Bad key sk-secret', 'invalid_payload', false, 'refused the request', 1],
      [400, 'The maximum context length is 8', 'invalid_payload', false, 'history_turns', 1],
      [413, 'Too large', 'invalid_payload', false, 'history_turns', 1],
      [422, 'No.', 'invalid_payload', false, 'history_turns', 1],
      [401, 'Bad key sk-secret', 'agent_error', false, 'API key', 1],
      [429, 'Slow down, sk-secret', 'agent_error', true, 'HTTP 429', 3],
      [503, 'Down, sk-secret', 'agent_error', true, 'HTTP 503', 3],
    ])('explains HTTP %i: %s', async (status, words, code, retryable, message, tries) => {
      const onError = vi.fn()
      options = { onError }
      server.script(...Array(3).fill([refuse(status, words)]))
      const { response } = await alone()
      expect(response.metadata).toMatchObject({ code, retryable })
      expect(response.metadata.error).toContain(message)
      expect(JSON.stringify(response)).not.toMatch(/sk-secret|127\.0/)
      expect(server.requests).toHaveLength(tries)
      expect(onError).toHaveBeenCalled()
    })

    it('leaves a turn that the provider refused out of the next', async () => {
      server.script([refuse(422, 'No.')], [refuse(500, 'Oops.')], ['Yes.'])
      expect((await say('Poison')).failure.code).toBe('invalid_payload')
      expect((await say('Hi')).text).toBe('Yes.')
      expect(server.requests[2].messages).toEqual([user('Hi')])
    })

    it.each([
      ['an error', { error: { message: 'sk-secret' } }, {}, 'broke off'],
      ['a cut', (response) => new Promise((done) => response.socket.end(done)), {}, 'broke off'],
      ['its timeout', hang, { timeout: 300 }, 'timeout'],
    ])('fails a reply that ends in %s', async (_name, piece, more, message) => {
      options = more
      server.script(['One', piece, hang])
      const { failure } = await say()
      expect(failure).toMatchObject({ retryable: true, error: expect.stringContaining(message) })
    })

    it.each([
      [{ role: 'tool', tool_call_id: 'a', content: '' }],
      [{ role: 'assistant', content: null, tool_calls: [call('find', {}).call] }],
      [user([{ type: 'image_url', image_url: { url: 'data:image/svg+xml,<svg/>' } }])],
    ])('refuses messages that no model can be sent, case %#', async (message) => {
      server.script()
      const { response } = await alone({}, [user('Hi'), message, user('Hi')])
      expect(response.metadata.code).toBe('invalid_payload')
      expect(server.requests).toEqual([])
    })
  })

  it('streams an object as a draft', async () => {
    const output = Output.object({ schema: z.object({ title: z.string() }) })
    options = { prompt: 'Report.', output, tools: { find: toolOf(() => 'found') } }
    vi.stubGlobal('AI_SDK_LOG_WARNINGS', false)
    server.script(['Looking.', call('find', { id: 1 })], ['{"title":', '"Sales"}'], ['{"title":1}'])
    const data = { title: 'Sales' }
    const outcome = await runAction(agent, 'report', {}, { replay: true })
    expect(outcome).toMatchObject({ text: 'Looking.', draft: data, response: { data } })
    expect((await runAction(agent, 'report', {})).response.metadata.code).toBe('invalid_output')
  })

  it('repeats nothing finished when the agent is killed at an approval and in mid-reply', async () => {
    const folder = tempFolder()
    symlinkSync(here('../../../node_modules'), join(folder, 'node_modules'))
    const outfile = join(folder, 'child.mjs')
    const alias = version === 7 && {
      alias: { ai: 'ai-7', '@ai-sdk/openai-compatible': 'ai-7-openai-compatible' },
    }
    const bundling = {
      bundle: true,
      format: 'esm',
      platform: 'node',
      packages: 'external',
    } as const
    await build({ entryPoints: [here('child.ts')], outfile, ...bundling, ...alias })
    const command = [process.execPath, outfile, server.url, folder]
    const own = await startGateway({
      agents: { child: { type: 'stdio', command, retry: { base_delay_ms: 1 } } },
    })
    const read = (name: string) => readFileSync(join(folder, name), 'utf8')
    const kill = () => process.kill(Number(read('pid')), 'SIGKILL')

    server.script(
      ['Checking.', call('find', {})],
      ['Asking.', call('refund', {})],
      ['Half', hang],
      ['Refunded.'],
    )
    const id = await own.start(turn('chat', 'Refund it.', 'child'))
    const { question_id } = await seen(id, 'input_required', 1, own)
    kill()
    await own.answer(id, true, question_id)
    const stream = await own.watch(`/runs/${id}/events`)
    await expect.poll(() => stream.events.map(({ payload }) => payload.text)).toContain('Half')
    stream.close()
    kill()

    const { text, parts, usage } = await ended(id, own)
    expect(text).toBe('Checking.Asking.Refunded.')
    expect(parts.flatMap((part) => part.status ?? [])).toEqual(['completed', 'completed'])
    expect(usage).toEqual({ input_tokens: 30, output_tokens: 9 })
    expect(read('tools')).toBe('find\nrefund\n')
    expect(server.requests).toHaveLength(4)
    expect(server.requests[3]).toEqual(server.requests[2])
  })
}
