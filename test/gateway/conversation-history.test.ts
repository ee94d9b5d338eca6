import { describe, expect, it } from 'vitest'
import {
  assistant,
  messagesOf,
  reply,
  saidIn,
  tool,
  turn,
  turnsOf,
  user,
} from '../support/conversation.js'
import { durablePair, RETRY, step } from '../support/durable-agent.js'
import { startPair, type Setup } from '../support/gateway.js'
import { contractWith, rawAgent, type Script } from '../support/raw-agent.js'

const call = (id: string, input = '{}') => ({
  id,
  type: 'function',
  function: { name: 'find', arguments: input },
})
const result = (tool_call_id: string, content: unknown) => ({ role: 'tool', tool_call_id, content })

const taking = (message: object, list: object = {}) => ({
  input: { type: 'object', properties: { messages: { type: 'array', items: message, ...list } } },
})
const NO_TOOLS = { properties: { role: { enum: ['user', 'assistant'] } } }

/** Plays one turn for each script, and gives the request of the turn after them. */
async function after(scripts: Script[], setup?: Setup) {
  const { agent, gateway } = await startPair(reply, setup)
  for (const [at, script] of scripts.entries()) {
    agent.script = script
    await gateway.call(turn(`m${at}`))
  }
  agent.script = reply
  expect((await gateway.call(turn('next'))).status).toBe(200)
  const { input, context } = agent.attempts.at(-1)!.request
  return { earlier: input.messages.slice(0, -1), omitted: context.omitted_turns, gateway }
}

const withTools: Script = (attempt) => {
  attempt
    .begin()
    .emit('delta', { text: 'Hm', channel: 'reasoning' })
    .emit('delta', { text: 'Checking. ' })
  tool(tool(attempt, 'a', 'running', { input: { id: 7 } }), 'b', 'running')
  tool(tool(attempt, 'b', 'failed', { error: 'No such order' }), 'a', 'completed', {
    output: { ok: true },
  })
  tool(tool(attempt, 'a', 'running'), 'a', 'completed', { output: 'plain' })
  attempt.emit('delta', { text: 'Shipped.' }).complete()
}
const failing =
  (failure?: object): Script =>
  (attempt) =>
    attempt.begin().fail(failure)

describe('history holds', () => {
  it('tool calls with their results, and no reasoning', async () => {
    expect((await after([withTools])).earlier).toEqual([
      user('m0'),
      { ...assistant('Checking. '), tool_calls: [call('a', '{"id":7}'), call('b')] },
      result('a', '{"ok":true}'),
      result('b', 'Error: No such order'),
      { ...assistant(''), tool_calls: [call('a')] },
      result('a', 'plain'),
      assistant('Shipped.'),
    ])
  })

  it('no tool messages for a contract with no place for them', async () => {
    const { earlier, omitted } = await after([withTools], { work: taking(NO_TOOLS) })
    expect([earlier, omitted]).toEqual([[user('m0'), assistant('Checking. Shipped.')], 0])
  })

  it('a result for the call that Stop left open', async () => {
    const { agent, gateway } = await startPair(reply)
    const id = await gateway.start(turn('hold'))
    tool(await agent.attempt(), 'a', 'running')
    await gateway.reaches(id, { last_seq: 2 })
    await gateway.cancel(id)
    await gateway.call(turn('next'))
    expect(messagesOf(agent.attempts[1]!).slice(1, -1)).toEqual([
      { ...assistant(''), tool_calls: [call('a')] },
      result('a', expect.stringContaining('stopped')),
    ])
    expect((await turnsOf(gateway))[0].parts).toMatchObject([{ status: 'failed' }])
  })

  it('the image of a turn that was stopped before its reply, until a turn fails', async () => {
    const { agent, gateway } = await startPair((attempt) => attempt.begin())
    const image = { type: 'image_url', image_url: { url: 'data:image/png;base64,AAEC' } }
    const id = await gateway.start(turn([image]))
    await agent.attempt()
    await gateway.cancel(id)
    agent.script = (attempt) => attempt.begin().fail({ retryable: false })
    await gateway.call(turn('reworded'))
    agent.script = reply
    await gateway.call(turn('again'))
    expect(agent.attempts.slice(1).map((attempt) => messagesOf(attempt)[0])).toEqual([
      user([image]),
      user([{ type: 'text', text: '[An image was sent here, but could not be read.]' }]),
    ])
  })

  it("a failed turn's text, a silent one's result, and nothing that a retry withdrew", async () => {
    const { earlier, gateway } = await after([
      (attempt) => attempt.begin().emit('delta', { text: 'Half' }).fail(),
      (attempt) => attempt.begin().complete({ text: 'Whole' }),
      (attempt) =>
        attempt.request.attempt === 1
          ? tool(attempt.begin().emit('delta', { text: 'Wrong' }), 'a', 'running').fail(RETRY)
          : attempt.begin().emit('delta', { text: 'Right' }).complete(),
      failing(),
    ])
    const replies = ['Half', 'Whole', 'Right'].flatMap((text, at) => [
      user(`m${at}`),
      assistant(text),
    ])
    expect(earlier).toEqual([...replies, user('m3')])
    expect((await turnsOf(gateway))[0].failure).toMatchObject({ code: 'agent_error' })
  })

  it("the same for a backup, in that agent's form", async () => {
    const backup = await rawAgent(reply, contractWith(taking(NO_TOOLS)))
    const setup = { worker: { fallback: ['backup'] }, agents: { backup: backup.config } }
    await after([withTools, failing()], setup)
    expect(backup.attempts.map(messagesOf)).toEqual([
      [user('m0'), assistant('Checking. Shipped.'), user('m1')],
    ])
  })

  it('once, what a durable run restated after a crash', async () => {
    const { agent, gateway, next } = await durablePair()
    const id = await gateway.start(turn('a'))
    const first = (await next(0)).emit('delta', { text: 'Checking.' })
    const inStep = (name: string, fields: object) =>
      first.emit('paperclip_tool', { id: name, name: 'find', ...fields }, { step: name })
    inStep('a', { status: 'running' })
    step(
      inStep('a', { status: 'completed', output: 1 })
        .emit('paperclip_draft', { text: '{"a' })
        .emit('paperclip_draft', { text: '":' }),
      'a',
    )
    inStep('b', { status: 'running' }).cut()
    ;(await next(1)).emit('delta', { text: 'Done.' }).complete()
    const events = await gateway.journal(id)
    const restated = events.slice(events.findIndex(({ event }) => event === 'retrying') + 1, -3)
    expect(restated.map(({ payload }) => payload.text ?? payload.status)).toEqual([
      'Checking.',
      'running',
      'completed',
      '{"a":',
    ])
    await gateway.start(turn('b'))
    expect(messagesOf(await agent.attempt(2)).slice(1, -1)).toEqual([
      { ...assistant('Checking.'), tool_calls: [call('a')] },
      result('a', '1'),
      assistant('Done.'),
    ])
  })
})

