import { toUpload } from '../agent/file-body.js'
import type { Run } from '../agent/run.js'
import type { FileStore } from '../client/files/types.js'
import type { StartPayload, Watcher } from '../client/transport.js'
import { errorPayload, failure, messageOf, PaperclipError, refusal } from '../protocol/failures.js'
import { isEnding } from '../protocol/flow.js'
import { fold, initialSummary, openQuestion, type Summary } from '../protocol/fold.js'
import { canonicalJson } from '../protocol/json.js'
import type {
  AgentFailure,
  Failure,
  JsonObject,
  JsonSchema,
  OpenQuestion,
  ResponseMetadata,
  RunEvent,
  RunSnapshot,
} from '../protocol/messages.js'

/** How a scripted run goes: its `events`, then its `failure` if it has one, else its `data`. */
export interface ScriptedOutcome {
  events?: { event: string; payload?: object }[]
  data?: unknown
  status?: 'success' | 'partial'
  metadata?: ResponseMetadata
  failure?: AgentFailure
}

export interface ScriptedRun {
  /** Aborts when the run is cancelled. */
  signal: AbortSignal
  emit(event: string, payload?: object): void
  /** Resolves to the caller's answer, which is not checked against `schema`. Rejects on a cancel. */
  ask(question: string, schema?: JsonSchema): Promise<unknown>
  /** As in a handler, with the files in memory. */
  open: Run['open']
  save: Run['save']
}

export type ScriptedAction =
  | ScriptedOutcome
  | ((input: JsonObject, run: ScriptedRun) => ScriptedOutcome | Promise<ScriptedOutcome>)

export const overWire = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value)) as Value

/** Fills in what a gateway would. */
function toFailure({ code = 'agent_error', ...given }: AgentFailure): Failure {
  const traceback_id = `tb-${Date.now()}-0000`
  return { ...failure(code as 'agent_error', given.error), traceback_id, ...given }
}

