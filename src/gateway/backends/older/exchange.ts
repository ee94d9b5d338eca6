import type { Callback } from '../backend.js'
import { Lost, type Job, type Result } from '../foreign/service.js'
import { reported, type Ending } from './form.js'
import { endingOf } from './one-zero.js'

/** One request to an older agent. The first ending counts, whether it is a reply or a callback. */
export class Exchange {
  readonly job: Job
  readonly result: Promise<Result>
  #settle?: (ending: Result | Error) => void
  readonly #seen = new Set<number>()

  /** `ended` is told at once, and whether the agent may still be at work. */
  constructor(job: Job, ended: (working: boolean) => void) {
    job.signal.throwIfAborted()
    this.job = job
    this.result = new Promise((resolve, reject) => {
      this.#settle = (ending) => {
        this.#settle = undefined
        ended(ending instanceof Lost || job.signal.aborted)
        if (ending instanceof Error) reject(ending)
        else resolve(ending)
      }
    })
    job.onCallback = (callback) => this.hear(callback)
    job.signal.addEventListener('abort', () => this.end(job.signal.reason as Error))
  }

  hear(said: Callback | Ending): void {
    if (said instanceof Error || !('event' in said)) return this.end(said)
    const { event, payload = {}, seq } = said
    if (!this.#settle || (seq !== undefined && this.#seen.has(seq))) return
    // Callbacks are separate requests, and may arrive out of order, so a gap means nothing.
    if (seq !== undefined) this.#seen.add(seq)
    switch (event) {
      case 'started':
        return this.job.started()
      case 'completed':
        return this.end(endingOf(payload))
      case 'failed':
        return this.end(reported(payload, payload))
      case 'input_required':
        return this.end(new Lost({ how: 'garbled', what: 'asked a question, which needs 1.2' }))
      default:
        return this.job.emit(event, payload)
    }
  }

  end(ending: Result | Error): void {
    this.#settle?.(ending)
  }
}
