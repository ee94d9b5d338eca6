import { describe, expect, it } from 'vitest'
import { caller, newId } from '../support/caller.js'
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
import { spawnGateway } from '../support/gateway-process.js'
import { onSharedStore, startGateway, startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { rawAgent, resumableContract } from '../support/raw-agent.js'
import { storedIn } from '../support/stored.js'

const ids = (turns: any[]) => turns.map(({ paperclip_id }) => paperclip_id)
const said = (turns: any[]) => turns.map(({ messages }) => messages[0]?.content)
const STREAM = { accept: 'text/event-stream' }

describe('a turn', () => {
  it('shows what was sent, and the reply in order', async () => {
    const { agent, gateway } = await startPair(reply)
    const id = await gateway.start(turn('hold  on,\n please', {}, { context: { session_id: 'x' } }))
    const attempt = await agent.attempt()
    expect(attempt.request.context).toMatchObject({
      session_id: 'c1',
      omitted_turns: 0,
      branch_id: id,
    })
    attempt.emit('delta', { text: 'Hm', channel: 'reasoning' }).emit('delta', { text: 'Check' })
    tool(attempt.emit('delta', { text: 'ing.' }), 't1', 'running', { input: { id: 7 } })
    await gateway.reaches(id, { last_seq: 5, session_id: 'c1', conversation_id: 'c1' })
    const parts = [
      { type: 'reasoning', text: 'Hm' },
      { type: 'text', text: 'Checking.' },
      { type: 'tool', id: 't1', name: 'find', status: 'running', input: { id: 7 } },
    ]
    const live = { paperclip_id: id, messages: [user('hold  on,\n please')], alternatives: [id] }
    expect(await turnsOf(gateway)).toEqual([{ ...live, status: 'running', last_seq: 5, parts }])

    const usage = { input_tokens: 3, output_tokens: 4 }
    tool(attempt, 't1', 'completed', { output: null }).emit('delta', { text: 'Shipped.' })
    attempt.emit('paperclip_usage', usage).complete({ text: 'Other words' })
    await gateway.journal(id)
    const all = [
      ...parts.slice(0, 2),
      { ...parts[2], status: 'completed', output: null },
      { type: 'text', text: 'Shipped.' },
    ]
    expect(await turnsOf(gateway)).toEqual([
      { ...live, status: 'completed', last_seq: 9, parts: all, usage },
    ])
    expect((await gateway.get('/conversations')).body).toEqual({
      conversations: [
        {
          conversation_id: 'c1',
          title: 'hold on, please',
          updated_at: (await gateway.snapshot(id)).created_at,
        },
      ],
      next_cursor: null,
    })
  })

  it('that is sent twice at once is one turn', async () => {
    const { agent, gateway } = await startPair(reply)
    const again = turn('a', { on_busy: 'reject' }, { paperclip_id: newId() })
    const replies = await Promise.all([1, 2, 3].map(() => gateway.call(again)))
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 200])
    expect(agent.attempts).toHaveLength(1)
    expect(await turnsOf(gateway)).toHaveLength(1)
  })

  it('is never answered from the cache', async () => {
    const worker = { fallback: ['cache'], idempotent: true }
    const { agent, gateway } = await startPair(reply, { worker })
    await gateway.call(turn('yes'))
    agent.script = (attempt) => attempt.begin().fail()
    expect((await gateway.call(turn('yes'))).code).toBe('agent_error')
  })
})

