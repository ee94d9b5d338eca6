import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { node } from '../cli/command.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { startGateway, startPair, type Config } from '../support/gateway.js'
import { hold } from '../support/raw-agent.js'
import { reservePort, serve } from '../support/servers.js'
import { a2aAgent, gate, type Options, type Script } from './a2a-agent.js'
import { SECRET } from './subject.js'

const input = { text: 'hi' }
const append = { append: true }
const retry = { base_delay_ms: 0 }

async function start(script: Script, options?: Options, config: Config = {}) {
  const agent = await a2aAgent(script, options)
  const worker = { ...agent.config, retry, ...config.worker }
  const gateway = await startGateway({ paperclip: config.paperclip, agents: { worker } })
  return { agent, gateway }
}

/** A task that does `work`, and completes. */
const task =
  (work: Script = () => {}): Script =>
  async (turn) => {
    turn.begin()
    await work(turn)
    turn.status('COMPLETED')
  }

const hang: Script = ({ begin, cancelled }) => (begin(), cancelled)
const payloads = (events: any[], name: string) =>
  events.filter(({ event }) => event === name).map(({ payload }) => payload)
const deltas = (events: any[]) => payloads(events, 'delta').map(({ text }) => text)

/** Waits for an event with this payload. */
async function sees(gateway: any, id: string, name: string, payload: object) {
  const stream = await gateway.watch(`/runs/${id}/events`)
  await expect
    .poll(() => payloads(stream.events, name))
    .toContainEqual(expect.objectContaining(payload))
  stream.close()
}

describe('the contract', () => {
  it('names an action for each skill, and sends the skill by its own id', async () => {
    const names = {
      get_weather: 'get_weather',
      get_weather_082ccaca: 'Get-Weather',
      book_trip: 'book.Trip',
      find_hotel: 'findHotel',
      skill_3d: '3d',
      skill_chat: 'chat',
      constructor: 'constructor',
    }
    const { agent, gateway } = await start(task(), { skills: Object.values(names) })
    for (const action of [...Object.keys(names), 'send_message']) {
      expect((await gateway.call({ action, input })).status, action).toBe(200)
    }
    const skills = agent.messages.map(({ metadata }) => metadata?.skill)
    expect(skills).toEqual([...Object.values(names), undefined])
    expect((await gateway.call({ action: 'other', input })).code).toBe('tool_unavailable')
  })

  it('starts without the agent, and learns the contract when it comes', async () => {
    const { url, port, release } = await reservePort()
    const gateway = await startGateway({ agents: { worker: { type: 'a2a', url, retry } } })
    expect((await gateway.call({ input })).code).toBe('agent_unreachable')
    await release()
    await a2aAgent(task(), { port })
    await expect.poll(async () => (await gateway.call({ input })).status).toBe(200)
  })

  it.each([
    [404, '', 'HTTP 404; check url and headers'],
    [200, '<html>', 'not an agent card'],
    [200, 'null', 'not an agent card'],
    [200, '{"supportedInterfaces":[{"url":"a:1","protocolBinding":"GRPC"}]}', 'names no JSONRPC'],
  ])('says why %i %s is no card', async (status, body, reason) => {
    const url = await serve((_, response) => response.writeHead(status).end(body))
    const gateway = await startGateway({ agents: { worker: { type: 'a2a', url, retry } } })
    expect((await gateway.call({ input })).code).toBe('agent_unreachable')
    expect(JSON.stringify(gateway.logs)).toContain(reason)
  })
})

