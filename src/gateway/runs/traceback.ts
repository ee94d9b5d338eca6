import type { Failure } from '../../protocol/messages.js'
import { clip } from '../../protocol/json.js'
import type { Log } from '../log.js'

const MAX_LOGGED_CAUSE = 8_000

let counter = Math.floor(Math.random() * 0x10000)

/** Gives a failure its `traceback_id`, and logs the full cause under it. */
export function trace(log: Log, failure: Failure, cause: unknown, fields: object): Failure {
  counter = (counter + 1) % 0x10000
  const traceback_id = `tb-${Date.now()}-${counter.toString(16).padStart(4, '0')}`
  const { code, error } = failure
  const text =
    cause instanceof Error ? cause.stack : typeof cause === 'string' ? cause : JSON.stringify(cause)
  const entry = { ...fields, traceback_id, code, cause: text && clip(text, MAX_LOGGED_CAUSE) }
  log[code === 'internal' ? 'error' : 'warn'](entry, clip(error, MAX_LOGGED_CAUSE))
  return { ...failure, traceback_id }
}

/** A cancelled run stores no failure, so the id in its response follows from the run itself. */
export function cancelTracebackId(id: string, endedAt: number): string {
  return `tb-${endedAt}-${id.slice(-4).toLowerCase()}`
}
