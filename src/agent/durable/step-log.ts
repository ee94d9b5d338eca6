import type { StepRecord } from '../../protocol/messages.js'

export type NamedRecord = Exclude<StepRecord, { kind: 'checkpoint' }>
export type StepId = Pick<NamedRecord, 'kind' | 'name'>

/** Where a step stands. */
export interface Logged {
  /** Its last record, and the place of that in the log. */
  record: NamedRecord
  index: number
  /** The place of its `started`, if it has one. */
  startedAt?: number
}

/** The records that earlier attempts stored, by step. */
export class StepLog {
  length = 0
  readonly #steps = new Map<string, Logged>()

  add(record: StepRecord): void {
    const index = this.length++
    if (record.kind === 'checkpoint') return
    const key = `${record.kind}/${record.name}`
    if (record.status === 'forgotten') return void this.#steps.delete(key)
    const startedAt = record.status === 'started' ? index : this.#steps.get(key)?.startedAt
    this.#steps.set(key, { record, index, startedAt })
  }

  /** A pass comes to each step once, so the log lets go of it. */
  take({ kind, name }: StepId): Logged | undefined {
    const key = `${kind}/${name}`
    const logged = this.#steps.get(key)
    this.#steps.delete(key)
    return logged
  }

  get allTaken(): boolean {
    return this.#steps.size === 0
  }
}
