import { isPassing } from '../../client/http/connection.js'
import { checkJson } from '../../client/checks.js'
import { PaperclipError } from '../../protocol/failures.js'
import type { JsonObject, ParkEvent, ResultPayload, StepRecord } from '../../protocol/messages.js'
import { newPaperclipId } from '../../protocol/names.js'
import { abortError, AgentError, misuse } from '../agent-error.js'
import { Child, type ParentAttempt } from '../child.js'
import { calleeOf, type ChildCall } from '../children.js'
import type { Owner } from '../handler-run.js'
import { answerOf, toQuestion, type Ask, type Questions, type Reply } from '../questions.js'
import type { Durable } from '../request.js'
import type { ChildRun, StepContext, StepOptions } from '../run.js'
import type { Settings } from '../settings.js'
import type { ToolCall } from '../tools.js'
import { Bodies } from './bodies.js'
import { Marks } from './marks.js'
import { Names } from './names.js'
import { INTERRUPTED, Outcomes, type Outcome } from './outcomes.js'
import { Parking, type Activity } from './parking.js'
import { Recorder } from './recorder.js'
import { Replay } from './replay.js'
import { Sleeps } from './sleeps.js'
import type { Logged, NamedRecord } from './step-log.js'
import { rebuildChildError, rebuildError } from './stored-error.js'

/** The attempt that a pass runs in. */
export interface DurableAttempt extends ParentAttempt, Pick<Owner, 'signal' | 'drain'> {
  readonly questions: Questions
  send(event: string, payload: unknown, step?: string): void
  sendRecord(record: StepRecord): number
  park(waits: ParkEvent): void
}

/** One pass of a durable handler: it replays the steps that are stored, and records the others. */
export class Pass implements Owner, Activity {
  readonly parking: Parking
  readonly replay: Replay
  readonly outcomes: Outcomes
  readonly #attempt: DurableAttempt
  readonly #bodies: Bodies
  readonly #sleeps: Sleeps
  readonly #marks: Marks
  readonly #recorder: Recorder
  readonly #names = new Names()
  /** With the name of each one's call. */
  readonly #children = new Map<Child, string>()
  /** Steps that are recorded as started, and whose bodies have not begun. */
  readonly #unbegun = new Set<string>()
  /** A step was held back for the next pass. */
  #postponed = false

