import { MAX_JOURNAL_BYTES, MAX_JOURNAL_EVENTS } from '../../protocol/limits.js'
import type { Entry, RunHeader, RunState, SentAttempt } from './run.js'
import { redactScopeTokens } from './scope-tokens.js'
import type { Claim, Debt } from './store.js'

let stampedAt = 0
let stamp = ''

/** Bursts of events share a millisecond, and formatting it is the dearest part of a small one. */
function timestamp(): string {
  const now = Date.now()
  if (now !== stampedAt) stamp = new Date((stampedAt = now)).toISOString()
  return stamp
}

/** The next event of a run, and the state once it is counted. */
export function nextEntry(
  id: string,
  state: RunState,
  event: string,
  payload: object,
): { entry: Entry; state: RunState } {
  const seq = state.last_seq + 1
  const { attempt } = state
  const whole = { paperclip_id: id, event, payload, timestamp: timestamp(), seq, attempt }
  const json = redactScopeTokens(JSON.stringify(whole))
  const journal_bytes = state.journal_bytes + Buffer.byteLength(json)
  return { entry: { seq, event, json }, state: { ...state, last_seq: seq, journal_bytes } }
}

/** The writing end of one run's journal. It numbers the events and carries the state along. */
export class Journal {
  readonly header: RunHeader
  state: RunState
  readonly #claim: Claim

  constructor(claim: Claim) {
    this.#claim = claim
    this.header = claim.run.header
    this.state = claim.run.state
  }

  /** Resolves when the event is durable. It need not be awaited. */
  write(event: string, payload: object, change?: Partial<RunState>, debt?: Debt): Promise<void> {
    const { entry, state } = nextEntry(this.header.id, this.state, event, payload)
    this.state = Object.assign(state, change)
    return this.#claim.append([entry], this.state, debt)
  }

  /** Writes an agent's event, unless the journal is full. Returns the limit that it would pass. */
  writeFromAgent(event: string, payload: object, change: Partial<RunState>): string | undefined {
    const { entry, state } = nextEntry(this.header.id, this.state, event, payload)
    if (state.last_seq >= MAX_JOURNAL_EVENTS) return '1,000,000 events'
    if (state.journal_bytes > MAX_JOURNAL_BYTES) return '256 MiB'
    this.state = Object.assign(state, change)
    void this.#claim.append([entry], this.state)
    return undefined
  }

  update(change: Partial<RunState>): Promise<void> {
    this.state = { ...this.state, ...change }
    return this.#claim.append([], this.state)
  }

  /** The change of state that alters part of the attempt in flight. */
  sentWith(change: Partial<SentAttempt>): Pick<RunState, 'sent'> {
    return { sent: { ...this.state.sent!, ...change } }
  }
}
