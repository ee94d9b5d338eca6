import { expect, it } from 'vitest'
import { startPair } from '../support/gateway.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'

it('starts empty', async () => {
  const { gateway } = await startPair()
  expect((await gateway.get('/runs')).body).toEqual({ runs: [], next_cursor: null })
})

it('pages newest first, undisturbed by new runs, without inputs or responses', async () => {
  const { gateway } = await startPair()
  const ids = []
  for (let n = 0; n < 6; n++) ids.unshift((await gateway.run({ input: { n } })).id)
  const pages = []
  for (let cursor = ''; ;) {
    const { body, text } = await gateway.get(`/runs?limit=2${cursor}`)
    expect(text).not.toMatch(/"input"|"response"/)
    pages.push(body.runs.map((run) => run.paperclip_id))
    if (body.next_cursor === null) break
    cursor = `&cursor=${encodeURIComponent(body.next_cursor)}`
    await gateway.run()
  }
  expect(pages).toEqual([ids.slice(0, 2), ids.slice(2, 4), ids.slice(4)])
})

it('filters', async () => {
  const other = await rawAgent()
  const { gateway } = await startPair(echoOrHold, { agents: { other: other.config } })
  const { id: a } = await gateway.run({ context: { session_id: "s'1" } })
  const { id: b } = await gateway.run({ agent_id: 'other', context: { session_id: "s'1" } })
  const c = await gateway.start({ input: { hold: true } })
  await expect.poll(() => gateway.list('status=running')).toEqual([c])
  for (const [query, ids] of Object.entries({
    'agent_id=worker': [c, a],
    'status=completed': [b, a],
    'status=failed': [],
    "session_id=s'1": [b, a],
    "session_id=s'1&agent_id=other": [b],
    'user_id=local': [c, b, a],
    'user_id=nobody': [],
    'action=work&since=2020-01-01': [c, b, a],
    'action=other': [],
    'until=2020-01-01T00:00:00+01:00': [],
    [`parent_id=${a}`]: [],
  }))
    expect(await gateway.list(query), query).toEqual(ids)
})

it('finds the turns of a conversation, and no other run with its session_id', async () => {
  const { gateway } = await startPair()
  const input = { messages: [{ role: 'user', content: 'Hello' }] }
  const turn = await gateway.start({ input, meta: { conversation_id: 'c1' } })
  const other = await gateway.start({ context: { session_id: 'c1' } })
  expect(await gateway.list('session_id=c1')).toEqual([other, turn])
  expect(await gateway.list('conversation_id=c1')).toEqual([turn])
})

it.each([
  'limit=0',
  'limit=many',
  'status=done',
  'cursor=nonsense',
  'since=yesterday',
  'until=2025-03-01T09:30:00',
  'action=a%00b',
  'conversation_id=a/b',
])('refuses %s', async (query) => {
  const { gateway } = await startPair()
  const reply = await gateway.get(`/runs?${query}`)
  expect(reply).toMatchObject({ status: 400, code: 'invalid_request' })
  expect(reply.metadata.error).toContain(query.split('=')[0])
})

it('refuses by name a filter that it would not apply, and lets a cache-buster pass', async () => {
  const { gateway } = await startPair()
  const { id } = await gateway.run()
  for (const [path, name] of [
    ['/runs?after=2026-01-01', 'query/after is not a known field'],
    ['/runs?agentId=other', 'query/agentId is not a known field (the nearest is "agent_id")'],
    ['/runs?status=failed&status=cancelled', 'query/status may have only one value'],
    ['/events?user_id=ada', 'query/user_id is not a filter of this stream'],
    ['/events?agentId=other', 'query/agentId is not a filter of this stream'],
  ]) {
    const { status, metadata } = await gateway.get(path)
    expect([status, metadata.error]).toEqual([400, expect.stringContaining(name)])
  }
  for (const buster of ['_=1', 't=1766000000', '0.123', 'status=']) {
    expect(await gateway.list(buster)).toEqual([id])
  }
})
