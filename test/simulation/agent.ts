/** An agent's process: it takes requests, reattachments, cancels and answers, and can be killed. */
import type { Connection } from './connection.js'
import { Handler } from './handler.js'
import { AGENTS } from './plan.js'
import type { Simulation } from './simulation.js'

/** Where a reattachment goes on from. */
export interface Resume {
  after: number
  epoch: number
}

export class Agent {
  up = true
  readonly resumable: boolean
  readonly #sim: Simulation
  readonly #id: string
  #pid: number
  readonly #handlers = new Map<string, Handler>()
  /** The attempts that it has been told to stop, and those that it has said it does not have. */
  readonly #cancelled = new Set<string>()
  readonly #denied = new Set<string>()

  constructor(sim: Simulation, id: string) {
    this.#sim = sim
    this.#id = id
    this.#pid = sim.nextNumber()
    this.resumable = AGENTS.get(id)!.current!.contract.json.resumable === true
  }

  connect(connection: Connection, id: string, attempt: number, resume?: Resume): void {
    const { clock, random } = this.#sim
    clock.after(random.latency(), () => {
      // A request may arrive though its connection has been closed since.
      if (!connection.open && random.chance(0.5)) return
      if (!this.up) connection.end({ how: 'unsent', what: 'cannot be reached' })
      else if (resume) this.#reattach(connection, id, attempt, resume)
      else this.#request(connection, id, attempt)
    })
  }

  cancel(id: string, attempt: number): void {
    this.#cancelled.add(`${id}#${attempt}`)
    this.#handlers.get(`${id}#${attempt}`)?.stop()
  }

  answer(id: string, attempt: number, questionId: string, value: unknown): void {
    this.#handlers.get(`${id}#${attempt}`)?.answer(questionId, value)
  }

  kill(downMs: number): void {
    const { clock, history } = this.#sim
    if (!this.up) return
    this.up = false
    history.count('agent crashes')
    history.killedAt[this.#pid] = clock.now()
    for (const handler of this.#handlers.values()) handler.stop()
    for (const memory of [this.#handlers, this.#cancelled, this.#denied]) memory.clear()
    this.#pid = this.#sim.nextNumber()
    clock.after(downMs, () => (this.up = true))
  }

  #request(connection: Connection, id: string, attempt: number): void {
    const { history, random } = this.#sim
    const { causes, job } = history.of(id)
    const name = `${id}#${attempt}`
    if (this.#cancelled.has(name)) return connection.end({ how: 'broken', what: 'hung up' })
    if (random.chance(0.003)) return void causes.push('handshake_timeout')
    if (random.chance(0.03)) {
      causes.push('rejected')
      const retry_after_ms = random.chance(0.7) ? random.between(0, 1_500) : undefined
      return connection.end({ how: 'refused', what: 'is busy', retry_after_ms })
    }

    // Work that the agent has itself reported as failed may be done again, so it gets a new key.
    const key = `${id} ${causes.filter((code) => code === 'agent_error').length}`
    const agent = this.resumable ? 'resumable' : this.#id
    history.starts.push({ id, attempt, key, agent, action: job.request.action, pid: this.#pid })
    history.note(id, this.#id, `begins attempt ${attempt}`)
    // A reattachment overtook this request, so no gateway will come back for it.
    const overtaken = this.#denied.has(name)
    if (overtaken) causes.push('interrupted')
    const handler = new Handler(this.#sim, id, attempt, this.resumable && !overtaken)
    this.#handlers.set(name, handler)
    handler.begin(connection)
  }

  #reattach(connection: Connection, id: string, attempt: number, resume: Resume): void {
    const handler = this.#handlers.get(`${id}#${attempt}`)
    if (handler && !handler.stopped) return handler.attach(connection, resume)
    this.#denied.add(`${id}#${attempt}`)
    const failure = { code: 'unknown_run', error: 'It has no such run.' }
    connection.send('handshake', { paperclip_id: id, attempt, status: 'rejected', failure })
  }
}
