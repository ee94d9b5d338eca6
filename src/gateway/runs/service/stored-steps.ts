/** The steps that a durable run has ended, a page at a time. */
import type { StepPage, StepRecord, StoredStep } from '../../../protocol/messages.js'
import { PATIENCE_MS } from '../../budget/budget.js'
import { badCursor } from '../bad-cursor.js'
import type { Run } from '../run.js'
import { LIST_BYTES, readForReply } from './large-reads.js'
import type { PageQuery, Source } from './open-questions.js'

/** The cursor counts the records that earlier pages have dealt with. */
export function listSteps(
  { runs, budget }: Source,
  { header, state }: Run,
  { limit, cursor = '0' }: PageQuery,
): Promise<StepPage> {
  if (!/^\d{1,15}$/.test(cursor)) throw badCursor()
  const { records = 0, bytes = 0 } = state.steps ?? {}

  async function read(): Promise<StepPage> {
    const steps: StoredStep[] = []
    let after = Number(cursor)
    let room = LIST_BYTES
    for (let page; after < records && (page = await runs.steps(header, after)).length > 0;) {
      for (const json of page) {
        const step = endedStep(JSON.parse(json) as StepRecord)
        if (step && steps.length === limit) return { steps, next_cursor: String(after) }
        if (step) steps.push(step)
        after++
        room -= json.length
        if (room <= 0 && after < records) return { steps, next_cursor: String(after) }
      }
    }
    return { steps, next_cursor: null }
  }
  const most = Math.min(bytes, LIST_BYTES + budget.largestMessage)
  return readForReply(budget, most, read, PATIENCE_MS)
}

function endedStep(record: StepRecord): StoredStep | undefined {
  if (record.kind === 'checkpoint') return undefined
  const { name, kind, status, result, error, duration_ms } = record
  const ended = status === 'completed' || status === 'failed'
  return ended ? { name, kind, status, result, error, duration_ms } : undefined
}
