import { isEnding, type History, type RunRecord } from './check.js'

/** What happened in a chaos run. A check of a run in which nothing happened would prove nothing. */
export const figures = ({ runs, starts }: History) => ({
  ...runFigures(runs),
  handler_starts: starts.length,
})

export function runFigures(runs: Pick<RunRecord, 'request' | 'live' | 'stored'>[]) {
  const events = runs.flatMap(({ stored }) => stored ?? [])
  const count = (name: string) => events.filter(({ event }) => event === name).length
  const endings: Record<string, Record<string, number>> = {}
  for (const { request, stored } of runs) {
    const ending = stored?.find(isEnding)
    const how = ending?.event === 'failed' ? ending.payload.code : (ending?.event ?? 'none')
    const row = (endings[`${request.agent_id} ${request.action}`] ??= {})
    row[how] = (row[how] ?? 0) + 1
  }
  return {
    runs: runs.length,
    child_runs: runs.filter(({ live }) => !live).length,
    events: events.length,
    completed: count('completed'),
    failed: count('failed'),
    cancelled: count('cancelled'),
    retries: count('retrying'),
    answers: count('answered'),
    endings,
  }
}
