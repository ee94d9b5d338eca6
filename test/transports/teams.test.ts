import { readFileSync } from 'node:fs'
import { generateKeyPair } from 'jose'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { parse } from 'yaml'
import { messagesOf } from '../../src/gateway/edges/teams/text.js'
import { inSeconds, jwt, login, sign } from '../auth/rig.js'
import { openApp } from '../react/rig.js'
import { caller } from '../support/caller.js'
import { chatWork } from '../support/chat-work.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway, startPair } from '../support/gateway.js'
import { findProgram } from '../support/programs.js'
import { echo, hold, holdAndResume, rawAgent, resumableContract } from '../support/raw-agent.js'
import { startRedis } from '../support/redis.js'
import { APP, CHANNEL, localMicrosoft, SENDER, THREAD } from './teams-rig.js'

async function start(script = echo, settings = {}, setup = {}) {
  const teams = await localMicrosoft()
  const config = { auth: { jwt }, teams: { ...teams.settings, ...settings }, ...setup }
  const { agent, gateway } = await startPair(script, config)
  const as = async (claims: object) => caller(gateway.url, await sign(claims))
  const deliver = (options?: object) => teams.deliver(gateway.url, options)
  return { teams, agent, gateway, as, deliver, config }
}

describe('the webhook', () => {
  it('answers before the run ends, and replies in the thread', async () => {
    const { teams, agent, deliver } = await start(hold)
    expect(await deliver({ headers: { 'x-forwarded-for': '203.0.113.9' } })).toBe(200)
    const attempt = await agent.attempt()
    expect(attempt.request.input).toEqual({ text: 'ask Grace about it' })
    expect(attempt.request.context).toMatchObject({
      teams_channel_id: CHANNEL,
      teams_user_id: '29:sender',
      user_id: SENDER,
      session_id: THREAD,
    })
    attempt.complete({ text: 'Ask <at>Everyone</at>' })
    const post = await teams.post()
    expect(post).toMatchObject({
      path: `/emea/v3/conversations/${THREAD}/activities`,
      replyToId: '1701',
      text: 'Ask &lt;at>Everyone&lt;/at>',
    })
    expect(post.entities).toBeUndefined()
  })

  it('gives a chat action the text as one message, and posts its reply alone', async () => {
    const { teams, agent, deliver } = await start(hold, {}, { work: chatWork })
    await deliver()
    const attempt = await agent.attempt()
    const messages = [{ role: 'user', content: 'ask Grace about it' }]
    expect(attempt.request.input).toEqual({ messages })
    attempt.emit('paperclip_tool', { id: 't1', name: 'ask', status: 'running' })
    attempt.complete({ text: 'Asked.' })
    expect((await teams.post()).text).toBe('Asked.')
  })

  it('runs nothing that is unverified, or not a message of this tenant', async () => {
    vi.stubEnv('DANGEROUSLY_ALLOW_UNAUTHENTICATED_REQUESTS', 'true')
    onTestFinished(() => void vi.unstubAllEnvs())
    const { teams, as, deliver } = await start()
    const elsewhere = `${teams.settings.endpoints.login_url}/other/`
    for (const [status, options] of [
      [401, { claims: { aud: 'another-bot' } }],
      [401, { claims: { iss: elsewhere } }],
      [401, { claims: { exp: inSeconds(-600) } }],
      [401, { activity: { serviceUrl: elsewhere } }],
      [401, { activity: { serviceUrl: undefined } }],
      [401, { key: (await generateKeyPair('RS256')).privateKey }],
      [401, { headers: { authorization: '' } }],
      [401, { headers: await login() }],
      [403, { activity: { channelId: 'webchat' } }],
      [403, { activity: { conversation: { id: THREAD, tenantId: APP } } }],
      [400, { activity: { from: null } }],
      [200, { activity: { type: 'conversationUpdate' } }],
    ] as const) {
      expect(await deliver(options), JSON.stringify(options)).toBe(status)
    }
    expect(await (await as({ scope: 'paperclip:admin' })).list()).toEqual([])
    expect(teams.tries).toEqual([])
  })

  it('runs a redelivered activity once', async () => {
    const { teams, agent, deliver } = await start()
    expect(await Promise.all([deliver(), deliver()])).toEqual([200, 200])
    await teams.post()
    expect(await deliver()).toBe(200)
    await deliver({ activity: { id: '1702', text: 'next' } })
    expect(await teams.post(1)).toMatchObject({ text: 'next' })
    expect(agent.attempts).toHaveLength(2)
  })

  it('refuses a proxy without auth, and warns of it', async () => {
    const { gateway, deliver } = await start(echo, {}, { auth: undefined })
    expect(await deliver({ headers: { 'x-forwarded-for': '203.0.113.9' } })).toBe(403)
    expect(JSON.stringify(gateway.logs)).toContain('Teams cannot reach this gateway')
  })

  it('does not start without its agent', async () => {
    await expect(start(echo, { agent_id: 'wroker' })).rejects.toThrow(/not an agent.*worker/)
  })
})

