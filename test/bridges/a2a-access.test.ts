import { get } from 'node:http'
import { json } from 'node:stream/consumers'
import express from 'express'
import { expect, it } from 'vitest'
import { asAgent, bearer, held, login, startSecured } from '../auth/rig.js'
import { buildGateway, startPair } from '../support/gateway.js'
import { echo, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { all, connect, post, sending, startBridged } from './a2a-rig.js'

const CARD = '/a2a/worker/.well-known/agent-card.json'
const bridges = ['a2a']

it('is off unless it is listed', async () => {
  const { gateway } = await startPair()
  expect((await post(gateway.url, sending())).status).toBe(404)
  expect((await fetch(gateway.url + CARD)).status).toBe(404)
})

it('has a card with a skill for each action, whose address is never the Host header', async () => {
  const { gateway } = await startBridged(echo, { auth: 'none', work: { description: 'Works.' } })
  const card = await new Promise((resolve) =>
    get(gateway.url + CARD, { headers: { host: 'other.test' } }, (reply) => resolve(json(reply))),
  )
  expect(card).toMatchObject({
    name: 'worker',
    version: '1.0.0',
    skills: [{ id: 'work', description: 'Works.' }],
    supportedInterfaces: [{ url: `${gateway.url}/a2a/worker`, protocolVersion: '1.0' }],
  })
  const etag = (await fetch(gateway.url + CARD)).headers.get('etag')!
  expect((await fetch(gateway.url + CARD, { headers: { 'if-none-match': etag } })).status).toBe(304)
  expect((await fetch(gateway.url + CARD.replace('worker', 'nobody'))).status).toBe(404)
})

it('works behind a prefix, whether mounted or proxied', async () => {
  const agents = { worker: (await rawAgent()).config }
  const { instance } = await buildGateway({ bridges, auth: 'none', agents })
  const url = await serve(express().use('/ai', express.json(), instance.middleware()))
  await instance.ready()
  expect((await (await connect(`${url}/ai`)).send()).status.state).toBe('TASK_STATE_COMPLETED')

  const server = { public_url: 'https://app.test/ai' }
  const { gateway } = await startPair(echo, { bridges, auth: 'none', server })
  expect(await (await fetch(`${gateway.url}/ai${CARD}`)).json()).toMatchObject({
    supportedInterfaces: [{ url: 'https://app.test/ai/a2a/worker' }],
  })
})

it('asks for a login, for the card too, and for the scope that the agent requires', async () => {
  const { gateway, agent } = await startSecured({ bridges, worker: { requires_scope: 'work' } })
  for (const headers of [{}, bearer('wrong')]) {
    expect((await fetch(gateway.url + CARD, { headers })).status).toBe(401)
    expect((await post(gateway.url, sending(), headers)).status).toBe(401)
  }
  const headers = await login()
  expect(await (await fetch(gateway.url + CARD, { headers })).json()).toHaveProperty(
    'securitySchemes.bearer',
  )
  expect(await post(gateway.url, sending(), headers)).toMatchObject({
    status: 403,
    body: { id: 1, error: { code: -32000, data: [{ metadata: { code: 'forbidden' } }] } },
  })
  expect(agent.attempts).toEqual([])
  expect((await post(gateway.url, sending(), await login({ scope: 'work' }))).status).toBe(200)
})

it("shows nobody another user's task", async () => {
  const { gateway } = await startSecured({ bridges })
  const ada = await connect(gateway.url, await login())
  const bob = await connect(gateway.url, await login({ sub: 'bob' }))
  const message = { messageId: 'm', parts: [{ data: { hold: true } }], returnImmediately: true }
  const { id } = await ada.send(message)
  const tries = [bob.get(id), bob.cancel(id), all(bob.subscribe(id)), bob.send({ taskId: id })]
  const errors = await Promise.all(tries.map((one) => one.catch(({ name }) => name)))
  expect(errors).toEqual(Array(4).fill('TaskNotFoundError'))
  expect((await bob.list()).tasks).toBeUndefined()
  expect((await bob.send(message)).id).not.toBe(id)
})

it("makes an agent's call a child run, and keeps its scope token out of the store", async () => {
  const pair = await startSecured({ bridges, worker: { may_call: ['worker'] } })
  const { attempt } = await held(pair, await login(), { context: { session_id: 's' } })
  const token = attempt.request.context.scope_token
  const client = await connect(pair.gateway.url, asAgent(attempt))
  const task = await client.send({ parts: [{ text: token }] })
  expect(task).toMatchObject({ contextId: 's', status: { state: 'TASK_STATE_COMPLETED' } })
  expect(JSON.stringify(task)).not.toContain(token)
})

it('refuses a foreign origin, an oversize body and a malformed request', async () => {
  const { gateway, agent } = await startBridged(echo, { paperclip: { max_message_bytes: 16384 } })
  const { url } = gateway
  expect((await post(url, sending(), { origin: 'https://other.test' })).status).toBe(403)
  expect((await post(url, sending([{ text: 'x'.repeat(20_000) }]))).status).toBe(413)

  const deep = JSON.parse('{"a":'.repeat(200) + '1' + '}'.repeat(200))
  const cases: [code: number, body: unknown, headers?: object][] = [
    [-32700, '{'],
    [-32600, []],
    [-32601, { ...sending(), method: 'message/send' }],
    [-32602, sending([])],
    [-32602, sending([null])],
    [-32602, sending(Array(1001).fill({ text: '' }))],
    [-32602, sending([{ text: {} }])],
    [-32602, sending([{ data: [1] }])],
    [-32602, sending([{ data: {} }, { data: {} }])],
    [-32602, sending([{ data: deep }])],
    [-32602, sending([{ data: { n: 2 ** 60 } }])],
    [-32003, { ...sending(), method: 'CreateTaskPushNotificationConfig' }],
    [-32005, sending(), { 'content-type': 'text/plain' }],
    [-32009, sending(), { 'a2a-version': '0.3' }],
  ]
  for (const [code, body, headers] of cases) {
    const { error } = (await post(url, body, headers)).body
    expect(error?.code, JSON.stringify(body)).toBe(code)
  }
  expect(agent.attempts).toEqual([])
})

it('tells a client to come back when the gateway is full', async () => {
  const pair = await startSecured({ bridges, paperclip: { max_live_runs: 1 } })
  await held(pair, await login())
  expect(await post(pair.gateway.url, sending(), await login())).toMatchObject({
    status: 503,
    body: { error: { code: -32603, data: [{ metadata: { code: 'overloaded' } }] } },
  })
})
