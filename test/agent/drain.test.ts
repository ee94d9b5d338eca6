import { expect, it } from 'vitest'
import { z } from 'zod'
import { createAgent } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'
import { envelope } from '../../src/protocol/messages.js'
import { runAction } from '../../src/testing/index.js'
import { open, standalone } from './http.js'

const contract = { agent_id: 'a', version: '1', actions: { work: {} } }
const piece = 'x'.repeat(100_000)

it('drains under runAction, and rejects once the run is cancelled', async () => {
  const cancel = new AbortController()
  let caught
  const agent = createAgent(contract, {
    async work(_, { delta, drain }) {
      try {
        for (;;) {
          delta(piece)
          await drain()
        }
      } catch (error) {
        caught = error
      }
    },
  })
  const onEvent = ({ seq }) => seq > 10 && cancel.abort()
  const { response } = await runAction(agent, 'work', {}, { signal: cancel.signal, onEvent })
  expect(response.metadata.code).toBe('cancelled')
  await expect.poll(() => caught?.name).toBe('AbortError')
})

it('waits for a gateway that is away, so that it can still reattach', async () => {
  let begin
  const begun = new Promise((resolve) => (begin = resolve))
  let sent = 0
  const url = await standalone(
    createAgent(contract, {
      async work(_, { delta, drain }) {
        await begun
        // More than is kept for a reattachment.
        for (; sent < 200; sent++) {
          delta(piece)
          await drain()
        }
      },
    }),
  )
  const request = { paperclip_id: 'pc-1', action: 'work' }
  const hangUp = new AbortController()
  const first = await open(url, envelope('request', request), { signal: hangUp.signal })
  hangUp.abort()
  await first.done
  begin()
  await expect.poll(() => sent).toBeGreaterThan(1)
  const second = await open(url, envelope('request', { ...request, resume_after: 1, epoch: 1 }))
  const lines = await second.done
  expect(lines.at(-1).payload).toMatchObject({ event: 'completed', seq: 202 })
})

it('runs an asynchronous refinement once, and survives its rejection', async () => {
  let calls = 0
  const input = z.object({}).refine(async () => {
    calls++
    throw new Error('The database is down.')
  })
  const checked = defineContract({ ...contract, actions: { work: { input } } })
  const { response } = await runAction(createAgent(checked, { work() {} }), 'work', {})
  expect([response.metadata.code, calls]).toEqual(['agent_error', 1])
})
