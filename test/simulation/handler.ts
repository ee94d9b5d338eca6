/** An agent's work on one attempt. It streams the chaos run's text, and now and then goes wrong. */
import { GRACE_MS } from '../../src/protocol/limits.js'
import type { Resume } from './agent.js'
import type { Connection } from './connection.js'
import type { RunHistory } from './history.js'
import { FAR_MS, newJob } from './plan.js'
import type { Simulation } from './simulation.js'

/** A script yields a pause in milliseconds, or nothing to wait until it is woken. */
type Script = Generator<number | undefined, void, unknown>

const ASKS_FOR_RETRY = { type: 'exponential_backoff', max_attempts: 3, base_delay_ms: 300 }

export class Handler {
  stopped = false
  readonly #sim: Simulation
  readonly #run: RunHistory
  readonly #about: { paperclip_id: string; attempt: number }
  readonly #resumable: boolean
  readonly #script = this.#work()
  readonly #events: object[] = []
  #finished = false
  #connection?: Connection
  #epoch = 0
  #question?: string
  #callOffGrace?: () => void

  constructor(sim: Simulation, id: string, attempt: number, resumable: boolean) {
    this.#sim = sim
    this.#run = sim.history.of(id)
    this.#about = { paperclip_id: id, attempt }
    this.#resumable = resumable
  }

  begin(connection: Connection): void {
    if (this.#sim.random.chance(0.05))
      connection.send('handshake', { ...this.#about, status: 'deferred' })
    this.attach(connection, { after: 0, epoch: 0 })
    this.#wake()
  }

  /** The stream goes to the highest epoch. It may repeat an event that the gateway has. */
  attach(connection: Connection, { after, epoch }: Resume): void {
    const superseded = { how: 'broken', what: 'has a newer connection' } as const
    if (epoch < this.#epoch) return connection.end(superseded)
    this.#connection?.end(superseded)
    this.#callOffGrace?.()
    this.#connection = connection
    this.#epoch = epoch
    connection.send('handshake', { ...this.#about, status: 'accepted' })
    const from = after > 0 && this.#sim.random.chance(0.2) ? after - 1 : after
    for (const event of this.#events.slice(from)) connection.send('event', event)
    connection.onGone = () => this.#onGone(connection)
    if (!connection.open) this.#onGone(connection)
  }

  answer(questionId: string, value: unknown): void {
    if (questionId !== this.#question) return
    this.#question = undefined
    this.#wake(value)
  }

  stop(): void {
    this.stopped = true
    this.#callOffGrace?.()
    this.#connection?.end({ how: 'broken', what: 'stopped' })
    this.#connection = undefined
  }

  *#work(): Script {
    const { random, callers } = this.#sim
    const { id, job } = this.#run
    const { deltas, pause_ms, ask } = job.request.input
    this.#emit('started', {})
    for (let count = 1; count <= deltas; count++) {
      yield pause_ms
      if (count === 2 && job.calls_child) {
        const { attempt } = this.#about
        callers.call(newJob(random, `${id}.${attempt}`, job, attempt), () => this.#wake())
        yield
      }
      if (count === 3 && ask) {
        this.#question = 'go-on'
        this.#emit('input_required', { question_id: this.#question, question: 'Go on?' })
        this.#emit('delta', { text: yield })
      }
      this.#emit('delta', { text: `${count} ` })
    }
    yield* this.#end()
  }

  *#end(): Script {
    const { random } = this.#sim
    const { id, job, causes } = this.#run
    if (job.timeout_ms < FAR_MS && random.chance(0.03)) yield
    if (random.chance(0.08)) {
      causes.push('agent_error')
      const retry = random.chance(0.7) && { retry_strategy: ASKS_FOR_RETRY }
      return this.#emit('failed', { error: 'It went wrong.', ...retry })
    }
    if (random.chance(0.01)) {
      causes.push('invalid_output')
      return this.#emit('completed', { data: {} })
    }
    if (random.chance(0.01)) {
      causes.push('invalid_execution_flow')
      this.#emit(random.pick(['started', 'retrying', 'undeclared']), {})
      yield
    } else this.#emit('completed', { data: { key: id } })
  }

  #wake(value?: unknown): void {
    if (this.stopped) return
    const { done, value: pause } = this.#script.next(value)
    if (done) this.#finished = true
    else if (pause !== undefined) this.#sim.clock.after(pause, () => this.#wake())
  }

  #emit(event: string, payload: object): void {
    const { paperclip_id, attempt } = this.#about
    const message = { paperclip_id, attempt, event, payload, seq: this.#events.length + 1 }
    this.#events.push(message)
    this.#connection?.send('event', message)
  }

  #onGone(connection: Connection): void {
    const { clock } = this.#sim
    if (connection !== this.#connection) return
    this.#connection = undefined
    if (!this.#resumable) return this.stop()
    if (this.#finished) return
    this.#callOffGrace = clock.after(GRACE_MS, () => {
      if (this.#finished) return
      this.#run.abandoned_at = clock.now()
      this.#run.causes.push('interrupted')
      this.stop()
    })
  }
}
