/** Usage, drafts, tool calls and conversations. llama.cpp's shapes are those of a real server. */
import { describe, expect, it } from 'vitest'
import { startGateway } from '../support/gateway.js'
import { chunk, fakeService, sse, type Handler } from './fake-service.js'

const user = (content: unknown) => ({ role: 'user', content })
const assistant = (content: string) => ({ role: 'assistant', content })
const counts = (prompt_tokens: number, completion_tokens: number) => ({
  usage: { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + completion_tokens },
})
const streaming =
  (...chunks: unknown[]): Handler =>
  (response) =>
    response.end(sse([...chunks, '[DONE]']))
const saying = (content: string) =>
  streaming(chunk({ content }, 'stop'), { choices: [], ...counts(3, 4) })

/** The server answers each request with the next of `replies`, and then goes on with the last. */
async function start(replies: Handler[], settings = {}) {
  const { url, requests } = await fakeService((response, request) =>
    replies[Math.min(requests.length, replies.length) - 1]!(response, request),
  )
  const worker = { type: 'openai', url: `${url}/v1`, model: 'm' }
  const gateway = await startGateway({
    agents: { worker: { ...worker, ...settings }, plain: worker },
  })
  const fields = (input = {}, rest = {}) => ({
    action: 'chat',
    input: { messages: [user('Hi')], ...input },
    ...rest,
  })
  const turn = (content: unknown, agent_id = 'worker') =>
    fields({ messages: [user(content)] }, { agent_id, meta: { conversation_id: 'c1' } })
  return { gateway, requests, fields, turn }
}

const payloads = (events: any[], name: string) =>
  events.filter(({ event }) => event === name).map(({ payload }) => payload)

describe('usage', () => {
  it.each<[string, Handler, string | undefined]>([
    ['a whole reply', saying('a'), undefined],
    ['an empty reply', saying(''), 'llm_empty_response'],
    ['an error', streaming({ error: {}, ...counts(3, 4) }), 'agent_error'],
  ])('is reported once for %s', async (_, reply, code) => {
    const { gateway, fields } = await start([reply])
    const run = await gateway.run(fields())
    expect(run.code).toBe(code)
    expect(payloads(run.events, 'paperclip_usage')).toEqual([
      { input_tokens: 3, output_tokens: 4, model: 'm' },
    ])
  })

  it.each([{}, counts(-1, -1), counts(2 ** 40, 0.5), { timings: 'none' }])(
    'is not made up from %j',
    async (given) => {
      const { gateway, fields } = await start([
        streaming({ ...chunk({ content: 'a' }, 'stop'), ...given }),
      ])
      const { data, events } = await gateway.run(fields())
      expect([data.text, payloads(events, 'paperclip_usage')]).toEqual(['a', []])
    },
  )

  describe.each([
    ['vLLM', (n: number) => counts(37, n)],
    ['llama.cpp', (n: number) => ({ timings: { cache_n: 36, prompt_n: 1, predicted_n: n } })],
  ])('as %s counts it along the way', (_, soFar) => {
    const words = Array.from({ length: 50 }, (_, at) => ({
      ...chunk({ content: 'a' }),
      ...soFar(at + 1),
    }))

    it('stays with a stopped run', async () => {
      const { gateway, fields } = await start([(response) => response.write(sse(words))])
      const id = await gateway.start(fields())
      const usage = { input_tokens: 37, output_tokens: 50 }
      await gateway.reaches(id, { usage })
      await gateway.cancel(id)
      await gateway.reaches(id, { status: 'cancelled', usage })
      expect(payloads(await gateway.journal(id), 'paperclip_usage').length).toBeLessThan(10)
    })

    it('adds up to the final count', async () => {
      const ending = [chunk({}, 'stop'), { choices: [], ...counts(37, 51), ...soFar(51) }]
      const { gateway, fields } = await start([streaming(...words, ...ending)])
      const { id } = await gateway.run(fields())
      expect((await gateway.snapshot(id)).usage).toEqual({ input_tokens: 37, output_tokens: 51 })
    })
  })

  it.each([
    ['llama.cpp', true],
    ['uvicorn', undefined],
  ])('is asked of a server that calls itself %s: %s', async (name, asked) => {
    const { gateway, fields, requests } = await start([
      (response, request) => saying('a')(response.setHeader('server', name), request),
    ])
    await gateway.call(fields())
    await gateway.call(fields())
    expect(requests.map(({ body }) => body.timings_per_token)).toEqual([undefined, asked])
  })
})