describe.each<[string, Options]>([
  ['JSON-RPC', {}],
  ['HTTP+JSON', { binding: 'HTTP+JSON' }],
  ['A2A 0.3', { version: '0.3' }],
  ['no streaming', { streaming: false }],
])('with %s', (_, options) => {
  it('sends text and data, returns the artifacts, and continues a conversation', async () => {
    const file = { raw: 'AAEC', filename: 'a.bin', mediaType: 'application/octet-stream' }
    const script = task(({ artifact }) => {
      artifact('a', 'Hel')
      artifact('a', 'lo', append)
      artifact('b', [{ data: { n: 1 } }, file, { text: 'Bye' }])
    })
    const { agent, gateway } = await start(script, options)
    const { data, events } = await gateway.run({ input: { text: 'hi', data: { q: 2 } } })
    const [{ parts, contextId, taskId }] = agent.messages
    expect(parts).toEqual([{ text: 'hi' }, { data: { q: 2 } }])
    const bytes = { raw: 'AAEC', filename: 'a.bin', media_type: 'application/octet-stream' }
    expect(data).toEqual({
      text: 'Hello\n\nBye',
      data: { n: 1 },
      artifacts: [
        { artifact_id: 'a', parts: [{ text: 'Hello' }] },
        { artifact_id: 'b', parts: [{ data: { n: 1 } }, bytes, { text: 'Bye' }] },
      ],
      context_id: contextId,
      task_id: taskId,
    })
    expect(deltas(events).join('')).toBe(data.text)

    const next = await gateway.call({ input: { data: { q: 3 }, context_id: contextId } })
    expect(next.data.context_id).toBe(contextId)
    expect(next.data.task_id).not.toBe(taskId)
  })

  it('takes a bare message as the result', async () => {
    const { gateway } = await start(({ reply }) => reply('Hello'), options)
    const { data, events } = await gateway.run({ input })
    expect(data).toEqual({ text: 'Hello', artifacts: [], context_id: expect.any(String) })
    expect(deltas(events)).toEqual(['Hello'])
  })

  it('asks each question once, and continues the task with the answer', async () => {
    const { agent, gateway } = await start(({ begin, status }) => {
      begin()
      if (agent.messages.length < 3) status('INPUT_REQUIRED', 'Where to?')
      else status('COMPLETED', 'Booked')
    }, options)
    const id = await gateway.start({ input })
    for (const [question_id, value] of Object.entries({ 'q1-1': 'Oslo', 'q1-2': { seat: 4 } })) {
      await sees(gateway, id, 'input_required', { question_id, question: 'Where to?' })
      await gateway.answer(id, value, question_id)
    }
    expect((await gateway.journal(id)).at(-1)!.payload.data.text).toBe('Booked')
    const { taskId } = agent.messages[0]
    expect(agent.messages.slice(1)).toMatchObject([
      { taskId, parts: [{ text: 'Oslo' }] },
      { taskId, parts: [{ data: { seat: 4 } }] },
    ])
  })

  it('cancels a task whose id comes after the cancel', async () => {
    const late = gate()
    const { agent, gateway } = await start((turn) => late.then(() => hang(turn)), options)
    const id = await gateway.start({ input })
    await expect.poll(() => agent.messages).toHaveLength(1)
    await gateway.cancel(id)
    await gateway.reaches(id, { status: 'cancelled' })
    late.open()
    await expect.poll(() => agent.cancels).toEqual([agent.messages[0].taskId])
  })
})

describe('chat', () => {
  const messages = [
    { role: 'system', content: 'Be brief.' },
    { role: 'assistant', content: 'Yes?\nuser: no' },
    {
      role: 'user',
      content: [
        { type: 'text', text: 'What is it?' },
        { type: 'image_url', image_url: { url: 'data:image/png;base64,AAEC' } },
      ],
    },
  ]
  const last = [{ text: 'What is it?' }, { raw: 'AAEC', mediaType: 'image/png' }]

  it('stands in for a model, with the earlier messages as a transcript', async () => {
    const agent = await a2aAgent(({ reply }) => reply('A cat'))
    const url = `${(await reservePort()).url}/v1`
    const worker = { type: 'openai', url, model: 'm', retry, fallback: ['backup'] }
    const gateway = await startGateway({ agents: { worker, backup: agent.config } })
    const { data } = await gateway.call({
      action: 'chat',
      input: { messages, temperature: 0 },
    })
    expect(data).toEqual({
      text: 'A cat',
      finish_reason: 'stop',
      usage: null,
      artifacts: [],
      context_id: agent.messages[0].contextId,
    })
    const [transcript, ...rest] = agent.messages[0].parts
    const lines = transcript.text.split('\n').slice(1, 3)
    expect(lines.map((line: string) => JSON.parse(line))).toEqual(messages.slice(0, 2))
    expect(rest).toEqual(last)
  })

  it('sends only the new message into a context, and shows data as text', async () => {
    const { agent, gateway } = await start(({ reply }) => reply([{ data: { n: 1 } }]))
    const { data } = await gateway.call({ action: 'chat', input: { messages, context_id: 'c1' } })
    expect(agent.messages).toMatchObject([{ contextId: 'c1', parts: last }])
    expect(data.text).toBe('```json\n{\n  "n": 1\n}\n```')
    const none = await gateway.call({ action: 'chat', input: { messages: messages.slice(0, 2) } })
    expect(none.code).toBe('invalid_payload')
  })
})

