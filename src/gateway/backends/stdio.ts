import { isObject } from '../../protocol/json.js'
import { envelope, type AgentRequestPayload, type JsonObject } from '../../protocol/messages.js'
import type { Backend, BackendHost, Closure, Connection, Notice, Sink } from './backend.js'
import { within } from '../within.js'
import { logStray, type CommandSettings } from './child-process.js'
import { pastJsonLimits, tryJson } from './json-replies.js'
import { Supervisor } from './supervisor.js'

const DESCRIBE_MS = 5_000
const AGENT_TYPES = new Set<unknown>(['handshake', 'event', 'contract', 'response'])

type Message = { type: string; payload: JsonObject }

/** A JSON log line may have these fields too, so the type must be one that an agent sends. */
export const isMessage = (value: unknown): value is Message =>
  isObject(value) && 'version' in value && AGENT_TYPES.has(value.type) && isObject(value.payload)

/** The run that a line is about, if any, for a line that cannot be parsed. */
const runNamedIn = (line: string): string[] =>
  /"paperclip_id"\s*:\s*"([^"]+)"/.exec(line)?.slice(1) ?? []

/** An agent that speaks 1.2 as a child process, one envelope a line. */
export class StdioBackend implements Backend {
  readonly reattaches = false
  readonly #host: BackendHost
  readonly #supervisor: Supervisor
  readonly #attempts = new Map<string, { attempt: number; sink: Sink }>()
  #contract?: JsonObject
  #described?: () => void

  constructor(settings: CommandSettings, host: BackendHost) {
    this.#host = host
    this.#supervisor = new Supervisor(settings, host, {
      spawned: (child) => child.write(envelope('describe', {})),
      line: (line) => this.#line(line),
      oversize: (closure, excerpt) => this.#close(this.#blamedFor(excerpt), closure),
      exited: (closure) => this.#close([...this.#attempts.keys()], closure),
    })
  }

  ready(): Promise<void> {
    return this.#supervisor.ready()
  }

  async describe(): Promise<unknown> {
    if (this.#supervisor.isReady) {
      const described = new Promise<void>((done) => (this.#described = done))
      this.#supervisor.child!.write(envelope('describe', {}))
      // A child that is too busy to answer still has the contract that it started with.
      await within(DESCRIBE_MS, described)
    }
    await this.ready()
    return this.#contract
  }

  send(request: AgentRequestPayload, sink: Sink): Connection {
    const { paperclip_id: id, attempt } = request
    const entry = { attempt, sink }
    this.#attempts.set(id, entry)
    if (this.#supervisor.isReady) {
      this.#supervisor.child!.write(envelope('request', request), () => sink.sent())
    } else {
      queueMicrotask(() => this.#close([id], { how: 'unsent', what: 'is not running' }))
    }
    return {
      close: (finished) => {
        if (this.#attempts.get(id) !== entry) return
        this.#attempts.delete(id)
        if (finished) this.#supervisor.provedItself()
      },
    }
  }

  /** A child that is gone took its runs with it, so there is never a need to try again. */
  async deliver(notice: Notice): Promise<boolean> {
    if (this.#supervisor.isReady) this.#supervisor.child!.write(notice)
    return true
  }

  close(): Promise<void> {
    this.#described?.()
    return this.#supervisor.close()
  }

  #line(line: string): void {
    const parsed = tryJson(line)
    const closure = parsed === undefined && pastJsonLimits(line)
    if (closure) this.#close(runNamedIn(line), closure)
    const messages: unknown[] = Array.isArray(parsed) ? parsed : [parsed]
    const understood = messages.filter(isMessage)
    if (understood.length < messages.length) logStray(this.#host, line)
    for (const message of understood) this.#route(message)
  }

  #route(message: Message): void {
    const { type, payload } = message
    if (type === 'contract') {
      this.#contract = payload
      this.#supervisor.markReady()
      return this.#described?.()
    }
    if (typeof payload.paperclip_id !== 'string') {
      return this.#host.log.warn(`a "${type}" without a paperclip_id belongs to no run`)
    }
    const target = this.#attempts.get(payload.paperclip_id)
    if (target?.attempt === (payload.attempt ?? 1)) target.sink.message(message)
  }

  /** The run that an oversize line names, or the only one. The others are lost with the process. */
  #blamedFor(excerpt: string): string[] {
    const named = runNamedIn(excerpt)
    if (named.length > 0) return named
    return this.#attempts.size === 1 ? [...this.#attempts.keys()] : []
  }

  #close(ids: readonly string[], closure: Closure): void {
    for (const id of ids) {
      const sink = this.#attempts.get(id)?.sink
      this.#attempts.delete(id)
      sink?.closed(closure)
    }
  }
}
