import type { Failure, RunEvent, RunSnapshot } from 'paperclip-protocol'

export interface Attempt {
  agent_id: string
  /** Its numbers. A durable run takes the next one each time that it wakes. */
  first: number
  last: number
  /** When its turn came, when the agent started, and when it was over. */
  from: number
  started?: number
  to?: number
  status: string
  failure?: Failure
}

/** Reads a run's attempts from its journal. The last one has the run's `status`. */
export function attemptsOf(
  run: RunSnapshot,
  events: readonly RunEvent[],
  status: string,
): Attempt[] {
  const from = Date.parse(run.created_at)
  let current: Attempt = { agent_id: run.agent_id, first: 1, last: 1, from, status }
  const attempts = [current]
  for (const { event, payload, timestamp, attempt } of events) {
    current.last = Math.max(current.last, attempt)
    if (event === 'started') current.started ??= Date.parse(timestamp)
    else if (event === 'retrying') {
      const to = Date.parse(timestamp)
      const { agent_id, attempt: first, failure } = payload
      Object.assign(current, { status: 'failed', last: first - 1, to, failure })
      attempts.push((current = { agent_id, first, last: first, from: to, status }))
    } else if (event === 'completed' || event === 'failed' || event === 'cancelled') {
      current.to = Date.parse(timestamp)
      if (event === 'failed') current.failure = payload
    }
  }
  return attempts
}
