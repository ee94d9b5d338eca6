import {
  envelope,
  type AgentRequestPayload,
  type JsonObject,
  type JsonSchema,
} from '../../../protocol/messages.js'
import type { Backend, Callback, Connection, Notice, Sink } from '../backend.js'
import type { SharedPause } from '../shared-pause.js'
import { Reported, toLost, type Job, type Service } from './service.js'

/**
 * Speaks 1.2 on behalf of a service: it writes the handshake and `started`, so no handshake
 * deadline applies, and closing an attempt aborts its call.
 */
export function foreignBackend(service: Service): Backend {
  const jobs = new Map<string, ForeignJob>()
  return {
    reattaches: false,
    contract: service.contract,
    capacity: service.capacity,
    callsBack: service.callsBack,
    vet: service.vet?.bind(service),
    ready: service.ready?.bind(service),
    describe: () => service.describe(),
    close: () => service.close(),
    send(request, sink) {
      const id = request.paperclip_id
      const job = new ForeignJob(request, sink)
      jobs.set(id, job)
      void job.run(service).finally(() => jobs.get(id) === job && jobs.delete(id))
      return job
    },
    async deliver(notice: Notice) {
      if (notice.type === 'answer') {
        const { paperclip_id, question_id, value } = notice.payload
        jobs.get(paperclip_id)?.answered(question_id, value)
      }
      return true
    },
  }
}

class ForeignJob implements Job, Connection {
  readonly request: AgentRequestPayload
  onCallback?: (callback: Callback) => void
  readonly #aborter = new AbortController()
  #sink?: Sink
  #started = false
  #asked = 0
  #pause?: { over: Promise<void>; end(): void }
  #sharedPause?: SharedPause
  #question?: { id: string; resolve(value: unknown): void; reject(reason: unknown): void }

  constructor(request: AgentRequestPayload, sink: Sink) {
    this.request = request
    this.#sink = sink
  }

  get signal(): AbortSignal {
    return this.#aborter.signal
  }

  async run(service: Service): Promise<void> {
    // A sink may not be called before `send` has returned.
    await Promise.resolve()
    if (!this.#sink) return
    try {
      this.emit('completed', { ...(await service.perform(this)) })
    } catch (error) {
      if (error instanceof Reported) {
        return this.emit('failed', { ...error.failure, raw: error.raw })
      }
      this.#sink?.closed(toLost(error).closure)
    } finally {
      // Nothing more is read for this attempt, so it has no reason to hold up others.
      this.#sharedPause?.ask(this, false)
      this.#sharedPause = undefined
    }
  }

  started(): void {
    if (this.#started) return
    this.#started = true
    const { paperclip_id } = this.request
    this.#sink?.message(envelope('handshake', { paperclip_id, status: 'accepted' }))
    this.emit('started')
  }

  emit(event: string, payload: JsonObject = {}): void {
    this.started()
    const { paperclip_id } = this.request
    // As if it had come over a wire, where an undefined field does not exist.
    const defined = Object.entries(payload).filter(([, value]) => value !== undefined)
    this.#sink?.message(
      envelope('event', { paperclip_id, event, payload: Object.fromEntries(defined) }),
    )
  }

  ask(question: string, schema?: JsonSchema): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted()
      const question_id = `q${this.request.attempt}-${++this.#asked}`
      this.#question = { id: question_id, resolve, reject }
      this.emit('input_required', { question_id, question, schema })
    })
  }

  answered(questionId: string, value: unknown): void {
    if (this.#question?.id === questionId) this.#question.resolve(value)
  }

  calledBack(callback: Callback): void {
    this.onCallback?.(callback)
  }

  pause(): void {
    if (this.#pause || !this.#sink) return
    let end!: () => void
    this.#pause = { over: new Promise((resolve) => (end = resolve)), end }
    this.#sharedPause?.ask(this, true)
  }

  resume(): void {
    this.#pause?.end()
    this.#pause = undefined
    this.#sharedPause?.ask(this, false)
  }

  async resumed(): Promise<void> {
    await this.#pause?.over
  }

  sharesPause(stream: SharedPause): void {
    this.#sharedPause = stream
    stream.ask(this, this.#pause !== undefined)
  }

  close(finished: boolean): void {
    this.#sink = undefined
    this.resume()
    if (finished) return
    this.#aborter.abort()
    this.#question?.reject(this.signal.reason)
  }
}
