import express from 'express'
import { describe, expect, it } from 'vitest'
import { asAgent, held, inSeconds, jwt, login, sign } from '../auth/rig.js'
import { caller } from '../support/caller.js'
import { buildGateway, startGateway, startPair } from '../support/gateway.js'
import { echo, echoOrHold, hold, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { lastOf, legacy, post, REVISIONS, startBridge, textOf } from './mcp-clients.js'

const counted = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
const callOf = (input: object = {}, id = 1) => ({
  id,
  method: 'tools/call',
  params: { name: 'worker__work', arguments: input },
})

describe.each(REVISIONS)('a client of MCP $revision', ({ connect }) => {
  it('lists an action as a tool, and calls it', async () => {
    const work = { description: 'Counts.', idempotent: true, input: counted, output: counted }
    const { gateway } = await startBridge(echo, { work })
    const mcp = await connect(gateway.url)
    expect(await mcp.list()).toEqual([
      {
        name: 'worker__work',
        description: 'Counts.',
        inputSchema: counted,
        outputSchema: counted,
        annotations: { idempotentHint: true },
      },
    ])
    const result = await mcp.call({ n: 1 })
    expect(result).toMatchObject({ structuredContent: { n: 1 }, content: [{ text: '{"n":1}' }] })
    expect(await gateway.list()).toEqual([result._meta['paperclip/response'].metadata.paperclip_id])
  })

  it('gets progress that only rises, and nothing of an attempt that was retried', async () => {
    const { gateway, agent } = await startBridge(hold, { work: { idempotent: true } })
    const reports: any[] = []
    const calling = (await connect(gateway.url)).call(
      {},
      { onprogress: (one) => reports.push(one) },
    )
    ;(await agent.attempt())
      .emit('progress', { percent: 60, message: 'Reading' })
      .emit('delta', { text: 'withdrawn' })
      .fail({ retryable: true, retry_strategy: { type: 'exponential_backoff', base_delay_ms: 1 } })
    const second = (await agent.attempt(1))
      .emit('progress', { percent: 10 })
      .emit('progress', { message: 'Writing' })
      .emit('progress', { percent: 90 })
    await expect.poll(() => reports.length).toBe(5)
    second.complete('done')

    expect(textOf(await calling)).toBe('done')
    expect(reports.map(({ message, total }) => [message, total])).toEqual([
      ['Reading', 100],
      ['Starting again: attempt 2', undefined],
      ['10%', undefined],
      ['Writing', undefined],
      [undefined, 100],
    ])
    const numbers = reports.map(({ progress }) => progress)
    expect(numbers).toEqual([...new Set(numbers)].sort((a, b) => a - b))
  })

  it('gets a failure or a refusal as an error result, with its code and traceback_id', async () => {
    const { gateway } = await startBridge((attempt) => attempt.begin().fail({ code: 'quota' }), {
      work: { input: counted, output: counted },
    })
    const mcp = await connect(gateway.url)
    await mcp.list()
    const failed = await mcp.call({ n: 1 })
    expect(failed.isError).toBe(true)
    expect(textOf(failed)).toMatch(/^It broke\n\(code: quota, traceback_id: tb-[\w-]+\)$/)
    expect(textOf(await mcp.call({ n: 'one' }))).toMatch(/must be a number.*\n.*invalid_payload/)
    await expect(mcp.call({}, {}, 'worker__wrok')).rejects.toMatchObject({ code: -32602 })
    await expect(mcp.call({}, {}, 'wroker__work')).rejects.toThrow(/no tool.*worker__work/)
  })

  it('is told that a result is partial', async () => {
    const { gateway } = await startBridge(
      (attempt) => attempt.begin().complete({ so_far: 1 }, { status: 'partial' }),
      { work: { output: counted } },
    )
    const mcp = await connect(gateway.url)
    await mcp.list()
    const result = await mcp.call()
    expect(result.isError).toBe(true)
    expect(textOf(result)).toMatch(/is partial.*\n{"so_far":1}/)
  })

  it('is told that a fallback gave the result', async () => {
    const backup = await rawAgent()
    const { gateway } = await startBridge((attempt) => attempt.begin().fail(), {
      worker: { fallback: ['backup'] },
      agents: { backup: backup.config },
    })
    expect(textOf(await (await connect(gateway.url)).call())).toContain('its fallback "backup"')
  })

  it("stops the agent by a cancel, and not another client's call with the same id", async () => {
    const { gateway, agent } = await startBridge(hold)
    const [one, other] = [await connect(gateway.url), await connect(gateway.url)]
    const stop = new AbortController()
    const cancelled = one.call({}, { signal: stop.signal }).catch(() => 'cancelled')
    const { paperclip_id } = (await agent.attempt(0)).request
    const kept = other.call()
    const attempt = await agent.attempt(1)

    stop.abort()
    expect(await cancelled).toBe('cancelled')
    await gateway.reaches(paperclip_id, { status: 'cancelled' })
    await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id }])
    attempt.complete('kept')
    expect(textOf(await kept)).toBe('kept')
  })

  it('needs a token, and the scope that an agent requires', async () => {
    const { gateway } = await startBridge(echo, {
      auth: { jwt },
      worker: { requires_scope: 'work' },
    })
    await expect(connect(gateway.url)).rejects.toThrow()
    const without = await connect(gateway.url, { headers: await login() })
    expect(textOf(await without.call())).toContain('code: forbidden')
    const within = await connect(gateway.url, { headers: await login({ scope: 'work' }) })
    expect((await within.call({ a: 1 })).structuredContent).toEqual({ a: 1 })
  })

  it('is told where its run is when its token expires, and the run goes on', async () => {
    const { gateway, agent } = await startBridge(hold, { auth: { jwt } })
    const mcp = await connect(gateway.url, { headers: await login({ exp: inSeconds(3) }) })
    const error = await mcp.call().catch((error) => error)
    const { paperclip_id } = (await agent.attempt()).request
    expect(error.message).toContain(`token has expired. Read the run ${paperclip_id}`)
    await caller(gateway.url, await sign()).reaches(paperclip_id, { status: 'running' })
  })

  it('reaches a gateway that is mounted under a prefix, behind a body parser', async () => {
    const agents = { worker: (await rawAgent()).config }
    const { instance } = await buildGateway({ auth: 'none', bridges: ['mcp'], agents })
    const url = await serve(express().use(express.json()).use('/ai', instance.middleware()))
    await instance.ready()
    expect((await (await connect(`${url}/ai`)).call({ a: 1 })).structuredContent).toEqual({ a: 1 })
  })
})

