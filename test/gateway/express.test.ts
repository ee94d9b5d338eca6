import compression from 'compression'
import express from 'express'
import { describe, expect, it } from 'vitest'
import { caller, request } from '../support/caller.js'
import { buildGateway } from '../support/gateway.js'
import { checkJournal } from '../support/journal.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'

async function mounted(prefix: string, before: express.Handler[]) {
  const agent = await rawAgent(echoOrHold)
  const { instance } = await buildGateway({ auth: 'none', agents: { worker: agent.config } })
  const app = express()
  app.use(prefix || '/', ...before, instance.middleware())
  app.use((_, response) => void response.send('the app'))
  const origin = await serve(app)
  await instance.ready()
  return { agent, gateway: caller(origin + prefix) }
}

describe.each<[string, string, express.Handler[]]>([
  ['at the root', '', []],
  ['under a prefix', '/ai/v1', []],
  ['behind compression()', '', [compression({ threshold: 0 })]],
  ['after express.json()', '/ai', [express.json()]],
])('mounted %s', (_, prefix, before) => {
  it('streams each event as it happens', async () => {
    const { gateway, agent } = await mounted(prefix, before)
    const stream = await gateway.stream({ input: { hold: true } })
    await stream.until('started')
    agent.attempts[0].complete()
    expect(checkJournal(await stream.all())).toHaveLength(2)
  })

  it('answers, refuses, and gives addresses that work', async () => {
    const { gateway, agent } = await mounted(prefix, before)
    expect((await gateway.call({ input: { a: 1 } })).data).toEqual({ a: 1 })
    expect(agent.attempts[0].request.context.gateway_url).toBe(`${gateway.url}/api/paperclip`)
    expect((await gateway.call({ extra: 1 })).code).toBe('invalid_request')
    expect((await gateway.call({ input: { n: 2 ** 60 } })).code).toBe('invalid_request')
    const { headers, body } = await gateway.post(request(), { prefer: 'respond-async' })
    const snapshot = await fetch(new URL(headers.get('location')!, gateway.url))
    expect((await snapshot.json()).paperclip_id).toBe(body.payload.paperclip_id)
  })

  it('keeps to /api/paperclip, and leaves the rest to the app', async () => {
    const { gateway } = await mounted(prefix, before)
    for (const path of ['/healthz', '/readyz', '/metrics']) {
      expect(await (await fetch(gateway.url + path)).text()).toBe('the app')
      const own = await gateway.get(path)
      expect(own.status).toBe(200)
      expect(own.text).not.toBe('the app')
    }
    expect(await (await fetch(`${gateway.url}/api/paperclips`)).text()).toBe('the app')
  })
})

it('cannot be mounted without a word on auth', async () => {
  const { instance } = await buildGateway({ agents: {} })
  expect(() => instance.middleware()).toThrow(/auth/)
})
