/** What the gateway needs of a store. A store keeps things atomically, and holds no policy. */
import type { JsonObject, RunStatus } from '../../protocol/messages.js'
import type { Share } from '../agents/settings.js'
import type { Callback } from '../backends/backend.js'
import type {
  AnswerSignal,
  CancelSignal,
  Entry,
  Run,
  RunHeader,
  RunKey,
  RunRequest,
  RunState,
  Signals,
} from '../runs/run.js'
import type { ConversationStore, NewTurn } from './conversation-store.js'
import type { CounterStore } from './counter-store.js'
import type { FileStore } from './file-store.js'
import type { UsageStore } from './usage-store.js'
import type { WebhookStore } from './webhook-store.js'

/**
 * Reads see only what is durable. A method rejects with an `overloaded` PaperclipError while the
 * store cannot do its work. A method that takes a `RunKey` finds nothing once that run is erased,
 * even if another run has its id.
 */
export interface Store {
  readonly runs: RunStore
  readonly queue: Queue
  readonly outbox: OutboxStore
  readonly webhooks: WebhookStore
  readonly values: ValueStore
  readonly conversations: ConversationStore
  readonly usage: UsageStore
  readonly files: FileStore
  readonly counters: CounterStore
  /** Whether the store could take a run now. */
  readonly healthy: boolean
  close(): Promise<void>
}

/** Runs and their journals. Only a lease writes a run's state; anyone may leave it a signal. */
export interface RunStore {
  get(id: string): Promise<Run | undefined>
  request(run: RunKey): Promise<RunRequest | undefined>
  /** The next events after `after`: a page of bounded size, empty only if there are none. */
  read(run: RunKey, after: number): Promise<Entry[]>
  /** The next of a run's step records after the first `after`, as JSON: a page, as for `read`. */
  steps(run: RunKey, after: number): Promise<string[]>
  /** The runs that have a `state.question`, by its `asked_at`, the oldest first. Uses an index. */
  asking(filter: QuestionFilter): Promise<{ runs: Run[]; next_cursor: string | null }>
  /** The runs that have a `state.sent`. It reads no parked run. */
  inFlight(): AsyncIterable<Run[]>
  /** Newest first. */
  list(filter: RunFilter): Promise<{ runs: Run[]; next_cursor: string | null }>
  /** The newest retained run that ended with this `cache_key`. */
  cached(key: string): Promise<Run | undefined>
  /** Hears of a run's events once they are durable, or of every run's if `id` is undefined. */
  subscribe(id: string | undefined, listener: Listener): () => void

  /** Remembers for a minute that `user` cancelled a run that does not exist yet. It stops one run. */
  cancelEarly(id: string, user: string, signal: CancelSignal): Promise<void>
  /**
   * Leaves an answer for the run's holder. Gives false, and stores nothing, if the run has ended or
   * if this question or a later one has an answer. The value is kept apart from the run's record.
   */
  answer(run: RunKey, signal: AnswerSignal, value: unknown): Promise<boolean>
  /** The value of the run's latest answer, if that is to the question at `seq`. */
  answerValue(run: RunKey, seq: number): Promise<{ value: unknown } | undefined>
  /** Passes an agent's event to the run's holder, in order. It is not stored. */
  callBack(id: string, attempt: number, callback: Callback): Promise<void>

  /** Erases runs that have ended, with their journals. */
  erase(runs: readonly RunKey[]): Promise<void>
  /**
   * Erases the runs that ended before `time`, in steps too small to stall anything. The run of an
   * open turn is kept until a sweep after the turn has closed.
   */
  sweep(time: number): Promise<void>
}

/**
 * The runs that wait, and the leases on those that do not. Only the scheduler uses it. A run waits at
 * the place that the scheduler's `placeOf` gives it, until the scheduler says that it goes on.
 */
