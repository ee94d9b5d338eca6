/** A durable action again: with a slow store, a slow person, and the log of an earlier attempt. */
import type { CheckContext } from './check-context.js'
import type { Baseline } from './first-run.js'
import { DECLINED } from './report.js'
import type { StepLog } from './step-log.js'
import type { Trial } from './trial.js'

/** The least time for which an ack is withheld. */
const SLOW_STORE_MS = 300
const NO_RECORDS = 'The action stored nothing.'

export async function waitsForAck(checking: CheckContext, first: Baseline): Promise<void> {
  const { findings, subject } = checking
  const { records } = first.trial.durable!.log
  if (!records.some(({ kind }) => kind === 'step' || kind === 'call')) {
    return findings.skip('durable-ack', 'The action has no step or call.')
  }
  const trial = checking.trial()
  const durable = trial.durable!
  durable.withholdsAcks = true
  await trial.send().greeted()
  await trial.until(subject.timeoutMs, () => durable.unacknowledged !== undefined)
  // Work that did not wait would end in about the time that it took before.
  await trial.until(Math.max(first.ms, SLOW_STORE_MS))
  durable.releaseAcks()
  await trial.ended()
  if (checking.faulted('durable-ack', trial)) return
  if (trial.rejected) return findings.skip('durable-ack', DECLINED)
  findings.pass('durable-ack')
}

export async function parksWhileWaiting(checking: CheckContext, first: Baseline): Promise<void> {
  const { findings } = checking
  if (first.trial.durable!.parks === 0 && first.trial.judge.asked.size === 0) {
    return findings.skip('durable-park', 'The action neither asks nor sleeps for long.')
  }
  const trial = checking.trial()
  trial.durable!.wakesEarly = true
  trial.answersOnlyParked = true
  await trial.send().ended()
  if (checking.faulted('durable-park', trial)) return
  if (trial.rejected) return findings.skip('durable-park', DECLINED)
  if (trial.durable!.parks > 0) return findings.pass('durable-park')
  findings.skip('durable-park', 'The action did not wait this time.')
}

/** As if the agent had died just before its last event. */
export async function replays(checking: CheckContext, first: Baseline): Promise<void> {
  const { findings } = checking
  const { log } = first.trial.durable!
  const skip = (why: string) => {
    findings.skip('durable-records', why)
    findings.skip('durable-replay', why)
  }
  if (log.records.length === 0) return skip(NO_RECORDS)
  const trial = await retryWith(checking, log.copy())
  if (trial.durable!.replayed) findings.pass('durable-records')
  if (checking.faulted('durable-replay', trial)) return
  if (trial.rejected) return skip(DECLINED)
  const repeated = findRepeat(log, trial.durable!.log)
  if (repeated === undefined) return findings.pass('durable-replay')
  const [event, payload] = JSON.parse(repeated) as [string, unknown]
  const what = `sent a "${event}" again that came before its last stored record`
  checking.fail('durable-replay', trial, what, { frame: { event, payload } })
}

/** As if the agent had died within a body that must not run twice. */
export async function keepsToOnce(checking: CheckContext, first: Baseline): Promise<void> {
  const { findings } = checking
  const { log } = first.trial.durable!
  const at = log.records.findIndex((one) => one.kind === 'step' && one.status === 'started')
  if (at < 0) return findings.skip('durable-once', 'No step said that it had started.')
  const trial = await retryWith(checking, log.copy(at + 1))
  if (checking.faulted('durable-once', trial)) return
  if (trial.rejected) return findings.skip('durable-once', DECLINED)
  findings.pass('durable-once')
}

const retryWith = (checking: CheckContext, log: StepLog): Promise<Trial> =>
  checking
    .trial(checking.subject.request({ attempt: 2 }), log)
    .send()
    .ended()

/** What came after the last record may come again, since `retrying` has cleared it. Nothing else may. */
function findRepeat(before: StepLog, replay: StepLog): string | undefined {
  const allowed = new Map<string, number>()
  for (const { content, recorded } of before.shown) {
    allowed.set(content, (allowed.get(content) ?? 0) + (recorded ? 0 : 1))
  }
  return replay.shown.find(({ content }) => {
    const left = allowed.get(content) ?? Infinity
    allowed.set(content, left - 1)
    return left === 0
  })?.content
}