describe('the newest whole turns are given, and the rest counted', () => {
  const lastTwo = [user('m2'), assistant('re: m2'), user('m3'), assistant('re: m3')]
  const four = [reply, reply, reply, reply]
  const saying =
    (bytes: number): Script =>
    (attempt) => {
      attempt.begin()
      for (let sent = 0; sent < bytes; sent += 1_000)
        attempt.emit('delta', { text: 'é'.repeat(500) })
      attempt.complete()
    }

  it.each([
    ['history_turns', { worker: { history_turns: 2 } }],
    ['the contract', { work: taking({}, { maxItems: 6 }) }],
  ])('within %s', async (_, setup) => {
    expect(await after(four, setup)).toMatchObject({ earlier: lastTwo, omitted: 2 })
  })

  it('within one message, passing over a turn that could never fit', async () => {
    const paperclip = { max_message_bytes: 20_000 }
    const scripts = [reply, saying(8_000), saying(8_000), saying(30_000), saying(8_000)]
    const { earlier, omitted } = await after(scripts, { paperclip })
    expect(earlier.filter(({ role }) => role === 'user')).toEqual([user('m2'), user('m4')])
    expect(omitted).toBe(3)
  })

  it('and a large history gives its room in the budget back', async () => {
    const { earlier, gateway } = await after([saying(200_000), saying(200_000)])
    expect(earlier).toHaveLength(4)
    const metrics = async () => (await fetch(`${gateway.url}/metrics`)).text()
    await expect.poll(metrics).toContain('paperclip_bytes_in_flight 0\n')
  })
})

describe('one bad turn does not spoil the conversation', () => {
  it.each(['invalid_payload', 'rejected'])('if it was refused as %s', async (code) => {
    const { earlier, omitted } = await after([reply, failing({ code })])
    expect([earlier, omitted]).toEqual([[user('m0'), assistant('re: m0')], 1])
  })

  it('if it makes the agent fail with no reason given', async () => {
    const { agent, gateway } = await startPair((attempt) =>
      JSON.stringify(messagesOf(attempt)).includes('poison')
        ? attempt.begin().fail()
        : reply(attempt),
    )
    const statuses: number[] = []
    for (const text of ['a', 'poison', 'b', 'c', 'd'])
      statuses.push((await gateway.call(turn(text))).status)
    expect(statuses).toEqual([200, 502, 502, 200, 200])
    expect(saidIn(agent.attempts.at(-1)!)).toBe('d')
  })

  it('if its reply does not fit the contract', async () => {
    const work = taking({ properties: { content: { maxLength: 10 } } })
    const long: Script = (attempt) => attempt.begin().complete({ text: 'x'.repeat(11) })
    expect(await after([reply, long], { work })).toMatchObject({
      earlier: [user('m0'), assistant('re: m0')],
      omitted: 1,
    })
  })
})
