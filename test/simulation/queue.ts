/** One gateway's side of the store: the real queue in memory, and the leases that it gives. */
import type {
  CancelSignal,
  Entry,
  Run,
  RunKey,
  RunState,
  Signals,
} from '../../src/gateway/runs/run.js'
import { hasEnded } from '../../src/gateway/runs/run.js'
import { MemoryQueue } from '../../src/gateway/stores/memory-queue.js'
import type { Numbered } from '../../src/gateway/stores/paging.js'
import type {
  Created,
  Guard,
  Lease,
  NewRun,
  OutboxMessage,
  QueueWorker,
} from '../../src/gateway/stores/store.js'
import { checkOrder } from './check-scheduling.js'
import type { Gateway } from './gateway.js'
import type { Simulation } from './simulation.js'

export interface LiveRun extends Numbered {
  lease?: SimulatedLease
}

export class SimulatedQueue extends MemoryQueue<LiveRun> {
  readonly live = new Map<string, LiveRun>()

  constructor(
    readonly sim: Simulation,
    readonly gateway: Gateway,
  ) {
    super()
  }

  override async work(worker: QueueWorker): Promise<void> {
    await super.work(worker)
    for (const { n, header, state, signals } of this.sim.store.live) {
      const run = { n, header, state, signals }
      this.live.set(header.id, run)
      this.enqueue(run)
    }
  }

  /** The run may get its lease before it is durable. */
  async create({ header, state, deferred }: NewRun, guard?: Guard): Promise<Created> {
    const { store, history } = this.sim
    if (this.live.has(header.id) || store.runs.has(header.id)) return 'exists'
    const n = this.sim.nextNumber()
    const waiting = this.admits(header, n, guard) ? undefined : deferred()
    const first = { n, header, state: waiting?.state ?? state, signals: {} }
    const stored = new Promise<void>((resolve) =>
      store.write(() => resolve(store.insert(first, waiting ? [waiting.entry] : []))),
    )
    const run = { ...first }
    this.live.set(header.id, run)
    if (waiting) history.count('runs that waited')
    if (waiting) this.enqueue(run)
    else this.start(run)
    await stored
    return waiting ? 'deferred' : 'accepted'
  }

  cancel({ id }: RunKey, cancel: CancelSignal): Promise<void> {
    return new Promise((resolve) =>
      this.sim.store.write(() => resolve(this.signal(id, { cancel }))),
    )
  }

  // No action here is durable, so no run is nudged or parked.
  nudge = () => Promise.reject(new Error('The simulation cannot nudge a run.'))
  leaseParked = async () => Infinity
  countParked = async () => 0

  /** Call it within a write. The holder hears of the signal a little later. */
  signal(id: string, signal: Signals): void {
    const stored = this.sim.store.runs.get(id)!
    stored.signals = {
      ...signal,
      ...stored.signals,
      answer: signal.answer ?? stored.signals.answer,
    }
    this.sim.history.note(id, 'signal', signal)
    const run = this.live.get(id)
    if (!run || !this.gateway.alive) return
    const { lease } = run
    run.signals = stored.signals
    if (lease) this.gateway.soon(() => lease.onSignal?.(run.signals))
    else if (signal.cancel) this.leaseIfWaiting(run)
  }

  /** Gives the run to another holder. The first works on until it hears, and its writes are refused. */
  revoke(run: LiveRun): void {
    const { store, history, random } = this.sim
    const { lease, header } = run
    store.write(() => {
      if (!lease || run.lease !== lease || !this.gateway.alive) return
      history.count('lost leases')
      history.note(header.id, 'store', `lease ${lease.epoch} runs out`)
      lease.revoked = true
      run.state = store.runs.get(header.id)!.state
      this.requeue(run)
      this.gateway.after(random.between(0, 500), () => lease.onLost?.())
    })
  }

  requeue(run: LiveRun): void {
    run.lease = undefined
    this.remove(run)
    this.enqueue(run)
  }

  protected lease(run: LiveRun, slot: boolean): Lease {
    const { history, clock } = this.sim
    if (slot) history.violations.push(...checkOrder(run, [...this.live.values()], clock.now()))
    return (run.lease = new SimulatedLease(this, run, slot))
  }
}

export class SimulatedLease implements Lease {
  readonly run: Run
  readonly epoch: number
  revoked = false
  onSignal?: Lease['onSignal']
  onLost?: Lease['onLost']

  constructor(
    readonly queue: SimulatedQueue,
    readonly live: LiveRun,
    readonly slot: boolean,
  ) {
    this.run = { header: live.header, state: live.state, signals: live.signals }
    this.epoch = queue.sim.nextNumber()
  }

  async request() {
    return { input: {}, context: {}, injected: {} }
  }

  /** Unlike a real store it takes any `seq`, so that the checker gets to see a wrong one. */
  commit(entries: readonly Entry[], state: RunState, outbox: readonly OutboxMessage[] = []) {
    const { queue, live } = this
    const { store, history } = queue.sim
    const stored = new Promise<void>((resolve, reject) =>
      store.write(() => {
        if (this.revoked) {
          history.count('refused commits')
          return reject(new Error('The lease is void.'))
        }
        store.update(live.header.id, entries, state)
        for (const message of outbox) queue.gateway.outbox.add(message)
        resolve()
      }),
    )
    stored.catch(() => {})
    if (live.lease !== this) return stored
    live.state = state
    if (hasEnded(live)) {
      live.lease = undefined
      queue.live.delete(live.header.id)
      queue.remove(live)
    }
    return stored
  }

  release(): void {
    if (this.live.lease === this) this.queue.requeue(this.live)
  }
}
