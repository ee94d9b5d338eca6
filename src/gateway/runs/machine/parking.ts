/** The rules for a durable run that only waits: it gives up its attempt, and later wakes with the next. */
import { MAX_WAIT_MS } from '../../../protocol/limits.js'
import type { ParkEvent } from '../../../protocol/messages.js'
import { shownQuestion, type Parked } from '../run.js'
import type { Builder } from './builder.js'
import { beginSleep, endPause, isPaused } from './pauses.js'
import { closeShownQuestion, expiryOf } from './questions.js'
import { beginCheck } from './signals.js'
import { addRecord, updateLog } from './step-log.js'
import type { Clock, Input } from './types.js'

/** A run whose clock a child has stopped is looked at no more often than this. */
const LOOK_MS = 1_000

const DELETED = { code: 'cancelled', message: 'The child run was deleted.' }

/** The agent's last event of this attempt says what the run waits for. Any of it may be over already. */
export function park(next: Builder, { wake_at, question_id, children }: ParkEvent): void {
  const { steps, last_seq } = next.run
  const parked: Parked = { look_at: 0 }
  if (wake_at !== undefined) parked.wake_at = Math.min(wake_at, next.now + MAX_WAIT_MS)
  if (children?.length)
    parked.children = children.map(({ paperclip_id, name }) => ({ paperclip_id, name }))
  if (question_id === undefined) {
    // The handler has got as far as another wait, so new code no longer asks what is still open.
    if (next.run.question && (parked.children || parked.wake_at !== undefined))
      closeShownQuestion(next)
  } else if (question_id === next.run.question?.question_id) parked.question = true
  else parked.wake_at = next.now

  const failures = next.sent.durable!.ended > 0 ? 0 : steps!.failures
  updateLog(next, { failures, text: { ...steps!.text, to: last_seq } })
  endPause(next, 'sleep')
  next.update({ sent: undefined, parked })
  if (parked.wake_at !== undefined && parked.wake_at > next.now) sleep(next, parked)
  next.do({ type: 'stop' })
  beginCheck(next)
}

/** The clock stays stopped until the run wakes, so a gateway that comes late costs it nothing. */
function sleep(next: Builder, { wake_at, children }: Parked): void {
  beginSleep(next)
  if (children || shownQuestion(next.run)) return
  next.write('queued', { wake_at: new Date(wake_at!).toISOString() })
  next.update({ status: 'queued' })
}

/** Either the run goes back in its agent's queue, or it stays parked until there may be news. */
export function wakeOrStay(next: Builder, { clock, children }: Input & { type: 'checked' }): void {
  const parked = next.run.parked!
  for (const name of children?.deleted ?? [])
    addRecord(next, { kind: 'call', name, status: 'failed', error: DELETED })
  const wakeAt = parked.wake_at ?? parked.retry_at
  const waitIsOver =
    (wakeAt !== undefined && wakeAt <= next.now) ||
    (parked.question && !next.run.question) ||
    children?.ended === true ||
    (wakeAt === undefined && !parked.question && !parked.children)
  if (!waitIsOver)
    return next.update({ parked: { ...parked, look_at: nextLook(next, clock!, wakeAt) } })

  endPause(next, 'sleep')
  // The end of an outage's pause is no wake: its attempt has its number already.
  const attempt = next.run.attempt + (parked.retry_at === undefined ? 1 : 0)
  next.update({ parked: undefined, attempt, not_before: undefined })
}

function nextLook(next: Builder, clock: Clock, wakeAt = Infinity): number {
  const { question, due_at } = next.run
  const own = Math.min(wakeAt, question ? expiryOf(next, question) : Infinity)
  if (isPaused(next.run, next.now)) return own
  if (!clock.stopped) return Math.min(own, due_at)
  return Math.min(own, clock.stopped_until + Math.max(due_at - next.now, LOOK_MS))
}
