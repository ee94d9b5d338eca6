import { LRUCache } from 'lru-cache'
import { isObject } from '../../protocol/json.js'
import { envelope, type AgentRequestPayload, type JsonObject } from '../../protocol/messages.js'
import { within } from '../within.js'
import type { Backend, BackendHost, Closure, Connection, Notice, Sink } from './backend.js'
import { logStray, type Child, type CommandSettings } from './child-process.js'
import { pastJsonLimits, tryJson } from './json-replies.js'
import { ReadingTime } from './reading-time.js'
import { Supervisor } from './supervisor.js'

const DESCRIBE_MS = 5_000
const PAGE_WRITE_MS = 5_000
const MAX_ABANDONED = 10_000
const AGENT_TYPES = new Set<unknown>(['handshake', 'event', 'contract', 'response'])

const NOT_RUNNING: Closure = { how: 'unsent', what: 'is not running' }
/** The retry has another attempt number, so its lines can be told from the earlier run's. */
const ID_IN_USE: Closure = {
  how: 'refused',
  what: 'may still be working on a deleted run that had this id. Try again, or use a new paperclip_id',
  retry_after_ms: 0,
}

type Message = { type: string; payload: JsonObject }

/** A JSON log line may have these fields too, so the type must be one that an agent sends. */
export const isMessage = (value: unknown): value is Message =>
  isObject(value) && 'version' in value && AGENT_TYPES.has(value.type) && isObject(value.payload)

/** The run that a line is about, if any, for a line that cannot be parsed. */
const runNamedIn = (line: string): string[] =>
  /"paperclip_id"\s*:\s*"([^"]+)"/.exec(line)?.slice(1) ?? []

const keyOf = (id: string, attempt: unknown): string => `${id}/${JSON.stringify(attempt)}`

/** Whether the agent sends nothing more for the attempt after this message. */
const isLast = ({ type, payload }: Message): boolean =>
  type === 'handshake'
    ? payload.status === 'rejected'
    : ['completed', 'failed', 'paperclip_park'].includes(payload.event as string)

interface OpenAttempt {
  id: string
  attempt: number
  sink: Sink
  /** The process that has its request. Until there is one, no line is this attempt's. */
  child?: Child
  /** Present from the request until the first reply, and to be called then. */
  answered?: () => void
  ended?: boolean
}

/** An agent that speaks 1.2 as a child process, one envelope a line. */
export class StdioBackend implements Backend {
  readonly reattaches = false
  readonly #host: BackendHost
  readonly #supervisor: Supervisor
  readonly #attempts = new Map<string, OpenAttempt>()
  /**
   * Attempts that were given up before their last message. A line names only an id and an attempt,
   * so theirs could pass for those of a later run that takes the id.
   */
  readonly #abandoned = new LRUCache<string, true>({ max: MAX_ABANDONED })
  readonly #readingTime = new ReadingTime()
  /** One for each `describe` that has yet to be answered, oldest first. */
  readonly #describing: (() => void)[] = []
  /** Resolves when the output that built up during the pipe's latest pause has been read. */
  #catchingUp?: Promise<void>
  #contract?: JsonObject