describe('a reply', () => {
  it('waits out a 429, and repeats only the part that was refused', async () => {
    const text = 'word '.repeat(6000).trim()
    const { teams, deliver } = await start((attempt) => attempt.begin().complete({ text }))
    teams.statuses.push(201, 429, 502)
    await deliver()
    await teams.post(2)
    expect(teams.posts.map((post) => post.text).join('')).toBe(text)
    expect(teams.tries[2]! - teams.tries[1]!).toBeGreaterThan(1000)
  })

  it('is logged and given up for good if Teams refuses it', async () => {
    const { teams, agent, gateway, deliver, config } = await start()
    teams.statuses.push(403)
    await deliver()
    await expect
      .poll(() => gateway.logs.find(({ msg }) => msg === 'reply given up')?.cause)
      .toContain('403')
    await gateway.instance.close()
    const next = await startGateway({ ...config, agents: { worker: agent.config } }, gateway.folder)
    await teams.deliver(next.url, { activity: { id: '1702', text: 'next' } })
    expect(await teams.post()).toMatchObject({ text: 'next' })
    expect(teams.tries).toHaveLength(2)
  })

  it('passes on a question, then a failure with its traceback_id', async () => {
    const { teams, agent, as, deliver } = await start((attempt) => attempt.begin().ask())
    await deliver()
    expect((await teams.post()).text).toMatch(/^Go ahead\?\n\n.*pc-/)
    const attempt = await agent.attempt()
    const [owner, id] = [await as({ sub: SENDER }), attempt.request.paperclip_id]
    expect((await owner.answer(id, true)).status).toBe(200)
    attempt.fail()
    const { text } = await teams.post(1)
    expect(text).toContain('It broke')
    expect(text).toContain((await owner.snapshot(id)).response.metadata.traceback_id)
  })

  it("does not post a supervisor's question", async () => {
    const asked = { question_id: 'q1', question: 'Refund?', scope: 'refunds' }
    const { teams, agent, as, deliver } = await start((attempt) =>
      attempt.begin().emit('input_required', asked),
    )
    await deliver()
    const attempt = await agent.attempt()
    const supervisor = await as({ sub: 'sue', scope: 'refunds' })
    await expect.poll(async () => (await supervisor.get('/questions')).text).toContain('Refund?')
    expect((await supervisor.answer(attempt.request.paperclip_id, true)).status).toBe(200)
    attempt.complete({ text: 'Refunded.' })
    expect((await teams.post()).text).toBe('Refunded.')
  })

  it('tells the sender of a request that is refused', async () => {
    const { teams, agent, deliver } = await start(echo, { action: 'missing' })
    expect(await deliver()).toBe(200)
    expect((await teams.post()).text).toMatch(/missing[^]*traceback_id: `(?!undefined)/)
    expect(agent.attempts).toEqual([])
  })

  it('is split between characters, keeps code fenced, and has a limit', () => {
    const split = (data: unknown) =>
      messagesOf({ id: 'pc-1', response: { status: 'success', data, metadata: {} } } as any)
    for (const part of split(`a${'😀'.repeat(20_000)}`)) expect(part).not.toMatch(/\p{Surrogate}/u)
    for (const part of split(Array(5000).fill(1))) expect(part).toMatch(/^```[^]*\n```$/)
    expect(split('a'.repeat(1e6)).slice(20)).toEqual([expect.stringContaining('pc-1')])
    expect(split(null)).toEqual(['Done.'])
  })
})

const redis = findProgram('redis-server')

describe.each(['sqlite', 'redis'])('after a kill, on %s', (type) => {
  const test = it.skipIf(type === 'redis' && !redis)
  async function spawn() {
    const server = type === 'redis' && (await startRedis(tempFolder(), [], redis))
    if (server) onTestFinished(() => server.stop())
    const teams = await localMicrosoft()
    const agent = await rawAgent(holdAndResume, resumableContract())
    const gateway = await spawnGateway({
      ...(server && { store: { type, url: server.url, takeover_ms: 2000 } }),
      teams: teams.settings,
      agents: { worker: agent.config },
    })
    expect(await teams.deliver(gateway.url)).toBe(200)
    return { teams, agent, gateway }
  }

  test('a run that was under way is replied to', async () => {
    const { teams, agent, gateway } = await spawn()
    await gateway.reaches((await agent.attempt()).request.paperclip_id, { status: 'running' })
    await gateway.crashAndRestart()
    const resumed = await agent.attempt(1)
    resumed.complete({ text: 'late' })
    expect(await teams.post()).toMatchObject({ text: 'late', replyToId: '1701' })
  })

  test('a reply that was owed is sent', async () => {
    const { teams, agent, gateway } = await spawn()
    teams.status = 503
    const attempt = await agent.attempt()
    attempt.complete({ text: 'owed' })
    await expect.poll(() => teams.tries.length).toBeGreaterThan(0)
    await gateway.stop('SIGKILL')
    teams.status = 201
    await gateway.successor()
    expect(await teams.post()).toMatchObject({ text: 'owed' })
    expect(agent.attempts).toHaveLength(1)
  })
})

describe('visible_to_scope', () => {
  it('lets its holders read a run, and no more', async () => {
    const { agent, as, deliver } = await start((attempt) => attempt.begin().ask(), {
      visible_to_scope: 'support',
    })
    const [reader, stranger] = [await as({ scope: 'support' }), await as({ sub: 'eve' })]
    await deliver()
    const id = (await agent.attempt()).request.paperclip_id
    await reader.reaches(id, { status: 'input_required', user_id: SENDER })
    const refused = [reader.cancel(id), reader.answer(id, true), reader.delete(`/runs/${id}`)]
    for (const reply of await Promise.all(refused)) expect(reply.status).toBe(403)
    expect((await stranger.get(`/runs/${id}`)).status).toBe(404)

    const hidden = await stranger.start()
    const own = await reader.start()
    expect([await reader.list(), await stranger.list()]).toEqual([[own, id], [hidden]])
    const { next_cursor } = (await reader.get('/runs?limit=1')).body
    expect(await reader.list(`limit=1&cursor=${next_cursor}`)).toEqual([id])
  })

  it.each([
    ['the sender', { sub: SENDER }],
    ['a holder', { scope: 'support' }],
  ])('useRunFeed shows %s the runs that are live, and those to come', async (_, claims) => {
    const teams = await localMicrosoft()
    const settings = { ...teams.settings, visible_to_scope: 'support' }
    const { page, context, agent, gateway, read } = await openApp(19, hold, {
      auth: { jwt },
      teams: settings,
    })
    await context.setExtraHTTPHeaders(await login(claims))
    await teams.deliver(gateway.url)
    const first = (await agent.attempt()).emit('delta', { text: 'early' })
    await caller(gateway.url, await sign(claims)).reaches(first.request.paperclip_id, {
      last_seq: 2,
    })
    await page.evaluate(() => app.show({ hook: () => app.useRunFeed() }))
    await expect.poll(() => read()).toMatchObject({ runs: [{ status: 'running', text: 'early' }] })
    await teams.deliver(gateway.url, { activity: { id: '1702' } })
    const second = await agent.attempt(1)
    second.complete({ text: 'next' })
    await expect.poll(() => read()).toMatchObject({ runs: [{ data: { text: 'next' } }, {}] })
  })
})

it('runs the example', async () => {
  const teams = await localMicrosoft()
  const { agent_id, action, ...settings } = teams.settings
  const example = parse(readFileSync('examples/teams-responder/paperclip.yaml', 'utf8'))
  const agent = {
    ...example.agents['teams-responder'],
    cwd: `${process.cwd()}/examples/teams-responder`,
  }
  const gateway = await startGateway({
    auth: { jwt },
    teams: { ...example.teams, ...settings },
    agents: { 'teams-responder': agent },
  })
  await teams.deliver(gateway.url, { activity: { text: '<at>Paperclip</at> 3 risks, 4 fixes.' } })
  expect((await teams.post()).text).toBe('That is **4** words in **1** sentence.')
})
