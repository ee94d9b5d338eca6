/** The rules about when things happen. They are judged from journals, with none of the machine's code. */
import { GRACE_MS } from '../../src/protocol/limits.js'
import { isEnding, type Event, type Violation } from '../chaos/check.js'
import type { History, RunHistory, Span } from './history.js'
import { ANSWER_TIMEOUT_MS, RETRY } from './plan.js'
import { LATE_MS } from './random.js'

/** Allows for a chain of late commits, reads and messages, and for a tick. */
const SLACK_MS = 5 * LATE_MS

type Rule = (run: RunHistory, ending: Event, history: History) => string | false | undefined

const timeOf = ({ timestamp }: Event) => Date.parse(timestamp)
const endsAttempt = (event: Event) => event.event === 'retrying' || isEnding(event)
const isTimeout = ({ event, payload }: Event) => event === 'failed' && payload.code === 'timeout'
const isUnanswered = (ending: Event) => isTimeout(ending) && /answered/.test(ending.payload.error)

/** Each gives what is wrong with a run that has ended, if anything is. */
const RULES: Record<string, Rule> = {
  cancel_ignored: ({ cancelled_at }, ending) =>
    cancelled_at !== undefined &&
    ending.event !== 'cancelled' &&
    timeOf(ending) > cancelled_at + LATE_MS &&
    `it ${ending.event} ${timeOf(ending) - cancelled_at} ms after its cancel was stored`,

  wrong_ending({ job }, ending, history) {
    if (ending.event !== 'cancelled' || job.cancel_after_ms !== undefined) return
    if (parentEnd(job.parent, history) > timeOf(ending)) return 'nobody asked for its cancel'
  },

  early_timeout(run, ending, history) {
    if (!isTimeout(ending)) return
    const due = isUnanswered(ending)
      ? timeOf(lastQuestion(run)) + ANSWER_TIMEOUT_MS
      : Math.max(
          run.created_at! + run.job.timeout_ms,
          deadlineBy(timeOf(ending), run, history) - 2 * LATE_MS,
        )
    return timeOf(ending) < due && `it had ${due - timeOf(ending)} ms left`
  },

  overdue(run, ending, history) {
    const end = timeOf(ending)
    if (end <= run.created_at! + run.job.timeout_ms) return
    const late = upTime(deadlineBy(end, run, history), end, history)
    return late > SLACK_MS && `it ended ${late} ms after its deadline`
  },

  answer_lost(run, ending) {
    const at = isUnanswered(ending) && run.answered_at.get(lastQuestion(run).seq)
    if (at && timeOf(ending) > at + LATE_MS)
      return `it was answered ${timeOf(ending) - at} ms before`
  },

  retry_skipped(run, _, history) {
    const { agent_id, action } = run.job.request
    const ends = run.stored!.filter(endsAttempt)
    const before = ends.findIndex(({ payload }) => payload.agent_id !== agent_id)
    const { code, retry_strategy } = ends[before].payload.failure ?? ends[before].payload
    const isLost = code === 'agent_unreachable' || (code === 'interrupted' && action === 'read')
    const { max_attempts = 0, base_delay_ms } = (isLost ? RETRY : retry_strategy) ?? {}
    if (before + 1 >= max_attempts) return
    const at = timeOf(ends[before])
    const left = deadlineBy(at, run, history) - at
    const needed = base_delay_ms * 2 ** before * 1.25 + 2 * LATE_MS
    return left > needed && `attempt ${before + 1} had no retry, with ${left} ms left`
  },

  orphan({ job, stored }, ending, history) {
    if (!job.parent || !stored!.some(({ event }) => event === 'started')) return
    const late = upTime(parentEnd(job.parent, history), timeOf(ending), history)
    return late > SLACK_MS && `it outlived its parent's attempt by ${late} ms`
  },

  left_working: ({ abandoned_at }, _, history) =>
    abandoned_at !== undefined &&
    upTime(abandoned_at - GRACE_MS, abandoned_at, history) > GRACE_MS / 2 &&
    'its agent was neither reattached to nor told to stop',
}

export function* checkTiming(run: RunHistory, history: History): Generator<Violation> {
  const ending = run.stored?.find(isEnding)
  if (!ending) return
  for (const rule in RULES) {
    const detail = RULES[rule](run, ending, history)
    if (detail) yield { rule, id: run.id, detail }
  }
}

const lastQuestion = ({ stored }: RunHistory) =>
  stored!.findLast(({ event }) => event === 'input_required')!

/** When the attempt that made a child run ended. */
function parentEnd(parent: RunHistory['job']['parent'], history: History): number {
  const end = parent && history.of(parent.id).stored!.filter(endsAttempt)[parent.attempt - 1]
  return end ? timeOf(end) : Infinity
}

/** A run's deadline, moved by the questions that were open in it or below it up to `time`. */
function deadlineBy(time: number, run: RunHistory, history: History): number {
  return run.created_at! + run.job.timeout_ms + covered(questionSpans(run, history), 0, time)
}

function questionSpans({ id, stored = [] }: RunHistory, history: History): Span[] {
  const own = stored.flatMap((event, index): Span[] => {
    if (event.event !== 'input_required') return []
    const end = stored.slice(index).find((one) => one.event === 'answered' || endsAttempt(one))
    return [[timeOf(event), end ? timeOf(end) : Infinity]]
  })
  const children = stored
    .filter(endsAttempt)
    .flatMap((_, index) => history.runs.get(`${id}.${index + 1}`) ?? [])
  return [...own, ...children.flatMap((child) => questionSpans(child, history))]
}

/** For how much of this time the gateway could work. */
const upTime = (from: number, to: number, { outages }: History) =>
  to - from - covered(outages, from, to)

/** How much of the time between `from` and `to` lies in at least one of the spans. */
function covered(spans: Span[], from: number, to: number): number {
  let total = 0
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    total += Math.max(0, Math.min(end, to) - Math.max(start, from))
    from = Math.max(from, end)
  }
  return total
}