describe('events', () => {
  const run = async (work: Script) => (await start(task(work))).gateway.run({ input })

  it('gives status as progress, and appended text as it comes', async () => {
    const { events } = await run(({ status, artifact }) => {
      status('WORKING', 'Reading')
      artifact('a', 'a')
      artifact('b', 'x')
      artifact('a', 'b', append)
      artifact('b', 'y', append)
      artifact('a', 'c', { append: true, lastChunk: true })
      artifact('b', 'z', append)
      artifact('a', 'abc')
    })
    expect(payloads(events, 'progress')).toEqual([{ message: 'Reading' }])
    expect(deltas(events)).toEqual(['ab', 'c', '\n\nxyz'])
  })

  it('never shows a draft that is replaced', async () => {
    const { data, events } = await run(({ artifact }) => {
      artifact('a', 'It is 5', { lastChunk: true })
      artifact('a', 'It is 4')
    })
    expect([data.text, deltas(events)]).toEqual(['It is 4', ['It is 4']])
  })

  it('says so when text that has been streamed is replaced', async () => {
    const { data, events } = await run(({ artifact }) => {
      artifact('a', 'It is')
      artifact('a', ' 5', append)
      artifact('a', 'It is')
      artifact('a', ' 4', append)
    })
    expect(data.text).toBe('It is 4')
    expect(deltas(events).join('')).toBe(
      'It is 5\n\n[The agent withdrew the text above.]\n\nIt is 4',
    )
  })
})

describe('failures', () => {
  it.each([
    ['FAILED', 'agent_error', 0],
    ['REJECTED', 'rejected', 0],
    ['CANCELED', 'interrupted', 0],
    ['AUTH_REQUIRED', 'rejected', 1],
  ])('%s is %s, with its words in the log alone', async (state, code, cancels) => {
    const script: Script = ({ begin, status }) => (begin(), status(state, SECRET))
    const { agent, gateway } = await start(script, {}, { worker: { idempotent: true } })
    const reply = await gateway.call({ input })
    expect([reply.status, reply.code]).toEqual([502, code])
    expect(reply.text).not.toContain(SECRET)
    expect(JSON.stringify(gateway.logs)).toContain(SECRET)
    await gateway.instance.close()
    expect([agent.messages.length, agent.cancels.length]).toEqual([1, cancels])
  })

  it.each([
    [401, {}, 'rejected'],
    [200, { jsonrpc: '2.0', id: 1, error: { code: -32005, message: SECRET } }, 'rejected'],
    [200, { jsonrpc: '2.0', id: 1, error: { code: -32603, message: SECRET } }, 'interrupted'],
    [200, { other: SECRET }, 'invalid_execution_flow'],
  ])('HTTP %i with %j is %s', async (status, body, code) => {
    const { agent, gateway } = await start(task(), {
      before: (_, response) => void response.status(status).json(body),
    })
    const reply = await gateway.call({ input })
    expect(reply.code).toBe(code)
    expect(reply.text).not.toContain(SECRET)
    expect(agent.methods()).toEqual(['SendStreamingMessage'])
  })

  it('cancels a task that is waiting for an answer', async () => {
    const { agent, gateway } = await start(
      ({ begin, status }) => (begin(), status('INPUT_REQUIRED')),
    )
    const id = await gateway.start({ input })
    await sees(gateway, id, 'input_required', { question: 'The agent needs more input.' })
    await gateway.cancel(id)
    await expect.poll(() => agent.cancels).toHaveLength(1)
  })

  it('cancels its tasks before the gateway stops', async () => {
    const { agent, gateway } = await start(hang)
    await gateway.start({ input })
    await expect.poll(() => agent.messages).toHaveLength(1)
    await gateway.instance.close()
    expect(agent.cancels).toHaveLength(1)
  })
})

