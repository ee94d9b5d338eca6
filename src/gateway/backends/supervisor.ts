import { messageOf } from '../../protocol/failures.js'
import type { BackendHost, Closure } from './backend.js'
import { Child, type CommandSettings } from './child-process.js'
import { tooLarge } from './foreign/service.js'

const FIRST_DELAY_MS = 50
const LONGEST_DELAY_MS = 10_000
/** A child that was ready for this long is not in a crash loop. */
const STEADY_MS = 1_000
/** Runs wait this long for a child to start. It is not killed, and may still become ready. */
const START_MS = 30_000

interface SupervisorHandlers {
  spawned(child: Child): void
  line(line: string): void
  /** Ends the call that is to blame for a line past the limit. The child is being killed. */
  oversize(closure: Closure, excerpt: string): void
  /** Ends the calls that are left. */
  exited(closure: Closure): void
}

/** Keeps one child running, restarting it with back-off, and knows whether it is ready. */
export class Supervisor {
  child?: Child
  readonly #spawn: () => void
  readonly #waiting = new Set<(problem?: string) => void>()
  #readyAt?: number
  /** Why the last child never became ready. While this is set, `ready` rejects at once. */
  #problem?: string
  #delay = FIRST_DELAY_MS
  #timer?: NodeJS.Timeout
  #restarting = false
  #closed = false

  constructor(settings: CommandSettings, host: BackendHost, handlers: SupervisorHandlers) {
    const oversize = (excerpt: string): void => {
      const { closure } = tooLarge(host.maxMessageBytes)
      host.log.warn(`the agent ${closure.what}, and is being restarted`)
      handlers.oversize(closure, excerpt)
    }
    const exited = (why: string): void => {
      const readyAt = this.#readyAt
      const stderr = this.child?.stderrTail() || undefined
      this.child = this.#readyAt = undefined
      clearTimeout(this.#timer)
      if (readyAt === undefined) this.#settle(why)
      handlers.exited({ how: 'broken', what: 'lost its process', cause: why })
      if (this.#closed) return
      if (this.#restarting) return this.#spawn()
      if (readyAt !== undefined && Date.now() - readyAt > STEADY_MS) this.provedItself()
      host.log.warn({ restart_in_ms: this.#delay, stderr }, why)
      host.lost()
      this.#timer = setTimeout(this.#spawn, this.#delay)
      this.#delay = Math.min(this.#delay * 2, LONGEST_DELAY_MS)
    }
    this.#spawn = () => {
      this.#problem = undefined
      this.#restarting = false
      this.#timer = setTimeout(() => {
        const problem = `it was not ready within ${START_MS} ms`
        host.log.warn({ stderr: this.child?.stderrTail() || undefined }, problem)
        this.#settle(problem)
      }, START_MS)
      try {
        this.child = new Child(settings, host, { ...handlers, oversize, exited })
      } catch (error) {
        return exited(`"${settings.command[0]}" could not be started: ${messageOf(error)}`)
      }
      handlers.spawned(this.child)
    }
    this.#timer = setTimeout(this.#spawn)
  }

  get isReady(): boolean {
    return this.#readyAt !== undefined && !this.#restarting && this.child!.writable
  }

  /** Resolves when a child is ready, waiting for one that is starting or about to. */
  async ready(): Promise<void> {
    if (this.isReady) return
    const problem =
      this.#problem ?? (await new Promise<string | undefined>((done) => this.#waiting.add(done)))
    if (problem !== undefined) throw new Error(problem)
  }

  markReady(): void {
    clearTimeout(this.#timer)
    this.#readyAt ??= Date.now()
    this.#settle(undefined)
  }

  /** The child has done real work, so its next restart need not wait. */
  provedItself(): void {
    this.#delay = FIRST_DELAY_MS
  }

  /** Replaces a ready child at once. That is no crash, so the agent does not count as down. */
  restart(): void {
    if (!this.isReady) return
    this.#restarting = true
    this.child!.kill()
  }

  async close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#timer)
    this.#settle('the gateway is stopping')
    await this.child?.stop()
  }

  #settle(problem: string | undefined): void {
    this.#problem = problem
    for (const done of this.#waiting) done(problem)
    this.#waiting.clear()
  }
}
