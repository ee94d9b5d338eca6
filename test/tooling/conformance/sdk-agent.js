import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { defineContract } from 'paperclip-protocol'
import { createAgent, serveStdio } from 'paperclip-protocol/agent'
import { z } from 'zod'

const confirm = { input: z.object({ count: z.number() }), output: z.number() }
const contract = defineContract({
  agent_id: 'sdk',
  version: '1.0.0',
  actions: {
    confirm: { ...confirm, events: { page: z.object({ number: z.number() }) } },
    ring: {},
    refund: { durable: true, input: z.object({ total: z.number() }), output: z.string() },
  },
})

export const sdkAgent = (scope_secret) =>
  createAgent(
    contract,
    {
      async confirm({ count }, run) {
        run.emit('page', { number: 1 })
        await sleep(10)
        return count + (await run.ask('How many more?', z.number()))
      },
      ring: (_, run) => run.call('other', 'work', {}),
      async refund({ total }, run) {
        run.delta('Looking. ')
        await run.step('load', () => run.delta('Found. '))
        run.delta('Asking. ')
        await run.ask(`Refund ${total}?`, z.boolean(), { scope: 'refunds' })
        await run.sleep('cooling-off', 3 * 86_400_000)
        return run.step('pay', ({ key }) => key, { once: true })
      },
    },
    { scope_secret, park_after_ms: 200 },
  )

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(sdkAgent(process.env.SECRET))
