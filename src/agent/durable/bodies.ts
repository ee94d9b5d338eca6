import { AsyncLocalStorage } from 'node:async_hooks'
import type { StepContext } from '../run.js'
import { stepKey } from './digest.js'

interface Body {
  readonly name: string
  controller?: AbortController
}

const current = new AsyncLocalStorage<Body>()
/** While `current` is on, Node 20 slows every promise in the process. So the last user turns it off. */
let users = 0

/** The step bodies that one pass is running. It knows which of them any code belongs to. */
export class Bodies {
  readonly #running = new Set<Body>()
  readonly #keySeed: string
  #using = false

  constructor(keySeed: string) {
    this.#keySeed = keySeed
  }

  get running(): boolean {
    return this.#running.size > 0
  }

  /** The name of the step that the caller is in. What an ended step left behind is in none. */
  get enclosing(): string | undefined {
    const body = this.running ? current.getStore() : undefined
    return body && this.#running.has(body) ? body.name : undefined
  }

  /** The step runs on until `end` is called, so that it cannot be parked before it is recorded. */
  begin(name: string): { run(work: (step: StepContext) => unknown): unknown; end(): void } {
    if (!this.#using) users++
    this.#using = true
    const body: Body = { name }
    const keySeed = this.#keySeed
    const context = {
      get key() {
        return stepKey(keySeed, name)
      },
      get signal() {
        return (body.controller ??= new AbortController()).signal
      },
    }
    this.#running.add(body)
    return {
      run: (work) => current.run(body, work, context),
      end: () => void this.#running.delete(body),
    }
  }

  /** Aborts the bodies that still run, since nothing will store their results. */
  close(reason: () => Error): void {
    for (const body of this.#running) (body.controller ??= new AbortController()).abort(reason())
    if (this.#using && --users === 0) current.disable()
    this.#using = false
  }
}
