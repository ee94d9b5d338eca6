import { MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS } from '../../protocol/limits.js'
import { nextEntry } from './entries.js'
import {
  copySent,
  copyState,
  type Entry,
  type RunHeader,
  type RunState,
  type SentAttempt,
} from './run.js'
import type { Lease, Debt } from '../stores/wide-store.js'

/** How long the opening of an attempt waits to share a commit with what follows it. */
const OPENING_MS = 2

/** The writing end of one run's journal. It numbers the events and carries the state along. */
export class Journal {
  readonly header: RunHeader
  state: RunState
  readonly #lease: Lease
  #unsent: Entry[] = []
  #timer?: NodeJS.Timeout

  constructor(lease: Lease) {
    this.#lease = lease
    this.header = lease.run.header
    this.state = lease.run.state
  }

  /** Resolves when the event is durable. It need not be awaited. */
  write(event: string, payload: object, change?: Partial<RunState>, debt?: Debt): Promise<void> {
    const { entry, state } = nextEntry(this.header.id, this.state, event, payload)
    this.state = Object.assign(state, change)
    this.#unsent.push(entry)
    return this.#append(debt)
  }

  /** Writes an agent's event, unless the journal is full. Returns the limit that it would pass. */
  writeFromAgent(event: string, payload: object, sent: SentAttempt): string | undefined {
    const { entry, state } = nextEntry(this.header.id, this.state, event, payload)
    if (state.last_seq >= MAX_JOURNAL_EVENTS) return '1,000,000 events'
    if (state.journal_bytes > MAX_JOURNAL_BYTES) return '256 MiB'
    state.status = sent.question ? 'input_required' : 'running'
    state.sent = sent
    this.state = state
    this.#unsent.push(entry)
    if (event === 'started') this.#appendSoon()
    else void this.#append()
    return undefined
  }

  update(change: Partial<RunState>): Promise<void> {
    this.state = Object.assign(copyState(this.state), change)
    return this.#append()
  }

  /** Notes an agent's acceptance, which nothing waits for. */
  accepted(change: Partial<RunState>): void {
    this.state = Object.assign(copyState(this.state), change)
    this.#appendSoon()
  }

  /** Hands the store whatever is being held back. */
  flush(): void {
    if (this.#timer) void this.#append()
  }

  /** The change of state that alters part of the attempt in flight. */
  sentWith(change: Partial<SentAttempt>): { sent: SentAttempt } {
    return { sent: Object.assign(copySent(this.state.sent!), change) }
  }

  #appendSoon(): void {
    this.#timer ??= setTimeout(() => this.flush(), OPENING_MS)
  }

  #append(debt?: Debt): Promise<void> {
    const entries = this.#unsent
    this.#unsent = []
    clearTimeout(this.#timer)
    this.#timer = undefined
    return this.#lease.append(entries, this.state, debt)
  }
}
