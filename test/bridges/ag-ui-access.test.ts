import express from 'express'
import { expect, it } from 'vitest'
import { inSeconds, jwt, login } from '../auth/rig.js'
import { buildGateway, startPair } from '../support/gateway.js'
import { hold, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { chat, idOf, refused, startBridge } from './ag-ui-rig.js'

it('is off unless listed', async () => {
  const { gateway } = await startPair()
  expect(await refused(gateway.url)).toBe('404 invalid_request')
})

it('refuses what the gateway’s own routes refuse', async () => {
  const { gateway, agent } = await startBridge(hold, {
    auth: { jwt },
    worker: { requires_scope: 'work' },
    paperclip: { max_message_bytes: 4096 },
  })
  const { url } = gateway
  const ada = await login({ scope: 'work' })
  const deep = JSON.parse('['.repeat(200) + ']'.repeat(200))
  expect(await refused(url)).toBe('401 unauthorized')
  expect(await refused(url, {}, { authorization: 'Bearer bad' })).toBe('401 unauthorized')
  expect(await refused(url, {}, await login())).toBe('403 forbidden')
  expect(await refused(url, {}, { ...ada, origin: 'https://example.com' })).toBe('403 forbidden')
  expect(await refused(url, { state: 'x'.repeat(5000) }, ada)).toBe('413 too_large')
  for (const fields of [{ state: deep }, { state: 2 ** 60 }, { messages: [{}] }, { runId: 1 }]) {
    expect(await refused(url, fields, ada)).toBe('400 invalid_request')
  }
  expect(await refused(url, {}, ada, '/ag-ui/worker/wrok')).toBe('404 tool_unavailable')
  expect(agent.attempts).toEqual([])
  expect((await fetch(`${url}/openapi.json`, { headers: ada })).status).toBe(200)
})

it('keeps one user from another’s run and question', async () => {
  const { gateway, agent } = await startBridge((one) => one.begin().ask(), { auth: { jwt } })
  const headers = await login({ sub: 'bob' })
  const [ada, bob] = [chat(gateway.url, { headers: await login() }), chat(gateway.url, { headers })]
  expect(idOf(await ada.run({ runId: 'run' }))).not.toBe(idOf(await bob.run({ runId: 'run' })))
  const interruptId = ada.client.pendingInterrupts[0]!.id
  const resume = [{ interruptId, status: 'resolved', payload: true }]
  expect(await refused(gateway.url, { resume }, headers)).toBe('404 unknown_run')
  await chat(gateway.url, { headers }).run({ resume: [{ interruptId, status: 'cancelled' }] })
  expect((await ada.run({ resume: [{ interruptId, status: 'cancelled' }] })).length).toBe(2)
  await expect.poll(() => agent.cancels).toHaveLength(1)
  expect(agent.answers).toEqual([])
})

it('ends a stream when its token expires, and lets a new token rejoin the run', async () => {
  const { gateway, agent } = await startBridge((one) => one.begin().emit('delta', { text: 'Hi' }), {
    auth: { jwt },
  })
  const { client, run, shown } = chat(gateway.url, { headers: await login({ exp: inSeconds(3) }) })
  expect((await run({ runId: 'run' })).at(-1).code).toBe('unauthorized')
  ;(await agent.attempt()).complete({ text: 'Hi there' })
  client.headers = await login()
  await run({ runId: 'run' })
  expect(shown()).toEqual(['user: Hello', 'assistant: Hi there'])
  expect(agent.cancels).toEqual([])
})

it('works behind a prefix in another app', async () => {
  const agent = await rawAgent((attempt) => attempt.begin().complete('Hi'))
  const config = { auth: 'none', bridges: ['ag-ui'], agents: { worker: agent.config } }
  const { instance } = await buildGateway(config)
  const url = await serve(express().use(express.json()).use('/ai', instance.middleware()))
  const { run, shown } = chat(`${url}/ai`)
  await run()
  expect(shown()).toEqual(['user: Hello', 'assistant: Hi'])
})
