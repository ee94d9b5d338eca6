import type { Signals } from '../../runs/run.js'
import type { Delivery } from '../shared/jobs.js'
import type { SharedLease, Taken } from '../shared/lease.js'
import { SharedLeases, type LeaseReply } from '../shared/leases.js'
import { PostgresLease, type Parts } from './lease.js'
import { toRun, toSignals, type Row } from './rows.js'

type Reply = 'void' | 'yours' | (Row & { epoch: number; request: string | null })

export class Leases extends SharedLeases {
  readonly #parts: Parts

  constructor(parts: Parts) {
    super(parts.connection)
    this.#parts = parts
  }

  protected async askStore({ id, job, count }: Delivery, own_epoch: number): Promise<LeaseReply> {
    const reply = await this.#parts.commits.change<Reply>('lease_runs', {
      id,
      job,
      count,
      own_epoch,
    })
    if (typeof reply === 'string') return reply
    return { run: toRun(reply), epoch: reply.epoch, request: reply.request }
  }

  protected newLease(taken: Taken, slot: boolean): SharedLease {
    return new PostgresLease(taken, slot, this.#parts, this.worker)
  }

  protected async signalsFor({ run, epoch }: SharedLease): Promise<Signals | undefined> {
    const row = await this.#parts.runs.rowOf(run.header.id)
    return row?.n === run.n && row.epoch === epoch ? toSignals(row) : undefined
  }
}
