/** The bookkeeping of a durable run's log of step records. */
import type { StepRecord } from '../../../protocol/messages.js'
import type { RunState, StepLog } from '../run.js'
import type { Builder } from './builder.js'

/** Whether the present agent has started the run as a durable one. */
export const hasBegun = (run: RunState): boolean => run.steps?.begun === true

/** The log as the present agent finds it: it has none of the records of an agent before it. */
export function emptyLog({ steps, attempt, last_seq }: RunState): StepLog {
  const records = steps?.records ?? 0
  return {
    records,
    bytes: steps?.bytes ?? 0,
    count: 0,
    first_record: records,
    first_attempt: attempt,
    own_records: steps && (steps.own_records ?? records),
    failures: 0,
    text: { from: last_seq, to: last_seq, restated_to: last_seq },
  }
}

export function updateLog(next: Builder, change: Partial<StepLog>): void {
  next.update({ steps: { ...next.run.steps!, ...change } })
}

export function addRecord(next: Builder, record: StepRecord, json = JSON.stringify(record)): void {
  const { steps, sent } = next.run
  const status = record.kind === 'checkpoint' ? undefined : record.status
  const ended = status === 'completed' || status === 'failed' ? 1 : 0
  next.steps = [...next.steps, json]
  updateLog(next, {
    records: steps!.records + 1,
    bytes: steps!.bytes + Buffer.byteLength(json),
    count: steps!.count + ended,
  })
  if (!ended) return
  if (sent?.durable)
    next.updateSent({ durable: { ...sent.durable, ended: sent.durable.ended + 1 } })
  else updateLog(next, { failures: 0 })
}
