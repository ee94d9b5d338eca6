import { hasEnded, type RunState } from '../../runs/run.js'
import { toChunks, toStepChunks } from '../chunks.js'
import { audienceOf, openQuestion } from '../questions.js'
import { SharedLease, type Batch, type LeaseParts, type Send, type Taken } from '../shared/lease.js'
import type { QueueWorker } from '../store.js'
import { usageRecordOf } from '../usage-store.js'
import { isWebhook, webhooksOfWrite } from '../webhook-store.js'
import type { Commits } from './commits.js'
import type { Connection } from './connection.js'
import type { Known } from './news.js'
import { keyOf, optionalKeyOf, toMoment } from './rows.js'
import type { PostgresRuns } from './runs.js'
import { usageColumns } from './usage.js'
import { webhookColumns } from './webhooks.js'

export interface Parts extends LeaseParts {
  connection: Connection
  commits: Commits
  runs: PostgresRuns
}

/** Each write is a change in the gateway's next commit, and holds only what differs from the last. */
export class PostgresLease extends SharedLease {
  readonly #parts: Parts

  constructor(taken: Taken, slot: boolean, parts: Parts, worker?: QueueWorker) {
    super(taken, slot, parts, worker)
    this.#parts = parts
  }

  protected prepare(batch: Batch, serial: number, before: RunState): Send {
    const { entries, state, steps, release } = batch
    const { n, header } = this.run
    const chunks = toChunks(entries)
    const ended = hasEnded(batch)
    const args = {
      n,
      id: header.id,
      epoch: this.epoch,
      serial,
      state: JSON.stringify(state),
      chunks,
      steps: steps.length > 0 ? toStepChunks(steps, state) : [],
      new_status: state.status === before.status ? undefined : state.status,
      ended_at: ended ? (state.ended_at ?? Date.now()) : undefined,
      cache_key: optionalKeyOf(state.cache_key),
      failure_code: optionalKeyOf(state.failure_code),
      extras: this.#extras(batch, before),
      release: release ? this.placesOnRelease(state, toMoment) : undefined,
    }
    const known = chunks.map((chunk): Known => [header, chunk])
    return () => this.#parts.commits.change('write_runs', args, known)
  }

  #extras({ state, outbox }: Batch, before: RunState): object {
    const { header } = this.run
    const extras: Record<string, unknown> = {}
    const tracebacks =
      state.past === before.past
        ? []
        : (state.past ?? []).flatMap((past) => past.traceback_id ?? [])
    if (tracebacks.length > 0) extras.tracebacks = tracebacks.map(keyOf)
    if (outbox.length > 0) {
      const { rows, response } = webhooksOfWrite(outbox)
      if (rows.length > 0) extras.webhooks = rows.map(webhookColumns)
      extras.webhook_response = response
      extras.outbox = outbox
        .filter((message) => !isWebhook(message))
        .map((message) => [keyOf(message.key), JSON.stringify(message)])
      extras.claim_ms = this.#parts.connection.takeoverMs
    }
    const question = openQuestion({ state })
    if (question !== before.question) {
      extras.question = question
        ? { asked_at: question.asked_at, audience: keyOf(audienceOf(header.user, question)) }
        : null
    }
    if (state.spent && state.spent !== before.spent) {
      extras.usage = usageColumns(usageRecordOf(header, state.spent))
    }
    return extras
  }
}
