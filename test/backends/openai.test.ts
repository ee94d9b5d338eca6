import { setImmediate } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { ThinkingSplitter } from '../../src/gateway/backends/openai/thinking.js'
import { loadConfig } from '../../src/gateway/config/load.js'
import { startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { chunk, fakeService, sse, type Handler } from './fake-service.js'
import { SECRET } from './subject.js'

const messages = [{ role: 'user', content: 'Hello' }]
const usage = { prompt_tokens: 3, completion_tokens: 4, total_tokens: 7 }
const ending = [{ choices: [], usage }, '[DONE]']
const role = 'assistant'
const error = { error: { message: SECRET, code: 500 } }

const streaming =
  (chunks: unknown[]): Handler =>
  (response) =>
    response.end(sse(chunks))
const saying = (content: string, reason = 'stop') =>
  streaming([chunk({ content }, reason), ...ending])

async function start(handler: Handler, settings = {}, paperclip = {}) {
  const service = await fakeService(handler)
  const worker = { type: 'openai', url: `${service.url}/v1/`, model: 'qwen', ...settings }
  const gateway = await startGateway({
    paperclip,
    agents: { worker: { retry: { max_attempts: 2, base_delay_ms: 0 }, ...worker } },
  })
  const chat = (input = {}, meta = {}) =>
    gateway.run({ action: 'chat', input: { messages, ...input }, meta })
  return { ...service, gateway, chat }
}

const said = (events: any[], channel?: string) =>
  events
    .filter(({ event, payload }) => event === 'delta' && payload.channel === channel)
    .map(({ payload }) => payload.text)
    .join('')

describe.each([
  {
    server: 'vLLM',
    start: [chunk({ role, content: '' }), chunk({ reasoning: 'Hm' }), chunk({ content: '你' })],
    finish: [chunk({ content: '好' }, 'stop')],
    failure: [error, '[DONE]'],
    code: 'agent_error',
  },
  {
    server: 'Ollama',
    start: [chunk({ role, content: '', reasoning: 'Hm' }), chunk({ role, content: '你好' })],
    finish: [chunk({ role, content: '' }, 'stop')],
    failure: [chunk({ role, content: '' })],
    code: 'interrupted',
  },
  {
    server: 'llama.cpp',
    start: [
      chunk({ role, content: null }),
      chunk({ reasoning_content: 'Hm' }),
      chunk({ content: '你好' }),
    ],
    finish: [chunk({}, 'stop')],
    failure: [error],
    code: 'agent_error',
  },
])('the stream of $server', ({ start: first, finish, failure, code }) => {
  it.each(['\n', '\r\n', '\r'])('is read with %j line ends, a byte at a time', async (eol) => {
    const { chat } = await start(async (response) => {
      for (const byte of Buffer.from(`: ping${eol}${sse([...first, ...finish, ...ending], eol)}`)) {
        response.write(Buffer.of(byte))
        await setImmediate()
      }
      response.end()
    })
    const { data, events } = await chat()
    expect(data).toEqual({ text: '你好', finish_reason: 'stop', usage })
    expect([said(events), said(events, 'reasoning')]).toEqual(['你好', 'Hm'])
  })

  it('fails on an error after the 200', async () => {
    const { chat } = await start(streaming([...first, ...failure]))
    const run = await chat()
    expect(run).toMatchObject({ status: 502, code })
    expect(JSON.stringify([run.body, run.events])).not.toContain(SECRET)
  })
})

describe('a reply', () => {
  it('is passed on before it ends, even with CR line ends', async () => {
    const { gateway } = await start((response) =>
      response.write(sse([chunk({ content: 'a' })], '\r')),
    )
    const stream = await gateway.stream({ action: 'chat', input: { messages } })
    expect((await stream.until('delta')).payload).toEqual({ text: 'a' })
  })

  const finished = chunk({ content: 'a' }, 'stop')
  it.each<[string, Handler, string]>([
    ['is empty', saying(' \n'), 'llm_empty_response'],
    ['is only thought', saying('<think>Hm', 'length'), 'llm_empty_response'],
    ['is aborted by the server', saying('a', 'abort'), 'agent_error'],
    ['has an error after its finish', streaming([finished, error]), 'agent_error'],
    ['is done with no finish', streaming([chunk({ content: 'a' }), '[DONE]']), 'interrupted'],
    [
      'is cut after its finish',
      (to) => to.write(sse([finished]), () => to.destroy()),
      'interrupted',
    ],
    ['is not JSON', streaming([SECRET]), 'invalid_execution_flow'],
    ['has the wrong form', streaming([{ choices: 1 }]), 'invalid_execution_flow'],
    [
      'is too long',
      streaming(Array(9).fill(chunk({ content: 'a'.repeat(500) }))),
      'invalid_execution_flow',
    ],
    [
      'has an endless line',
      (to) => to.write(`data: ${'a'.repeat(5000)}`),
      'invalid_execution_flow',
    ],
  ])('fails if it %s', async (_, handler, code) => {
    const { chat } = await start(handler, {}, { max_message_bytes: 4000 })
    expect(await chat()).toMatchObject({ status: 502, code })
  })

  it('is partial if it was truncated, and then has no json', async () => {
    const { chat } = await start(saying('{"a', 'length'))
    const { body } = await chat({ schema: { type: 'object' } })
    expect(body.payload.status).toBe('partial')
    expect(body.payload.data).toEqual({ text: '{"a', finish_reason: 'length', usage })
  })

  it('has null usage if the server gives none', async () => {
    const { chat } = await start(streaming([finished, '[DONE]']))
    expect((await chat()).data).toEqual({ text: 'a', finish_reason: 'stop', usage: null })
  })

  it.each([
    ['\n<think>a < b</think>\n\nYes </think>', 'a < b', 'Yes </think>'],
    [' <thin air <think>', '', ' <thin air <think>'],
    ['<thi', '', '<thi'],
    ['<think>a</thi', 'a</thi', ''],
  ])('%j has its thinking split off, wherever chunks end', (content, reasoning, text) => {
    const cuts = fc.array(fc.boolean(), { minLength: content.length, maxLength: content.length })
    const property = fc.property(cuts, (cutAt) => {
      const seen = { reasoning: '', text: '' }
      const splitter = new ThinkingSplitter((piece, channel) => (seen[channel] += piece))
      const marked = [...content].map((letter, at) => (cutAt[at] ? `|${letter}` : letter)).join('')
      for (const piece of marked.split('|')) splitter.feed(piece)
      splitter.flush()
      expect(seen).toEqual({ reasoning, text })
    })
    fc.assert(property, { seed: 1 })
  })
})

describe('a request', () => {
  it("carries the key, the options, and over those the caller's", async () => {
    const options = { temperature: 1, top_p: 0.8, reasoning_effort: 'none' }
    const { chat, requests } = await start(saying('a'), { api_key: 'k\n', options })
    await chat({ temperature: 0, stop: ['x'] })
    expect(requests).toMatchObject([
      { url: '/v1/chat/completions', headers: { authorization: 'Bearer k' } },
    ])
    expect(requests[0].body).toEqual({
      ...options,
      model: 'qwen',
      messages,
      temperature: 0,
      stop: ['x'],
      stream: true,
      stream_options: { include_usage: true },
    })
  })

  it('cannot choose the model, or have the server fetch an image', async () => {
    const { gateway, url, requests } = await start(saying('a'))
    const image = (url: string) => [
      { role: 'user', content: [{ type: 'image_url', image_url: { url } }] },
    ]
    const call = (input: object) => gateway.call({ action: 'chat', input })
    expect((await call({ messages, model: 'dear' })).code).toBe('invalid_payload')
    expect((await call({ messages: image(url) })).code).toBe('invalid_payload')
    expect(requests).toEqual([])
    expect((await call({ messages: image('data:image/png;base64,AA==') })).status).toBe(200)
  })

  it('has ten minutes', async () => {
    const { gateway } = await start(saying('a'))
    expect((await gateway.get('/agents')).body.agents[0].actions.chat.timeout_ms).toBe(600_000)
  })

  it('names the likely cause of a 401, and is not retried', async () => {
    const { chat, requests } = await start((response) => response.writeHead(401).end(SECRET))
    const error = 'Agent "worker" answered with HTTP 401: check its api_key.'
    expect((await chat()).metadata).toMatchObject({ code: 'rejected', error })
    expect(requests).toHaveLength(1)
  })
})

describe('a schema', () => {
  const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }

  it('constrains the model, and gives json', async () => {
    const { chat, requests } = await start(saying('<think>Hm</think>{"n":1}'))
    expect((await chat({ schema })).data.json).toEqual({ n: 1 })
    expect(requests[0].body.response_format).toMatchObject({
      type: 'json_schema',
      json_schema: { schema },
    })
  })

  it.each(['{"n":"1"}', 'One.'])('makes %s invalid_output', async (text) => {
    const { chat } = await start(saying(text))
    expect((await chat({ schema })).code).toBe('invalid_output')
  })

  it('is refused before the model is called if it is bad', async () => {
    const { chat, requests } = await start(saying('{}'))
    for (const schema of [
      { type: 'text' },
      { pattern: '(' },
      { $ref: '#' },
      { $ref: 'other.json' },
      { description: 'a'.repeat(70_000) },
    ]) {
      const details = [{ path: '/schema' }]
      expect(await chat({ schema })).toMatchObject({
        status: 400,
        metadata: { code: 'invalid_payload', details },
      })
    }
    expect(requests).toEqual([])
  })

  it('is stopped if its pattern would never end', async () => {
    const { chat } = await start(saying(`"${'a'.repeat(60)}!"`))
    expect((await chat({ schema: { pattern: '^(a+)+$' } })).code).toBe('invalid_output')
    const { code, metadata } = await chat({ schema: { pattern: '^(a+)+\\1$' } })
    expect([code, metadata.error]).toEqual(['invalid_payload', expect.stringContaining('simplify')])
  })
})