export interface Queue {
  /** Starts passing leases to `worker`. The runs that an earlier gateway left are in the queue. */
  work(worker: QueueWorker): Promise<void>
  /** Gives this gateway no more leases with a slot. Leases that are out stay valid. */
  pause(): Promise<void>
  /** Names the agents whose slots this gateway takes. */
  serve(agentIds: readonly string[]): Promise<void>
  /**
   * Stores a run. It gets a slot if `guard` holds or there is none, and otherwise waits. One that was
   * cancelled early gets a lease without a slot. With `exists`, `full` and `moved`, nothing was stored.
   */
  create(run: NewRun, guard?: Guard): Promise<Created>
  /** Leaves a cancel for the run's holder. If it has none, it gets a lease without a slot. */
  cancel(run: RunKey, signal: CancelSignal): Promise<void>
  /**
   * Adds one to the `nudges` of a run that has not ended, and with `childAsked` sets `child_asked` to
   * that. Tells its holder. If it has none, it gets a lease without a slot.
   */
  nudge(run: RunKey, childAsked: boolean): Promise<void>
  /**
   * Describes each agent that has runs, or each of `agentIds` that has, with up to `depth` lanes.
   * `perParty` has the caps of the agents that have one. Its cost does not grow with the queue.
   */
  view(
    now: number,
    depth: number,
    agentIds?: readonly string[],
    perParty?: ReadonlyMap<string, number>,
  ): Promise<AgentView[]>
  /** Gives a slot to each of these runs in turn, if it still waits and its guard holds. Counts them. */
  grant(grants: readonly Grant[]): Promise<number>
  /** Gives leases without a slot to an agent's waiting runs that are due. It may leave some over. */
  leaseDue(agentId: string, now: number): Promise<void>
  /** The same for all the runs of an agent that no gateway has, those of dead holders included. */
  leaseAll(agentId: string): Promise<void>
  /**
   * Gives leases without a slot to at most `limit` parked runs whose time has come, the earliest
   * first, while fewer than `maxLiveRuns` are live. A parked run is not live. Gives the time of the
   * next one, or Infinity if there is none or no room for it.
   */
  leaseParked(now: number, limit: number, maxLiveRuns: number): Promise<number>
  /** How many runs are parked. */
  countParked(): Promise<number>
}

export interface QueueWorker {
  take(lease: Lease): void
  /** This gateway has put a run in the agent's queue. */
  queued(agentId: string): void
  /** This gateway has freed one of the agent's slots, or taken a run out of its queue. */
  left(agentId: string): void
  /** The store has closed. */
  closed(): void
}

export type Created = 'accepted' | 'deferred' | 'exists' | 'full' | 'moved'

export interface AgentView {
  agent_id: string
  /** How many runs have a slot. */
  active: number
  /** How many wait, ready or not. */
  waiting: number
  /** The first lanes by the `fairOrder` of their first runs, without those where that `isCapped`. */
  lanes: Lane[]
  /** When the next run becomes ready, and when the first is due. Infinity for never. */
  ready_at: number
  due_at: number
  /** Whether another gateway has the agent, or may have. */
  served_elsewhere: boolean
}

/**
 * The runs of one party (see `partyOf`) that are ready at one agent: either its children, or its other
 * runs. An agent's **next run** is the first run of the first lane that a view would show.
 */
export interface Lane {
  /** Any name that is the same for one party at every agent, such as `partyDigestOf`. */
  party: string
  child: boolean
  /** How many of the party's runs have a slot at the agent, children included. */
  running: number
  /** The first `runsPerLane` of them, lowest rank first. */
  runs: { id: string; rank: number }[]
}

/** The lanes that a view shows of one agent share its depth. */
export const runsPerLane = (depth: number, lanes: number): number => Math.ceil(depth / lanes)

/**
 * What must be true, in the same atomic step, for a run to get a slot. Besides what the fields say,
 * the next run of its own agent must not come before it in `fairOrder`.
 */
export interface Guard {
  /** For each cap, the active runs of its agents, times their weights, add up to at most `max`. */
  caps: { weights: [agentId: string, weight: number][]; max: number }[]
  /** Its agent's cap for one party, by which the run must not be `isCapped`. */
  per_party?: number
  /**
   * Other agents of its pool, with their own caps. The next run of each, if it has one, has a higher
   * rank than this run, or else has the rank `passes`: the scheduler has seen it, and chosen this one.
   */
  rivals: { agent_id: string; per_party?: number; passes?: number }[]
}

export interface Grant {
  agent_id: string
  id: string
  rank: number
  guard?: Guard
}

