import { messageOf, PaperclipError } from '../protocol/failures.js'
import { WrongCall } from '../tooling/wrong-call.js'
import { line } from './terminal.js'

export const EXIT = { fine: 0, failed: 1, wrongCall: 2, cancelled: 130 } as const

/** Failures that the caller mends by changing the command line. */
const WRONG_CALLS = new Set([
  'invalid_request',
  'invalid_payload',
  'tool_unavailable',
  'unknown_run',
  'conflict',
  'too_large',
])

export function exitCodeOf(error: unknown): number {
  if (error instanceof WrongCall) return EXIT.wrongCall
  if (!(error instanceof PaperclipError)) return EXIT.failed
  if (error.code === 'cancelled') return EXIT.cancelled
  return WRONG_CALLS.has(error.code) ? EXIT.wrongCall : EXIT.failed
}

/** Says on stderr why the command failed, and sets its exit code. */
export function report(error: unknown): void {
  process.exitCode = exitCodeOf(error)
  if (!(error instanceof PaperclipError)) return console.error(`error: ${messageOf(error)}`)
  console.error(line(`${error.code}: ${error.message}`))
  const { traceback_id } = error.failure
  if (error.kind === 'network') {
    console.error(
      'Start a gateway with "paperclip serve", or name one with --url or PAPERCLIP_URL.',
    )
  } else if (error.code === 'unauthorized') {
    console.error('Give a token with --token or PAPERCLIP_TOKEN. "paperclip token" makes one.')
  } else if (traceback_id && process.exitCode === EXIT.failed) {
    console.error(line(`The gateway's log has the cause under ${traceback_id}.`))
  }
}