describe('bad input is refused by name, and changes nothing', () => {
  const withMessages = (messages: unknown) => ({ ...turn(''), input: { messages } })

  it('in a request', async () => {
    const { agent, gateway } = await startPair(reply)
    await gateway.call(turn('a'))
    const other = (await gateway.run(turn('b', { conversation_id: 'c2' }))).id
    const read = async () => [await turnsOf(gateway), (await gateway.get('/conversations')).body]
    const before = await read()
    const cases: [object, string, RegExp][] = [
      ...['assistant', 'tool', 'system'].map(
        (role) =>
          [
            withMessages([user('x'), { role, content: 'x' }]),
            'invalid_payload',
            new RegExp(`messages/1/role must be "user", not "${role}"`),
          ] as any,
      ),
      [withMessages([null]), 'invalid_payload', /messages\/0\/role/],
      [withMessages([]), 'invalid_payload', /input\/messages must list/],
      [withMessages(undefined), 'invalid_payload', /input\/messages must list/],
      [turn('x', { follows: other }), 'invalid_request', /follows names pc-.*no turn of/],
      [turn('x', { follows: other, conversation_id: 'c3' }), 'invalid_request', /follows/],
      [turn('x', { conversation_id: 'a/b' }), 'invalid_request', /conversation_id/],
      [turn('x', { on_busy: 'wait' }), 'invalid_request', /on_busy/],
      [{ meta: { follows: null } }, 'invalid_request', /follows is for a turn/],
    ]
    for (const [fields, code, error] of cases)
      expect((await gateway.call(fields)).metadata).toMatchObject({
        code,
        error: expect.stringMatching(error),
      })
    expect(await read()).toEqual(before)
    expect(agent.attempts).toHaveLength(2)
  })

  it('for an action with no messages', async () => {
    const work = { input: { type: 'object', properties: { text: { type: 'string' } } } }
    const { gateway } = await startPair(reply, { work })
    expect((await gateway.call(turn('a'))).metadata.error).toMatch(
      /messages is not in the input of "work"/,
    )
    expect((await gateway.get('/conversations/c1')).status).toBe(404)
  })

  it('from an agent', async () => {
    const { agent, gateway } = await startPair(reply, { worker: { may_call: ['worker'] } })
    await gateway.start(turn('hold'))
    const inside = caller(gateway.url, (await agent.attempt()).request.context.scope_token)
    expect((await inside.call(turn('a'))).code).toBe('forbidden')
  })

  it('in a query', async () => {
    const { gateway } = await startPair(reply)
    await gateway.call(turn('a'))
    for (const path of ['?cursor=x', '?title=a', '/c1?cursor=2', '/c1?cursor=x', '/c1?limit=0'])
      expect((await gateway.get(`/conversations${path}`)).code, path).toBe('invalid_request')
    for (const path of [`/c1?through=${newId()}`, '/c1?through=%00', '/c2', '/%00'])
      expect((await gateway.get(`/conversations${path}`)).status, path).toBe(404)
  })
})

describe('while a turn is live', () => {
  it('the next waits with its clock stopped, and sees the whole reply', async () => {
    const { agent, gateway } = await startPair(reply)
    await gateway.start(turn('hold'))
    const first = (await agent.attempt()).emit('delta', { text: 'Half' })
    const stream = await gateway.stream(turn('b', { timeout_ms: 1_500 }))
    await stream.until('queued')
    expect(stream.messages[0]!.envelope.payload.status).toBe('deferred')
    await gateway.call(turn('elsewhere', { conversation_id: 'c2' }))
    await new Promise((resolve) => setTimeout(resolve, 1_600))
    first.emit('delta', { text: ' and whole.' }).complete()
    const events = await stream.all()
    expect(names(events)).toEqual(['queued', 'started', 'delta', 'completed'])
    expect(events.at(-1).attempt).toBe(1)
    expect(messagesOf(await agent.attempt(2))).toEqual([
      user('hold'),
      assistant('Half and whole.'),
      user('b'),
    ])
  })

  it('cancelling one that waits does not let the next past the live one', async () => {
    const { agent, gateway } = await startPair(reply)
    await gateway.start(turn('hold'))
    await agent.attempt()
    const [second, third] = [await gateway.start(turn('b')), await gateway.start(turn('c'))]
    await gateway.cancel(second)
    await gateway.call(turn('elsewhere', { conversation_id: 'c2' }))
    expect(agent.attempts.map(saidIn)).toEqual(['hold', 'elsewhere'])
    agent.attempts[0]!.complete()
    await gateway.journal(third)
    expect(messagesOf(agent.attempts[2]!)).toEqual(['hold', 'b', 'c'].map(user))
  })

  it('reject is a conflict, and interrupt cancels every live turn', async () => {
    const { agent, gateway } = await startPair(reply)
    const first = await gateway.start(turn('hold'))
    ;(await agent.attempt()).emit('delta', { text: 'Half' })
    await gateway.reaches(first, { last_seq: 2 })
    expect((await gateway.call(turn('no', { on_busy: 'reject' }))).code).toBe('conflict')
    await gateway.start(turn('b'))
    expect((await gateway.call(turn('c', { on_busy: 'interrupt' }))).status).toBe(200)
    expect((await turnsOf(gateway)).map(({ status }) => status)).toEqual([
      'cancelled',
      'cancelled',
      'completed',
    ])
    expect(agent.attempts.map(messagesOf)[1]).toEqual([
      user('hold'),
      assistant('Half'),
      user('b'),
      user('c'),
    ])
    expect((await gateway.call(turn('d', { on_busy: 'reject' }))).status).toBe(200)
  })

  it('turns sent at once make one line, in the order stored', async () => {
    const agent = await rawAgent(reply)
    const config = { agents: { worker: agent.config } }
    const one = await startGateway(config)
    const gateways = [one, onSharedStore ? await startGateway(config, one.folder) : one]
    const texts = Array.from({ length: 12 }, (_, at) => `m${at}`)
    await Promise.all(texts.map((text, at) => gateways[at % 2]!.call(turn(text))))
    const order = said(await turnsOf(one))
    expect([...order].sort()).toEqual([...texts].sort())
    const line = order.flatMap((text) => [user(text), assistant(`re: ${text}`)])
    expect(agent.attempts.map(messagesOf)).toEqual(order.map((_, at) => line.slice(0, 2 * at + 1)))
  })

  it("a gateway's death loses neither it nor the turn that waits", async () => {
    const agent = await rawAgent(reply, resumableContract())
    const gateway = await spawnGateway({ agents: { worker: agent.config } })
    const first = await gateway.start(turn('hold'))
    ;(await agent.attempt()).emit('delta', { text: 'Half' })
    await gateway.reaches(first, { last_seq: 2 })
    const second = await gateway.start(turn('b'))
    const next = await gateway.crashAndRestart()
    ;(await agent.attempt(1)).emit('delta', { text: ' and whole.' }).complete()
    await next.journal(second)
    expect(messagesOf(agent.attempts[2]!)).toEqual([
      user('hold'),
      assistant('Half and whole.'),
      user('b'),
    ])
  })
})