  constructor(
    attempt: DurableAttempt,
    durable: Durable,
    { maxMessageBytes, parkAfterMs }: Settings,
  ) {
    this.#attempt = attempt
    this.#bodies = new Bodies(durable.key_seed)
    this.#sleeps = new Sleeps(durable.now)
    this.#marks = new Marks(
      (event, payload) => attempt.send(event, payload),
      () => this.#recorder.checkpoint(),
    )
    this.#recorder = new Recorder((record) => this.#send(record), this.#marks, maxMessageBytes)
    const park = (waits: ParkEvent) => this.#park(waits)
    const { standIn } = attempt
    this.parking = standIn
      ? new Parking(this, 0, park, (waits) => {
          this.#sleeps.skip(standIn.skipTime(waits))
          this.parking.touch()
        })
      : new Parking(this, parkAfterMs, park)
    this.replay = new Replay(durable.records, this.#marks, this.parking.touch)
    this.outcomes = new Outcomes(this.#recorder, this.replay)
  }

  // What the handler calls

  get signal(): AbortSignal {
    return this.#attempt.signal
  }

  get ended(): boolean {
    return this.#attempt.ended
  }

  get traceparent(): string {
    return this.#attempt.traceparent
  }

  drain(): Promise<void> {
    return this.#attempt.drain()
  }

  send(event: string, payload: unknown): void {
    const step = this.#bodies.enclosing
    if (step === undefined) this.#marks.offer(event, payload)
    else this.#attempt.send(event, payload, step)
    this.parking.touch()
  }

  step(name: string, body: (step: StepContext) => unknown, options?: StepOptions) {
    return this.#attempt.whileLive(async () => {
      this.#refuseInsideStep(`run.step("${name}")`)
      this.#names.claim(name)
      if (typeof body !== 'function') {
        throw misuse(`The step "${name}" has no body. Pass a function, as in () => work().`)
      }
      const id = { kind: 'step', name } as const
      const logged = this.replay.find(id)
      if (hasEnded(logged)) return this.outcomes.replay(logged)
      if (this.replay.behind) await this.replay.catchUp()
      if (logged) return this.outcomes.record(id, { error: interrupted(name) })
      if (options?.once && !this.parking.closing) {
        this.#unbegun.add(name)
        this.#recorder.send({ ...id, status: 'started' })
        await this.#recorder.stored()
        this.#unbegun.delete(name)
      }
      if (this.parking.closing || this.ended) return this.#postpone()

      const running = this.#bodies.begin(name)
      const began = performance.now()
      let outcome: Outcome
      try {
        outcome = { value: await running.run(body) }
      } catch (error) {
        outcome = { error }
      }
      running.end()
      return this.outcomes.record(
        { ...id, duration_ms: Math.round(performance.now() - began) },
        outcome,
      )
    })
  }

  tool(call: ToolCall): Promise<unknown> {
    this.#refuseInsideStep(`run.tool("${call.name}")`)
    const name = this.#names.ofTool(call)
    return this.step(name, (step) => call.run(name, step))
  }

  sleep(name: string, until: number | Date): Promise<void> {
    return this.#attempt.whileLive(async () => {
      this.#refuseInsideStep(`run.sleep("${name}")`)
      this.#names.claim(name)
      const id = { kind: 'sleep', name } as const
      const logged = this.replay.find(id)
      if (hasEnded(logged)) return void (await this.outcomes.replay(logged))
      const wake_at = logged?.record.wake_at ?? this.#sleeps.endOf(name, until)
      if (!logged) {
        if (this.replay.behind) await this.replay.catchUp()
        this.#recorder.send({ ...id, status: 'started', wake_at })
      }
      if (this.ended) return this.#postpone()
      const over = this.#sleeps.until(wake_at)
      this.parking.touch()
      await over
      await this.outcomes.record(id, { value: undefined })
    })
  }

  ask(ask: Ask): Promise<unknown> {
    return this.#attempt.whileLive(async () => {
      this.#refuseInsideStep('run.ask')
      const name = this.#names.ofQuestion(ask.text, ask.options)
      const logged = this.replay.find({ kind: 'ask', name })
      if (hasEnded(logged)) {
        await this.replay.turn(logged)
        return answerOf(ask, replyIn(logged.record))
      }
      // The gateway writes this step's record, so the marks of what came before need one of their own.
      this.#recorder.checkpoint()
      const replied = this.#questions.ask(toQuestion(name, ask), ask.options.signal)
      const [reply] = await Promise.all([replied, this.replay.catchUp()])
      // A replay finds nothing ahead of it in the queue, and would open it.
      if ('unopened' in reply) {
        this.#recorder.send({ kind: 'ask', name, status: 'failed', error: { code: 'cancelled' } })
      }
      await this.replay.turn()
      return answerOf(ask, reply)
    })
  }

  start(call: ChildCall): ChildRun {
    let name: string
    try {
      this.#refuseInsideStep(`The call to ${calleeOf(call)}`)
      checkJson('invalid_payload', 'input', call.input)
      name = this.#names.ofCall(call)
      // The request leaves later, and the handler may change its input meanwhile.
      call = { ...call, input: JSON.parse(JSON.stringify(call.input)) as object }
    } catch (error) {
      const child = new Child(this.#attempt, call)
      return child.handle(() => Promise.reject(child.blame(error)))
    }
    const logged = this.replay.find({ kind: 'call', name })
    const paperclip_id = logged?.record.paperclip_id ?? newPaperclipId()
    const id = { kind: 'call', name, paperclip_id } as const
    const child: Child = new Child(this.#attempt, call, paperclip_id, () => {
      if (child.active) this.#children.set(child, name)
      else this.#children.delete(child)
      this.parking.touch()
    })
    // A result that cannot be stored is the parent's failure, not the child's.
    const rebuild = (error?: JsonObject) =>
      error?.class === 'AgentError' ? rebuildError(error) : rebuildChildError(calleeOf(call), error)
    if (hasEnded(logged)) {
      return child.handleOfEnded(
        () => this.outcomes.replay(logged, rebuild) as Promise<ResultPayload>,
      )
    }
    return child.handle(async () => {
      if (!logged) {
        if (this.replay.behind) await this.replay.catchUp()
        if (this.parking.closing) return this.#postpone()
        this.#recorder.send({ ...id, status: 'started' })
        await this.#recorder.stored()
      }
      const outcome: Outcome = await child.run(logged !== undefined).then(
        (value) => ({ value }),
        (error: unknown) => {
          if (!child.hasEnded && !isRefusal(error)) throw error
          return { error }
        },
      )
      return this.outcomes.record(id, outcome, rebuild) as Promise<ResultPayload>
    })
  }

  // What the pass has under way

  get running(): boolean {
    return this.#bodies.running
  }

  get working(): boolean {
    return (
      this.#postponed ||
      this.replay.pending ||
      this.#recorder.awaitsAck ||
      this.#questions.withdrawing ||
      this.#sleeps.earliest <= this.#sleeps.now ||
      [...this.#children.keys()].some((child) => !child.onlyWaits)
    )
  }

  get waiting(): boolean {
    return this.#sleeps.earliest < Infinity || !!this.#questions.openId || this.#children.size > 0
  }

  waits(): ParkEvent {
    const { earliest } = this.#sleeps
    const children = [...this.#children].map(([{ id }, name]) => ({ paperclip_id: id, name }))
    return {
      wake_at: earliest < Infinity ? earliest : undefined,
      question_id: this.#questions.openId,
      children: children.length > 0 ? children : undefined,
    }
  }

  // What the attempt calls

  acknowledge(seq: number): void {
    this.#recorder.acknowledge(seq)
    this.parking.touch()
  }

  /** Begins no new body, and parks as soon as it can. */
  close(): void {
    this.parking.closing = true
    this.#forgetUnbegun()
    this.parking.close()
  }

  /** The handler has returned or thrown. */
  conclude(): void {
    this.parking.stop()
    this.#forgetUnbegun()
    this.#marks.reachEnd()
  }

  /** Lets go of all that could keep the handler in memory, or wake it. */
  end(reason: string): void {
    this.parking.stop()
    this.replay.stop()
    this.#sleeps.clear()
    this.#bodies.close(() => abortError(reason))
    for (const child of this.#children.keys()) child.close()
  }

  get #questions(): Questions {
    return this.#attempt.questions
  }

  #refuseInsideStep(what: string): void {
    const step = this.#bodies.enclosing
    if (step === undefined) return
    throw misuse(`${what} is inside the step "${step}". A step cannot hold another: move it out.`)
  }

  #send(record: StepRecord): number {
    this.parking.touch()
    return this.#attempt.sendRecord(record)
  }

  #postpone(): Promise<never> {
    this.#postponed = true
    this.parking.touch()
    return new Promise(() => {})
  }

  #forgetUnbegun(): void {
    for (const name of this.#unbegun) {
      this.#recorder.send({ kind: 'step', name, status: 'forgotten' })
    }
    this.#unbegun.clear()
  }

  #park(waits: ParkEvent): void {
    // A run that wakes at once sends in its next pass what this one holds back.
    if (Object.keys(waits).length > 0) this.#marks.reachEnd()
    this.#recorder.checkpoint()
    this.#attempt.standIn?.parking(this.replay.tookAll)
    this.#attempt.park(waits)
  }
}

const hasEnded = (
  logged?: Logged,
): logged is Logged & { record: { status: 'completed' | 'failed' } } =>
  logged !== undefined && logged.record.status !== 'started'

const interrupted = (name: string): AgentError =>
  new AgentError(
    `The step "${name}" was interrupted, and may run only once. Check whether its work was done.`,
    { code: INTERRUPTED },
  )

/** Whether the gateway has said no to a child. Not reaching it says nothing, so that is not stored. */
const isRefusal = (error: unknown): boolean =>
  error instanceof PaperclipError &&
  error.kind !== 'network' &&
  error.code !== 'unauthorized' &&
  !isPassing(error, 'gateway')

function replyIn({ status, result, error }: NamedRecord): Reply {
  if (status === 'completed') return result as Reply
  return { closed: error?.code === 'timeout' ? 'timeout' : 'withdrawn' }
}
