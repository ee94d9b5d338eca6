import { randomUUID } from 'node:crypto'
import type { ChildCall, ChildLink } from '../agent/children.js'
import type { StandIn } from '../agent/connection.js'
import type { Agent } from '../agent/create-agent.js'
import type { Reply } from '../agent/questions.js'
import { PaperclipError } from '../protocol/failures.js'
import { findNonJson, own } from '../protocol/json.js'
import {
  envelope,
  type AgentEventPayload,
  type Envelope,
  type Failure,
  type JsonObject,
  type ParkEvent,
  type Question,
  type ResultPayload,
  type RunEvent,
  type StepRecord,
  type StoredStep,
} from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
import type { MemoryFiles } from './memory-files.js'
import { scriptedCall, type OnCall } from './scripted-call.js'
import { ScriptedQuestions } from './scripted-questions.js'

export interface Scripts {
  context?: JsonObject
  attempt?: number
  replay?: boolean
  onAsk?: (question: Question) => unknown
  onCall?: OnCall
}

/** An event as the journal would have it, or the refusal of the request. */
type News = { event: AgentEventPayload } | { refused: Failure }

/** The gateway's part in one run under `runAction`. */
export class StandInGateway implements StandIn {
  readonly paperclip_id = newPaperclipId()
  readonly files: MemoryFiles
  readonly #key_seed = randomUUID()
  readonly #agent: Agent
  readonly #request: JsonObject
  readonly #onCall?: OnCall
  readonly #durable: boolean
  readonly #questions: ScriptedQuestions
  readonly #log: StepRecord[] = []
  readonly #children = new Map<string, Promise<ResultPayload>>()
  /** What the agent has sent, and what is to be done in turn with that. */
  readonly #inbox: (() => News | void)[] = []
  #attempt: number
  #replaying: boolean
  #skippedMs = 0
  #cancelled = false
  #wake = () => {}
  #mistake?: { error: unknown }

