/** What a caller can rely on, whichever way it came in. */
import { expect, it } from 'vitest'
import type { Gateway } from '../../src/gateway/index.js'
import { jwt, sign } from '../auth/rig.js'
import { envelope, newId, request } from '../support/caller.js'
import { chatWork } from '../support/chat-work.js'
import { startPair, type Config, type Setup } from '../support/gateway.js'
import { checkJournal } from '../support/journal.js'
import { echoOrHold, type Script } from '../support/raw-agent.js'

/** A caller with no SDK. It is closed when the test ends. */
export interface RawCaller {
  /** Sends an envelope, or a string as it is. Does not wait for a reply. */
  send(message: object | string): unknown
  /** Every envelope from the gateway, in order. It grows as they arrive. */
  received: any[]
  /** Drops the connection. */
  leave(): unknown
}

export interface Subject {
  /** Starts what the transport needs for one test, and gives what to add to the configuration. */
  prepare?(): Promise<Config>
  connect(
    gateway: { url: string; config: Config; instance: Gateway },
    token?: string,
  ): Promise<RawCaller>
  /** Whether the gateway can tell that a caller has gone. */
  seesLeaving: boolean
}

/** Adds ways to wait for what a raw caller receives. */
export function listening<Raw extends RawCaller>(raw: Raw) {
  const payloads = (type: string) =>
    raw.received.filter((one) => one.type === type).map(({ payload }) => payload)
  const events = (id: string) => payloads('event').filter((one) => one.paperclip_id === id)
  const until = async (id: string, event: string) => {
    await expect.poll(() => events(id).map((one) => one.event)).toContain(event)
    return events(id)
  }
  /** Waits for the `response` at that position, from 0. */
  const response = async (index = 0) => {
    await expect.poll(() => payloads('response').length).toBeGreaterThan(index)
    return payloads('response')[index]
  }
  const start = (fields: object = {}) => {
    const paperclip_id = newId()
    raw.send(request({ paperclip_id, ...fields }))
    return paperclip_id
  }
  const refusal = async (index = 0) => (await response(index)).metadata
  return { ...raw, payloads, events, until, response, refusal, start }
}

const HOLD = { input: { hold: true } }
const names = (events: any[]) => events.map(({ event }) => event)

