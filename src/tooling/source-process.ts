/** Runs a user's program for as long as it takes to get one answer. */
import type { CommandSettings } from '../gateway/backends/child-process.js'
import { createLog } from '../gateway/log.js'
import type { BackendHost } from '../gateway/backends/backend.js'
import { messageOf } from '../protocol/failures.js'
import { clip } from '../protocol/json.js'
import { DEFAULT_MAX_MESSAGE_BYTES } from '../protocol/limits.js'
import { STOP_SIGNALS } from './signals.js'

const LAST_LINES = 20

interface Borrowed<Answer> {
  answer: Promise<Answer>
  stop: () => Promise<void>
}

/** `heard` gets each line that a child prints outside the protocol. */
export function toolHost(heard?: (line: string) => void): BackendHost {
  const write = (entry: string): void => {
    const { stream, msg } = JSON.parse(entry) as { stream?: string; msg: string }
    if (stream) heard?.(msg)
  }
  return {
    log: createLog('info', { write }),
    maxMessageBytes: DEFAULT_MAX_MESSAGE_BYTES,
    directory: process.cwd(),
    lost() {},
  }
}

/** The program gets this process's whole environment. A failure quotes the last that it printed. */
export async function borrowProcess<Answer>(
  command: readonly string[],
  start: (settings: CommandSettings, host: BackendHost) => Borrowed<Answer>,
): Promise<Answer> {
  let printed: string[] = []
  const { answer, stop } = start(
    { command: [...command], env: process.env as Record<string, string> },
    toolHost((line) => (printed = [...printed, `\n  ${clip(line, 500)}`].slice(-LAST_LINES))),
  )
  // The child has a process group of its own, so Ctrl-C does not reach it.
  let interruption: NodeJS.Signals | undefined
  const interrupt = (signal: NodeJS.Signals): void => {
    interruption = signal
    void stop()
  }
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt)
  try {
    return await answer
  } catch (cause) {
    const quote = printed.length > 0 ? `\nIt printed:${printed.join('')}` : ''
    throw new Error(messageOf(cause) + quote, { cause })
  } finally {
    await stop()
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt)
    if (interruption) process.kill(process.pid, interruption)
  }
}
