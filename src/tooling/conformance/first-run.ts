/** One plain run, which tries most of the rules and shows how the action behaves. */
import { WrongCall } from '../wrong-call.js'
import { isSuccess } from './judge.js'
import type { CheckContext } from './check-context.js'
import type { Trial } from './trial.js'

export interface Baseline {
  trial: Trial
  ms: number
}

export async function firstRun(checking: CheckContext): Promise<Baseline> {
  const { findings, subject } = checking
  const began = performance.now()
  const trial = await checking.trial().send().ended()
  const baseline = { trial, ms: performance.now() - began }
  const { judge, fault, late } = trial
  if (fault) findings.fail(fault)
  else if (trial.rejected) throw turnedAway(trial)

  if (late) findings.fail(late)
  if (!judge.handshake) return baseline
  findings.pass('handshake')
  findings.pass('handshake-time', `${trial.handshakeMs} ms`)
  if (!judge.ending) return baseline

  for (const rule of ['messages', 'event-order', 'event-schema', 'ending'] as const) {
    findings.pass(rule)
  }
  if (judge.numbered) findings.pass('seq')
  else findings.skip('seq', 'The agent does not number its events.')
  if (judge.asked.size > 0) findings.pass('questions')
  else findings.skip('questions', 'The action asked nothing.')
  if (isSuccess(judge.ending)) findings.pass('output')
  else if (judge.ending.event === 'completed') findings.skip('output', 'The result was partial.')
  else findings.skip('output', `The action failed: ${String(judge.ending.payload?.error)}`)
  if (subject.resumable && baseline.ms > subject.limits.silenceMs) findings.pass('heartbeat')
  else if (subject.resumable) findings.skip('heartbeat', 'The action is too quick to need one.')
  return baseline
}

/** An agent may decline any run, and then nothing can be said of it. */
function turnedAway({ refusal, judge }: Trial): WrongCall {
  const { code = 'no code', error = 'no reason' } = judge.handshake?.failure ?? {}
  const what = refusal?.what ?? `rejected the run (${code}: ${error})`
  const advice =
    code === 'unauthorized' || /40[13]$/.test(refusal?.what ?? '')
      ? 'Give its secret with --scope-secret, or its credentials with --header.'
      : 'Give an action and an input that it will run.'
  return new WrongCall(`The agent ${what}. ${advice}`)
}
