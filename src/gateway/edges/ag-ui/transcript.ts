import { EventType, type AGUIEvent, type Message } from '@ag-ui/core'
import { isObject } from '../../../protocol/json.js'
import type { ToolEvent } from '../../../protocol/messages.js'
import { resultText } from '../../../protocol/result-text.js'
import { toolCallEvents, ToolCalls, type ToolCallAndResult } from './tool-calls.js'

interface Said {
  id: string
  role: 'assistant' | 'reasoning'
  content: string
  calls: ToolCallAndResult[]
}

/** A message's id names the run and the event that began it, so every replay gives the same. */
export const belongsTo = (run: string, { id }: Message): boolean => id.startsWith(`${run}:`)

const isReasoning = ({ role }: { role: string }): boolean => role === 'reasoning'

const textOf = (said: readonly Said[]): string =>
  said.map((one) => (isReasoning(one) ? '' : one.content)).join('')

const withoutSpaces = (text: string): string => text.replace(/\s+/g, '')

/** A message, and the results of its calls. */
function messagesOf({ id, role, content, calls }: Said): Message[] {
  if (calls.length === 0) return [{ id, role, content }]
  const toolCalls = calls.map(({ call }) => call)
  const results = calls.flatMap(({ result }) => result ?? [])
  return [{ id, role: 'assistant', ...(content && { content }), toolCalls }, ...results]
}

/** What a run has said so far. Each method gives the events that make a client's messages agree. */
export class Transcript {
  readonly #run: string
  readonly #history: readonly Message[]
  /** The history without this run's own messages. */
  readonly #earlier: readonly Message[]
  #said: Said[] = []
  #tools: ToolCalls
  /** The message that a call joins if it is made alongside the last. */
  #calling?: Said
  #text?: Said
  #reasoning?: Said

  constructor(run: string, history: readonly Message[]) {
    this.#run = run
    this.#history = history
    this.#earlier = history.filter((one) => !belongsTo(run, one))
    this.#tools = new ToolCalls(this.#earlier)
  }

  text(seq: number, delta: string): AGUIEvent[] {
    if (!delta) return []
    const events = this.#endReasoning()
    if (!this.#text) {
      this.#text = this.#begin(seq, 'assistant')
      events.push({
        type: EventType.TEXT_MESSAGE_START,
        messageId: this.#text.id,
        role: 'assistant',
      })
    }
    this.#text.content += delta
    return [...events, { type: EventType.TEXT_MESSAGE_CONTENT, messageId: this.#text.id, delta }]
  }

  reasoning(seq: number, delta: string): AGUIEvent[] {
    if (!delta) return []
    const isNew = !this.#reasoning
    const message = (this.#reasoning ??= this.#begin(seq, 'reasoning'))
    const messageId = message.id
    message.content += delta
    const content: AGUIEvent = { type: EventType.REASONING_MESSAGE_CONTENT, messageId, delta }
    if (!isNew) return [content]
    return [
      { type: EventType.REASONING_START, messageId },
      { type: EventType.REASONING_MESSAGE_START, messageId, role: 'reasoning' },
      content,
    ]
  }

  /** A call belongs to the message with the text before it. Later text begins a new one. */
  tool(seq: number, event: ToolEvent): AGUIEvent[] {
    const events: AGUIEvent[] = []
    if (!this.#tools.isRunning(event.id)) {
      const message = this.#text ?? this.#calling ?? this.#begin(seq, 'assistant')
      const called = this.#tools.begin(this.#run, seq, event)
      message.calls.push(called)
      events.push(...this.close(), ...toolCallEvents(called, message.id))
      this.#calling = message
    }
    if (event.status === 'running') return events
    this.#calling = undefined
    return [...events, this.#tools.end(event)]
  }

  /** Gives each call that is still running a result, since the run has ended. */
  stopTools(): AGUIEvent[] {
    return this.#tools.stop()
  }

  /**
   * A result's text completes what was streamed, or replaces what was streamed since the last tool
   * call. Other data is shown after it.
   */
  result(seq: number, data: unknown): AGUIEvent[] {
    const text = resultText(data)
    const streamed = textOf(this.#said)
    if (text.startsWith(streamed)) return this.text(seq, text.slice(streamed.length))
    if (!text || (isObject(data) && Object.keys(data).length === 0)) return []
    const settled = this.#said.findLastIndex(({ calls }) => calls.length > 0) + 1
    // An agent may give its last texts, or all of them, with line breaks where the calls were.
    if (settled > 0 && withoutSpaces(streamed).endsWith(withoutSpaces(text))) return []
    const last = textOf(this.#said.slice(settled))
    if (text.startsWith(last)) return this.text(seq, text.slice(last.length))
    const isText = text === (isObject(data) ? data.text : data)
    const before = isText ? this.#keep((one, at) => at < settled || isReasoning(one)) : this.close()
    return [...before, ...this.text(seq, text)]
  }

  /** Ends the open messages. */
  close(): AGUIEvent[] {
    const events = this.#endReasoning()
    if (this.#text) events.push({ type: EventType.TEXT_MESSAGE_END, messageId: this.#text.id })
    this.#text = this.#calling = undefined
    return events
  }

  /** Takes back the run's messages and tool calls. */
  withdraw(): AGUIEvent[] {
    this.#tools = new ToolCalls(this.#earlier)
    return this.#keep(() => false)
  }

  /** Takes back what the client holds of the run beyond this point, as it would be said twice. */
  rewind(): AGUIEvent[] {
    const said = new Set(this.#said.flatMap(messagesOf).map(({ id }) => id))
    return this.#without(this.#history.filter((m) => belongsTo(this.#run, m) && !said.has(m.id)))
  }

  #keep(stays: (message: Said, at: number) => boolean): AGUIEvent[] {
    const gone = this.#said.filter((one, at) => !stays(one, at))
    this.#said = this.#said.filter(stays)
    return [...this.close(), ...this.#without(gone)]
  }

  #without(gone: readonly Message[]): AGUIEvent[] {
    if (gone.length === 0) return []
    const messages = [...this.#earlier, ...this.#said.flatMap(messagesOf)]
    // A client keeps all its reasoning unless the snapshot has some, so one message stays, emptied.
    const thought = messages.some(isReasoning) ? undefined : gone.find(isReasoning)
    if (thought) messages.push({ id: thought.id, role: 'reasoning', content: '' })
    return [{ type: EventType.MESSAGES_SNAPSHOT, messages }]
  }

  #begin(seq: number, role: Said['role']): Said {
    const message = { id: `${this.#run}:${seq}`, role, content: '', calls: [] }
    this.#calling = undefined
    this.#said.push(message)
    return message
  }

  #endReasoning(): AGUIEvent[] {
    const messageId = this.#reasoning?.id
    this.#reasoning = undefined
    if (messageId === undefined) return []
    return [
      { type: EventType.REASONING_MESSAGE_END, messageId },
      { type: EventType.REASONING_END, messageId },
    ]
  }
}
