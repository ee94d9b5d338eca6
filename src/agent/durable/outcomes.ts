import type { JsonObject } from '../../protocol/messages.js'
import type { Recorder } from './recorder.js'
import type { Replay } from './replay.js'
import { copyResult } from './results.js'
import type { Logged, NamedRecord, StepId } from './step-log.js'
import { rebuildError, toStored } from './stored-error.js'

/** How a step came out in this pass. */
export type Outcome = { value: unknown } | { error: unknown }

type Rebuild = (error?: JsonObject, original?: unknown) => Error

export const INTERRUPTED = 'step_interrupted'

/** Gives the handler each step's result or failure, in the same form in every pass. */
export class Outcomes {
  readonly #recorder: Recorder
  readonly #replay: Replay
  readonly #failures = new WeakMap<object, StepId>()

  constructor(recorder: Recorder, replay: Replay) {
    this.#recorder = recorder
    this.#replay = replay
  }

  /** The stored failure that `error` is, or was caused by. */
  stepBehind(error: unknown): StepId | undefined {
    const seen = new Set<unknown>()
    for (let cause = error; cause instanceof Object && !seen.has(cause);) {
      const step = this.#failures.get(cause)
      if (step) return step
      seen.add(cause)
      cause = (cause as Error).cause
    }
    return undefined
  }

  /** Records how a step came out, and gives that to the handler once it is stored. */
  async record(
    step: Omit<NamedRecord, 'status'>,
    outcome: Outcome,
    rebuild: Rebuild = rebuildError,
  ): Promise<unknown> {
    if (this.#replay.behind) await this.#replay.catchUp()
    const room = this.#recorder.roomFor(step.name)
    let record: NamedRecord
    let original: unknown
    try {
      if ('error' in outcome) throw outcome.error
      const { result, bytes } = copyResult(step.name, outcome.value, room)
      this.#recorder.send((record = { ...step, status: 'completed', result }), bytes)
    } catch (error) {
      original = error
      record = { ...step, status: 'failed', error: toStored(error, room) }
      this.#recorder.send(record, Buffer.byteLength(JSON.stringify(record.error)))
    }
    await this.#recorder.stored()
    await this.#replay.turn()
    return this.#handOver(record, (error) => rebuild(error, original))
  }

  async replay(logged: Logged, rebuild: Rebuild = rebuildError): Promise<unknown> {
    await this.#replay.turn(logged)
    return this.#handOver(logged.record, rebuild)
  }

  #handOver(record: NamedRecord, rebuild: Rebuild): unknown {
    if (record.status === 'completed') return record.result
    const error = rebuild(record.error)
    const { kind, name } = record
    // A retry runs the named step again, which an interrupted one must never do.
    if (kind !== 'step' || record.error?.code !== INTERRUPTED) {
      this.#failures.set(error, { kind, name })
    }
    throw error
  }
}