it('drafts the output if it has a schema, without the thinking', async () => {
  const pieces = ['<think>Hm</think>', '{"city":"Pa', 'ris"}'].map((content) => chunk({ content }))
  const { gateway, fields } = await start([streaming(...pieces, chunk({}, 'stop'))])
  const drafts = async (input?: object) =>
    payloads((await gateway.run(fields(input))).events, 'paperclip_draft').map(({ text }) => text)
  expect(await drafts({ schema: { type: 'object' } })).toEqual([
    '{"json":{"city":"Pa',
    'ris"}',
    '}',
  ])
  expect(await drafts()).toEqual([])
})

const find = (id: string, text: string) => ({
  id,
  type: 'function',
  function: { name: 'find', arguments: text },
})
const calling = (...pieces: object[]) =>
  streaming(...pieces.map((piece) => chunk({ tool_calls: [piece] })), chunk({}, 'tool_calls'))
const NOT_RUN = 'The tool was not run: a model server runs no tools.'

describe('tool calls', () => {
  it.each([
    [
      'in pieces',
      { index: 0, ...find('a', '{') },
      { index: 1, ...find('b', '{"id') },
      { index: 0, function: { arguments: '"id":7}' } },
    ],
    ['with no index', find('a', '{"id":7}'), find('b', '{"id')],
  ])('that come %s are shown as not run, and given to the caller', async (_, ...pieces) => {
    const { gateway, fields } = await start([calling(...pieces)])
    const { data, events } = await gateway.run(fields())
    expect(data).toMatchObject({ text: '', tool_calls: [find('a', '{"id":7}'), find('b', '{"id')] })
    expect(payloads(events, 'paperclip_tool')).toEqual([
      { id: 'a', name: 'find', status: 'running', input: { id: 7 } },
      { id: 'a', name: 'find', status: 'failed', error: NOT_RUN },
      { id: 'b', name: 'find', status: 'running' },
      { id: 'b', name: 'find', status: 'failed', error: NOT_RUN },
    ])
  })

  it('can be answered by a caller that keeps its own history', async () => {
    const { gateway, fields, requests } = await start([saying('Shipped.')])
    const messages = [
      user('One'),
      user('Two'),
      { role: 'assistant', content: null, tool_calls: [find('a', '{}')] },
      { role: 'tool', tool_call_id: 'a', content: 'shipped' },
    ]
    await gateway.call(fields({ messages }, { context: { branch_id: 'berlin' } }))
    expect(requests[0]!.body.messages).toEqual(messages)
    expect((await gateway.call(fields({ messages: [user(null)] }))).code).toBe('invalid_payload')
  })
})

describe('a conversation', () => {
  it('has tool messages for a server that is offered tools, and text for any other', async () => {
    const { gateway, turn, requests } = await start(
      [calling(find('a', '{"id":7}')), saying('Ok')],
      {
        options: { tools: [] },
      },
    )
    await gateway.call(turn('One'))
    await gateway.call(turn('Two'))
    await gateway.call(turn('Three', 'plain'))
    expect(requests[1]!.body.messages).toEqual([
      user('One'),
      { ...assistant(''), tool_calls: [find('a', '{"id":7}')] },
      { role: 'tool', tool_call_id: 'a', content: `Error: ${NOT_RUN}` },
      user('Two'),
    ])
    expect(requests[2]!.body.messages).toEqual([
      user('One'),
      assistant(`[find({"id":7}) returned: Error: ${NOT_RUN}]`),
      user('Two'),
      assistant('Ok'),
      user('Three'),
    ])
  })

  it('joins the message of a turn that was stopped before any text to the next', async () => {
    const { gateway, turn, requests } = await start([() => {}, () => {}, saying('Ok')])
    for (const [at, content] of ['One', 'Two'].entries()) {
      const id = await gateway.start(turn(content))
      await expect.poll(() => requests).toHaveLength(at + 1)
      await gateway.cancel(id)
    }
    const text = (text: string) => ({ type: 'text', text })
    await gateway.call(turn([text('Three')]))
    expect(requests[1]!.body.messages).toEqual([user('One\n\nTwo')])
    expect(requests[2]!.body.messages).toEqual([user([text('One\n\nTwo'), text('Three')])])
  })

  it.each([
    ['llama.cpp', { code: 400, type: 'exceed_context_size_error', n_ctx: 1024 }],
    ['vLLM', { code: 400, message: "This model's maximum context length is 1024 tokens." }],
    ['OpenAI', { code: 'context_length_exceeded' }],
  ])('that is too long for %s names history_turns', async (_, error) => {
    const { gateway, turn } = await start([
      (response) => response.writeHead(400).end(JSON.stringify({ error })),
    ])
    expect((await gateway.call(turn('One'))).metadata).toMatchObject({
      code: 'rejected',
      error: expect.stringMatching(/are too long for the model.*lower its history_turns/),
    })
  })
})
