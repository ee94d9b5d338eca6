import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { SignJWT } from 'jose'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { parse } from 'yaml'
import { caller, newId } from '../support/caller.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { reservePort } from '../support/servers.js'
import { filePart, filesAt } from '../support/uploads.js'
import { behavesLikeAnAgent } from './behaviour.js'
import { scriptedModel, type ModelCall } from './openclaw/model.js'
import { EXAMPLE, isInstalled, launchOpenClaw, START_MS, TOKEN } from './openclaw/process.js'
import { SECRET } from './subject.js'

const ready = parse(readFileSync(join(EXAMPLE, 'paperclip.yaml'), 'utf8')).agents.openclaw
const secret = 's'.repeat(32)
const ONE_PIXEL = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
)
const patiently = { timeout: 90_000 }

let model: Awaited<ReturnType<typeof scriptedModel>>
let claw: Awaited<ReturnType<typeof launchOpenClaw>>

const agent = (settings?: object) => ({ ...ready, url: claw.url, token: TOKEN, ...settings })
const start = (settings?: object, rest?: object) =>
  startGateway({ agents: { worker: agent(settings) }, ...rest })

function chat(script: (call: ModelCall, index: number) => unknown, context?: object) {
  const { message, calls } = model.cue(script)
  return { calls, message, fields: { action: 'chat', input: { message }, context } }
}
const says = (text: string, context?: object) => chat((call) => call.say(text).end(), context)
const textIn = (events: any[]) =>
  events.flatMap(({ event, payload }) => (event === 'delta' ? payload.text : [])).join('')

async function proxied() {
  const proxy = await cuttingProxy(claw.url)
  onTestFinished(() => proxy.close())
  return proxy
}

/** A turn whose model has said a word, which the gateway has stored, and has not finished. */
async function midTurn(gateway: ReturnType<typeof caller>) {
  const { fields, calls } = chat((call) => call.say('One'))
  const id = await gateway.start(fields)
  const stored = async () => (await gateway.snapshot(id)).last_seq
  await expect.poll(stored, patiently).toBeGreaterThan(1)
  return { id, call: calls[0]!, calls }
}

async function twoUsers() {
  const { url } = await start({}, { auth: { jwt: { secret } } })
  const user = async (sub: string) => {
    const jwt = new SignJWT({ sub }).setProtectedHeader({ alg: 'HS256' }).setExpirationTime('1h')
    return caller(url, await jwt.sign(Buffer.from(secret)))
  }
  // OpenClaw would take these two names for one.
  return [await user('ann'), await user('Ann')] as const
}

