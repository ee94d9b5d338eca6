import type { UIMessageChunk } from 'ai'
import { fold, initialSummary, type Summary } from '../../protocol/fold.js'
import { isObject } from '../../protocol/json.js'
import type { Progress, Question, ResultPayload, RunEvent } from '../../protocol/messages.js'
import { resultText } from '../../protocol/result-text.js'
import { toolWriter } from './tools.js'

/** The data parts of a reply. They have the names of built-in events, which no contract may declare. */
export type RunDataParts = {
  progress: Progress
  /** `closed` is a question that ended with no answer. One with a `scope` is for a supervisor. */
  input_required: Question &
    ({ status: 'open' | 'closed' } | { status: 'answered'; value: unknown })
  completed: ResultPayload
  cancelled: { reason?: string }
}

type Channel = 'text' | 'reasoning'
type Chunks = Generator<UIMessageChunk, void, void>

/** Version 6 of the SDK cannot take text back, so the notice is in the text, which every page shows. */
const NOTICE = '[Withdrawn: the agent is starting again.]'
/** On this chunk, version 7 empties the message. Version 6 skips it. */
export const RESET = { type: 'reset-step' } as unknown as UIMessageChunk
const WITHDRAWN = { paperclip: { withdrawn: true } }

const data = <Name extends keyof RunDataParts>(
  name: Name,
  id: string,
  value: RunDataParts[Name],
): UIMessageChunk => ({ type: `data-${name}`, id, data: value })

const finishedTools = ({ parts }: Summary): number =>
  parts.filter((part) => part.type === 'tool' && part.status !== 'running').length

const saysTheSame = (a: Summary, b: Summary): boolean =>
  a.text === b.text && a.reasoning === b.reasoning && finishedTools(a) === finishedTools(b)

/**
 * Gives the function that turns each event of one run, in order, into chunks of one message. Text up
 * to the event `withdrawnTo` is known to be withdrawn, and is left out. `restatement` gives what a
 * durable run says again after the `retrying` at a `seq`, as far as that has arrived.
 */
export function replyWriter(
  withdrawnTo: number,
  restatement: (seq: number) => RunEvent[],
): (event: RunEvent) => Chunks {
  /** They stay open to the attempt's end, since only an open part can be marked as withdrawn. */
  let parts: [Channel, id: string][] = []
  /** The last part, if more of its channel may be added to it. */
  let growing: Partial<Record<Channel, string>> = {}
  const tools = toolWriter()
  /** The latest chunk of each data part, by its id. A retry withdraws none of them. */
  const dataParts = new Map<string | undefined, UIMessageChunk>()
  let summary = initialSummary('')
  /** The id of the last question's part. */
  let questionPart = ''
  let asked: Question | undefined
  /** The question that a retry has closed. If it is restated, its part opens again. */
  let interrupted: Question | undefined
  /** Deltas and tool calls up to this event are withdrawn, or only repeat what is shown. */
  let silentTo = withdrawnTo

  function* write(channel: Channel, delta: string, seq: number): Chunks {
    if (!delta) return
    let id = growing[channel]
    if (!id) {
      id = `${seq}`
      growing = { [channel]: id }
      parts.push([channel, id])
      yield { type: `${channel}-start`, id }
    }
    yield { type: `${channel}-delta`, id, delta }
  }

  /** Whatever the result says that the stream has not. */
  function* writeResult(result: unknown, seq: number): Chunks {
    const streamed = summary.text
    const isText = typeof (isObject(result) ? result.text : result) === 'string'
    if (streamed && !isText) return
    const text = resultText(result)
    if (text.startsWith(streamed)) yield* write('text', text.slice(streamed.length), seq)
    else if (!streamed.includes(text.trim())) {
      growing = {}
      yield* write('text', text, seq)
    }
  }

  function* closeQuestion(): Chunks {
    if (asked) yield data('input_required', questionPart, { ...asked, status: 'closed' })
    asked = undefined
  }

  function* endAttempt(withdrawn = false): Chunks {
    const marks = withdrawn && { providerMetadata: WITHDRAWN }
    for (const [channel, id] of parts) {
      if (withdrawn) yield { type: `${channel}-delta`, id, delta: `\n\n${NOTICE}\n\n` }
      yield { type: `${channel}-end`, id, ...marks }
    }
    const calls = tools.endAttempt(withdrawn ? NOTICE : undefined)
    for (const call of calls) yield { ...call, ...marks }
    yield* closeQuestion()
    if (withdrawn && parts.length + calls.length) yield* [RESET, ...dataParts.values()]
    parts = []
    growing = {}
  }

  function* translate(next: RunEvent): Chunks {
    const { event, payload, seq } = next
    const before = summary
    summary = fold(before, next)
    // The type of an event knows only the built-in ones.
    const declared = { type: `data-${event}`, id: `${seq}`, data: payload } as const
    switch (event) {
      case 'queued':
      case 'paperclip_step':
      case 'paperclip_draft':
        return
      case 'paperclip_usage':
        return yield { type: 'message-metadata', messageMetadata: { usage: summary.usage } }
      case 'paperclip_tool':
        if (seq <= silentTo) return
        if (!tools.isRunning(payload.id)) growing = {}
        return yield* tools.write(payload)
      case 'started':
        interrupted = undefined
        return
      case 'delta': {
        const { channel = 'text', text } = payload
        const known = channel === 'text' || channel === 'reasoning'
        if (known && seq > silentTo) yield* write(channel, text, seq)
        return
      }
      case 'progress':
        return yield data(event, event, summary.progress)
      case 'input_required':
        if ((asked ?? interrupted)?.question_id !== payload.question_id) {
          questionPart = `${seq}`
          growing = {}
        }
        asked = payload
        return yield data(event, questionPart, { ...payload, status: 'open' })
      case 'answered': {
        const { value } = payload
        if (asked)
          yield data('input_required', questionPart, { ...asked, status: 'answered', value })
        asked = undefined
        return
      }
      case 'paperclip_question_closed':
        return yield* closeQuestion()
      case 'retrying': {
        interrupted = asked
        const again = seq > silentTo ? restatement(seq) : []
        if (again.length > 0 && saysTheSame(again.reduce(fold, summary), before)) {
          silentTo = again.at(-1)!.seq
          yield* closeQuestion()
        } else yield* endAttempt(true)
        if (Object.keys(before.progress).length > 0) yield data('progress', 'progress', {})
        return
      }
      case 'completed':
        yield* writeResult(payload.data, seq)
        yield* endAttempt()
        yield data(event, event, payload)
        return yield {
          type: 'finish',
          finishReason: payload.status === 'success' ? 'stop' : 'other',
        }
      case 'cancelled':
        yield* endAttempt()
        return yield data(event, event, payload)
      case 'failed':
        return yield* endAttempt()
      default:
        growing = {}
        yield declared
    }
  }

  return function* (next) {
    for (const chunk of translate(next)) {
      if ('data' in chunk && 'id' in chunk) dataParts.set(chunk.id, chunk)
      yield chunk
    }
  }
}
