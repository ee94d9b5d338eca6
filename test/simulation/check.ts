/** Judges an episode: by the chaos run's checker, and by the rules that need an exact clock. */
import { check as checkChaos, isEnding, type Violation } from '../chaos/check.js'
import { checkTiming } from './check-timing.js'
import type { History, RunHistory } from './history.js'
import { FAR_MS } from './plan.js'

export function check(history: History): Violation[] {
  const { starts, killedAt } = history
  const runs = [...history.runs.values()]
  const records = runs.map(({ id, job, acknowledged, stored }) => ({
    id,
    request: job.request,
    acknowledged,
    stored,
    refusals: [],
  }))
  const chaos = checkChaos({ runs: records, starts, killedAt })
  return [
    ...history.violations,
    ...chaos.filter((violation) => !isExplained(violation, history.of(violation.id))),
    ...runs.flatMap((run) => [...checkTiming(run, history)]),
  ]
}

/** The chaos run has no deadlines, no cache and no agent that goes wrong. This allows for them. */
function isExplained({ rule }: Violation, { job, causes, stored = [] }: RunHistory): boolean {
  const ending = stored.find(isEnding)
  const hadCause = stored.some(({ payload }) => causes.includes((payload.failure ?? payload).code))
  switch (rule) {
    case 'wrong_ending':
      return ending!.event === 'failed' && causes.includes(ending!.payload.code)
    case 'broken_text':
      return ending!.payload.metadata.served_by === 'cache'
    case 'not_resumed':
      return hadCause
    // Near a deadline a fallback takes a retry's place. `retry_skipped` judges that.
    case 'not_retried':
      return hadCause || job.timeout_ms < FAR_MS
    default:
      return false
  }
}
