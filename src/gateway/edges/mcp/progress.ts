import type { Progress as Report } from '@modelcontextprotocol/server'
import type { BuiltInEvents, Progress } from '../../../protocol/messages.js'
import type { Entry } from '../../runs/run.js'
import { payloadOf } from './questions.js'

const NUDGE = 2 ** -10

/**
 * MCP's progress must rise with each notification, while ours may have no percent, or fall after a
 * retry. Such a report raises the number slightly and has no total, so no client shows a fraction.
 */
export class ProgressReporter {
  #last = -NUDGE

  read(entry: Entry): Report | undefined {
    if (entry.event === 'retrying') {
      const { attempt } = payloadOf<BuiltInEvents['retrying']>(entry)
      return this.#nudge(`Starting again: attempt ${attempt}`)
    }
    if (entry.event !== 'progress') return undefined
    const { percent, message } = payloadOf<Progress>(entry)
    if (percent === undefined) return this.#nudge(message)
    if (percent <= this.#last) return this.#nudge(`${percent}%${message ? `: ${message}` : ''}`)
    return { progress: (this.#last = percent), total: 100, message }
  }

  #nudge(message: string | undefined): Report {
    return { progress: (this.#last += NUDGE), message }
  }
}
