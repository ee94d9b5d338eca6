/** What a gateway keeps of a durable run from one attempt to the next. */
import { randomUUID } from 'node:crypto'
import { isReservedEvent } from '../../protocol/flow.js'
import { canonicalJson } from '../../protocol/json.js'
import type { AgentEventPayload, AgentRequestPayload, StepRecord } from '../../protocol/messages.js'

export type NamedRecord = Exclude<StepRecord, { kind: 'checkpoint' }>

/** An event that readers see, and that no replay may show them twice. */
export interface Shown {
  /** The same for equal events. */
  content: string
  step?: string
  /** Whether the agent has sent a record since. */
  recorded: boolean
}

const SHOWN = new Set(['delta', 'progress', 'paperclip_tool', 'paperclip_usage', 'paperclip_draft'])

export function shownBy({ event, payload = {}, step }: AgentEventPayload): Shown | undefined {
  if (isReservedEvent(event) && !SHOWN.has(event)) return undefined
  return { content: canonicalJson([event, payload]), step, recorded: false }
}

export class StepLog {
  readonly records: StepRecord[] = []
  readonly shown: Shown[] = []
  /** How far the gateway's clock has been put forward, to skip sleeps. */
  skippedMs = 0
  #keySeed: string = randomUUID()
  readonly #last = new Map<string, { record: NamedRecord; index: number }>()

  /** The log as it was when it had `count` records. */
  copy(count = this.records.length): StepLog {
    const copy = new StepLog()
    copy.skippedMs = this.skippedMs
    copy.#keySeed = this.#keySeed
    for (const record of this.records.slice(0, count)) copy.add(record)
    return copy
  }

  add(record: StepRecord): void {
    const index = this.records.push(record) - 1
    if (record.kind !== 'checkpoint')
      this.#last.set(`${record.kind} ${record.name}`, { record, index })
  }

  /** The step's last record, if that is among the first `count`. */
  find(kind: NamedRecord['kind'], name: string, count = Infinity): NamedRecord | undefined {
    const last = this.#last.get(`${kind} ${name}`)
    return last && last.index < count ? last.record : undefined
  }

  /** A sleep that has begun, and is not over. */
  get sleep(): NamedRecord | undefined {
    return [...this.#last.values()].find(
      ({ record }) =>
        record.kind === 'sleep' && record.status === 'started' && record.wake_at! > this.now,
    )?.record
  }

  get now(): number {
    return Date.now() + this.skippedMs
  }

  /** The `durable` field of a request, for an attempt that begins with this many records. */
  inRequest(records = this.records.length): NonNullable<AgentRequestPayload['durable']> {
    return { connection_id: randomUUID(), records, key_seed: this.#keySeed, now: this.now }
  }
}
