import { EventType, type AGUIEvent, type Message } from '@ag-ui/core'
import { isObject } from '../../../protocol/json.js'
import { resultText } from '../../../protocol/result-text.js'

interface Said {
  id: string
  role: 'assistant' | 'reasoning'
  content: string
}

/** A message's id names the run and the event that began it, so every replay gives the same. */
export const belongsTo = (run: string, { id }: Message): boolean => id.startsWith(`${run}:`)

const isReasoning = ({ role }: Message): boolean => role === 'reasoning'

/** What a run has said so far. Each method gives the events that make a client's messages agree. */
export class Transcript {
  readonly #run: string
  readonly #history: readonly Message[]
  #said: Said[] = []
  #text?: Said
  #reasoning?: Said

  constructor(run: string, history: readonly Message[]) {
    this.#run = run
    this.#history = history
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

  /** A result's text completes or replaces what was streamed. Other data is shown after it. */
  result(seq: number, data: unknown): AGUIEvent[] {
    const text = resultText(data)
    const streamed = this.#said.map((one) => (isReasoning(one) ? '' : one.content)).join('')
    if (text.startsWith(streamed)) return this.text(seq, text.slice(streamed.length))
    if (!text || (isObject(data) && Object.keys(data).length === 0)) return []
    const isText = text === (isObject(data) ? data.text : data)
    const before = isText ? this.withdraw(isReasoning) : this.close()
    return [...before, ...this.text(seq, text)]
  }

  /** Ends the open messages. */
  close(): AGUIEvent[] {
    const events = this.#endReasoning()
    if (this.#text) events.push({ type: EventType.TEXT_MESSAGE_END, messageId: this.#text.id })
    this.#text = undefined
    return events
  }

  /** Takes back the run's messages, but for those to `keep`. */
  withdraw(keep: (message: Message) => boolean = () => false): AGUIEvent[] {
    const gone = this.#said.filter((one) => !keep(one))
    this.#said = this.#said.filter(keep)
    return [...this.close(), ...this.#without(gone)]
  }

  /** Takes back what the client holds of the run beyond this point, as it would be said twice. */
  rewind(): AGUIEvent[] {
    const said = new Set(this.#said.map(({ id }) => id))
    return this.#without(this.#history.filter((m) => belongsTo(this.#run, m) && !said.has(m.id)))
  }

  #without(gone: readonly Message[]): AGUIEvent[] {
    if (gone.length === 0) return []
    const messages: Message[] = [
      ...this.#history.filter((one) => !belongsTo(this.#run, one)),
      ...this.#said.map((one) => ({ ...one })),
    ]
    // A client keeps all its reasoning unless the snapshot has some, so one message stays, emptied.
    const thought = messages.some(isReasoning) ? undefined : gone.find(isReasoning)
    if (thought) messages.push({ id: thought.id, role: 'reasoning', content: '' })
    return [{ type: EventType.MESSAGES_SNAPSHOT, messages }]
  }

  #begin(seq: number, role: Said['role']): Said {
    const message = { id: `${this.#run}:${seq}`, role, content: '' }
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
