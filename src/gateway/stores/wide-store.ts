/** What the run service needs of a store: the journal, and the waiting line. */
import type { RunStatus } from '../../protocol/messages.js'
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
import type { Share } from '../agents/settings.js'

/**
 * Reads see only what is durable. A method rejects with an `overloaded` PaperclipError while the
 * store cannot do its work.
 */
export interface Store {
  /** Starts handing runs to `worker`, beginning with those that an earlier gateway left. */
  work(worker: Worker): Promise<void>
  /** Hands out no more slots. Leases that are out stay valid. */
  pause(): Promise<void>
  /** How many attempts each agent may have at once. An agent that is absent has no limit. */
  setLimits(limits: ReadonlyMap<string, Limit>): Promise<void>

  /** Stores a run and puts it in line. With `exists` and `full`, nothing was stored. */
  create(run: NewRun): Promise<'accepted' | 'deferred' | 'exists' | 'full'>
  /** Leaves a cancel for the run's holder, and finds it a holder if it is waiting. */
  cancel(run: RunKey, signal: CancelSignal): Promise<void>
  /** Remembers for a minute that `user` cancelled a run that does not exist yet. It stops one run. */
  cancelEarly(id: string, user: string, signal: CancelSignal): Promise<void>
  /** Leaves an answer, unless this question or a later one has one. Gives the one that stands. */
  answer(run: RunKey, signal: AnswerSignal): Promise<AnswerSignal | undefined>
  /** Passes an agent's event to the run's holder, in order. It is not stored. */
  callBack(id: string, attempt: number, callback: Callback): Promise<void>

  get(id: string): Promise<Run | undefined>
  request(run: RunKey): Promise<RunRequest | undefined>
  /** The next events after `after`: a page of bounded size, empty only if there are none. */
  read(run: RunKey, after: number): Promise<Entry[]>
  /** Newest first. */
  list(filter: RunFilter): Promise<{ runs: Run[]; next_cursor: string | null }>
  /** The newest retained run that ended with this `cache_key`. */
  cached(key: string): Promise<Run | undefined>
  /** How many runs wait for each agent, and how many it is working on. */
  load(): Promise<Map<string, { waiting: number; active: number }>>

  /** Hears of a run's events once they are durable, or of every run's if `id` is undefined. */
  subscribe(id: string | undefined, listener: Listener): () => void

  /** Erases runs that have ended, with their journals. */
  erase(runs: readonly RunKey[]): Promise<void>
  /** Erases the runs that ended before `time`, in steps too small to stall anything. */
  sweep(time: number): Promise<void>

  /** Small things that outlive a gateway: contracts, and the signing key. */
  getValue(key: string): Promise<string | undefined>
  /** Gives the value that stands, which with `keep` may be an earlier one. */
  setValue(key: string, value: string, existing: 'keep' | 'replace'): Promise<string>

  /** Whether the store could take a run now. */
  readonly healthy: boolean
  close(): Promise<void>
}

export interface Limit {
  slots: number
  /** Runs that wait for one pool start in order, so that small ones cannot starve a large one. */
  share?: Share
}

export interface NewRun {
  header: RunHeader
  request: RunRequest
  state: RunState
  /** The event and state that the run begins with instead if it has to wait. */
  deferred(): { entry: Entry; state: RunState }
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
  /** One of those in `state.past`. Must be found through an index. */
  traceback_id?: string
  visible_to?: string
  /** A run must also fit one of these. Each takes the place of the filter's field of that name. */
  any_of?: Pick<RunFilter, 'user' | 'visible_to'>[]
  limit: number
  cursor?: string
}

export interface Listener {
  entries(entries: readonly Entry[], header: RunHeader): void
  /** The store is failing, or may have missed news. */
  trouble?(error: Error): void
}

export interface Worker {
  /** Called when a run's turn comes, and also when a waiting run is cancelled or falls due. */
  take(lease: Lease): void
  /** Does what an earlier gateway still owed. The store forgets the debt if this gives true. */
  settle(debt: Debt): Promise<boolean>
  /** Whether a run's reply is still being tried, which may take far longer than other debts do. */
  isReplying(id: string): boolean
}

/** What is owed to an attempt that the gateway has ended. */
export interface Debt {
  id: string
  /** The run's. Format 1 has none. */
  created_at?: number
  attempt: number
  agent_id: string
  action: string
  user: string
  /** Present if the agent may still be working, and must be told to stop. */
  cancel?: CancelSignal
  /** Whether the attempt may have child runs to cancel. */
  children: boolean
  /** Present if the run has ended, and its header names an edge that must be told. */
  reply?: true
  until: number
}

/** The sole right to write one run's journal, until the run ends or is released. */
export interface Lease {
  readonly run: Run
  /** Rises with each lease on the run. The store refuses the writes of an earlier one. */
  readonly epoch: number
  /** Whether it comes with one of the agent's slots. Without one, no attempt may be sent. */
  readonly slot: boolean
  /** Set by the holder, to hear of signals left after `run` was read. */
  onSignal?: (signals: Signals) => void
  /** Set by the holder, to hear of events that the agent sent to a gateway. */
  onCallback?: (attempt: number, callback: Callback) => void
  /** Set by the holder, to hear that the lease is void. */
  onLost?: () => void

  request(): Promise<RunRequest>
  /**
   * Stores events, the state after them and a debt, all or none. Calls are kept in order and need
   * not be awaited. Rejects only if the lease is void or a `seq` is not the next one: a store that
   * fails keeps trying. A state that has ended gives up the lease.
   */
  append(entries: readonly Entry[], state: RunState, debt?: Debt): Promise<void>
  /** Forgets a debt that has been paid. */
  settled(debt: Debt): void
  /** Gives up the lease and puts the run in line, as its last state describes. */
  release(): void
}
