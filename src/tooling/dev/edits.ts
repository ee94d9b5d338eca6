import { setTimeout as sleep } from 'node:timers/promises'

/** A save may be several writes and renames, and a checkout many files. */
const QUIET_MS = 150
const LONGEST_WAIT_MS = 2_000
/** A file that changes this soon after a restart may have been written by an agent. */
const ECHO_MS = 1_000
const MAX_ECHOES = 3

/** Gathers changed files into batches, and breaks the loop of an agent that writes its own code. */
export class Edits {
  readonly #say: (text: string) => void
  readonly #pending = new Set<string>()
  #changedAt = 0
  #restartedAt = 0
  /** Files that changed during the last restart, or just after it. */
  #echoes = new Set<string>()
  #streak = 0
  #wake?: () => void

  constructor(say: (text: string) => void) {
    this.#say = say
  }

  add(path: string, isCode: boolean): void {
    this.#changedAt = Date.now()
    if (isCode && this.#changedAt - this.#restartedAt < ECHO_MS) this.#echoes.add(path)
    this.#pending.add(path)
    this.#wake?.()
  }

  /** The next batch, or none once `signal` has aborted. Ask when the last has been taken up. */
  async next(signal: AbortSignal): Promise<string[] | undefined> {
    if (this.#restartedAt === Infinity) this.#restartedAt = Date.now()
    const wake = () => this.#wake?.()
    signal.addEventListener('abort', wake)
    while (this.#pending.size === 0 && !signal.aborted) {
      await new Promise<void>((done) => (this.#wake = done))
    }
    signal.removeEventListener('abort', wake)
    const end = Date.now() + LONGEST_WAIT_MS
    while (Date.now() < Math.min(end, this.#changedAt + QUIET_MS)) await sleep(QUIET_MS / 3)
    if (signal.aborted) return undefined

    const batch = [...this.#pending]
    this.#streak = batch.every((path) => this.#echoes.has(path)) ? this.#streak + 1 : 0
    this.#pending.clear()
    this.#echoes.clear()
    if (this.#streak < MAX_ECHOES) {
      this.#restartedAt = Infinity
      return batch
    }
    this.#streak = this.#restartedAt = 0
    this.#say(
      `Not restarting: ${batch.join(', ')} changes with every restart. If an agent writes it, move it to a folder whose name begins with a dot. If you did, save it again.`,
    )
    return this.next(signal)
  }
}
