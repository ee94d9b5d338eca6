/** The action again, under the conditions that a gateway brings about. */
import type { Baseline } from './first-run.js'
import { isSuccess } from './judge.js'
import type { Session } from './session.js'

const AT_ONCE = 3
/** An agent need keep only its recent events, and a run with more than this may outgrow them. */
const RECENT_EVENTS = 1_000
const DECLINED = 'The agent declined the run.'

export async function takesRetry(session: Session): Promise<void> {
  const { subject, findings } = session
  const trial = session.trial(subject.request({ attempt: 2 }))
  await trial.send().ended()
  if (session.faulted('retry', trial)) return
  if (trial.rejected) return findings.skip('retry', DECLINED)
  if (!subject.wire.shared || !trial.judge.unaddressed) return findings.pass('retry')
  findings.skip('retry', 'The agent leaves out "attempt", so a gateway would lose its retries.')
}

export async function runsSeveral(session: Session, first: Baseline): Promise<void> {
  const trials = Array.from({ length: AT_ONCE }, () => session.trial().send())
  // An agent that defers may do one after another.
  await Promise.all(trials.map((trial) => trial.greeted()))
  const inTurn = session.subject.timeoutMs * (AT_ONCE - 1)
  const deferred = trials.filter(({ judge }) => judge.handshake?.status === 'deferred')
  await Promise.all(deferred.map((trial) => trial.until(inTurn, () => trial.judge.events > 0)))
  await Promise.all(trials.map((trial) => trial.ended()))

  if (trials.some((trial) => session.faulted('concurrency', trial))) return
  const late = first.trial.late ? undefined : trials.find((trial) => trial.late)?.late
  if (late) {
    const what = `${late.what}, with ${AT_ONCE} runs at once`
    return session.findings.fail({ ...late, rule: 'concurrency', what })
  }
  const taken = trials.filter((trial) => !trial.rejected).length
  if (taken === 0) return session.findings.skip('concurrency', DECLINED)
  session.findings.pass('concurrency', `It took ${taken} of ${AT_ONCE} runs at once.`)
}

export async function stopsOnCancel(session: Session, first: Baseline): Promise<void> {
  const { findings, subject } = session
  const { stopMs } = subject.limits
  const tooQuick = () => findings.skip('cancel', 'The action is too quick to cancel.')
  const trial = await session.trial().send().greeted()
  if (session.faulted('cancel', trial)) return
  if (trial.rejected) return findings.skip('cancel', DECLINED)
  if (!trial.open) return tooQuick()

  const fail = (what: string) => session.fail('cancel', trial, what, { sent: trial.cancelMessage })
  const taken = await trial.insist(() => trial.cancel())
  if (taken) await trial.cancel()
  if (subject.wire.gone) return fail(`lost its process on a cancel: ${subject.wire.gone}`)
  if (!taken && trial.open) return fail('did not take the cancel of a live run with a 2xx')

  if (await trial.until(stopMs)) {
    const usual = first.trial.judge.ending!
    const { afterCancel: last } = trial
    const asUsual = last?.event === usual.event && isSuccess(last) === isSuccess(usual)
    return !taken || asUsual || isSuccess(last) ? tooQuick() : findings.pass('cancel')
  }
  // Silence is right. Work that went on would end in about the time that it took before.
  await trial.until(first.ms * 2)
  if (trial.open && first.trial.judge.asked.size > 0) {
    return findings.skip('cancel', 'The agent fell silent, as it also would to wait for an answer.')
  }
  if (!isSuccess(trial.afterCancel)) return findings.pass('cancel')
  fail(`worked on, and completed the run more than ${stopMs} ms after its cancel`)
}

export async function reattaches(session: Session, first: Baseline): Promise<void> {
  const { findings, subject } = session
  if (!subject.resumable) return
  const trial = session.trial()
  trial.cutAfter = 1
  await trial.send().ended()
  if (session.faulted('reattach', trial)) return
  if (trial.rejected) return findings.skip('reattach', DECLINED)
  if (trial.judge.ending) return findings.skip('reattach', 'The run ended with its first event.')

  await trial.send({ resume_after: trial.judge.events, epoch: 1 }).ended()
  if (session.faulted('reattach', trial)) return
  if (!trial.rejected) return findings.pass('reattach')
  if (first.trial.judge.events > RECENT_EVENTS) {
    return findings.skip('reattach', 'The action sends more events than an agent has to keep.')
  }
  session.fail('reattach', trial, 'refused to go on with a run whose connection had just broken')
}
