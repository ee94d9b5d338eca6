/** Requests that must start no work. */
import { randomUUID } from 'node:crypto'
import { badInput } from './bad-input.js'
import type { Rule } from './report.js'
import type { Session } from './session.js'
import type { Trial } from './trial.js'
import type { Request } from './wire.js'

/** Callers see these codes, which an HTTP status would lose. */
const PASSED_ON = new Set(['invalid_payload', 'tool_unavailable'])

async function expectRejection(session: Session, rule: Rule, trial: Trial, code?: string) {
  await trial.greeted()
  if (session.faulted(rule, trial)) return
  if (!trial.rejected) return session.fail(rule, trial, 'accepted the request')
  const said = trial.judge.handshake?.failure?.code
  if (code === undefined || said === code || (trial.refusal && !PASSED_ON.has(code))) {
    return session.findings.pass(rule)
  }
  const how = trial.refusal?.what ?? `rejected it with ${said ? `the code "${said}"` : 'no code'}`
  session.fail(rule, trial, `${how}, where a "rejected" handshake with "${code}" belongs`)
}

const refuses = (session: Session, rule: Rule, request: Request, code: string) =>
  expectRejection(session, rule, session.trial(request).send(), code)

export async function refusesBadInput(session: Session): Promise<void> {
  const { subject, findings } = session
  const input = badInput(subject.action, subject.input)
  if (!input) return findings.skip('bad-input', 'The schema accepts every input that was tried.')
  await refuses(session, 'bad-input', subject.request({ input }), 'invalid_payload')
}

export function refusesUnknownAction(session: Session): Promise<void> {
  const request = session.subject.request({ action: `no_such_action_${randomUUID().slice(0, 8)}` })
  return refuses(session, 'unknown-action', request, 'tool_unavailable')
}

export function refusesUnknownVersion(session: Session): Promise<void> {
  const request = { ...session.subject.request(), version: '99.0' } as unknown as Request
  return refuses(session, 'unknown-version', request, 'unsupported_version')
}

export async function refusesBadToken(session: Session): Promise<void> {
  const { subject, findings } = session
  if (!subject.scopeSecret) return findings.skip('bad-token', 'No --scope-secret was given.')
  await refuses(session, 'bad-token', subject.request({}, randomUUID()), 'unauthorized')
}

export async function remembersEarlyCancel(session: Session): Promise<void> {
  const { wire } = session.subject
  if (wire.shared) return session.findings.skip('early-cancel', 'Nothing overtakes in a pipe.')
  const trial = session.trial()
  await wire.deliver(trial.cancelMessage)
  await expectRejection(session, 'early-cancel', trial.send())
}

export async function refusesUnknownResume(session: Session): Promise<void> {
  if (!session.subject.resumable) return
  const trial = session.trial().send({ resume_after: 0, epoch: 1 })
  await expectRejection(session, 'reattach-unknown', trial, 'unknown_run')
}