  constructor(agent: Agent, action: string, input: unknown, scripts: Scripts, files: MemoryFiles) {
    const { context, attempt = 1, replay = false, onAsk } = scripts
    const declared = own(agent.contract.actions, action)
    this.#durable = declared?.durable === true
    if (replay && declared && !this.#durable) {
      throw new TypeError(`replay needs a durable action. Add durable: true to "${action}".`)
    }
    this.files = files
    this.#agent = agent
    this.#request = { agent_id: agent.contract.agent_id, action, input, context }
    this.#onCall = scripts.onCall
    this.#attempt = attempt
    this.#replaying = replay
    this.#questions = new ScriptedQuestions({
      onAsk,
      files,
      owner: context?.user_id,
      durable: this.#durable,
      now: () => this.#now,
      onReply: (...reply) => this.#later(() => this.#reply(...reply)),
    })
  }

  /** The steps that have ended, in that order. */
  get steps(): StoredStep[] {
    return this.#log.flatMap((record) => {
      if (record.kind === 'checkpoint') return []
      const { name, kind, status, result, error, duration_ms } = record
      if (status !== 'completed' && status !== 'failed') return []
      const step = { name, kind, status, result, error, duration_ms }
      return JSON.parse(JSON.stringify(step)) as StoredStep
    })
  }

  async *run(): AsyncGenerator<News> {
    this.#begin()
    for (;;) {
      if (this.#inbox.length === 0 && !this.#mistake) {
        await new Promise<void>((resolve) => (this.#wake = resolve))
      }
      if (this.#mistake) throw this.#mistake.error
      for (const next of this.#inbox.splice(0)) {
        const news = next()
        if (news) yield news
      }
    }
  }

  readonly cancel = (): void => {
    this.#cancelled = true
    this.#questions.stop()
    this.#send('cancel')
  }

  async call(call: ChildCall, link: ChildLink): Promise<ResultPayload> {
    const { id: paperclip_id } = link
    const child =
      this.#children.get(paperclip_id) ?? scriptedCall(call, paperclip_id, this.files, this.#onCall)
    this.#children.set(paperclip_id, child)
    const journal = (event: string, payload: object) => {
      const common = { paperclip_id, attempt: 1, timestamp: new Date().toISOString() }
      link.receive({ ...common, seq: 1, event: 'started', payload: {} })
      link.receive({ ...common, seq: 2, event, payload } as RunEvent)
    }
    try {
      const result = await child
      journal('completed', result)
      return result
    } catch (error) {
      if (!(error instanceof PaperclipError)) this.#giveUp(error)
      else if (error.paperclip_id) journal('failed', error.failure)
      throw error
    }
  }

  skipTime({ wake_at = Infinity, question_id }: ParkEvent): number {
    const expiry = question_id ? this.#questions.expiryOf(question_id) : Infinity
    if (expiry === undefined || Math.min(wake_at, expiry) === Infinity) return 0
    const ms = Math.max(Math.min(wake_at, expiry) - this.#now, 0)
    this.#skippedMs += ms
    if (expiry <= wake_at) this.#questions.close(question_id!, { closed: 'timeout' })
    return ms
  }

  /** A handler whose steps have other names in each pass would be replayed for ever. */
  parking(tookAll: boolean): void {
    this.#replaying &&= tookAll
  }

  get #now(): number {
    return Date.now() + this.#skippedMs
  }

  get #connection_id(): string {
    return `${this.paperclip_id}/${this.#attempt}`
  }

  #begin(): void {
    const [connection_id, records] = [this.#connection_id, this.#log]
    const durable = { connection_id, records: records.length, key_seed: this.#key_seed }
    this.#send('request', {
      ...this.#request,
      durable: this.#durable ? { ...durable, now: this.#now } : undefined,
    })
    if (records.length > 0) this.#send('steps', { connection_id, after: 0, records })
    if (this.#cancelled) this.#send('cancel')
  }

  #receive({ type, payload }: Envelope): News | void {
    if (type === 'handshake') {
      return payload.failure ? { refused: payload.failure as Failure } : undefined
    }
    const event = payload as unknown as Required<AgentEventPayload>
    switch (event.event) {
      case 'paperclip_step':
        return this.#store(event.payload as StepRecord, event.seq)
      case 'paperclip_park':
        this.#attempt++
        return this.#begin()
      case 'paperclip_question_closed':
        return this.#questions.close(event.payload.question_id as string, { closed: 'withdrawn' })
      case 'input_required': {
        const question = event.payload as unknown as Question
        if (this.#questions.knows(question)) return
        this.#later(() => void this.#questions.ask(question).catch((error) => this.#giveUp(error)))
      }
    }
    return { event }
  }

  #store(record: StepRecord, seq: number): News | void {
    this.#log.push(record)
    if (record.kind === 'checkpoint') return
    const { kind, name, status, duration_ms = 0 } = record
    const ended = status === 'completed' || status === 'failed'
    if (ended) this.#replayFromHere()
    this.#send('stored', { acks: [{ connection_id: this.#connection_id, seq }] })
    if (ended && kind === 'step') return this.#own('paperclip_step', { name, status, duration_ms })
  }

  #reply(question_id: string, reply: Reply, named: boolean): News {
    const step = { kind: 'ask', name: question_id } as const
    if (this.#durable) {
      const code = 'closed' in reply && reply.closed === 'timeout' ? 'timeout' : 'cancelled'
      this.#log.push(
        'closed' in reply
          ? { ...step, status: 'failed', error: { code } }
          : { ...step, status: 'completed', result: reply },
      )
      this.#replayFromHere()
    }
    const payload = { question_id, ...('closed' in reply ? { reason: reply.closed } : reply) }
    this.#send('closed' in reply ? 'question_closed' : 'answer', payload)
    if ('closed' in reply) return this.#own('paperclip_question_closed', payload)
    return this.#own('answered', named ? payload : { question_id, value: reply.value })
  }

  #replayFromHere(): void {
    if (this.#replaying) this.#send('park', { connection_id: this.#connection_id })
  }

  #own(event: string, payload: JsonObject): News {
    return { event: { paperclip_id: this.paperclip_id, event, payload, attempt: this.#attempt } }
  }

  #send(type: string, fields: JsonObject = {}): void {
    const { paperclip_id } = this
    const message = envelope(type, { paperclip_id, attempt: this.#attempt, ...fields })
    // What JSON would mangle goes as it is, for the agent to refuse by path.
    const sent: unknown = findNonJson(message) ? message : JSON.parse(JSON.stringify(message))
    const write = (text: string) => {
      for (const line of text.trimEnd().split('\n')) {
        for (const one of [JSON.parse(line) as Envelope | Envelope[]].flat()) {
          this.#later(() => this.#receive(one))
        }
      }
    }
    this.#agent['~dispatcher'].receive(sent, {
      shared: false,
      standIn: this,
      open: (text, then) => (write(text), queueMicrotask(then)),
      write,
      end: write,
    })
  }

  #later(next: () => News | void): void {
    this.#inbox.push(next)
    this.#wake()
  }

  /** A fault in the test's own script ends the test, whatever the handler would make of it. */
  #giveUp(error: unknown): void {
    this.#mistake ??= { error }
    this.#wake()
  }
}
