/** The rules for the step records that a durable run's agent sends, and for those that a rerun inherits. */
import { clip } from '../../../protocol/json.js'
import { MAX_JOURNAL_EVENTS, MAX_STEP_BYTES, MAX_STEPS } from '../../../protocol/limits.js'
import type { StepRecord } from '../../../protocol/messages.js'
import type { Builder } from './builder.js'
import { endAttempt } from './ending.js'
import { failed } from './outcome.js'
import { beginSleep, endPause } from './pauses.js'
import { addRecord, updateLog } from './step-log.js'
import type { Input } from './types.js'

/** The agent hears once the record is stored, and only then goes on. */
export function storeStep(next: Builder, record: StepRecord): void {
  const json = JSON.stringify(record)
  addRecord(next, record, json)
  const { count, bytes, records, text } = next.run.steps!
  if (count > MAX_STEPS || bytes > MAX_STEP_BYTES || records > MAX_JOURNAL_EVENTS) {
    const where = record.kind === 'checkpoint' ? '' : ` at "${clip(record.name)}"`
    const limit = bytes > MAX_STEP_BYTES ? '256 MiB of results' : '100,000 steps'
    const message = next.blame(
      `passed the limit of ${limit}${where}. Split the work into child runs`,
    )
    return endAttempt(next, failed('final', 'invalid_execution_flow', message))
  }

  if (record.kind === 'sleep' && record.status === 'started' && record.wake_at)
    beginSleep(next, Math.max(record.wake_at, next.now))
  if (record.kind === 'step' && (record.status === 'completed' || record.status === 'failed')) {
    const { name, status, duration_ms = 0 } = record
    next.write('paperclip_step', { name, status, duration_ms })
    // A sleep that lost a race must not keep the clock stopped. One that goes on stops it again by parking.
    endPause(next, 'sleep')
  }
  // The record has the marks of all text so far, so a replay will not send that text again.
  updateLog(next, { text: { ...text, to: next.run.last_seq } })
  if (record.kind === 'step' || record.kind === 'call')
    next.do({ type: 'acknowledge', seq: next.sent.agent_seq })
}

/** Adds a page of the earlier run's completed steps to a rerun's log. */
export function inheritSteps(
  next: Builder,
  { page }: Input & { type: 'earlier_steps_read' },
): void {
  if (!page) {
    const message = `${next.header.rerun_of!.id} was deleted before its steps were copied. Start a new run.`
    return endAttempt(next, failed('final', 'unknown_run', message))
  }
  for (const record of page.records) addRecord(next, record)
  updateLog(next, { copying: page.next })
  next.do(page.next === undefined ? { type: 'prepare_attempt' } : { type: 'read_earlier_steps' })
}
