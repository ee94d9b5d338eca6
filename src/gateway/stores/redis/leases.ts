import type { Signals } from '../../runs/run.js'
import type { Delivery } from '../shared/jobs.js'
import type { SharedLease, Taken } from '../shared/lease.js'
import { SharedLeases, type LeaseReply } from '../shared/leases.js'
import { RedisLease, type Parts } from './lease.js'
import { SIGNAL_FIELDS, toRun, toSignals, type Row } from './rows.js'

type Reply = 'void' | 'yours' | [row: Row, epoch: number, request?: string]

export class Leases extends SharedLeases {
  readonly #parts: Parts

  constructor(parts: Parts) {
    super(parts.connection)
    this.#parts = parts
  }

  protected async askStore({ id, job, count }: Delivery, ownEpoch: number): Promise<LeaseReply> {
    const reply = await this.#parts.connection.script<Reply>('lease', id, job, count, ownEpoch)
    if (typeof reply === 'string') return reply
    const [row, epoch, request] = reply
    return { run: toRun(row), epoch, request }
  }

  protected newLease(taken: Taken, slot: boolean): SharedLease {
    return new RedisLease(taken, slot, this.#parts, this.worker)
  }

  protected async signalsFor({ run, epoch }: SharedLease): Promise<Signals | undefined> {
    const [latest, ...signals] = await this.#parts.runs.fields(
      run.header,
      'epoch',
      ...SIGNAL_FIELDS,
    )
    return Number(latest) === epoch ? toSignals(signals) : undefined
  }
}
