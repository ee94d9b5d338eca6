import type { OutboxMessage } from '../../stores/store.js'
import { outgoing, type AboutAttempt, type AboutTurn, type Bodies } from '../outgoing.js'
import {
  copySent,
  copyState,
  type Entry,
  type RunHeader,
  type RunState,
  type SentAttempt,
} from '../run.js'
import { toEntry } from './entries.js'
import type { Effect, State, Transition, World } from './types.js'

const NONE: readonly never[] = []

/** A transition while it is being made. It works on a copy, so the state before it stays as it was. */
export class Builder implements Transition {
  readonly state: State
  readonly events: Entry[] = []
  outbox: readonly OutboxMessage[] = NONE
  steps: readonly string[] = NONE
  effects: readonly Effect[] = NONE
  unhurried = false
  readonly #before: RunState

  constructor(
    state: State,
    readonly now: number,
    readonly world: World,
  ) {
    this.state = { ...state }
    this.#before = state.run
  }

  get header(): RunHeader {
    return this.state.header
  }

  get run(): Readonly<RunState> {
    return this.state.run
  }

  /** The attempt in flight. Only for rules that apply while there is one. */
  get sent(): Readonly<SentAttempt> {
    return this.state.run.sent!
  }

  /** Changes the run's stored state. */
  update(change: Partial<RunState>): void {
    Object.assign(this.#ownRun(), change)
  }

  updateSent(change: Partial<SentAttempt>): void {
    this.#ownRun().sent = Object.assign(copySent(this.sent), change)
  }

  /** The run's next event, which `append` then adds to its journal. */
  nextEntry(event: string, payload: object, step?: string): Entry {
    return toEntry(this.header.id, this.run, event, payload, this.now, step)
  }

  append(entry: Entry, bytes = Buffer.byteLength(entry.json)): void {
    const run = this.#ownRun()
    run.last_seq = entry.seq
    run.journal_bytes += bytes
    this.events.push(entry)
  }

  write(event: string, payload: object, step?: string): void {
    this.append(this.nextEntry(event, payload, step))
  }

  /** Puts a message in the outbox, which delivers it once this transition is committed. */
  send<Kind extends keyof Bodies>(kind: Kind, body: Bodies[Kind]): void {
    this.outbox = [...this.outbox, outgoing(kind, body, this.now)]
  }

  /** How a message in the outbox names the present attempt. */
  get aboutAttempt(): AboutAttempt {
    const { id, created_at, user, action } = this.header
    const { attempt, agent_id, sent } = this.run
    return { id, created_at, user, action, attempt, agent_id, backend: sent?.backend }
  }

  /** Only for a run that is a turn. */
  get aboutTurn(): AboutTurn {
    const { id, created_at, user, turn } = this.header
    return { id, created_at, user, conversation_id: turn!.conversation_id, n: turn!.n }
  }

  do(effect: Effect): void {
    this.effects = [...this.effects, effect]
  }

  /** A sentence about the agent whose turn it is. */
  blame(what: string): string {
    return `Agent "${this.run.agent_id}" ${what}.`
  }

  #ownRun(): RunState {
    if (this.state.run === this.#before) this.state.run = copyState(this.#before)
    return this.state.run
  }
}
