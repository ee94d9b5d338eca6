import { describe, expect, it } from 'vitest'
import { caller, newId, request } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { checkJournal, names } from '../support/journal.js'
import { contractWith, echo, hold } from '../support/raw-agent.js'

const MODES = [{}, { accept: 'text/event-stream' }, { prefer: 'respond-async' }]

describe('a waiting call', () => {
  it.each(['1.0', '1.2'])('in %s gets one response', async (version) => {
    const { gateway } = await startPair()
    const reply = await gateway.post(request({ input: { a: 1 } }, version))
    expect(reply.status).toBe(200)
    expect(reply.body).toEqual({
      version,
      type: 'response',
      payload: {
        data: { a: 1 },
        status: 'success',
        metadata: {
          agent_version: '1.0.0',
          execution_time_ms: expect.any(Number),
          paperclip_id: expect.stringMatching(/^pc-[0-9a-f-]{36}$/),
        },
      },
    })
  })

  it('is all that 1.0 knows, whatever its headers ask', async () => {
    const { gateway } = await startPair()
    for (const headers of MODES) {
      const reply = await gateway.post(request({}, '1.0'), headers)
      expect(reply).toMatchObject({ status: 200, body: { version: '1.0', type: 'response' } })
    }
  })

  it('carries a partial result and the metadata of the agent', async () => {
    const { gateway } = await startPair((attempt) =>
      attempt.begin().complete({ pages: 1 }, { status: 'partial', metadata: { tokens: 7 } }),
    )
    const { status, body } = await gateway.call()
    expect(status).toBe(200)
    expect(body.payload).toMatchObject({ status: 'partial', metadata: { tokens: 7 } })
  })

  it('reaches the agent with its id, attempt, time left and configured headers', async () => {
    const { gateway, agent } = await startPair(echo, { worker: { headers: { 'x-key': 'k' } } })
    const { id } = await gateway.run()
    const { request, headers } = agent.attempts[0]
    expect(request).toMatchObject({ paperclip_id: id, action: 'work', attempt: 1 })
    expect(request.input).toEqual({})
    expect(request.meta.timeout_ms).toBeGreaterThan(0)
    expect(headers).toMatchObject({ 'paperclip-id': id, 'x-key': 'k' })
  })
})

describe('a streaming call', () => {
  it('gets the handshake, then each event as it happens', async () => {
    const { gateway, agent } = await startPair(hold)
    const paperclip_id = newId()
    const stream = await gateway.stream({ paperclip_id })
    const attempt = await agent.attempt()
    attempt.emit('progress', { percent: 40 }, { timestamp: '1999-01-01T00:00:00.000Z' })
    const progress = await stream.until('progress')
    expect(progress).toMatchObject({ paperclip_id, payload: { percent: 40 }, seq: 2, attempt: 1 })
    expect(progress.timestamp).not.toMatch(/^1999/)
    attempt.complete({ done: true })

    const events = checkJournal(await stream.all())
    expect(events[0]).toMatchObject({ event: 'started', payload: {} })
    expect(events[2].payload).toMatchObject({
      data: { done: true },
      status: 'success',
      metadata: { paperclip_id },
    })
    expect(stream.messages[0].envelope).toEqual({
      version: '1.2',
      type: 'handshake',
      payload: { paperclip_id, status: 'accepted', timestamp: expect.any(String), version: 'v1.2' },
    })
    expect(stream.messages.map(({ id }) => id)).toEqual([undefined, '1', '2', '3'])
    expect(stream.messages.filter(({ event }) => event)).toEqual([])
    expect(await gateway.journal(paperclip_id)).toEqual(events)
  })

  it('gets comments while the agent is quiet', async () => {
    const { gateway } = await startPair(hold, { server: { heartbeat_ms: 50 } })
    const stream = await gateway.stream()
    await expect.poll(() => stream.comments.length).toBeGreaterThan(2)
  })

  it('shows queued when the agent defers', async () => {
    const { gateway } = await startPair((attempt) =>
      attempt.handshake('deferred').emit('started').complete(),
    )
    const events = await (await gateway.stream()).all()
    expect(names(events)).toEqual(['queued', 'started', 'completed'])
  })
})

it('an async call gets 202, the handshake and the address of its snapshot', async () => {
  const { gateway, agent } = await startPair(hold)
  const fields = { input: { a: 1 }, context: { session_id: 's1' } }
  const reply = await gateway.post(request(fields), { prefer: 'respond-async' })
  expect(reply).toMatchObject({ status: 202, body: { type: 'handshake' } })
  const id = reply.body.payload.paperclip_id
  const read = async () =>
    (await fetch(new URL(reply.headers.get('location')!, gateway.url))).json()

  await expect.poll(read).toMatchObject({ status: 'running', last_seq: 1 })
  expect(await read()).not.toHaveProperty('ended_at')
  agent.attempts[0].complete({ b: 2 })
  await expect.poll(read).toMatchObject({
    paperclip_id: id,
    agent_id: 'worker',
    action: 'work',
    status: 'completed',
    attempt: 1,
    last_seq: 2,
    session_id: 's1',
    created_at: expect.any(String),
    ended_at: expect.any(String),
    response: { data: { b: 2 }, status: 'success' },
  })
  expect(await read()).not.toHaveProperty('input')
})

it.each(MODES)('a refusal is a plain response with %j', async (headers) => {
  const { gateway } = await startPair()
  const reply = await gateway.call({ action: 'missing' }, headers)
  expect(reply).toMatchObject({ status: 404, code: 'tool_unavailable', body: { type: 'response' } })
})

it('lists contracts under their configured names', async () => {
  const { gateway, agent } = await startPair()
  const renamed = await startPair(echo, { agents: { other: agent.config } })
  expect((await gateway.get('/agents')).body).toEqual({ agents: [contractWith()] })
  const { agents } = (await renamed.gateway.get('/agents')).body
  expect(agents.map(({ agent_id }) => agent_id)).toEqual(['worker', 'other'])
  expect((await renamed.gateway.call({ agent_id: 'other' })).status).toBe(200)
})

it('accepts a trailing slash', async () => {
  const { gateway } = await startPair()
  const { id } = await gateway.run()
  for (const path of ['/runs/', '/agents/', `/runs/${id}/`, `/runs/${id}/events/`])
    expect((await gateway.get(path)).status, path).toBe(200)
  const posted = await caller(`${gateway.url}/api/paperclip/?`).call()
  expect(posted.status).toBe(200)
})
