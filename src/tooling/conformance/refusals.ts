/** Requests that must start no work. */
import { randomUUID } from 'node:crypto'
import { badInput } from './bad-input.js'
import type { Rule } from './report.js'
import type { CheckContext } from './check-context.js'
import type { Trial } from './trial.js'
import type { Request } from './wire.js'

/** Callers see these codes, or the gateway acts on them, which an HTTP status would lose. */
const PASSED_ON = new Set(['invalid_payload', 'tool_unavailable', 'durable_mismatch'])

async function expectRejection(checking: CheckContext, rule: Rule, trial: Trial, code?: string) {
  await trial.greeted()
  if (checking.faulted(rule, trial)) return
  if (!trial.rejected) return checking.fail(rule, trial, 'accepted the request')
  const said = trial.judge.handshake?.failure?.code
  if (code === undefined || said === code || (trial.refusal && !PASSED_ON.has(code))) {
    return checking.findings.pass(rule)
  }
  const how = trial.refusal?.what ?? `rejected it with ${said ? `the code "${said}"` : 'no code'}`
  checking.fail(rule, trial, `${how}, where a "rejected" handshake with "${code}" belongs`)
}

const refuses = (checking: CheckContext, rule: Rule, request: Request, code: string) =>
  expectRejection(checking, rule, checking.trial(request).send(), code)

export async function refusesBadInput(checking: CheckContext): Promise<void> {
  const { subject, findings } = checking
  const input = badInput(subject.action, subject.input)
  if (!input) return findings.skip('bad-input', 'The schema accepts every input that was tried.')
  await refuses(checking, 'bad-input', subject.request({ input }), 'invalid_payload')
}

export function refusesUnknownAction(checking: CheckContext): Promise<void> {
  const request = checking.subject.request({ action: `no_such_action_${randomUUID().slice(0, 8)}` })
  return refuses(checking, 'unknown-action', request, 'tool_unavailable')
}

export function refusesUnknownVersion(checking: CheckContext): Promise<void> {
  const request = { ...checking.subject.request(), version: '99.0' } as unknown as Request
  return refuses(checking, 'unknown-version', request, 'unsupported_version')
}

export async function refusesBadToken(checking: CheckContext): Promise<void> {
  const { subject, findings } = checking
  if (!subject.scopeSecret) return findings.skip('bad-token', 'No --scope-secret was given.')
  await refuses(checking, 'bad-token', subject.request({}, randomUUID()), 'unauthorized')
}

/** This is also what a gateway from before durable runs would send. */
export async function refusesPlainRequest(checking: CheckContext): Promise<void> {
  if (!checking.subject.durable) return
  const trial = checking.trial(checking.subject.request({ durable: undefined })).send()
  await expectRejection(checking, 'durable-mismatch', trial, 'durable_mismatch')
  if (trial.judge.handshake?.failure?.retryable) return
  checking.fail('durable-mismatch', trial, 'left "retryable": true out of its rejection')
}

export async function remembersEarlyCancel(checking: CheckContext): Promise<void> {
  const { wire } = checking.subject
  if (wire.shared) return checking.findings.skip('early-cancel', 'Nothing overtakes in a pipe.')
  const trial = checking.trial()
  await wire.deliver(trial.cancelMessage)
  await expectRejection(checking, 'early-cancel', trial.send())
}

export async function refusesUnknownResume(checking: CheckContext): Promise<void> {
  if (!checking.subject.resumable) return
  const trial = checking.trial().send({ resume_after: 0, epoch: 1 })
  await expectRejection(checking, 'reattach-unknown', trial, 'unknown_run')
}