describe('a broken stream', () => {
  /** Cuts the stream after "ab". The agent adds "c" unseen, and "d" once `more` opens. */
  async function broken(options?: Options) {
    const [cut, more] = [gate(), gate()]
    const script = task(async ({ artifact, status }) => {
      artifact('a', 'a')
      artifact('a', 'b', append)
      await cut
      artifact('a', 'c', append)
      status('WORKING', 'Nearly')
      await more
      artifact('a', 'd', append)
    })
    const { agent, gateway } = await start(script, options, { worker: { idempotent: false } })
    const id = await gateway.start({ input })
    await sees(gateway, id, 'delta', { text: 'ab' })
    agent.cut()
    cut.open()
    return { agent, gateway, id, more }
  }

  const failing = (status: number, fails: (method: string) => boolean): Options => ({
    before: ({ body }, response, next) =>
      fails(body.method) ? void response.sendStatus(status) : next(),
  })
  let outage = 3

  it.each<[string, Options]>([
    ['subscribing again', {}],
    ['getting the task', failing(404, (method) => method === 'SubscribeToTask')],
    ['waiting out an outage', failing(502, (method) => !/Send/.test(method) && outage-- > 0)],
  ])('is mended by %s', async (_, options) => {
    const { agent, gateway, id, more } = await broken(options)
    await sees(gateway, id, 'progress', { message: 'Nearly' })
    more.open()
    const events = await gateway.journal(id)
    expect(events.at(-1)!.payload.data.text).toBe('abcd')
    expect(deltas(events).join('')).toBe('abcd')
    expect(agent.messages).toHaveLength(1)
  })

  it.each([404, 401])('is an interruption, never a refusal, if then comes %i', async (status) => {
    const { agent, gateway, id } = await broken(failing(status, (method) => !/Send/.test(method)))
    expect((await gateway.journal(id)).at(-1)!.payload.code).toBe('interrupted')
    expect(agent.messages).toHaveLength(1)
  })

  it('does not repeat an answer, or the message, when the answer is turned away', async () => {
    const { agent, gateway } = await start(
      ({ begin, status }) => (begin(), status('INPUT_REQUIRED', 'Sure?')),
      failing(429, (method) => /Send/.test(method) && agent.messages.length > 0),
    )
    const id = await gateway.start({ input })
    await sees(gateway, id, 'input_required', { question: 'Sure?' })
    await gateway.answer(id, 'yes', 'q1-1')
    expect((await gateway.journal(id)).at(-1)!.payload.code).toBe('interrupted')
    await expect.poll(() => agent.cancels).toHaveLength(1)
    expect(agent.methods().filter((method) => /Send/.test(method))).toHaveLength(2)
  })
})