/** What commits have promised to send, until it is sent. Webhooks go to the `WebhookStore` instead. */
export interface OutboxStore {
  /**
   * Passes on each message that this gateway commits, once it is durable, and each that a stopped or
   * dead gateway left. One may come twice. It stays with this gateway until it is removed or released.
   */
  work(take: (message: OutboxMessage) => void): Promise<void>
  remove(message: OutboxMessage): void
  /** Leaves the message to another gateway, or to the next start. */
  release(message: OutboxMessage): void
}

/** Small things that outlive a gateway: contracts, and secrets. */
export interface ValueStore {
  get(key: string): Promise<string | undefined>
  /** Gives the value that stands, which with `keep` may be an earlier one. */
  set(key: string, value: string, existing: 'keep' | 'replace'): Promise<string>
  delete(key: string): Promise<void>
  keys(): Promise<string[]>
}

export interface Limit {
  slots: number
  /** How many of them one party may have. */
  per_party?: number
  /** Runs that wait for one pool start in order, so that small ones cannot starve a large one. */
  share?: Share
}

export interface NewRun {
  header: RunHeader
  request: RunRequest
  state: RunState
  /** The event and state that the run begins with instead if it has to wait. */
  deferred(): { entry: Entry; state: RunState }
  /** It must wait whatever the guard says, and its `deferred` state is parked. */
  parked?: true
  /** Stored in the same atomic step. If its conversation has changed since, that is `moved`. */
  turn?: NewTurn
  maxLiveRuns: number
  /** The gateway has just made the id, so no run has it. */
  fresh?: boolean
}

export interface RunFilter {
  user?: string
  agent_id?: string
  status?: RunStatus
  session_id?: string
  parent_id?: string
  action?: string
  /** Only the turns of conversations with this id. */
  conversation_id?: string
  /** As in the run's state. Must be found through an index. */
  failure_code?: string
  /** How the id begins: `pc-` and at least 8 more characters. Must be found through an index. */
  id_prefix?: string
  /** By `created_at`: from `since`, and before `until`. */
  since?: number
  until?: number
  /** One of those in `state.past`. Must be found through an index. */
  traceback_id?: string
  visible_to?: string
  /** A run must also fit one of these. Each takes the place of the filter's field of that name. */
  any_of?: Pick<RunFilter, 'user' | 'visible_to'>[]
  limit: number
  cursor?: string
}

export interface QuestionFilter {
  /** The questions with no scope in this user's runs, and those with one of these scopes. Absent, all. */
  audience?: { user: string; scopes: readonly string[] }
  limit: number
  cursor?: string
}

export interface Listener {
  entries(entries: readonly Entry[], header: RunHeader): void
  /** The store is failing, has lost runs, or may have missed events. Read the run again. */
  trouble?(error: Error): void
}

export interface OutboxMessage {
  /** Committing a message again under the same key replaces it. */
  key: string
  kind: string
  body: JsonObject
  /** When to stop trying, in milliseconds since 1970. */
  until: number
}

/** The sole right to write one run's journal, until the run ends or is released. */
export interface Lease {
  readonly run: Run
  /** Rises with each lease on the run. The store refuses the writes of an earlier one. */
  readonly epoch: number
  /**
   * Whether it comes with one of the agent's slots. A waiting run gets a lease without one when it
   * is cancelled or nudged, when it falls due, and when no gateway has its agent.
   */
  readonly slot: boolean
  /** Set by the holder, to hear of signals left after `run` was read. */
  onSignal?: (signals: Signals) => void
  /** Set by the holder, to hear of events that the agent sent to a gateway. */
  onCallback?: (attempt: number, callback: Callback) => void
  /** Set by the holder, to hear that the lease is void. */
  onLost?: () => void

  request(): Promise<RunRequest>
  /**
   * Stores events, the state after them, messages for the outbox and step records (the last of the
   * `state.steps.records` that the run then has), all or none. Calls are kept in
   * order and need not be awaited. Rejects only if the lease is void or a `seq` is not the next one:
   * a store that fails keeps trying. A state that has ended gives up the lease.
   */
  commit(
    entries: readonly Entry[],
    state: RunState,
    outbox?: readonly OutboxMessage[],
    steps?: readonly string[],
  ): Promise<void>
  /** Gives up the lease, and queues or parks the run at the place that `placeOf` gives it. */
  release(): void
}
