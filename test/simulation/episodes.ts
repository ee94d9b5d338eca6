/** Many runs are simulated as episodes, each with the next seed, so that any one is quick to repeat. */
import { isEnding, type Violation } from '../chaos/check.js'
import { check } from './check.js'
import type { History } from './history.js'
import { Simulation, type Rules } from './simulation.js'

const EPISODE_RUNS = 1_000

export interface Report {
  counts: Record<string, number>
  /** Those of the first episode that has any, which is the last to be run. */
  violations: Violation[]
  /** The first of them, how to repeat it, and the history of its run. */
  explanation?: string
}

export interface Options {
  seed: number
  /** How many runs callers start. Child runs come on top. */
  runs: number
  rules?: Rules
  onEpisode?: (runsDone: number) => void
}

export async function simulate({ seed, runs, rules, onEpisode }: Options): Promise<Report> {
  const counts: Record<string, number> = {}
  for (let done = 0; done < runs; seed++) {
    const size = Math.min(EPISODE_RUNS, runs - done)
    const repeat = `npm run simulate -- --seed ${seed} --runs ${size}`
    const history = await new Simulation(seed, rules).run(size).catch((cause) => {
      throw new Error(`The simulation threw. To repeat it: ${repeat}`, { cause })
    })
    countJournals(history)
    for (const [name, count] of Object.entries(history.counts))
      counts[name] = (counts[name] ?? 0) + count
    const violations = check(history)
    if (violations.length > 0) {
      const [{ rule, id, detail }] = violations
      const explanation = `${rule} ${id}: ${detail}\nTo repeat it: ${repeat}\n${history.describe(id)}`
      return { counts, violations, explanation }
    }
    done += size
    onEpisode?.(done)
  }
  return { counts, violations: [] }
}

function countJournals(history: History): void {
  for (const { job, stored = [] } of history.runs.values()) {
    history.count(job.parent ? 'child runs' : 'runs')
    history.count('events', stored.length)
    for (const one of stored) {
      const { event, payload } = one
      if (isEnding(one)) history.count(event === 'failed' ? `failed: ${payload.code}` : event)
      else if (event === 'answered') history.count('answers')
      else if (event === 'retrying')
        history.count(payload.agent_id === job.request.agent_id ? 'retries' : 'fallbacks')
    }
  }
}
