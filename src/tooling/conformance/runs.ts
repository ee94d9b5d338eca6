/** The action again, under the conditions that a gateway brings about. */
import type { Baseline } from './first-run.js'
import { isSuccess } from './judge.js'
import type { CheckContext } from './check-context.js'
import { DECLINED } from './report.js'

const AT_ONCE = 3
/** An agent need keep only its recent events, and a run with more than this may outgrow them. */
const RECENT_EVENTS = 1_000

export async function takesRetry(checking: CheckContext): Promise<void> {
  const { subject, findings } = checking
  const trial = checking.trial(subject.request({ attempt: 2 }))
  await trial.send().ended()
  if (checking.faulted('retry', trial)) return
  if (trial.rejected) return findings.skip('retry', DECLINED)
  if (!subject.wire.shared || !trial.judge.unaddressed) return findings.pass('retry')
  if (subject.durable)
    return checking.fail(
      'retry',
      trial,
      'leaves out "attempt", so a gateway could wake none of its runs',
    )
  findings.skip('retry', 'The agent leaves out "attempt", so a gateway would lose its retries.')
}

export async function runsSeveral(checking: CheckContext, first: Baseline): Promise<void> {
  const trials = Array.from({ length: AT_ONCE }, () => checking.trial().send())
  // An agent that defers may do one after another.
  await Promise.all(trials.map((trial) => trial.greeted()))
  const inTurn = checking.subject.timeoutMs * (AT_ONCE - 1)
  const deferred = trials.filter(({ judge }) => judge.handshake?.status === 'deferred')
  await Promise.all(deferred.map((trial) => trial.until(inTurn, () => trial.judge.events > 0)))
  await Promise.all(trials.map((trial) => trial.ended()))

  if (trials.some((trial) => checking.faulted('concurrency', trial))) return
  const late = first.trial.late ? undefined : trials.find((trial) => trial.late)?.late
  if (late) {
    const what = `${late.what}, with ${AT_ONCE} runs at once`
    return checking.findings.fail({ ...late, rule: 'concurrency', what })
  }
  const taken = trials.filter((trial) => !trial.rejected).length
  if (taken === 0) return checking.findings.skip('concurrency', DECLINED)
  checking.findings.pass('concurrency', `It took ${taken} of ${AT_ONCE} runs at once.`)
}

export async function stopsOnCancel(checking: CheckContext, first: Baseline): Promise<void> {
  const { findings, subject } = checking
  const { stopMs } = subject.limits
  const tooQuick = () => findings.skip('cancel', 'The action is too quick to cancel.')
  const trial = await checking.trial().send().greeted()
  if (checking.faulted('cancel', trial)) return
  if (trial.rejected) return findings.skip('cancel', DECLINED)
  if (!trial.open) return tooQuick()

  const fail = (what: string) => checking.fail('cancel', trial, what, { sent: trial.cancelMessage })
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

export async function reattaches(checking: CheckContext, first: Baseline): Promise<void> {
  const { findings, subject } = checking
  if (!subject.resumable) return
  const trial = checking.trial()
  trial.cutAfter = 1
  await trial.send().ended()
  if (checking.faulted('reattach', trial)) return
  if (trial.rejected) return findings.skip('reattach', DECLINED)
  if (trial.judge.ending) return findings.skip('reattach', 'The run ended with its first event.')

  await trial.send({ resume_after: trial.judge.events, epoch: 1 }).ended()
  if (checking.faulted('reattach', trial)) return
  if (!trial.rejected) return findings.pass('reattach')
  if (first.trial.judge.events > RECENT_EVENTS) {
    return findings.skip('reattach', 'The action sends more events than an agent has to keep.')
  }
  checking.fail('reattach', trial, 'refused to go on with a run whose connection had just broken')
}
