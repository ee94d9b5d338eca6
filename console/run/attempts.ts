import type { Failure, RunEvent, RunSnapshot } from 'paperclip-protocol'

export interface Attempt {
  agent_id: string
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
  let last: Attempt = { agent_id: run.agent_id, from: Date.parse(run.created_at), status }
  const attempts = [last]
  for (const { event, payload, timestamp } of events) {
    if (event === 'started') last.started = Date.parse(timestamp)
    else if (event === 'retrying') {
      const to = Date.parse(timestamp)
      Object.assign(last, { status: 'failed', to, failure: payload.failure })
      attempts.push((last = { agent_id: payload.agent_id, from: to, status }))
    } else if (event === 'completed' || event === 'failed' || event === 'cancelled') {
      last.to = Date.parse(timestamp)
      if (event === 'failed') last.failure = payload
    }
  }
  return attempts
}
