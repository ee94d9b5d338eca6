import { clip } from '../../protocol/json.js'
import type { Failure } from '../../protocol/messages.js'
import type { Log } from '../log.js'

const MAX_LOGGED_CAUSE = 8_000

let counter = Math.floor(Math.random() * 0x10000)

export function newTracebackId(now: number): string {
  counter = (counter + 1) % 0x10000
  return `tb-${now}-${counter.toString(16).padStart(4, '0')}`
}

/** A cancelled run stores no failure, so the id in its response follows from the run itself. */
export function cancelTracebackId(id: string, endedAt: number): string {
  return `tb-${endedAt}-${id.slice(-4).toLowerCase()}`
}

/** Logs a failure's full cause under its `traceback_id`. */
export function logFailure(log: Log, failure: Failure, cause: unknown, fields: object): void {
  const { code, error, traceback_id } = failure
  const text =
    cause instanceof Error ? cause.stack : typeof cause === 'string' ? cause : JSON.stringify(cause)
  const entry = { ...fields, traceback_id, code, cause: text && clip(text, MAX_LOGGED_CAUSE) }
  // Asking for what is not there is routine: each new chat reads a conversation that has no turn yet.
  const level = code === 'internal' ? 'error' : code === 'unknown_run' ? 'info' : 'warn'
  log[level](entry, clip(error, MAX_LOGGED_CAUSE))
}

/** Gives a failure its `traceback_id`, and logs it. */
export function trace(log: Log, failure: Failure, cause: unknown, fields: object): Failure {
  const traced = { ...failure, traceback_id: newTracebackId(Date.now()) }
  logFailure(log, traced, cause, fields)
  return traced
}
