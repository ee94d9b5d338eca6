import type { Entry, RunState } from '../run.js'
import { redactScopeTokens } from '../scope-tokens.js'

let stampedAt = 0
let stamp = new Date(0).toISOString()

/** Bursts of events share a millisecond, and formatting it is the dearest part of a small one. */
function timestamp(now: number): string {
  if (now !== stampedAt) stamp = new Date((stampedAt = now)).toISOString()
  return stamp
}

/** The event that comes next in a run's journal. */
export function toEntry(
  id: string,
  { last_seq, attempt }: Pick<RunState, 'last_seq' | 'attempt'>,
  event: string,
  payload: object,
  now: number,
  step?: string,
): Entry {
  const seq = last_seq + 1
  const said = redactScopeTokens(JSON.stringify(payload))
  const inStep = step === undefined ? '' : `,"step":${JSON.stringify(step)}`
  // The rules for ids and event names leave nothing in them to escape.
  const json = `{"paperclip_id":"${id}","event":"${event}","payload":${said},"timestamp":"${timestamp(now)}","seq":${seq},"attempt":${attempt}${inStep}}`
  return { seq, event, json }
}
