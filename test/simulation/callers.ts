/** The people and agents who start runs, answer their questions and cancel them. */
import { newRun, newWaitingRun } from '../../src/gateway/runs/machine/machine.js'
import type { RunHeader } from '../../src/gateway/runs/run.js'
import { isEnding, type Event } from '../chaos/check.js'
import { answerFor } from '../chaos/plan.js'
import type { Gateway } from './gateway.js'
import type { RunHistory } from './history.js'
import { ANSWER_TIMEOUT_MS, FAR_MS, type Job } from './plan.js'
import type { Simulation } from './simulation.js'

const RESEND_MS = 500

export class Callers {
  /** Those who wait for a run's ending, by its id. */
  readonly waiting = new Map<string, () => void>()
  readonly #sim: Simulation

  constructor(sim: Simulation) {
    this.#sim = sim
  }

  call(job: Job, ended = () => {}): void {
    const run = this.#sim.history.add(job)
    if (job.timeout_ms < FAR_MS || job.request.input.ask) run.causes.push('timeout')
    this.waiting.set(run.id, ended)
    this.#insist(
      () => run.acknowledged,
      (gateway) => void this.#submit(gateway, run),
    )
  }

  /** Hears of each event once it is durable. */
  see(id: string, event: Event): void {
    const { clock, random } = this.#sim
    if (isEnding(event)) {
      clock.after(random.latency(), this.waiting.get(id) ?? (() => {}))
      this.waiting.delete(id)
    } else if (event.event === 'input_required') {
      const thinking = random.between(0, random.chance(0.7) ? 300 : ANSWER_TIMEOUT_MS * 1.2)
      clock.after(thinking, () => this.#answer(id, event.seq))
    }
  }

  async #submit(gateway: Gateway, run: RunHistory): Promise<void> {
    const { clock, store, history } = this.#sim
    const { request, owner, priority, timeout_ms, parent, cancel_after_ms } = run.job
    const { agent_id, action } = request
    const header: RunHeader = {
      id: run.id,
      ...owner,
      scopes: [],
      agent_id,
      action,
      priority,
      timeout_ms,
      created_at: clock.now(),
      parent,
    }
    history.note(run.id, 'caller', 'sends its request')
    const created = await gateway.scheduler.submit({
      header,
      request: { input: {}, context: {}, injected: {} },
      state: newRun(header),
      deferred: () => newWaitingRun(header),
      maxLiveRuns: Infinity,
    })
    if (!gateway.alive || run.acknowledged || (created === 'exists' && !store.runs.has(run.id)))
      return
    run.acknowledged = true
    if (cancel_after_ms !== undefined) clock.after(cancel_after_ms, () => this.#cancel(run))
  }

  #cancel(run: RunHistory): void {
    const { store, clock } = this.#sim
    this.#insist(
      () => run.cancelled_at !== undefined,
      async ({ scheduler }) => {
        await scheduler.cancel(store.runs.get(run.id)!.header, {})
        run.cancelled_at ??= clock.now()
      },
    )
  }

  #answer(id: string, seq: number): void {
    const { store, history, clock } = this.#sim
    const stored = store.runs.get(id)!
    const { answered_at } = history.of(id)
    const isSettled = () => answered_at.has(seq) || stored.state.question?.seq !== seq
    this.#insist(isSettled, ({ queue }) =>
      store.write(() => {
        if (isSettled()) return
        const { attempt, question } = stored.state
        answered_at.set(seq, clock.now())
        stored.answer = answerFor(id)
        queue.signal(id, { answer: { seq, attempt, question_id: question!.question_id } })
      }),
    )
  }

  /** Sends something again and again, since a crash may swallow it. */
  #insist(done: () => boolean, send: (gateway: Gateway) => void): void {
    this.#sim.whenUp((gateway) => {
      if (done()) return
      send(gateway)
      this.#sim.clock.after(RESEND_MS, () => this.#insist(done, send))
    })
  }
}
