/** Judges the history of a chaos run. It does no I/O, and shares no code with the gateway. */
import { isDeepStrictEqual } from 'node:util'
import { MAX_ATTEMPTS, wholeText, type Request } from './plan.js'

export interface Event {
  seq: number
  event: string
  payload: any
  timestamp: string
  attempt?: number
}

/** An agent's own record that it began a handler. */
export interface Start {
  id: string
  attempt: number
  /** Names the piece of work, even if it were sent again under another id. */
  key: string
  agent: string
  action: string
  pid: number
}

export interface RunRecord {
  id: string
  request: Request
  acknowledged: boolean
  /** Whether its caller sent a cancel. */
  cancelled?: boolean
  /** Its caller's answers that got 200. */
  answers?: { question: string; value: string }[]
  /** Replies to its caller that no fault explains. */
  refusals: string[]
  /** Every event that its caller received, over all connections. A child run has none. */
  live?: Event[]
  /** The journal as read after the last fault. Absent if the gateway does not know the run. */
  stored?: Event[]
}

export interface History {
  runs: RunRecord[]
  starts: Start[]
  /** When each process of the resumable agent was killed, by its id. */
  killedAt: Record<number, number>
}

export interface Violation {
  rule: string
  /** The run's id. */
  id: string
  detail: string
}

export type Finding = [rule: string, detail: string]

/** The only failures that a kill or a cut may cause. */
const FAULT_CODES = ['interrupted', 'agent_unreachable']

export const isEnding = ({ event }: Event) => ['completed', 'failed', 'cancelled'].includes(event)

export function check({ runs, starts, killedAt }: History): Violation[] {
  const violations: Violation[] = []
  const report = (id: string, findings: Iterable<Finding>) => {
    for (const [rule, detail] of findings) violations.push({ rule, id, detail })
  }
  for (const run of runs) report(run.id, checkRun(run))

  const journals = new Map(runs.map(({ id, stored }) => [id, stored]))
  const started = new Set<string>()
  const isRepeat = (name: string) => started.size === started.add(name).size
  for (const start of starts) {
    const { id, key, agent, action, attempt, pid } = start
    const again = `${agent} began ${action} again, in attempt ${attempt}`
    if (action === 'charge' && isRepeat(`charge ${key}`)) report(id, [['started_twice', again]])
    if (!journals.has(id)) report(id, [['lost', `${agent} began a run that is not stored`]])
    if (agent !== 'resumable') continue
    if (isRepeat(`${pid} ${id}`)) report(id, [['not_resumed', again]])
    report(id, checkResumed(start, journals.get(id) ?? [], killedAt[pid] ?? Infinity))
  }

  const begun = new Set(starts.map(({ id }) => id))
  for (const { id, stored } of runs) {
    if (begun.has(id) || !stored?.some(({ event }) => event === 'delta')) continue
    report(id, [['never_started', 'it has text, but no agent recorded a start']])
  }
  return violations
}

/** What holds for a run of any kind: it is stored, and its caller saw the one whole journal. */
export function* checkDelivery(run: Omit<RunRecord, 'request'>): Generator<Finding> {
  const { acknowledged, live, stored } = run
  for (const refusal of run.refusals) yield ['refused', refusal]
  if (!acknowledged) return yield ['refused', 'it was never acknowledged']
  if (!stored) return yield ['lost', 'it was acknowledged, and is not stored']

  yield* checkJournal('stored', stored)
  if (live) yield* checkJournal('live', live)
  if (live && !isDeepStrictEqual(live, stored)) {
    yield ['disagreement', 'its caller saw other events than are stored']
  }
  if (stored.find(isEnding)?.event === 'cancelled' && live && !run.cancelled) {
    yield ['wrong_ending', 'it was cancelled, and nobody asked for that']
  }
}

/** What a reader shows at the end. */
export const textOf = (events: Event[]): string =>
  events
    .slice(events.findLastIndex(({ event }) => event === 'retrying') + 1)
    .map(({ event, payload }) => (event === 'delta' ? payload.text : ''))
    .join('')

function* checkRun(run: RunRecord): Generator<Finding> {
  const { request, acknowledged, stored } = run
  yield* checkDelivery(run)
  if (!acknowledged || !stored) return

  const { event, payload } = stored.find(isEnding) ?? {}
  if (event === 'completed') {
    const text = textOf(stored)
    if (text !== wholeText(request.input)) yield ['broken_text', `its text is "${text}"`]
    if (payload.data?.key !== request.input.key) yield ['wrong_ending', "it has another's result"]
    if (payload.data?.file?.sha256 !== (request.input.file as any)?.sha256) {
      yield ['file_damaged', "the agent's copy differs from the upload"]
    }
  }
  if (event === 'failed' && !FAULT_CODES.includes(payload.code)) {
    yield ['wrong_ending', `it failed as ${payload.code}: ${payload.error}`]
  }
  const attempts = stored.filter(({ event }) => event === 'retrying').length + 1
  if (event === 'failed' && request.action === 'read' && attempts < MAX_ATTEMPTS) {
    yield ['not_retried', `it is idempotent, and failed after ${attempts} attempts`]
  }
}

function* checkJournal(which: string, events: Event[]): Generator<Finding> {
  let last = 0
  for (const { seq } of events) {
    if (seq !== last + 1) yield [seq > last ? 'gap' : 'repeat', `${which}: ${seq} follows ${last}`]
    last = Math.max(last, seq)
  }
  const ending = events.findIndex(isEnding)
  if (ending === -1) yield ['never_ended', `${which}: no ending`]
  else if (ending < events.length - 1) {
    yield ['after_ending', `${which}: ${events[ending + 1].event} follows ${events[ending].event}`]
  }
}

/** An attempt that a resumable agent began may be given up only once that process is dead. */
function* checkResumed(start: Start, events: Event[], killedAt: number): Generator<Finding> {
  const end =
    events.find(({ event, payload }) => event === 'retrying' && payload.attempt > start.attempt) ??
    events.find(({ event }) => event === 'failed')
  if (end && Date.parse(end.timestamp) < killedAt) {
    const { error } = end.payload.failure ?? end.payload
    yield ['not_resumed', `attempt ${start.attempt} was given up while its agent lived: ${error}`]
  }
}