describe('branches and pages', () => {
  it('an edit begins a branch, and either can be read and carried on', async () => {
    const { agent, gateway } = await startPair(reply)
    const say = async (text: string, meta?: object) => (await gateway.run(turn(text, meta))).id
    const [a, b, c] = [await say('a'), await say('b'), await say('c')]
    const [b2, d] = [await say('b2', { follows: a }), await say('d')]
    expect(messagesOf(agent.attempts[3]!)).toEqual([user('a'), assistant('re: a'), user('b2')])
    expect(await turnsOf(gateway)).toMatchObject([
      { paperclip_id: a, alternatives: [a] },
      { paperclip_id: b2, alternatives: [b, b2] },
      { paperclip_id: d, alternatives: [d] },
    ])
    expect(ids(await turnsOf(gateway, `through=${b}`))).toEqual([a, b, c])

    const [e, fresh] = [await say('e', { follows: c }), await say('fresh', { follows: null })]
    expect(ids(await turnsOf(gateway, `through=${a}`))).toEqual([a, b, c, e])
    expect(await turnsOf(gateway)).toMatchObject([
      { paperclip_id: fresh, alternatives: [a, fresh] },
    ])
    expect(agent.attempts.map(({ request }) => request.context.branch_id)).toEqual([
      a,
      a,
      a,
      b2,
      b2,
      e,
      fresh,
    ])

    const page = async (query: string) =>
      (await gateway.get(`/conversations/c1?limit=3&${query}`)).body
    const last = await page(`through=${b}`)
    expect(last.turns).toMatchObject([
      { alternatives: [b, b2] },
      { paperclip_id: c },
      { paperclip_id: e },
    ])
    expect(await page(`through=${b}&cursor=${last.next_cursor}`)).toMatchObject({
      turns: [{ paperclip_id: a, alternatives: [a, fresh] }],
      next_cursor: null,
    })
  })

  it('a page of large turns ends early', async () => {
    const { gateway } = await startPair(reply)
    for (const letter of 'abc') await gateway.call(turn(letter.repeat(600_000)))
    const { turns, next_cursor } = (await gateway.get('/conversations/c1')).body
    expect(said(turns).map((text) => text[0])).toEqual(['b', 'c'])
    expect(await turnsOf(gateway, `cursor=${next_cursor}`)).toHaveLength(1)
  })

  it('the list has the latest first, and a stream names each change', async () => {
    const { gateway } = await startPair(reply)
    const changes = await gateway.watch('/conversations', STREAM)
    for (const conversation_id of ['x', 'y', 'z', 'x']) {
      await gateway.call(turn('😀'.repeat(100), { conversation_id }))
      await new Promise((resolve) => setTimeout(resolve, 2))
    }
    const first = (await gateway.get('/conversations?limit=2')).body
    expect(first.conversations).toMatchObject([
      { conversation_id: 'x', title: '😀'.repeat(80) },
      { conversation_id: 'z' },
    ])
    expect(
      (await gateway.get(`/conversations?cursor=${encodeURIComponent(first.next_cursor)}`)).body,
    ).toMatchObject({
      conversations: [{ conversation_id: 'y' }],
      next_cursor: null,
    })
    await gateway.delete('/conversations/y')
    await expect
      .poll(() =>
        changes.messages.flatMap(({ envelope }) => envelope.payload.conversation_id ?? []),
      )
      .toEqual(['x', 'y', 'z', 'x', 'y'])
  })
})

