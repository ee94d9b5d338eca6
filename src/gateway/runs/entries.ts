import { copyState, type Entry, type RunState } from './run.js'
import { redactScopeTokens } from './scope-tokens.js'

let stampedAt = 0
let stamp = ''

/** Bursts of events share a millisecond, and formatting it is the dearest part of a small one. */
function timestamp(): string {
  const now = Date.now()
  if (now !== stampedAt) stamp = new Date((stampedAt = now)).toISOString()
  return stamp
}

/** The next event of a run, and the state once it is counted. */
export function nextEntry(
  id: string,
  before: RunState,
  event: string,
  payload: object,
): { entry: Entry; state: RunState } {
  const state = copyState(before)
  const seq = ++state.last_seq
  const said = redactScopeTokens(JSON.stringify(payload))
  // The rules for ids and event names leave nothing in them to escape.
  const json = `{"paperclip_id":"${id}","event":"${event}","payload":${said},"timestamp":"${timestamp()}","seq":${seq},"attempt":${state.attempt}}`
  state.journal_bytes += Buffer.byteLength(json)
  return { entry: { seq, event, json }, state }
}