describe.skipIf(!isInstalled())('a real OpenClaw', () => {
  beforeAll(async () => {
    model = await scriptedModel()
    claw = await launchOpenClaw(model.url)
    await claw.ready()
  }, START_MS + 10_000)

  afterAll(async () => {
    await claw?.stop()
    model?.close()
  })

  it('streams a turn with a tool call', async () => {
    const gateway = await start()
    const { fields, calls } = chat((call, index) =>
      index ? call.say('In the').say(' shed.').end() : call.say('I will look.'),
    )
    const stream = await gateway.stream(fields)
    const all = stream.all()
    // The caller has the first words while the model is still at work.
    const heard = () => stream.messages.map(({ envelope }: any) => envelope.payload.event)
    await expect.poll(heard, patiently).toContain('delta')
    calls[0]!.use('read', { path: 'note.txt' })
    const events = await all
    const released = names(events).filter((name) => !name.startsWith('paperclip_'))
    expect(released.join(' ')).toMatch(
      /^started (delta )+tool_call tool_result (delta )+completed$/,
    )
    expect(events.filter(({ event }) => event.startsWith('tool_')).map((e) => e.payload)).toEqual([
      { id: 'use1', name: 'read', args: { path: 'note.txt' } },
      { id: 'use1', name: 'read', is_error: false },
    ])
    const payloads = (name: string) => events.filter((e) => e.event === name).map((e) => e.payload)
    expect(payloads('paperclip_tool')).toEqual([
      { id: 'use1', name: 'read', status: 'running', input: { path: 'note.txt' } },
      { id: 'use1', name: 'read', status: 'completed' },
    ])
    expect((await gateway.get('/usage?by=model')).body.usage).toEqual([
      { key: 'model', runs: 1, input_tokens: 20, output_tokens: 6 },
    ])
    expect(calls[1]!.prompt).toContain('The kettle is in the shed.')
    expect(textIn(events)).toBe('I will look.\n\nIn the shed.')
    expect(events.at(-1).payload.data).toEqual({
      text: 'In the shed.',
      finish_reason: 'stop',
      usage: { prompt_tokens: 20, completion_tokens: 6, total_tokens: 26 },
    })
  })

  it("takes a model server's input, and sends the user's last message", async () => {
    const gateway = await start()
    const { message, calls } = says('Yes')
    const ask = (...messages: object[]) =>
      gateway.call({ action: 'chat', input: { messages, temperature: 0 } })
    const last = { role: 'user', content: [{ type: 'text', text: message }] }
    expect((await ask({ role: 'user', content: 'earlier-words' }, last)).data.text).toBe('Yes')
    expect(calls[0]!.prompt).not.toContain('earlier-words')
    expect((await ask({ role: 'system', content: 'Be brief.' })).code).toBe('invalid_payload')
  })

  it('gives turns ten minutes, and offers only the tools that are listed', async () => {
    const gateway = await start({ tools: ['session_status'] })
    const [{ actions }] = (await gateway.get('/agents')).body.agents
    expect(Object.keys(actions)).toEqual(['chat', 'session_status'])
    expect(actions.chat.timeout_ms).toBe(600_000)
    expect((await gateway.call({ action: 'sessions_list' })).code).toBe('tool_unavailable')
  })

  it("maps a tool's failures", async () => {
    const gateway = await start({ tools: ['sessions_list', 'sessions_history', 'exec'] })
    const bad = await gateway.call({ action: 'sessions_list', input: { limit: -1 } })
    expect([bad.code, bad.metadata.error]).toEqual([
      'invalid_payload',
      expect.stringMatching(/limit/),
    ])
    expect((await gateway.call({ action: 'exec' })).code).toBe('tool_unavailable')
    const large = { search: 'x'.repeat(3_000_000) }
    expect((await gateway.call({ action: 'sessions_list', input: large })).code).toBe(
      'invalid_payload',
    )
  })

  it('keeps a session for each user and session_id, whatever the caller sends', async () => {
    const [ann, other] = await twoUsers()
    const context = { session_id: 'one' }
    await ann.call(says('plum-crumble', context).fields)
    const shown = async (user: typeof ann, context?: object, input?: object) => {
      const { fields, calls } = says('Fine', context)
      expect((await user.call({ ...fields, input: { ...fields.input, ...input } })).status).toBe(
        200,
      )
      return calls[0]!.prompt
    }
    const { data } = await ann.call({ action: 'session_status', context })
    const { sessionKey } = data.details
    expect(sessionKey).toMatch(/:paperclip:[0-9a-f]{64}$/)

    expect(await shown(ann, context)).toContain('plum-crumble')
    expect(await shown(ann, { session_id: 'ONE' })).not.toContain('plum-crumble')
    expect(await shown(ann)).not.toContain('plum-crumble')
    const forged = { ...context, user_id: 'ann', sessionKey }
    expect(await shown(other, forged, { sessionKey })).not.toContain('plum-crumble')

    const history = { action: 'sessions_history', input: { sessionKey }, context }
    expect((await ann.call(history)).data.text).toContain('plum-crumble')
    expect((await other.call(history)).code).toBe('forbidden')
    expect((await other.call({ ...history, action: 'session_status' })).body.payload.status).toBe(
      'error',
    )
    const listed = await other.call({ action: 'sessions_list', context })
    expect(listed.data.details.count).toBe(1)
    expect(listed.text).not.toContain(sessionKey)

    const asksAgent = chat(
      (call, index) =>
        index ? call.say('No').end() : call.use('sessions_history', { sessionKey }),
      context,
    )
    await other.call(asksAgent.fields)
    expect(asksAgent.calls[1]!.prompt).toContain('forbidden')
    expect(asksAgent.calls[1]!.prompt).not.toContain('plum-crumble')
  })

  describe('in a conversation', () => {
    const KETTLE = 'The kettle is in the shed.'
    const fieldsOf = (content: string, meta?: object) => ({
      action: 'chat',
      input: { messages: [{ role: 'user', content }] },
      meta: { conversation_id: 'c1', ...meta },
    })

    it('shows its model an uploaded image, and fails only the turn of another kind of file', async () => {
      const gateway = await start()
      const files = filesAt(gateway)
      const say = (file: object, text: string) =>
        gateway.call({
          ...fieldsOf(''),
          input: {
            messages: [{ role: 'user', content: [filePart(file), { type: 'text', text }] }],
          },
        })
      const archive = await files.upload('PK', 'a.zip', 'application/zip')
      expect((await say(archive, 'Open this')).code).toBe('invalid_payload')
      const { message, calls } = says('A dot')
      const reply = await say(await files.upload(ONE_PIXEL, 'dot.png', 'image/png'), message)
      expect(reply.data?.text, reply.text).toBe('A dot')
      expect(calls[0]!.prompt).toContain('"url":"data:image/')
    })

    /** Gives the turn's id, and which of the fruits the model was shown, once for each time. */
    async function turn(
      user: ReturnType<typeof caller>,
      word: string,
      meta?: object,
      id = newId(),
    ) {
      const { message, calls } = says(`${word}-pie`)
      const reply = await user.call({
        ...fieldsOf(`${word}-jam ${message}`, meta),
        paperclip_id: id,
      })
      expect(reply.status, reply.text).toBe(200)
      const { prompt } = calls[0]!
      return {
        id,
        prompt,
        shown: prompt.match(/(plum|fig|pear|lime|kiwi|date)-(jam|pie)/g)!.join(' '),
      }
    }

    it('goes on in its session, and carries a branch or a stopped turn into a new one', async () => {
      const gateway = await start()
      const reads = chat((call, index) =>
        index ? call.say('Read.').end() : call.use('read', { path: 'note.txt' }),
      )
      await gateway.call(fieldsOf(reads.message))
      const plum = await turn(gateway, 'plum')
      const fig = await turn(gateway, 'fig')
      // Only OpenClaw's own session has what the tool gave.
      expect([fig.shown, fig.prompt]).toEqual([
        'plum-jam plum-pie fig-jam',
        expect.stringContaining(KETTLE),
      ])

      const edited = await turn(gateway, 'pear', { follows: plum.id })
      expect(edited.shown).toBe('plum-jam plum-pie pear-jam')
      expect(edited.prompt).toMatch(/note\.txt.*was called.*Read\./)

      const hangs = chat((call, index) =>
        index ? call.say('lime-pie') : call.use('read', { path: 'absent.txt' }),
      )
      const stream = await gateway.stream(fieldsOf(`lime-jam ${hangs.message}`))
      await expect.poll(() => textIn(stream.events), patiently).toBe('lime-pie')
      const { paperclip_id } = stream.events[0]
      await gateway.cancel(paperclip_id)
      const tools = (await stream.all()).filter(({ event }) => event === 'paperclip_tool')
      expect(tools.map(({ payload }) => payload.status)).toEqual(['running', 'failed'])
      expect((await gateway.snapshot(paperclip_id)).usage.output_tokens).toBe(3)
      expect((await turn(gateway, 'kiwi')).shown).toBe(
        'plum-jam plum-pie pear-jam pear-pie lime-jam lime-pie kiwi-jam',
      )
    })

    it("recalls no other user's turn, and none that was deleted", async () => {
      const [ann, other] = await twoUsers()
      const first = await turn(ann, 'plum')
      expect((await turn(other, 'fig')).shown).toBe('fig-jam')
      const second = await turn(ann, 'pear')
      expect(second.shown).toBe('plum-jam plum-pie pear-jam')

      await ann.delete(`/runs/${second.id}`)
      expect((await turn(ann, 'lime')).shown).toBe('plum-jam plum-pie lime-jam')
      await ann.delete('/conversations/c1')
      expect((await turn(ann, 'kiwi', {}, first.id)).shown).toBe('kiwi-jam')
      expect((await turn(ann, 'date')).shown).toBe('kiwi-jam kiwi-pie date-jam')
    })
  })

  it('keeps concurrent turns apart, and its token from callers', async () => {
    const gateway = await start()
    const leak = chat((call, index) =>
      index
        ? call
            .say(`It is ${TOKEN.slice(0, 9)}`)
            .say(`${TOKEN.slice(9)}, Z`)
            .end()
        : call.use('read', { path: TOKEN }),
    )
    const [leaky, plain] = await Promise.all([
      gateway.run(leak.fields),
      gateway.run(says('Other').fields),
    ])
    expect(textIn(plain.events)).toBe('Other')
    expect([leaky.data.text, textIn(leaky.events)]).toEqual(Array(2).fill('It is [redacted], Z'))
    expect(JSON.stringify([leaky.events, gateway.logs])).not.toContain(TOKEN)
  })

  it("closes the model's connection on a cancel, even one made while cut off", async () => {
    const proxy = await proxied()
    const gateway = await start({ url: proxy.url })
    const { id, call } = await midTurn(gateway)
    proxy.down()
    await gateway.cancel(id)
    expect(names(await gateway.journal(id)).at(-1)).toBe('cancelled')
    expect(call.dropped).toBe(false)
    proxy.up()
    await expect.poll(() => call.dropped).toBe(true)
  })

  it('streams on after a reconnect, and can still cancel', async () => {
    const proxy = await proxied()
    const gateway = await start({ url: proxy.url })
    const { id, call } = await midTurn(gateway)
    proxy.cut()
    const speak = async () => (call.say(' more'), (await gateway.snapshot(id)).last_seq)
    await expect.poll(() => proxy.requests).toHaveLength(2)
    const before = await speak()
    await expect.poll(speak, { interval: 200 }).toBeGreaterThan(before)
    await gateway.cancel(id)
    await expect.poll(() => call.dropped).toBe(true)
    expect(textIn(await gateway.journal(id))).toMatch(/^One( more)+$/)
  })

  it('stops a turn when the gateway stops', async () => {
    const gateway = await start()
    const { call } = await midTurn(gateway)
    await gateway.instance.close()
    await expect.poll(() => call.dropped).toBe(true)
  })

  it('finishes a turn across a broken connection, with none of its text lost', async () => {
    const proxy = await proxied()
    const gateway = await start({ url: proxy.url })
    const { id, call, calls } = await midTurn(gateway)
    const rest = ' and two'.repeat(2_000)
    proxy.down()
    call.say(rest).end()
    proxy.up()
    const events = await gateway.journal(id)
    expect(events.at(-1)).toMatchObject({ event: 'completed', attempt: 1 })
    expect(events.at(-1).payload.data.text).toBe(`One${rest}`)
    expect(textIn(events)).toBe(`One${rest}`)
    expect(calls).toHaveLength(1)
  })

  it('retries a failing model only if no tool has run', async () => {
    const gateway = await start()
    const flaky = chat((call, index) => (index ? call.say('Back').end() : call.refuse(500, SECRET)))
    const late = chat((call, index) =>
      index ? call.refuse(500, SECRET) : call.use('read', { path: 'note.txt' }),
    )
    const [mended, failed] = await Promise.all([
      gateway.run(flaky.fields),
      gateway.run(late.fields),
    ])
    expect([mended.data.text, mended.events.at(-1).attempt]).toEqual(['Back', 2])
    expect([failed.code, failed.events.at(-1).attempt]).toEqual(['agent_error', 1])
    expect(JSON.stringify([mended.events, failed.events])).not.toContain(SECRET)
  })

  it('reports a truncated reply, an empty one, and a command for administrators', async () => {
    const gateway = await start()
    const [cut, empty, reset] = await Promise.all([
      gateway.call(chat((call) => call.say('Half').end('length')).fields),
      gateway.call(chat((call) => call.end()).fields),
      gateway.call({ action: 'chat', input: { message: '/reset' } }),
    ])
    expect(cut.body.payload).toMatchObject({ status: 'partial', data: { text: 'Half' } })
    expect([empty.code, reset.code]).toEqual(['llm_empty_response', 'forbidden'])
  })

  it('names a wrong token, and does not keep trying it', async () => {
    const proxy = await proxied()
    const gateway = await start({ url: proxy.url, token: 'not-the-token' })
    for (const fields of [says('Hi').fields, { action: 'sessions_list' }]) {
      const { status, metadata, text } = await gateway.call(fields)
      expect([status, metadata.code, metadata.retryable]).toEqual([502, 'rejected', false])
      expect(metadata.error).toMatch(/refused its token.*gateway\.auth\.token/)
      expect(text + JSON.stringify(gateway.logs)).not.toContain('not-the-token')
    }
    expect(proxy.requests).toHaveLength(1)
  })

  behavesLikeAnAgent({
    name: 'openclaw',
    async start() {
      const proxy = await proxied()
      const turns = {
        succeed: says('Done'),
        stream: chat(async (call) => {
          for (const word of 'a model writes one word at a time'.split(' '))
            await sleep(100, call.say(`${word} `))
          call.end()
        }),
        fail: chat((call) => call.refuse(400, SECRET)),
        hang: chat(() => {}),
      }
      return {
        config: agent({ url: proxy.url }),
        absent: agent({ url: (await reservePort()).url }),
        invalid: { action: 'chat', input: { message: 7 } },
        request(behaviour) {
          if (behaviour !== 'break') return turns[behaviour].fields
          // A turn outlives its connection, so it is a tool that breaks.
          proxy.loseReplies(2)
          return { action: 'sessions_list', input: {} }
        },
        counts() {
          const calls = Object.values(turns).flatMap((turn) => turn.calls)
          const tools = proxy.requests.filter((line) => line.startsWith('POST'))
          const stopped = calls.filter((call) => call.dropped)
          return { begun: calls.length + tools.length, stopped: stopped.length }
        },
      }
    },
  })

  // Last, because it stops the one OpenClaw.
  describe('once stopped', () => {
    it('interrupts its turn, and is then unreachable', async () => {
      const gateway = await start()
      const { id } = await midTurn(gateway)
      await claw.stop()
      expect((await gateway.journal(id)).at(-1).payload.code).toBe('interrupted')
      const { status, metadata } = await gateway.call(says('Hi').fields)
      expect([status, metadata.code]).toEqual([502, 'agent_unreachable'])
      expect(metadata.error).toContain('Check that OpenClaw is running')
    })
  })
})
