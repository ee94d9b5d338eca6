import { destination, pino, stdTimeFunctions, type Logger } from 'pino'
import { redactScopeTokens } from './runs/scope-tokens.js'

export type Log = Logger

export interface LogDestination {
  /** Receives one line of JSON, with its newline. */
  write(line: string): void
}

/** If nothing reads the log, lines past this much are dropped, and the gateway goes on. */
const MAX_UNWRITTEN_BYTES = 16 * 1024 * 1024

let standardOutput: LogDestination | undefined

export function createLog(level: string, to?: LogDestination): Log {
  return pino(
    {
      level,
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      hooks: { streamWrite: redactScopeTokens },
    },
    to ?? (standardOutput ??= destination({ sync: false, maxLength: MAX_UNWRITTEN_BYTES })),
  )
}
