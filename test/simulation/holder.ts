/** Plays the executor for one lease: feeds the real machine, commits, and performs the effects. */
import { isAttemptLive } from '../../src/gateway/runs/family.js'
import { initialState } from '../../src/gateway/runs/machine/machine.js'
import type {
  Effect,
  Input,
  State,
  Timer,
  Transition,
  World,
} from '../../src/gateway/runs/machine/types.js'
import type { Entry, RunState } from '../../src/gateway/runs/run.js'
import type { Lease } from '../../src/gateway/stores/store.js'
import { checkSending } from './check-scheduling.js'
import { Connection } from './connection.js'
import type { Gateway } from './gateway.js'
import { AGENTS, ANSWER_TIMEOUT_MS, HANDSHAKE_TIMEOUT_MS } from './plan.js'
import type { Simulation } from './simulation.js'

const SHARING_MS = 2

export class Holder {
  connection?: Connection
  readonly #sim: Simulation
  readonly #gateway: Gateway
  readonly #lease: Lease
  readonly #name: string
  readonly #world: World
  readonly #timers = new Map<Timer | 'handshake' | 'commit', () => void>()
  #state: State
  /** The last state that was handed to the store, and the events since. */
  #committed: RunState
  #unwritten: Entry[] = []
  #stored: Promise<void> = Promise.resolve()

