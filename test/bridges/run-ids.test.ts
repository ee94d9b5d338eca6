import { expect, it } from 'vitest'
import { runIdOf } from '../../src/gateway/edges/run-ids.js'
import { unkeyedId } from '../../src/gateway/runs/service/derived-ids.js'
import { bearer, jwt, sign, startSecured } from '../auth/rig.js'
import { caller } from '../support/caller.js'
import { startGateway } from '../support/gateway.js'

const ada = { user: 'ada', scopes: [], admin: false }
const within = (id: string) => ({ ...ada, parent: { id, attempt: 1, agent_id: 'planner' } })
const site = { service: { idFor: async (_user, source) => unkeyedId(source) } }
const unkeyed = (caller, edge: string, ...key: string[]) => runIdOf({ site, caller }, edge, ...key)

const ADAS_UNKEYED_ID = 'pc-52ea9cf8-518f-8c00-8eb0-4de56b7cab34'

it('keeps a key apart by edge, user and calling run', async () => {
  const ids = await Promise.all([
    unkeyed(ada, 'a2a', 'm1'),
    unkeyed(ada, 'ag-ui', 'm1'),
    unkeyed(ada, 'a2a', 'm', '1'),
    unkeyed({ ...ada, user: 'bob' }, 'a2a', 'm1'),
    unkeyed(within('one'), 'a2a', 'm1'),
    unkeyed(within('two'), 'a2a', 'm1'),
  ])
  expect(new Set(ids).size).toBe(ids.length)
})

it('knows the id that format 1 stored a key under', async () => {
  expect(await unkeyed(ada, 'flat', 'req_12345678')).toBe(ADAS_UNKEYED_ID)
})

async function flatCallByAda(url: string): Promise<number> {
  const reply = await fetch(`${url}/api/agent/execute`, {
    method: 'POST',
    headers: { ...bearer(await sign()), 'content-type': 'application/json' },
    body: JSON.stringify({
      version: 'v1.3',
      requestId: 'req_12345678',
      action: 'work',
      payload: {},
    }),
  })
  return reply.status
}

it('does not let another user take the id of a key first', async () => {
  const { gateway, agent } = await startSecured()
  await caller(gateway.url, await sign({ sub: 'bob' })).call({ paperclip_id: ADAS_UNKEYED_ID })
  expect(await flatCallByAda(gateway.url)).toBe(200)
  expect(agent.attempts.map(({ request }) => request.context.user_id)).toEqual(['bob', 'ada'])
})

it("finds a user's run under the unkeyed id", async () => {
  const { gateway, agent } = await startSecured()
  await caller(gateway.url, await sign()).call({ paperclip_id: ADAS_UNKEYED_ID })
  expect(await flatCallByAda(gateway.url)).toBe(200)
  expect(agent.attempts).toHaveLength(1)
})

it('gives a key the same id after a restart, and another in another store', async () => {
  const { gateway, agent } = await startSecured()
  const config = { auth: { jwt }, agents: { worker: agent.config } }
  await flatCallByAda(gateway.url)
  await gateway.instance.close()
  await flatCallByAda((await startGateway(config, gateway.folder)).url)
  expect(agent.attempts).toHaveLength(1)
  await flatCallByAda((await startGateway(config)).url)
  expect(new Set(agent.attempts.map(({ request }) => request.paperclip_id)).size).toBe(2)
})
