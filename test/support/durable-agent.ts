/** A raw agent whose action is durable, and whose part the test plays. */
import { expect } from 'vitest'
import { startGateway, type Setup } from './gateway.js'
import { contractWith, rawAgent, type Attempt, type Script } from './raw-agent.js'

export const DAY_MS = 24 * 60 * 60_000
export const RETRY = { retry_strategy: { type: 'exponential_backoff', base_delay_ms: 1 } }
export const durableContract = (work?: object) => contractWith({ durable: true, ...work })

/** Accepts, and leaves the rest to the test, which starts it once the records have come. */
export const accept: Script = (attempt) => attempt.handshake()

export const step = (attempt: Attempt, name: string, fields: object = {}) =>
  attempt.emit('paperclip_step', { kind: 'step', name, status: 'completed', ...fields })

export const park = (attempt: Attempt, waits: object = {}) =>
  attempt.emit('paperclip_park', waits).end()

type Agent = Awaited<ReturnType<typeof rawAgent>>

/** Waits for the request at that position and for its records, and starts it. */
export async function replay(agent: Agent, index: number) {
  const attempt = await agent.attempt(index)
  const { connection_id, records: count } = attempt.request.durable
  const records = () =>
    agent.notices
      .filter(({ type, payload }) => type === 'steps' && payload.connection_id === connection_id)
      .flatMap(({ payload }) => payload.records)
  await expect.poll(() => records().length).toBe(count)
  return Object.assign(attempt.emit('started'), { records: records() })
}

export async function durablePair({ work, worker, ...config }: Setup = {}) {
  const agent = await rawAgent(accept, durableContract(work))
  const retry = { base_delay_ms: 1, ...(worker as any)?.retry }
  const agents = { worker: { ...agent.config, ...worker, retry }, ...config.agents }
  const gateway = await startGateway({ ...config, agents })
  async function restart() {
    await gateway.instance.close()
    return startGateway({ ...config, agents }, gateway.folder)
  }
  return { agent, gateway, restart, next: (index: number) => replay(agent, index) }
}