export function callerSuite(subject: Subject): void {
  async function start(setup: Setup = {}, script: Script = echoOrHold) {
    const config = { ...(await subject.prepare?.()), ...setup }
    const { agent, gateway } = await startPair(script, config)
    const connect = async (token?: string) =>
      listening(await subject.connect({ ...gateway, config }, token))
    return { agent, gateway, connect }
  }

  async function connected(setup?: Setup, script?: Script) {
    const started = await start(setup, script)
    return { ...started, caller: await started.connect() }
  }

  it('gives a 1.2 request its handshake, then the journal as it is stored', async () => {
    const { caller, gateway } = await connected()
    const input = { text: 'naïve 😀\n"x"' }
    const id = caller.start({ input })
    const events = await caller.until(id, 'completed')
    expect(caller.received[0]).toMatchObject({
      version: '1.2',
      type: 'handshake',
      payload: { paperclip_id: id, status: 'accepted' },
    })
    expect(events.at(-1).payload.data).toEqual(input)
    expect(events).toEqual(await gateway.journal(id))
    expect(caller.received).toHaveLength(events.length + 1)
  })

  it('holds a conversation', async () => {
    const { caller, agent } = await connected({ work: chatWork }, (attempt) =>
      attempt.begin().complete({ text: 'Hi' }),
    )
    const turn = (role: string, content: string) =>
      caller.start({ input: { messages: [{ role, content }] }, meta: { conversation_id: 'c1' } })
    await caller.until(turn('user', 'One'), 'completed')
    turn('assistant', 'Forged')
    expect((await caller.refusal()).code).toBe('invalid_payload')
    await caller.until(turn('user', 'Two'), 'completed')
    const { input, context } = agent.attempts[1]!.request
    expect(input.messages.map(({ content }: any) => content)).toEqual(['One', 'Hi', 'Two'])
    expect(context.session_id).toBe('c1')
  })

  it('names a run that came with no id', async () => {
    const { caller } = await connected()
    caller.send(request())
    await expect.poll(() => caller.payloads('handshake')).toHaveLength(1)
    checkJournal(await caller.until(caller.received[0].payload.paperclip_id, 'completed'))
  })

  it('gives a 1.0 request one response, and a 1.0 refusal', async () => {
    const { caller } = await connected()
    caller.send(request({ input: { a: 1 } }, '1.0'))
    expect(await caller.response()).toMatchObject({ status: 'success', data: { a: 1 } })
    caller.send(request({ action: 'rest' }, '1.0'))
    expect((await caller.refusal(1)).code).toBe('tool_unavailable')
    expect(caller.received.map(({ version }) => version)).toEqual(['1.0', '1.0'])
  })

  it("ends with the agent's failure", async () => {
    const { caller } = await connected({}, (attempt) => attempt.begin().fail({ code: 'no_luck' }))
    const { payload } = (await caller.until(caller.start(), 'failed')).at(-1)
    expect(payload).toMatchObject({ code: 'no_luck', traceback_id: expect.stringMatching(/^tb-/) })
  })

  it('keeps many runs apart, each in order', async () => {
    const { caller } = await connected({}, (attempt) => {
      attempt.begin()
      for (let percent = 0; percent < 20; percent++) attempt.emit('progress', { percent })
      attempt.complete(attempt.request.input)
    })
    const ids = Array.from({ length: 20 }, (_, n) => caller.start({ input: { n } }))
    for (const [n, id] of ids.entries()) {
      const events = await caller.until(id, 'completed')
      checkJournal(events)
      expect(events.at(-1).payload.data).toEqual({ n })
    }
  })

  it.each([
    ['tool_unavailable', { agent_id: 'nobody' }],
    ['invalid_payload', { input: { n: 'one' } }],
  ])('refuses with %s, and names the run', async (code, fields) => {
    const input = { type: 'object', properties: { n: { type: 'number' } } }
    const { caller, agent } = await connected({ work: { input } })
    const paperclip_id = caller.start(fields)
    expect(await caller.refusal()).toMatchObject({ code, paperclip_id })
    expect([caller.received.length, agent.attempts.length]).toEqual([1, 0])
  })

  it.each([
    ['invalid_request', '{"version":'],
    ['invalid_request', '[]'],
    ['invalid_request', request({ surprise: true })],
    ['invalid_request', envelope('describe', {})],
    ['unsupported_version', request({}, '2.0')],
  ])('gives %s for %j, and goes on serving', async (code, message) => {
    const { caller } = await connected()
    caller.send(message)
    expect((await caller.refusal()).code).toBe(code)
    await caller.until(caller.start(), 'completed')
  })

  it('refuses a message past the size limit', async () => {
    const { caller, agent } = await connected({ paperclip: { max_message_bytes: 2_000 } })
    caller.start({ input: { text: 'x'.repeat(2_000) } })
    const { code, error } = await caller.refusal()
    expect([code, agent.attempts.length]).toEqual(['too_large', 0])
    expect(error).toContain('max_message_bytes')
  })

  it('joins a repeated request to its run, and refuses a different one', async () => {
    const { caller, connect, agent } = await connected()
    const paperclip_id = caller.start({ input: { a: 1 } })
    const events = await caller.until(paperclip_id, 'completed')
    const again = await connect()
    again.send(request({ paperclip_id, input: { a: 1 } }))
    expect(await again.until(paperclip_id, 'completed')).toEqual(events)
    again.send(request({ paperclip_id, input: { a: 2 } }))
    expect(await again.refusal()).toMatchObject({ code: 'conflict', paperclip_id })
    expect(agent.attempts).toHaveLength(1)
  })

  it('goes on when its caller leaves, and resumes after the last event seen', async () => {
    const { caller, connect, agent } = await connected()
    const paperclip_id = caller.start(HOLD)
    const seen = await caller.until(paperclip_id, 'started')
    await caller.leave()
    const attempt = (await agent.attempt()).emit('progress', { percent: 50 })
    const back = await connect()
    back.send(envelope('watch', { paperclip_id, after: seen.at(-1).seq }))
    await back.until(paperclip_id, 'progress')
    attempt.complete()
    const rest = await back.until(paperclip_id, 'completed')
    expect(names(rest)).toEqual(['progress', 'completed'])
    checkJournal([...seen, ...rest])
  })

  it('cancels a run, with no reply but its ending', async () => {
    const { caller, agent } = await connected()
    const paperclip_id = caller.start(HOLD)
    await caller.until(paperclip_id, 'started')
    caller.send(envelope('cancel', { paperclip_id, reason: 'Stop pressed' }))
    const events = await caller.until(paperclip_id, 'cancelled')
    expect(events.at(-1).payload).toEqual({ reason: 'Stop pressed' })
    await expect.poll(() => agent.cancels).toHaveLength(1)
    await caller.until(caller.start(), 'completed')
    expect(caller.payloads('response')).toEqual([])
  })

  it('refuses an answer that does not fit, and takes one that does', async () => {
    const { caller, agent } = await connected({}, (one) =>
      one.begin().ask('q1', { type: 'boolean' }),
    )
    const paperclip_id = caller.start()
    const answer = (value: unknown) =>
      caller.send(envelope('answer', { paperclip_id, question_id: 'q1', value }))
    await caller.until(paperclip_id, 'input_required')
    answer('yes')
    expect(await caller.refusal()).toMatchObject({ code: 'invalid_payload', paperclip_id })
    answer(true)
    await expect.poll(() => agent.answers).toMatchObject([{ value: true }])
    ;(await agent.attempt()).complete()
    expect(names(await caller.until(paperclip_id, 'completed'))).toContain('answered')
    expect(caller.payloads('response')).toHaveLength(1)
  })

  it("knows its user by the token, and hides another user's run", async () => {
    const { connect, agent } = await start({ auth: { jwt } })
    const ada = await connect(await sign())
    const paperclip_id = ada.start(HOLD)
    await ada.until(paperclip_id, 'started')
    expect((await agent.attempt()).request.context.user_id).toBe('ada')

    const bob = await connect(await sign({ sub: 'bob' }))
    bob.send(envelope('watch', { paperclip_id }))
    bob.send(envelope('cancel', { paperclip_id }))
    bob.send(envelope('answer', { paperclip_id, question_id: 'q1', value: true }))
    for (const index of [0, 1, 2]) {
      expect(await bob.refusal(index)).toMatchObject({ code: 'unknown_run', paperclip_id })
    }
    expect([bob.received.length, agent.cancels.length]).toEqual([3, 0])
  })

  it.each([
    ['no token', async () => undefined],
    ['a forged token', () => sign({}, 'another-secret-of-more-than-32-bytes')],
    ['an expired token', () => sign({ exp: 1 })],
  ])('runs nothing for %s', async (_, token) => {
    const { connect, agent } = await start({ auth: { jwt } })
    const caller = await connect(await token())
    caller.start()
    expect((await caller.refusal()).code).toBe('unauthorized')
    expect(agent.attempts).toEqual([])
  })

  if (!subject.seesLeaving) return

  it.each([
    ['on_disconnect: cancel', request({ ...HOLD, meta: { on_disconnect: 'cancel' } })],
    ['1.0', request(HOLD, '1.0')],
  ])('cancels a run of %s when its caller leaves', async (_, message) => {
    const { caller, agent, gateway } = await connected()
    caller.send(message)
    const { paperclip_id } = (await agent.attempt()).request
    await caller.leave()
    expect((await gateway.journal(paperclip_id)).at(-1)).toMatchObject({
      event: 'cancelled',
      payload: { reason: 'the caller disconnected' },
    })
  })
}