describe('keeping and erasing', () => {
  it('retention takes the runs, and no turn', async () => {
    const paperclip = { retention_ms: 0, cleanup_interval_ms: 5 }
    const { agent, gateway } = await startPair(reply, { paperclip })
    const sent: string[] = []
    for (const text of 'abcde') sent.push(await gateway.start(turn(text)))
    await expect.poll(() => gateway.list()).toEqual([])
    expect(await turnsOf(gateway)).toMatchObject(
      [...'abcde'].map((text) => ({ status: 'completed', parts: [{ text: `re: ${text}` }] })),
    )
    expect((await gateway.call(turn('a', {}, { paperclip_id: sent[0] }))).code).toBe('conflict')
    await gateway.start(turn('f', { follows: sent[1] }))
    expect(messagesOf(await agent.attempt(5))).toHaveLength(5)
  })

  it('conversation_retention_ms takes one whose turns have all ended', async () => {
    const paperclip = { conversation_retention_ms: 1, cleanup_interval_ms: 5 }
    const { gateway } = await startPair(reply, { paperclip })
    const live = await gateway.start(turn('hold'))
    await gateway.start(turn('a', { conversation_id: 'over' }))
    await expect.poll(async () => (await gateway.get('/conversations/over')).status).toBe(404)
    expect(await gateway.list()).toEqual([live])
    expect(await turnsOf(gateway)).toHaveLength(1)
  })

  it.each(['/conversations/c1', '/runs?user_id=local'])(
    'DELETE %s cancels, and leaves no trace',
    async (path) => {
      const { agent, gateway } = await startPair(reply)
      await gateway.call(turn('SECRET one'))
      await gateway.start(turn('hold SECRET'))
      await gateway.start(turn('SECRET three'))
      await agent.attempt(1)
      expect((await gateway.delete(path)).status).toBe(204)
      await expect.poll(() => agent.cancels).toHaveLength(1)
      expect(await gateway.list()).toEqual([])
      expect((await gateway.delete('/conversations/c1')).status).toBe(404)
      await gateway.call(turn('anew'))
      expect(agent.attempts.slice(2).map(messagesOf)).toEqual([[user('anew')]])
      await gateway.instance.close()
      expect(await storedIn(gateway.folder)).not.toContain('SECRET')
    },
  )

  it("deleting a turn's run empties the turn, and lets the next one go", async () => {
    const { agent, gateway } = await startPair(reply, { worker: { max_concurrent: 1 } })
    const first = (await gateway.run(turn('SECRET'))).id
    await gateway.call(turn('b', { follows: null }))
    const live = await gateway.start(turn('hold SECRET'))
    await agent.attempt(2)
    // The next turn is let go before the deletion is over, so this keeps it from the slot until then.
    await gateway.start(turn('hold the slot', { conversation_id: 'c2' }))
    const last = await gateway.start(turn('d'))
    for (const id of [first, live]) await gateway.delete(`/runs/${id}`)
    ;(await agent.attempt(3)).complete()
    await gateway.journal(last)
    expect(said(await turnsOf(gateway))).toEqual(['b', undefined, 'd'])
    expect(messagesOf(agent.attempts.at(-1)!)).toEqual([user('b'), assistant('re: b'), user('d')])
    await gateway.instance.close()
    expect(await storedIn(gateway.folder)).not.toContain('SECRET')
  })
})
