import type { Progress as Report } from '@modelcontextprotocol/server'
import type { BuiltInEvents, Progress, Question, ToolEvent } from '../../../protocol/messages.js'
import type { Entry } from '../../runs/run.js'
import { FOR_A_SUPERVISOR, sleepingUntil } from '../questions.js'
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
    if (entry.event === 'input_required' && payloadOf<Question>(entry).scope)
      return this.#nudge(FOR_A_SUPERVISOR)
    const wake_at = entry.event === 'queued' && payloadOf<BuiltInEvents['queued']>(entry).wake_at
    if (wake_at) return this.#nudge(sleepingUntil(wake_at))
    if (entry.event === 'paperclip_tool') {
      const { name, status } = payloadOf<ToolEvent>(entry)
      return status === 'running' ? this.#nudge(`Calling ${name}`) : undefined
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
