/** Reads what a run did, and when, from its journal and its children. Times are in milliseconds. */
import type { Failure, RunEvent, RunSnapshot, Usage } from 'paperclip-protocol'
import { isLive, moment } from '../format.js'

interface Timed {
  /** Unique in its timeline. */
  key: string
  name: string
  status: string
  from: number
  /** Absent while it goes on. */
  to?: number
  usage?: Usage & { models: string[] }
  note?: string
}

/** Its `name` is its agent's. */
export interface Attempt extends Timed {
  kind: 'attempt'
  /** Its numbers. A durable run takes the next one each time that it wakes. */
  first: number
  last: number
  /** When the agent started. Until then the attempt waited for its turn. */
  started?: number
  failure?: Failure
  parts: Part[]
}

/** A child's `key` is its run's id. */
interface Part extends Timed {
  kind: 'step' | 'sleep' | 'tool' | 'child' | 'question'
}

export type Span = Attempt | Part

function withUsage(sum: Timed['usage'], more: Usage & { model?: string }): Timed['usage'] {
  const { models = [], input_tokens = 0, output_tokens = 0 } = sum ?? {}
  return {
    input_tokens: input_tokens + more.input_tokens,
    output_tokens: output_tokens + more.output_tokens,
    models: more.model && !models.includes(more.model) ? [...models, more.model] : models,
  }
}

/** Each attempt is followed by what began during it. The last attempt has the run's `status`. */
export function spansOf(
  run: RunSnapshot,
  events: readonly RunEvent[],
  status: string,
  children: readonly RunSnapshot[],
): Span[] {
  const attempts: Attempt[] = []
  const beginAttempt = (name: string, first: number, from: number): Attempt => {
    const key = `attempt ${first}`
    attempts.push({ kind: 'attempt', key, name, first, last: first, from, status, parts: [] })
    return attempts.at(-1)!
  }
  let attempt = beginAttempt(run.agent_id, 1, Date.parse(run.created_at))
  let sleep: Part | undefined
  let question: (Part & { id: string }) | undefined
  /** The calls that are running, by their ids. */
  const tools = new Map<string, Part>()
  /** The usage of steps that have not ended. */
  const spent = new Map<string, Timed['usage']>()

  for (const { event, payload, timestamp, seq, step, attempt: number } of events) {
    const at = Date.parse(timestamp)
    const begin = (kind: Part['kind'], name: string, status: string, more?: Partial<Part>) => {
      attempt.parts.push({ kind, key: String(seq), name, status, from: at, ...more })
      return attempt.parts.at(-1)!
    }
    const end = (part: Part | undefined, status: string, note?: string) => {
      if (part && part.to === undefined) Object.assign(part, { to: at, status, note })
    }
    attempt.last = Math.max(attempt.last, number)

    switch (event) {
      case 'started':
        attempt.started ??= at
        end(sleep, 'completed')
        break
      case 'queued':
        end(sleep, 'completed')
        if (payload.wake_at) sleep = begin('sleep', `until ${moment(payload.wake_at)}`, 'sleeping')
        break
      case 'paperclip_usage':
        attempt.usage = withUsage(attempt.usage, payload)
        if (step !== undefined) spent.set(step, withUsage(spent.get(step), payload))
        break
      case 'paperclip_step': {
        const { name, duration_ms } = payload
        const from = Math.max(attempt.started ?? attempt.from, at - duration_ms)
        begin('step', name, payload.status, {
          from,
          to: from + duration_ms,
          usage: spent.get(name),
        })
        spent.delete(name)
        break
      }
      case 'paperclip_tool': {
        // Before a retry starts, the gateway says again the calls that a durable run has made.
        if (attempt.first > 1 && !attempt.started) break
        const call = tools.get(payload.id) ?? begin('tool', payload.name, 'running')
        tools.set(payload.id, call)
        if (payload.status === 'running') break
        end(call, payload.status, payload.error)
        tools.delete(payload.id)
        break
      }
      case 'input_required':
        if (question?.id === payload.question_id && question.to === undefined) break
        end(question, 'closed')
        question = Object.assign(begin('question', payload.question, event), {
          id: payload.question_id,
        })
        break
      case 'answered':
        end(question, event, payload.user_id && `answered by ${payload.user_id}`)
        break
      case 'paperclip_question_closed':
        end(question, 'closed', payload.reason === 'timeout' ? 'timed out' : 'withdrawn')
        break
    }

    if (event !== 'retrying' && isLive(event)) continue
    for (const part of [sleep, question, ...tools.values()]) end(part, 'stopped')
    tools.clear()
    spent.clear()
    attempt.to = at
    if (event === 'failed') attempt.failure = payload
    if (event !== 'retrying') continue
    Object.assign(attempt, {
      status: 'failed',
      last: payload.attempt - 1,
      failure: payload.failure,
    })
    attempt = beginAttempt(payload.agent_id, payload.attempt, at)
  }

  for (const child of children.map(childSpan)) {
    const during = attempts.findLast(({ from }) => from <= child.from) ?? attempt
    during.parts.push(child)
  }
  return attempts.flatMap((one) => [one, ...one.parts.sort((a, b) => a.from - b.from)])
}

function childSpan(child: RunSnapshot): Part {
  return {
    kind: 'child',
    key: child.paperclip_id,
    name: `${child.agent_id} / ${child.action}`,
    status: child.partial ? 'partial' : child.status,
    from: Date.parse(child.created_at),
    to: child.ended_at ? Date.parse(child.ended_at) : undefined,
    usage: child.usage && withUsage(undefined, child.usage),
  }
}
