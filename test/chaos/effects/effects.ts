/** What goes on beside the work of every chaos run: a schedule, and a receiver of webhooks. */
import { defineContract, file } from 'paperclip-protocol'
import { createAgent, serveHttp } from 'paperclip-protocol/agent'
import { z } from 'zod'
import { limiter } from '../../../src/gateway/stores/postgres/limiter.js'
import { BYSTANDER, type Callers } from '../callers.js'
import type { RunRecord } from '../check.js'
import { until } from '../service.js'
import { filesOf, type Effects, type Tick } from './check.js'
import { chaosReceiver } from './receiver.js'

const contract = defineContract({
  agent_id: BYSTANDER,
  version: '1.0.0',
  actions: {
    tick: { idempotent: true },
    glance: { idempotent: true, input: z.object({ file: file() }) },
  },
})

/** If it is waited for in vain, the checker says what is missing. */
const settled = (reached: () => boolean | Promise<boolean>) => until('', reached).catch(() => {})

export async function chaosEffects(seed: number) {
  const receiver = await chaosReceiver(seed)
  const ticks: Tick[] = []
  // It lives in this process, and no fault strikes it.
  const bystander = createAgent(contract, {
    tick(_, { id, context }) {
      ticks.push({ id, scheduled_at: context.scheduled_at as string })
      return {}
    },
    glance: () => ({}),
  })
  const server = await serveHttp(bystander, { port: 0 })

  return {
    agents: { [BYSTANDER]: { type: 'http', url: server.url } },
    config: {
      schedules: { second: { cron: '* * * * * *', agent_id: BYSTANDER, action: 'tick' } },
      webhooks: { chaos: receiver.config },
      uploads: { path: 'uploads' },
    },
    faults: { receiver_outage: receiver.outage },

    /** To be called after the last fault, with the runs of the work. */
    async records(runs: RunRecord[], api: Callers): Promise<Effects> {
      const calmAt = Date.now()
      await settled(() => ticks.some(({ scheduled_at }) => Date.parse(scheduled_at) > calmAt))
      const inTurn = limiter(16)
      const tickRuns = await Promise.all(
        [...new Set(ticks.map(({ id }) => id))].map((id) =>
          inTurn(async () => ({ id, stored: await api.stored(id) })),
        ),
      )
      const digests = await Promise.all(
        runs
          .flatMap(filesOf)
          .map(({ file_id }) => inTurn(async () => [file_id, await api.digestOf(file_id)])),
      )
      await settled(async () => (await api.pendingWebhooks()) === 0)
      const { deliveries } = receiver
      return { deliveries, ticks, tickRuns, calmAt, digests: Object.fromEntries(digests) }
    },

    async close() {
      receiver.close()
      await server.close()
    },
  }
}