/** One scripted run, in memory. */
export class Journal {
  #onEnd?: () => void
  readonly request: StartPayload
  readonly ended = new Promise<void>((resolve) => (this.#onEnd = resolve))
  readonly #createdAt = new Date().toISOString()
  readonly #events: RunEvent[] = []
  readonly #watchers = new Set<Watcher>()
  readonly #cancelled = new AbortController()
  readonly #answers = new Map<string, string>()
  readonly #files: FileStore
  readonly #announce: (event: RunEvent) => void
  #onAnswer?: (value: unknown) => void
  #summary

  constructor(request: StartPayload, files: FileStore, announce: (event: RunEvent) => void) {
    this.#files = files
    this.#announce = announce
    this.request = request
    this.#summary = initialSummary(request.paperclip_id)
  }

  get summary(): Summary {
    return this.#summary
  }

  get events(): readonly RunEvent[] {
    return this.#events
  }

  watch(watcher: Watcher): void {
    this.#watchers.add(watcher)
    watcher.signal.addEventListener('abort', () => this.#watchers.delete(watcher))
    for (const event of this.#events.slice(watcher.after())) watcher.receive(event)
  }

  cancel(reason?: string): void {
    if (isEnding(this.#summary.status)) return
    this.#append('cancelled', { reason })
    this.#cancelled.abort()
  }

  answer(question_id: string, value: unknown): void {
    const given = canonicalJson(value)
    if (this.#answers.get(question_id) === given) return
    if (openQuestion(this.#summary)?.question_id !== question_id) {
      throw refusal('conflict', `The question "${question_id}" is not open.`)
    }
    this.#answers.set(question_id, given)
    this.#append('answered', { question_id, value })
    this.#onAnswer?.(value)
  }

  /** `added` is laid over the input. */
  async play(action: ScriptedAction, added?: JsonObject): Promise<void> {
    const { paperclip_id } = this.request
    const input = { ...this.request.input, ...added }
    const emit = (event: string, payload: object = {}) => {
      // An attempt opens with `started`, whether or not the script says so.
      const waiting = ['handshaking', 'queued'].includes(this.#summary.status)
      if (waiting && event !== 'queued' && event !== 'started') this.#append('started', {})
      if (waiting || event !== 'started') this.#append(event, payload)
    }
    const { signal } = this.#cancelled
    const ask = (question: string, schema?: JsonSchema) =>
      new Promise((resolve, reject) => {
        signal.throwIfAborted()
        if (openQuestion(this.#summary)) throw new Error('Ask one question at a time.')
        signal.addEventListener('abort', () => reject(signal.reason as Error))
        this.#onAnswer = resolve
        emit('input_required', { question_id: `q${this.#events.length}`, question, schema })
      })
    const open: Run['open'] = (file) => this.#files.get(file)
    const save: Run['save'] = async (...file) => this.#files.put(toUpload(...file))
    if (signal.aborted) return
    // The wait shows in the journal, and takes no time.
    const startAt = new Date(this.request.meta?.start_at ?? 0)
    if (startAt > new Date()) emit('queued', { wake_at: startAt.toISOString() })
    try {
      if (typeof action === 'function') emit('started')
      const outcome =
        typeof action === 'function'
          ? await action(input, { signal, emit, ask, open, save })
          : action
      const { events = [], data = null, status = 'success', metadata, failure: failed } = outcome
      for (const { event, payload } of events) emit(event, payload)
      if (failed) emit('failed', toFailure(failed))
      else emit('completed', { data, status, metadata: { ...metadata, paperclip_id } })
    } catch (error) {
      const failed = error instanceof PaperclipError ? error.failure : { error: messageOf(error) }
      emit('failed', toFailure(failed))
    }
  }

  question(): OpenQuestion | undefined {
    const open = openQuestion(this.#summary)
    if (!open) return undefined
    const { paperclip_id, timestamp } = this.#events.findLast(
      (one) => one.event === 'input_required',
    )!
    return { ...open, paperclip_id, asked_at: timestamp }
  }

  snapshot(): RunSnapshot {
    const { agent_id, action, paperclip_id, context, meta } = this.request
    const { status, attempt, usage } = this.#summary
    const last = this.#events.at(-1)
    const response = last && responseOf(last)
    return overWire({
      paperclip_id,
      agent_id,
      action,
      status: status === 'handshaking' ? 'queued' : status,
      attempt,
      last_seq: this.#events.length,
      created_at: this.#createdAt,
      session_id: meta?.conversation_id ?? (context?.session_id as string | undefined),
      conversation_id: meta?.conversation_id,
      usage,
      ended_at: isEnding(status) ? last?.timestamp : undefined,
      failure_code:
        status === 'failed' && response?.status === 'error' ? response.metadata.code : undefined,
      partial: response?.status === 'partial' || undefined,
      response,
    })
  }

  #append(name: string, payload: object): void {
    const { paperclip_id, status, attempt } = this.#summary
    if (isEnding(status)) return
    const timestamp = new Date().toISOString()
    const seq = this.#events.length + 1
    const defaults = name === 'retrying' && { attempt: attempt + 1, delay_ms: 0 }
    const fields = { event: name, payload: { ...defaults, ...payload }, timestamp, seq, attempt }
    const event = overWire({ paperclip_id, ...fields }) as RunEvent
    this.#events.push(event)
    this.#summary = fold(this.#summary, event)
    for (const watcher of this.#watchers) watcher.receive(event)
    this.#announce(event)
    if (isEnding(name)) this.#onEnd?.()
  }
}

function responseOf({ event, payload, paperclip_id }: RunEvent): RunSnapshot['response'] {
  if (event === 'completed') return payload
  if (event === 'failed') return errorPayload(payload, { paperclip_id })
  if (event !== 'cancelled') return undefined
  return errorPayload(failure('cancelled', 'The run was cancelled.'), { paperclip_id })
}
