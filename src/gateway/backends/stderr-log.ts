/** What a child process writes to stderr. */
import type { Readable } from 'node:stream'
import { clip } from '../../protocol/json.js'
import { LineSplitter } from '../../protocol/lines.js'
import type { Log } from '../log.js'

export const MAX_LOG_LINE = 16 * 1024
const TAIL_BYTES = 8 * 1024
/** How both SDKs begin the report of a handler that threw. They write the stack along with it. */
const FAILURE_REPORT = /\bRun \S+ of ".*" failed:/

/**
 * Logs each line at `info`, and an SDK's report of a failure at `warn`. Returns a function that
 * gives the latest output, which holds the stack of a child that has crashed.
 */
export function logStderr(stderr: Readable, log: Log): () => string {
  let tail = Buffer.alloc(0)
  let level: 'info' | 'warn' = 'info'
  const lines = new LineSplitter(MAX_LOG_LINE * 16, (whole) => {
    const line = clip(whole, MAX_LOG_LINE)
    if (FAILURE_REPORT.test(line.slice(0, 500))) level = 'warn'
    log[level]({ stream: 'stderr' }, line)
  })
  stderr.on('data', (chunk: Buffer) => {
    tail = Buffer.concat([tail, chunk]).subarray(-TAIL_BYTES)
    if (!lines.push(chunk)) lines.end()
    level = 'info'
  })
  stderr.on('end', () => lines.end())
  return () => tail.toString().trim()
}