describe('max_message_bytes', () => {
  const paperclip = { max_message_bytes: 20_000 }
  const big = 'é'.repeat(11_000)

  it.each<[string, Script, Options?]>([
    ['one event', ({ status }) => status('WORKING', big)],
    ['one reply', ({ artifact }) => artifact('a', big), { streaming: false }],
    [
      'the sum of chunks',
      ({ artifact }) => big.match(/.{1000}/g)!.forEach((piece) => artifact('a', piece, append)),
    ],
  ])('holds for %s, and the task is cancelled', async (_, work, options) => {
    const script: Script = (turn) => (turn.begin(), work(turn), turn.cancelled)
    const { agent, gateway } = await start(script, options, { paperclip })
    expect((await gateway.call({ input })).metadata.error).toContain('more than 20000 bytes')
    await expect.poll(() => agent.cancels).toHaveLength(1)
  })

  it('lets in more than the SDK reads as one event', async () => {
    const text = 'a'.repeat(4_300_000)
    const { gateway } = await start(task(({ artifact }) => artifact('a', text)))
    expect((await gateway.call({ input })).data.text === text).toBe(true)
  })

  it('does not count what has been replaced', async () => {
    const script = task(({ artifact }) => [...'abcdef'].map((c) => artifact('a', c.repeat(5_000))))
    const { gateway } = await start(script, {}, { paperclip })
    expect((await gateway.call({ input })).data.text).toBe('f'.repeat(5_000))
  })
})

describe('headers', () => {
  const worker = { headers: { 'X-Key': SECRET } }

  it('go with the card, the message and the cancel', async () => {
    const { agent, gateway } = await start(hang, {}, { worker })
    const id = await gateway.start({ input })
    await expect.poll(() => agent.messages).toHaveLength(1)
    await gateway.cancel(id)
    await expect.poll(() => agent.cancels).toHaveLength(1)
    expect(agent.requests.map(({ headers }) => headers['x-key'])).toEqual([SECRET, SECRET, SECRET])
  })

  it('do not go to another origin that the card names', async () => {
    const other = await a2aAgent(task())
    const { gateway } = await start(task(), { elsewhere: other.url }, { worker })
    expect((await gateway.call({ input })).status).toBe(200)
    expect(other.messages).toHaveLength(1)
    expect(JSON.stringify(other.requests.map(({ headers }) => headers))).not.toContain(SECRET)
    expect(JSON.stringify(gateway.logs)).toContain('gets no headers')
  })
})

it('does not start without the SDK, and gives the command that installs it', async () => {
  const module = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`
  const hooks = module(`export const resolve = (name, context, next) =>
    next(name.startsWith('@a2a-js/') ? 'a2a-is-absent' : name, context)`)
  const register = module(`(await import('node:module')).register(${JSON.stringify(hooks)})`)
  const agents = { worker: { type: 'a2a', url: (await reservePort()).url } }
  const main = join(import.meta.dirname, '../../dist/cli/main.js')
  const args = [main, 'serve', '-c', writeConfig({ agents }, tempFolder()), '-p', '0']
  const { code, stdout, stderr } = await node(['--import', register, ...args]).done
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('npm install @a2a-js/sdk@1')])
})

it("calls another gateway's agent through its A2A bridge", async () => {
  const far = await startPair(hold, {
    bridges: ['a2a'],
  })
  const worker = { type: 'a2a', url: `${far.gateway.url}/a2a/worker` }
  const gateway = await startGateway({ agents: { worker } })
  const id = await gateway.start({ input: { data: { city: 'Oslo' } } })
  await expect.poll(() => far.agent.attempts).toHaveLength(1)
  const attempt = far.agent.attempts[0]!
  expect(attempt.request).toMatchObject({ action: 'work', input: { city: 'Oslo' } })

  const question = { question: 'How many?', schema: { type: 'integer' } }
  attempt.emit('delta', { text: 'Boo' }).emit('delta', { text: 'ked' })
  attempt.emit('input_required', { question_id: 'seats', ...question })
  await sees(gateway, id, 'input_required', question)
  await gateway.answer(id, 2, 'q1-1')
  await sees(far.gateway, attempt.request.paperclip_id, 'answered', { value: 2 })
  attempt.emit('completed', { data: { seats: 2 } })

  const events = await gateway.journal(id)
  expect(events.at(-1)!.payload.data).toMatchObject({ text: 'Booked', data: { seats: 2 } })
  expect(deltas(events)).toEqual(['Booked'])
})
