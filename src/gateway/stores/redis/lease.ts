import type { RunState } from '../../runs/run.js'
import { toChunks, toStepChunks } from '../chunks.js'
import { SharedLease, type Batch, type LeaseParts, type Send, type Taken } from '../shared/lease.js'
import type { QueueWorker } from '../store.js'
import { usageRecordOf } from '../usage-store.js'
import { isWebhook } from '../webhook-store.js'
import type { Argument, Connection } from './connection.js'
import { toScore } from './rows.js'
import type { RedisRuns } from './runs.js'
import { usageFacts } from './usage.js'
import { webhookFacts } from './webhooks.js'

export interface Parts extends LeaseParts {
  connection: Connection
  runs: RedisRuns
}

/** Each write is one script. */
export class RedisLease extends SharedLease {
  readonly #parts: Parts

  constructor(taken: Taken, slot: boolean, parts: Parts, worker?: QueueWorker) {
    super(taken, slot, parts, worker)
    this.#parts = parts
  }

  protected prepare(batch: Batch, serial: number, before: RunState): Send {
    const values = [this.epoch, serial, ...this.#argumentsFor(batch, before)]
    return async () =>
      (await this.#parts.connection.script('write', this.run.header.id, Date.now(), ...values)) ===
      1
  }

  #argumentsFor({ entries, state, outbox, steps, release }: Batch, before: RunState): Argument[] {
    const { indexes } = this.#parts.runs
    const { header, n } = this.run
    const stepChunks = steps.length > 0 ? toStepChunks(steps, state) : []
    const spent = state.spent === before.spent ? undefined : state.spent
    const facts = {
      created_at: String(header.created_at),
      status: state.status,
      status_stems: indexes.statusStems(header),
      indexes: (['traceback_id', 'failure_code'] as const).flatMap((name) =>
        indexes.byField(name, { header, state }),
      ),
      ended_at: state.ended_at,
      cache: state.cache_key && indexes.cache(state.cache_key),
      outbox: outbox
        .filter((message) => !isWebhook(message))
        .map((message) => [message.key, JSON.stringify(message)]),
      webhooks: webhookFacts(outbox),
      step_chunks: stepChunks.length,
      question: indexes.question({ n, header, state }),
      usage: spent && usageFacts(indexes, usageRecordOf(header, spent)),
      release: release && this.placesOnRelease(state, toScore),
    }
    return [
      JSON.stringify(state),
      JSON.stringify(facts),
      ...stepChunks.flat(),
      ...toChunks(entries).flat(),
    ]
  }
}
