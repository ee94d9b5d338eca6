import { readClock } from './clock.js'
import type { Journal } from './journal.js'
import type { Services } from './services.js'

/** While a clock stands still with little time left, it is read no more often than this. */
const STANDING_MS = 250

/** The timers of a run that is held: its timeout, and that of an open question. */
export class Deadlines {
  readonly #services: Services
  readonly #journal: Journal
  readonly #expired: (message: string) => void
  #run?: NodeJS.Timeout
  #question?: NodeJS.Timeout
  #stopped = false

  constructor(services: Services, journal: Journal, expired: (message: string) => void) {
    this.#services = services
    this.#journal = journal
    this.#expired = expired
  }

  /** Brings the run's `due_at` up to date, and then either expires or waits for it. */
  async watch(): Promise<void> {
    const journal = this.#journal
    const { header, state } = journal
    let standing = false
    // A run that has had no attempt has asked nothing, and has no children.
    if (state.sent || state.attempt > 1) {
      const clock = await readClock(this.#services.store, journal).catch(() => undefined)
      if (this.#stopped) return
      // A store that cannot be read could not record the timeout either.
      standing = clock?.standing ?? true
      if (clock && clock.due_at > journal.state.due_at) {
        void journal.update({ due_at: clock.due_at })
      }
    }
    if (this.#stopped) return
    const left = journal.state.due_at - Date.now()
    if (left <= 0 && !standing) {
      return this.#expired(`The run did not end within its ${header.timeout_ms} ms.`)
    }
    clearTimeout(this.#run)
    this.#run = setTimeout(() => void this.watch(), Math.max(left, standing ? STANDING_MS : 0))
  }

  /** To be called whenever a question opens or closes. */
  watchQuestion(): void {
    clearTimeout(this.#question)
    const question = this.#journal.state.sent?.question
    if (!question || this.#stopped) return
    const limit = this.#services.settings.answer_timeout_ms
    this.#question = setTimeout(
      () => this.#expired(`Nobody answered the question within ${limit} ms.`),
      question.asked_at + limit - Date.now(),
    )
  }

  stop(): void {
    this.#stopped = true
    clearTimeout(this.#run)
    clearTimeout(this.#question)
  }
}
