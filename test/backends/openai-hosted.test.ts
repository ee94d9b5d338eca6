/** What hosted APIs send, and ask for, beyond the local servers of openai.test.ts. */
import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { checkModel } from '../../src/tooling/doctor/model.js'
import { startGateway } from '../support/gateway.js'
import { chunk, fakeService, sse, type Handler } from './fake-service.js'
import { SECRET } from './subject.js'

const streaming =
  (...chunks: unknown[]): Handler =>
  (response) =>
    response.end(sse([...chunks, '[DONE]']))
const failing =
  (status: number, error: object): Handler =>
  (response) =>
    response.writeHead(status).end(JSON.stringify({ error: { message: SECRET, ...error } }))

async function chat(handler: Handler, input = {}, settings = {}) {
  const { url, requests } = await fakeService(handler)
  const worker = { type: 'openai', url: `${url}/v1`, model: 'm', retry: { base_delay_ms: 0 } }
  const gateway = await startGateway({ agents: { worker: { ...worker, ...settings } } })
  const messages = [{ role: 'user', content: 'Hello' }]
  return { ...(await gateway.run({ action: 'chat', input: { messages, ...input } })), requests }
}

it.each([
  ['repetition', 'partial'],
  ['model_length', 'partial'],
  ['content_filter', 'partial'],
  ['a_reason_of_the_future', 'partial'],
  ['eos_token', 'success'],
  ['STOP', 'success'],
])('takes text that finishes with %s as %s', async (finish_reason, status) => {
  const { body } = await chat(streaming(chunk({ content: 'Half' }, finish_reason)))
  expect(body.payload).toMatchObject({ status, data: { text: 'Half', finish_reason } })
})

it.each<[string, Handler, string, boolean]>([
  [
    'insufficient_system_resource',
    streaming(chunk({ content: 'Half' }, 'insufficient_system_resource')),
    'agent_error',
    true,
  ],
  [
    'I cannot help.',
    streaming(chunk({ refusal: 'I cannot' }), chunk({ refusal: ' help.' }, 'stop')),
    'rejected',
    false,
  ],
  ['content_filter', streaming(chunk({}, 'content_filter')), 'rejected', false],
  ['content_filter', failing(400, { code: 'content_filter' }), 'rejected', false],
  ['model_length', streaming(chunk({}, 'model_length')), 'llm_empty_response', false],
  ['insufficient_quota', failing(429, { code: 'insufficient_quota' }), 'rejected', false],
  [
    'insufficient_quota',
    streaming({ error: { type: 'insufficient_quota' } }),
    'agent_error',
    false,
  ],
  ['context_length_exceeded', failing(400, { code: 'context_length_exceeded' }), 'rejected', false],
  [
    'max_completion_tokens',
    failing(400, { code: 'unsupported_parameter', param: 'max_tokens' }),
    'rejected',
    false,
  ],
])('fails once, and says %s (%#)', async (reason, handler, code, retryable) => {
  const { metadata, requests } = await chat(handler)
  expect(metadata).toMatchObject({ code, retryable, error: expect.stringContaining(reason) })
  expect(metadata.error).not.toContain(SECRET)
  expect(requests).toHaveLength(1)
})

it('reads content that is a list of parts', async () => {
  const text = (text: string) => ({ type: 'text', text })
  const { data, events } = await chat(
    streaming(
      chunk({ content: [{ type: 'thinking', thinking: [text('Hm')] }, text('A'), text('B')] }),
      chunk({ content: [{ type: 'reference', reference_ids: [1] }] }),
      chunk({ content: 'C' }, 'stop'),
    ),
  )
  expect(data.text).toBe('ABC')
  expect(events.map(({ payload }) => payload)).toContainEqual({ text: 'Hm', channel: 'reasoning' })
})

const done = streaming(chunk({ content: '{}' }, 'stop'))

it.each([
  [{ max_tokens: 5 }, {}, { max_tokens: 5 }],
  [{ max_completion_tokens: 5 }, {}, { max_completion_tokens: 5 }],
  [{ max_tokens: 5 }, { model: 'o3-mini' }, { max_completion_tokens: 5 }],
  [{}, { model: 'gpt-5.1', options: { max_tokens: 9 } }, { max_completion_tokens: 9 }],
  [{ max_tokens: 5 }, { options: { max_completion_tokens: 9 } }, { max_completion_tokens: 5 }],
  [{ max_completion_tokens: 5 }, { options: { max_tokens: 9 } }, { max_tokens: 5 }],
])('sends the limit %j, under %j, as %j', async (input, settings, sent) => {
  const { max_tokens, max_completion_tokens } = (await chat(done, input, settings)).requests[0].body
  expect({ max_tokens, max_completion_tokens }).toEqual(sent)
})

describe('strict', () => {
  const a = z.string()
  it.each([
    ['closed objects', z.object({ a: a.nullable(), b: z.array(z.object({ n: z.int() })) }), true],
    ['an optional field', z.object({ a: a.optional() }), undefined],
    ['an open object inside', z.object({ a: z.looseObject({ a }) }), undefined],
    ['a keyword that OpenAI lacks', z.object({ a: z.tuple([a]) }), undefined],
    ['a list at the root', z.array(a), undefined],
  ])('for a schema with %s', async (_, type, strict) => {
    const schema = z.toJSONSchema(type)
    const { requests } = await chat(done, { schema })
    expect(requests[0].body.response_format.json_schema).toEqual({ name: 'reply', schema, strict })
  })
})

it.each([
  [4096, 'warning'],
  [32768, 'ok'],
])("has the doctor judge Ollama's context of %i tokens: %s", async (context_length, status) => {
  const name = 'qwen3:latest'
  const pages: Record<string, object> = {
    '/v1/models': { data: [{ id: name, owned_by: 'library' }] },
    '/api/ps': { models: [{ name, context_length }] },
  }
  const { url } = await fakeService((response, { url }) =>
    response.end(JSON.stringify(pages[url!])),
  )
  const settings: any = { url: `${url}/v1`, model: 'qwen3' }
  expect((await checkModel(settings, new AbortController().signal)).status).toBe(status)
})