describe('a session of MCP 2025-11-25', () => {
  const cancel = { method: 'notifications/cancelled', params: { requestId: 1 } }

  it('can be cancelled only by its own user, and the cancelled call gets no reply', async () => {
    const { gateway, agent } = await startBridge(hold, { auth: { jwt } })
    const ada = await login()
    const { session } = await legacy(gateway.url, { headers: ada })
    const calling = await post(gateway.url, callOf(), { ...ada, ...session })
    const { paperclip_id } = (await agent.attempt()).request

    for (const headers of [{ ...(await login({ sub: 'bob' })), ...session }, ada]) {
      expect((await post(gateway.url, cancel, headers)).status).toBe(202)
    }
    expect((await gateway.get(`/runs/${paperclip_id}`, ada)).body.status).not.toBe('cancelled')
    await post(gateway.url, cancel, { ...ada, ...session })
    expect((await gateway.get(`/runs/${paperclip_id}`, ada)).body.status).toBe('cancelled')
    expect(await calling.text()).not.toContain('data:')
  })

  it('keeps its run through a disconnect and a restart, and can still cancel it', async () => {
    const agent = await rawAgent((attempt) => attempt.handshake('deferred'))
    agent.contract = { ...agent.contract, resumable: true }
    const config = { bridges: ['mcp'], agents: { worker: agent.config } }
    const first = await startGateway(config)
    const { session } = await legacy(first.url)
    const calling = await post(first.url, callOf(), session)
    const { paperclip_id } = (await agent.attempt()).request
    await calling.body!.cancel()
    await first.instance.close()

    const second = await startGateway(config, first.folder)
    await post(second.url, cancel, session)
    expect((await second.snapshot(paperclip_id)).response.metadata.error).toContain('MCP client')
  })

  it('runs a call anew when a request id comes again', async () => {
    const { gateway, agent } = await startBridge()
    const { session } = await legacy(gateway.url)
    for (const n of [1, 1, 2]) {
      const { result } = await lastOf(await post(gateway.url, callOf({ n }), session))
      expect(result.structuredContent).toEqual({ n })
    }
    expect(agent.attempts).toHaveLength(3)
  })
})

describe('/mcp', () => {
  it('is off unless it is listed', async () => {
    const { gateway } = await startPair()
    expect((await post(gateway.url, callOf())).status).toBe(404)
  })

  it('refuses a bad token, a foreign origin, an oversize body, a batch and a GET', async () => {
    const { gateway, agent } = await startBridge(echo, {
      auth: { jwt },
      paperclip: { max_message_bytes: 4096 },
    })
    const ada = await login()
    const replies = await Promise.all([
      post(gateway.url, callOf()),
      post(gateway.url, callOf(), { authorization: 'Bearer wrong' }),
      post(gateway.url, callOf(), { ...ada, origin: 'https://elsewhere.example' }),
      post(gateway.url, callOf({ text: 'x'.repeat(5000) }), ada),
      post(gateway.url, JSON.stringify([callOf()]), ada),
      fetch(`${gateway.url}/mcp`, { headers: ada }),
    ])
    expect(replies.map(({ status }) => status)).toEqual([401, 401, 403, 413, 400, 405])
    expect(agent.attempts).toEqual([])
  })

  it('checks input as our own routes do, and loses no key', async () => {
    const { gateway, agent } = await startBridge()
    const send = async (input: string) => {
      const message = JSON.stringify({ jsonrpc: '2.0', ...callOf() }).replace('{}', input)
      return (await lastOf(await post(gateway.url, message))).result
    }
    const deep = '['.repeat(20_000) + ']'.repeat(20_000)
    expect(textOf(await send(`{"a":${deep}}`))).toContain('levels deep')
    expect(textOf(await send('{"a":12345678901234567890}'))).toContain('invalid_request')
    expect(agent.attempts).toEqual([])
    expect(textOf(await send('{"__proto__":1}'))).toBe('{"__proto__":1}')
  })

  it('shows an agent only what it may call, and keeps its scope token out of the store', async () => {
    const child = await rawAgent()
    const pair = await startBridge(echoOrHold, {
      auth: { jwt },
      worker: { may_call: ['child'] },
      agents: { child: child.config },
    })
    const { attempt } = await held(pair, await login())
    const mcp = await legacy(pair.gateway.url, { headers: asAgent(attempt) })
    expect((await mcp.list()).map(({ name }) => name)).toEqual(['child__work'])
    const token = attempt.request.context.scope_token
    await mcp.call({ token }, {}, 'child__work')
    expect((await child.attempt()).request.input.token).not.toContain(token)
  })
})
