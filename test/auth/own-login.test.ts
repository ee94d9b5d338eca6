import type { IncomingHttpHeaders } from 'node:http'
import express from 'express'
import { describe, expect, it, onTestFinished } from 'vitest'
import { createGateway } from '../../src/gateway/index.js'
import { caller } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { withTestDefaults } from '../support/gateway.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { reservePort, serve } from '../support/servers.js'
import { asAgent, held, startSecured } from './rig.js'

describe('forward_url', () => {
  const session = { cookie: 'sid=1', authorization: 'Basic YTpi' }

  async function start() {
    const app = {
      status: 200,
      body: '{"sub":"ada","plan":"pro"}',
      asked: [] as IncomingHttpHeaders[],
    }
    const forward_url = await serve(({ headers }, response) => {
      app.asked.push(headers)
      response.writeHead(app.status, { location: '/login' }).end(app.body)
    })
    const auth = { forward_url, claims: ['plan'] }
    return { app, ...(await startSecured({ auth, worker: { may_call: ['worker'] } })) }
  }

  it("passes on the cookie and authorization alone, and takes the app's word", async () => {
    const { app, gateway, agent } = await start()
    expect((await gateway.call({}, { ...session, 'x-user': 'root' })).status).toBe(200)
    expect(app.asked).toMatchObject([session])
    expect(app.asked[0]).not.toHaveProperty('x-user')
    const { context } = (await agent.attempt()).request
    expect([context.user_id, context.claims]).toEqual(['ada', { plan: 'pro' }])
  })

  it.each([
    [401, '', 401],
    [403, '', 401],
    [302, '', 401],
    [200, 'null', 401],
    [200, '{"id":1}', 401],
    [200, '{"sub":"ada","exp":1}', 401],
    [200, '<html>private', 503],
    [500, '{"sub":"ada"}', 503],
  ])('when the app turns to %i %s, gives %i at once', async (status, body, expected) => {
    const { app, gateway } = await start()
    expect((await gateway.get('/runs', session)).status).toBe(200)
    Object.assign(app, { status, body })
    const reply = await gateway.get('/runs', session)
    expect([reply.status, app.asked.length]).toEqual([expected, 2])
    expect(reply.text + JSON.stringify(gateway.logs)).not.toContain('private')
  })

  it('gives 503 while the app is down, without its address', async () => {
    const { url, port } = await reservePort()
    const { gateway, agent } = await startSecured({ auth: { forward_url: url } })
    const reply = await gateway.call({}, session)
    expect(reply).toMatchObject({ status: 503, code: 'overloaded' })
    expect(reply.text).not.toContain(`:${port}`)
    expect(agent.attempts).toEqual([])
  })

  it('keeps scope tokens from the app', async () => {
    const pair = await start()
    const { attempt } = await held(pair, session)
    expect((await pair.gateway.call({}, asAgent(attempt))).status).toBe(200)
    expect(pair.app.asked).toHaveLength(1)
  })
})

describe('authenticate, in an Express app', () => {
  async function start() {
    const agent = await rawAgent(echoOrHold)
    const agents = { worker: { ...agent.config, may_call: ['worker'] } }
    const config = withTestDefaults({ auth: { claims: ['plan'] }, agents }, tempFolder())
    const instance = await createGateway(config, {
      log: { write() {} },
      async authenticate({ user }: any) {
        if (user === 'broken') throw new Error('private')
        return user && { sub: user, plan: 'pro' }
      },
    })
    onTestFinished(() => instance.close())
    const app = express()
      .use((request, _, next) => {
        Object.assign(request, { user: request.headers.cookie })
        next()
      })
      .use('/ai', instance.middleware())
    return { agent, gateway: caller(`${await serve(app)}/ai`) }
  }

  it("sees what the app's middleware found, and keeps users apart", async () => {
    const pair = await start()
    const { gateway } = pair
    const { id, attempt } = await held(pair, { cookie: 'ada' })
    expect(attempt.request.context).toMatchObject({ user_id: 'ada', claims: { plan: 'pro' } })
    expect((await gateway.get(`/runs/${id}`, { cookie: 'ada' })).status).toBe(200)
    expect((await gateway.get(`/runs/${id}`, { cookie: 'bob' })).status).toBe(404)
    expect((await gateway.get(`/runs/${id}`)).status).toBe(401)
    expect(attempt.request.context.gateway_url).toBe(`${gateway.url}/api/paperclip`)
    expect((await gateway.call({}, asAgent(attempt))).status).toBe(200)
  })

  it('lets nobody in when it throws', async () => {
    const reply = await (await start()).gateway.call({}, { cookie: 'broken' })
    expect(reply).toMatchObject({ status: 500, code: 'internal' })
    expect(reply.text).not.toContain('private')
  })
})