describe('a busy server', () => {
  function busyOnce(status: number, retryAfter?: () => string): Handler {
    let calls = 0
    return (response, request) =>
      calls++
        ? saying('a')(response, request)
        : response.writeHead(status, retryAfter && { 'retry-after': retryAfter() }).end()
  }

  it.each([
    [503, 'no Retry-After', undefined, 0],
    [429, 'a Retry-After that means nothing', () => 'soon', 0],
    [429, 'seconds', () => '1', 1000],
    [503, 'a date', () => new Date(Date.now() + 1500).toUTCString(), 490],
  ])('is tried again after %i with %s, idempotent or not', async (status, _, header, wait) => {
    const { chat, requests } = await start(busyOnce(status, header), { idempotent: false })
    const { data, events } = await chat()
    expect(data.text).toBe('a')
    expect(names(events)).toContain('retrying')
    expect(requests[1].at - requests[0].at).toBeGreaterThanOrEqual(wait)
  })

  it.each(['3600', '1e999'])(
    'is not waited for if it asks for %s s, more than the run has',
    async (wait) => {
      const { chat, requests } = await start(busyOnce(429, () => wait))
      expect((await chat()).metadata).toMatchObject({ code: 'rejected', retryable: true })
      expect(requests).toHaveLength(1)
    },
  )
})

describe('the settings', () => {
  it.each([
    [{ url: 'http://127.0.0.1:11434' }, /url must end in \/v1/],
    [{ url: 'http://127.0.0.1/v1/chat/completions' }, /url must end in \/v1/],
    [{ model: undefined }, /model is required/],
    [{ options: { stream: false } }, /options\.stream is set by the gateway/],
  ])('refuse %j', (settings, message) => {
    const worker: any = { type: 'openai', url: 'http://127.0.0.1/v1', model: 'm', ...settings }
    expect(() => loadConfig({ agents: { worker } })).toThrow(message)
  })

  it.each(['qwen-vllm', 'qwen-ollama'])('of %s load', (name) => {
    const file = fileURLToPath(new URL(`../../examples/configs/${name}.yaml`, import.meta.url))
    expect(loadConfig(file).agents.qwen.type).toBe('openai')
  })
})
