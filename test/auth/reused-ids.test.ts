/** The id of a deleted run is free again. Nothing that is left of the old run may touch the new one. */
import { once } from 'node:events'
import { get, type IncomingMessage } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, it } from 'vitest'
import { mayControl } from '../../src/gateway/runs/caller.js'
import { caller, envelope, newId } from '../support/caller.js'
import { hold } from '../support/raw-agent.js'
import { asAgent, bearer, jwt, sign, startSecured } from './rig.js'

const [adaToken, bobToken] = [await sign(), await sign({ sub: 'bob' })]

async function start(setup = {}, script?) {
  const pair = await startSecured(setup, script)
  const { url } = pair.gateway
  return { ...pair, ada: caller(url, adaToken), bob: caller(url, bobToken) }
}

/** Opens a stream and reads none of it, so that a large event holds the gateway up. */
async function stalled(url: string): Promise<IncomingMessage> {
  return (await once(get(url, { headers: bearer(adaToken) }), 'response'))[0]
}

function flood(attempt) {
  for (let n = 0; n < 4; n++) attempt.emit('delta', { text: 'x'.repeat(6_000_000) })
}

it("gives a stalled reader nothing of the next run that has its run's id", async () => {
  const { agent, ada, bob } = await start({}, hold)
  const paperclip_id = await ada.start()
  const stream = await stalled(`${ada.url}/api/paperclip/runs/${paperclip_id}/events`)
  flood(await agent.attempt(0))
  await ada.reaches(paperclip_id, { last_seq: 5 })
  expect((await ada.delete(`/runs/${paperclip_id}`)).status).toBe(204)

  await bob.start({ paperclip_id })
  const attempt = await agent.attempt(1)
  for (let n = 0; n < 8; n++) attempt.emit('delta', { text: "bob's" })
  attempt.complete({ secret: "bob's" })
  await bob.reaches(paperclip_id, { status: 'completed' })
  expect((await text(stream)).includes("bob's")).toBe(false)
})

it("gives a stalled flat stream no other user's response", async () => {
  const { agent, ada, bob } = await start({}, hold)
  const requestId = 'req_12345678'
  await fetch(`${ada.url}/api/agent/execute`, {
    method: 'POST',
    headers: { ...bearer(adaToken), 'content-type': 'application/json' },
    body: JSON.stringify({ version: 'v1.3', requestId, action: 'work', payload: {}, stream: true }),
  })
  const first = await agent.attempt(0)
  const { paperclip_id } = first.request
  const stream = await stalled(`${ada.url}/api/agent/stream?requestId=${requestId}`)
  flood(first)
  await ada.reaches(paperclip_id, { last_seq: 5 })
  await ada.delete(`/runs/${paperclip_id}`)

  await bob.start({ paperclip_id })
  ;(await agent.attempt(1)).complete({ secret: "bob's" })
  await bob.reaches(paperclip_id, { status: 'completed' })
  const rest = (await text(stream)).slice(-1000)
  expect(rest).toContain('unknown_run')
  expect(rest).not.toContain("bob's")
})

it("does not let the old run's scope token act for the new one", async () => {
  const { agent, gateway, ada, bob } = await start({ worker: { may_call: ['worker'] } })
  const paperclip_id = await ada.start({ input: { hold: true } })
  const old = asAgent(await agent.attempt(0))
  await ada.delete(`/runs/${paperclip_id}`)
  await bob.start({ paperclip_id, input: { hold: true } })
  const current = asAgent(await agent.attempt(1))
  expect((await gateway.call({}, old)).status).toBe(401)
  expect((await gateway.call({}, current)).status).toBe(200)
})

it("stops repeating the old run's cancel to the agent", async () => {
  const { agent, ada, bob } = await start({}, hold)
  agent.cancelStatus = 503
  const [paperclip_id, witness] = [await ada.start(), await ada.start()]
  await agent.attempt(1)
  await ada.delete(`/runs/${paperclip_id}`)
  await bob.start({ paperclip_id })
  await agent.attempt(2)

  // Another cancel, which is repeated on the same schedule, shows how much time has passed.
  const sent = (id: string) => agent.cancels.filter((one) => one.paperclip_id === id).length
  await ada.cancel(witness)
  await expect.poll(() => sent(witness)).toBeGreaterThan(3)
  const before = sent(paperclip_id)
  await expect.poll(() => sent(witness)).toBeGreaterThan(5)
  expect(sent(paperclip_id)).toBe(before)
})

it("keeps an old run's children from the new run with its id", () => {
  const old: any = { id: newId(), created_at: 1, user: 'ada' }
  const child: any = { user: 'ada', parent: { id: old.id, created_at: 1 } }
  const agentOf = (run): any => ({ user: run.user, parent: run })
  expect(mayControl(agentOf(old), child)).toBe(true)
  expect(mayControl(agentOf({ ...old, created_at: 2 }), child)).toBe(false)
  const format1 = { ...child, parent: { id: old.id } }
  expect(mayControl(agentOf(old), format1)).toBe(true)
  expect(mayControl(agentOf({ ...old, user: 'bob' }), format1)).toBe(false)
})

it('lets a cancel that came early stop only one run', async () => {
  const { ada } = await start()
  const paperclip_id = newId()
  await ada.post(envelope('cancel', { paperclip_id }))
  expect((await ada.call({ paperclip_id })).code).toBe('cancelled')
  await ada.delete(`/runs/${paperclip_id}`)
  expect((await ada.call({ paperclip_id })).status).toBe(200)
})

it('serves from the cache only what was made under the same claims', async () => {
  const { gateway } = await startSecured(
    { auth: { jwt, claims: ['org'] }, work: { idempotent: true }, worker: { fallback: ['cache'] } },
    (attempt) => {
      const allowed = attempt.request.context.claims.org === 'acme' && answers++ === 0
      return allowed ? attempt.begin().complete({ of: 'acme' }) : attempt.begin().fail()
    },
  )
  let answers = 0
  const call = async (org?: string) => gateway.call({}, bearer(await sign({ org })))
  expect((await call('acme')).data).toEqual({ of: 'acme' })
  expect((await call('globex')).code).toBe('agent_error')
  expect((await call()).code).toBe('agent_error')
  expect((await call('acme')).metadata.served_by).toBe('cache')
})
