import { onTestFinished, vi } from 'vitest'
import { createAgent, serveHttp } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'
import { startGateway } from '../support/gateway.js'

export const DAY_MS = 24 * 60 * 60 * 1000
export const RETRY = { type: 'exponential_backoff', max_attempts: 3, base_delay_ms: 1 } as const

const contractOf = (agent_id: string, durable: boolean) =>
  defineContract({ agent_id, version: '1', actions: { work: { durable } } })

/** Sleeps until the handler is replayed. A process that stalls through a sleep does not park for it. */
export async function nap(run, isReplay = () => run.attempt > 1) {
  let naps = 0
  do await run.sleep(`nap ${++naps}`, 400)
  while (!isReplay())
}

/** An SDK agent named `worker` and perhaps its `helper`, behind a real gateway. */
export async function sdkPair(work, { helper, durable = true, options = {}, ...config }: any = {}) {
  const log = vi.spyOn(console, 'error').mockImplementation(() => {})
  onTestFinished(() => log.mockRestore())
  async function serve(agent_id: string, handler, isDurable: boolean, port = 0) {
    const all = { park_after_ms: 30, ...options }
    const agent = createAgent(contractOf(agent_id, isDurable), { work: handler }, all)
    const server = await serveHttp(agent, { port })
    onTestFinished(() => server.close())
    return server
  }
  let server = await serve('worker', work, durable)
  const agents: any = { worker: { type: 'http', url: server.url, retry: { base_delay_ms: 1 } } }
  if (helper) {
    agents.worker.may_call = ['helper']
    agents.helper = { type: 'http', url: (await serve('helper', helper, true)).url }
  }
  const gateway = await startGateway({ ...config, agents })
  return {
    gateway,
    log,
    /** Closes the agent's server, and starts another on its port. */
    async deploy(next = work, grace_ms = 10_000) {
      await server.close({ grace_ms })
      server = await serve('worker', next, durable, Number(new URL(server.url).port))
    },
    /** Waits for the run to show a question, and gives it. */
    async asked(id: string, text: string) {
      const stream = await gateway.watch(`/runs/${id}/events`)
      const isIt = ({ event, payload }) => event === 'input_required' && payload.question === text
      await vi.waitUntil(() => stream.events.some(isIt), { timeout: 20_000, interval: 5 })
      return stream.events.find(isIt).payload
    },
  }
}