  constructor(settings: CommandSettings, host: BackendHost) {
    this.#host = host
    this.#supervisor = new Supervisor(settings, host, {
      spawned: (child) => child.write(envelope('describe', {})),
      line: (line) => this.#line(line),
      oversize: (closure, excerpt) => this.#close(this.#blamedFor(excerpt), closure),
      exited: (closure) => this.#exited(closure),
    })
  }

  ready(): Promise<void> {
    return this.#supervisor.ready()
  }

  async describe(): Promise<unknown> {
    // A child that is too busy to answer still has the contract that it started with.
    if (this.#supervisor.isReady) await within(DESCRIBE_MS, this.#roundTrip())
    await this.ready()
    return this.#contract
  }

  send(request: AgentRequestPayload, sink: Sink): Connection {
    const open: OpenAttempt = { id: request.paperclip_id, attempt: request.attempt, sink }
    const earlier = this.#attempts.get(open.id)
    if (earlier) this.#forget(earlier)
    this.#attempts.set(open.id, open)
    if (this.#supervisor.isReady && this.#abandoned.has(keyOf(open.id, open.attempt))) {
      void this.#writeLater(open, request)
    } else this.#write(open, request)
    return {
      pause: () => open.child?.output.ask(open, this.#isOpen(open)),
      resume: () => open.child?.output.ask(open, false),
      close: (finished) => {
        if (this.#forget(open) && finished) this.#supervisor.provedItself()
      },
    }
  }

  /** A child that is gone took its runs with it, so there is never a need to try again. */
  async deliver(notice: Notice): Promise<boolean> {
    const { child, isReady } = this.#supervisor
    if (!isReady) return true
    const written = new Promise<void>((resolve) => child!.write(notice, resolve))
    // The next page waits for this one, so that a long history is never all in memory.
    if (notice.type === 'steps') await within(PAGE_WRITE_MS, written)
    return true
  }

  close(): Promise<void> {
    for (const described of this.#describing.splice(0)) described()
    return this.#supervisor.close()
  }

  /** The earlier attempt's last message may be on its way. A closure in `send` would keep the request. */
  async #writeLater(open: OpenAttempt, request: AgentRequestPayload): Promise<void> {
    await within(DESCRIBE_MS, this.#roundTrip())
    this.#write(open, request)
  }

  #write(open: OpenAttempt, request: AgentRequestPayload): void {
    if (!this.#isOpen(open)) return
    if (!this.#supervisor.isReady) return this.#refuse(open, NOT_RUNNING)
    if (this.#abandoned.has(keyOf(open.id, open.attempt))) return this.#refuse(open, ID_IN_USE)

    const child = (open.child = this.#supervisor.child!)
    const startDeadline = (): void => {
      if (open.answered) child.output.keepOpenFor(open, true)
      if (this.#isOpen(open)) open.sink.sent(this.#readingTime.ms)
    }
    // After a pause the handshake is behind other runs' output, so its deadline starts after that.
    const caughtUp = this.#catchUp(child)
    const bytes = child.write(envelope('request', request), () =>
      caughtUp ? void caughtUp.then(startDeadline) : startDeadline(),
    )
    const uncount = this.#readingTime.add(bytes)
    open.answered = () => {
      open.answered = undefined
      uncount()
      child.output.keepOpenFor(open, false)
    }
  }

  #catchUp(child: Child): Promise<void> | undefined {
    if (child.takePauseMark()) {
      const caughtUp: Promise<void> = this.#roundTrip().then(() => {
        if (this.#catchingUp === caughtUp) this.#catchingUp = undefined
      })
      this.#catchingUp = caughtUp
    }
    return this.#catchingUp
  }

  /** Sends `describe`. Its answer comes after all that the child has written so far. */
  #roundTrip(): Promise<void> {
    this.#supervisor.child!.write(envelope('describe', {}))
    return new Promise((described) => this.#describing.push(described))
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
      return this.#describing.shift()?.()
    }
    const { paperclip_id: id } = payload
    if (typeof id !== 'string') {
      return this.#host.log.warn(`a "${type}" without a paperclip_id belongs to no run`)
    }
    const attempt = payload.attempt ?? 1
    const open = this.#attempts.get(id)
    if (open?.child && open.attempt === attempt) {
      open.answered?.()
      open.ended ||= isLast(message)
      open.sink.message(message)
    } else if (isLast(message)) this.#abandoned.delete(keyOf(id, attempt))
  }

  /** The run that an oversize line names, or the only one. The others are lost with the process. */
  #blamedFor(excerpt: string): string[] {
    const named = runNamedIn(excerpt)
    if (named.length > 0) return named
    return this.#attempts.size === 1 ? [...this.#attempts.keys()] : []
  }

  #exited(closure: Closure): void {
    this.#close([...this.#attempts.keys()], closure)
    this.#abandoned.clear()
    for (const described of this.#describing.splice(0)) described()
  }

  #isOpen(open: OpenAttempt): boolean {
    return this.#attempts.get(open.id) === open
  }

  /** Gives false if the attempt was closed already. */
  #forget(open: OpenAttempt): boolean {
    if (!this.#isOpen(open)) return false
    this.#attempts.delete(open.id)
    open.child?.output.ask(open, false)
    open.answered?.()
    if (open.child && !open.ended) this.#abandoned.set(keyOf(open.id, open.attempt), true)
    return true
  }

  /** Ends an attempt whose request was not written. A sink may not be called from within `send`. */
  #refuse(open: OpenAttempt, closure: Closure): void {
    queueMicrotask(() => this.#forget(open) && open.sink.closed(closure))
  }

  /** Ends those of these runs' attempts whose request the child has. */
  #close(ids: readonly string[], closure: Closure): void {
    for (const id of ids) {
      const open = this.#attempts.get(id)
      if (open?.child && this.#forget(open)) open.sink.closed(closure)
    }
  }
}