  constructor(sim: Simulation, gateway: Gateway, lease: Lease) {
    this.#sim = sim
    this.#gateway = gateway
    this.#lease = lease
    this.#name = `lease ${lease.epoch}`
    this.#state = initialState(lease.run, lease.slot)
    this.#committed = lease.run.state
    this.#world = {
      settings: { answer_timeout_ms: ANSWER_TIMEOUT_MS },
      agent: AGENTS.get(lease.run.state.agent_id),
      findAgent: (id) => AGENTS.get(id),
      random: () => sim.random.next(),
      newTracebackId: () => 'tb',
    }
  }

  start(): void {
    this.#gateway.holders.add(this)
    this.#lease.onSignal = (signals) => this.feed({ type: 'signalled', signals })
    this.#lease.onLost = () => this.feed({ type: 'lease_lost' })
    this.feed({ type: 'leased', signals: this.#lease.run.signals })
  }

  readonly feed = (input: Input): void => {
    const { history, clock, transition } = this.#sim
    if (this.#state.stage === 'done' || !this.#gateway.alive) return
    history.note(this.#state.header.id, this.#name, input)
    const next = transition(this.#state, input, clock.now(), this.#world)
    this.#state = next.state
    this.#unwritten.push(...next.events)
    if (next.unhurried) this.#setTimer('commit', SHARING_MS, () => this.#commit([]))
    else this.#commit(next.outbox)
    for (const effect of next.effects) this.#perform(effect)
    if (next.state.stage === 'done') this.#gateway.holders.delete(this)
  }

  die(): void {
    this.#sim.history.note(this.#state.header.id, this.#name, 'its gateway dies')
    this.#stop()
  }

  #commit(outbox: Transition['outbox']): void {
    if (this.#state.run === this.#committed && outbox.length === 0) return
    this.#committed = this.#state.run
    this.#stored = this.#lease.commit(this.#unwritten, this.#committed, outbox)
    this.#unwritten = []
  }

  #perform(effect: Effect): void {
    const { store, clock, random, history, agents } = this.#sim
    const { header, run } = this.#state
    const terms = { pinned: this.#world.agent!.current }
    switch (effect.type) {
      case 'check':
        return this.#read(() => ({
          type: 'checked',
          nudges: effect.nudges,
          clock: effect.clock ? store.clockOf({ header, state: run }) : undefined,
          parent_ended:
            !!header.parent &&
            !isAttemptLive(store.runs.get(header.parent.id), header.parent.attempt),
        }))
      case 'read_clock':
        return this.#read(() => ({
          type: 'clock_read',
          clock: store.clockOf({ header, state: this.#state.run }),
        }))
      case 'prepare_attempt':
        return this.#read(() =>
          !agents.get(run.agent_id)!.up && random.chance(0.5)
            ? { type: 'agent_unreachable', problem: 'It is down.' }
            : { type: 'attempt_prepared', terms },
        )
      case 'prepare_reattach':
        return this.#read(() => {
          const asked = history
            .of(header.id)
            .stored!.filter(
              (one: any) => one.event === 'input_required' && one.attempt === run.attempt,
            )
            .map(({ payload }) => payload.question_id)
          return { type: 'reattach_prepared', terms, asked }
        })
      case 'read_answer':
        return this.#read(() => ({
          type: 'answer_read',
          answer: effect.answer,
          value: store.runs.get(header.id)!.answer,
        }))
      case 'read_fallbacks':
        return this.#read(() => {
          const hit = header.action === 'read' && random.chance(0.3)
          const result: any = { data: { key: header.id }, status: 'success', metadata: {} }
          const willing = effect.names.filter((name) => AGENTS.has(name) && random.chance(0.8))
          return { type: 'fallbacks_read', willing, cached: hit ? result : undefined }
        })
      case 'await_commit':
        return void this.#stored.then(
          () => this.#gateway.soon(() => this.feed({ type: 'committed' })),
          () => this.feed({ type: 'lease_lost' }),
        )
      case 'set_timer': {
        const { timer, at } = effect
        // Node's timers are often late, and may be a millisecond early.
        const ms = Math.max(at - clock.now() + random.between(-1, 3), 0)
        return this.#setTimer(timer, ms, () => this.feed({ type: 'timer', timer }))
      }
      case 'connect':
        return this.#connect(effect.reattach)
      case 'handshake_received':
        return this.#timers.get('handshake')?.()
      case 'disconnect':
        return this.#disconnect()
      case 'send_unstored':
        return this.#gateway.outbox.send(effect.message)
      case 'release':
        return this.#lease.release()
      case 'stop':
        return this.#stop()
      case 'refresh_agent':
      case 'mark_agent_down':
      case 'log_failure':
      case 'retried':
        return
      default:
        throw new Error(`The simulation cannot perform "${effect.type}". Add it to holder.ts.`)
    }
  }

  /** Waits out a failing store. What it reads may be stale by the time that the machine gets it. */
  #read(read: () => Input): void {
    const { store, random, history } = this.#sim
    if (this.#state.stage === 'done') return
    if (store.failing) return void this.#gateway.after(100, () => this.#read(read))
    const throws = random.chance(0.001)
    if (throws) history.of(this.#state.header.id).causes.push('internal')
    const input: Input = throws ? { type: 'fault', error: 'A read threw.' } : read()
    this.#gateway.soon(() => this.feed(input))
  }

  #connect(reattach: boolean): void {
    const { store, history, agents, clock } = this.#sim
    const { header, run } = this.#state
    if (!reattach) {
      history.violations.push(
        ...checkSending(header.id, run, store.runs.get(header.id), clock.now()),
      )
      const late = { type: 'handshake_late', limit_ms: HANDSHAKE_TIMEOUT_MS } as const
      this.#setTimer('handshake', late.limit_ms, () => this.feed(late))
    } else history.count('reattachments')
    const resume = reattach
      ? { after: run.sent!.agent_seq, epoch: run.sent!.reattached }
      : undefined
    this.connection = new Connection(this.#sim, this.feed)
    agents.get(run.agent_id)!.connect(this.connection, header.id, run.attempt, resume)
  }

  #disconnect(): void {
    this.#timers.get('handshake')?.()
    this.connection?.close()
    this.connection = undefined
  }

  #setTimer(name: Timer | 'handshake' | 'commit', ms: number, wake: () => void): void {
    this.#timers.get(name)?.()
    this.#timers.set(name, this.#gateway.after(ms, wake))
  }

  #stop(): void {
    for (const callOff of this.#timers.values()) callOff()
    this.#disconnect()
  }
}
