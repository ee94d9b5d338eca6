import { describe, expect, it } from 'vitest'
import { createAgent } from '../../src/agent/index.js'
import { missing, overStdio, underUvicorn } from '../python/python.js'
import { newId } from '../support/caller.js'
import { startGateway } from '../support/gateway.js'
import { standalone } from './http.js'

const adder = () =>
  createAgent(
    { agent_id: 'worker', version: '1', actions: { add: {} } },
    { add: ({ numbers }: any) => ({ total: numbers[0] + numbers[1] }) },
  )

describe.for([
  { sdk: 'TypeScript', serve: async () => ({ type: 'http', url: await standalone(adder()) }) },
  { sdk: 'Python over HTTP', skip: missing, serve: async () => (await underUvicorn()).config },
  { sdk: 'Python over stdio', skip: missing, serve: async () => overStdio().config },
])('an agent in $sdk', ({ skip, serve }) => {
  it.skipIf(skip)('takes the id of a deleted run', async () => {
    const gateway = await startGateway({
      paperclip: { handshake_timeout_ms: 30_000 },
      agents: { worker: await serve() },
    })
    const paperclip_id = newId()
    for (const number of [1, 2, 3]) {
      const input = { numbers: [number, 10] }
      const { data, metadata } = await gateway.call({ paperclip_id, action: 'add', input })
      expect(metadata.error ?? data).toEqual({ total: number + 10 })
      expect((await gateway.delete(`/runs/${paperclip_id}`)).status).toBe(204)
    }
  })
})
