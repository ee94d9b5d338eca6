/** The gateway's side of one durable run: it sends records and acks, and judges each replay. */
import { setTimeout as sleep } from 'node:timers/promises'
import type { Notice } from '../../gateway/backends/backend.js'
import {
  envelope,
  type AgentEventPayload,
  type ParkEvent,
  type Question,
  type StepRecord,
} from '../../protocol/messages.js'
import type { Fault, Rule } from './report.js'
import { shownBy, type NamedRecord, type StepLog } from './step-log.js'
import type { Request } from './wire.js'

/** The last page is this late, so that an agent that does not wait for it shows itself. */
const LAST_PAGE_MS = 100
/** A sleep is overslept by more than the difference of clocks that an agent may ignore. */
const OVERSLEEP_MS = 2_000

/** Repeats a message while its connection lasts, and fails `rule` if the agent never takes it. */
export type Deliver = (notice: Notice, rule: Rule) => Promise<void>

export class DurableSide {
  readonly log: StepLog
  parks = 0
  /** Whether records have been sent, and the agent waited for all of them. */
  replayed = false
  /** While set, acks are owed and not sent. */
  withholdsAcks = false
  /** The first step whose ack has been withheld. */
  unacknowledged?: string
  /** The first park ends with nothing changed, so the replay has nothing new to show. */
  wakesEarly = false
  #connection?: { request: Request; deliver: Deliver; process_id?: string; owed?: number }
  #begunWith: number
  #recordsOwed = false
  #started = false
  #nothingNew = false

  constructor(log: StepLog) {
    this.log = log
    this.#begunWith = log.records.length
  }

  /** The request for a new connection of the present attempt. */
  connect({ payload, ...rest }: Request, deliver: Deliver): Request {
    const request = {
      ...rest,
      payload: { ...payload, durable: this.log.inRequest(this.#begunWith) },
    }
    this.#connection = { request, deliver }
    this.#recordsOwed = !this.#started && this.#begunWith > 0
    return request
  }

  /** Sends the records one to a page, and the first page twice. */
  async greeted(process_id?: string): Promise<void> {
    const connection = Object.assign(this.#connection!, { process_id })
    if (!this.#recordsOwed) return
    const { paperclip_id, durable } = connection.request.payload
    const { connection_id, records: count } = durable!
    const send = (after: number) => {
      const records = [this.log.records[after]!]
      const page = envelope('steps', { paperclip_id, connection_id, after, records })
      return connection.deliver(page, 'durable-records')
    }
    if (count > 1) await send(0)
    for (let after = 0; after < count - 1; after++) await send(after)
    await sleep(LAST_PAGE_MS)
    if (connection !== this.#connection) return
    this.#recordsOwed = false
    await send(count - 1)
  }

  /** Takes an event that is otherwise in order, and says what is wrong with it. */
  read(message: AgentEventPayload): Fault | undefined {
    const { event, payload = {}, seq } = message
    switch (event) {
      case 'started':
        return this.#start()
      case 'paperclip_step':
        return this.#store(payload as StepRecord, seq!)
      case 'input_required':
        return this.#ask(payload as unknown as Question)
      case 'paperclip_park':
        return this.#park(payload)
      case 'completed':
        return this.#wentOn('completed the run')
      default:
        return this.#show(message)
    }
  }

  releaseAcks(): void {
    this.withholdsAcks = false
    const { request, deliver, process_id, owed: seq } = this.#connection!
    if (seq === undefined) return
    const { paperclip_id, durable } = request.payload
    const acks = [{ connection_id: durable!.connection_id, seq }]
    void deliver(envelope('stored', { paperclip_id, process_id, acks }), 'durable-ack')
  }

  /** Whether this park is the one that ends early. */
  get isEarly(): boolean {
    return this.wakesEarly && this.parks === 1
  }

  /** Begins the next attempt. Unless a question has woken the run, its sleep is skipped. */
  wake({ wake_at, question_id }: ParkEvent): void {
    if (wake_at !== undefined && question_id === undefined && !this.isEarly) {
      this.log.skippedMs += Math.max(0, wake_at + OVERSLEEP_MS - this.log.now)
    }
    this.#begunWith = this.log.records.length
    this.#nothingNew = this.isEarly && (wake_at ?? question_id) !== undefined
    this.#started = false
  }

  #start(): Fault | undefined {
    if (this.#recordsOwed) {
      const what = `sent "started" before the last of its ${this.#begunWith} records had come`
      return { rule: 'durable-records', what }
    }
    this.#started = true
    this.replayed ||= this.#begunWith > 0
    return undefined
  }

  #store(record: StepRecord, seq: number): Fault | undefined {
    const fault = record.kind === 'checkpoint' ? undefined : this.#repeats(record)
    if (fault) return fault
    this.log.add(record)
    const { shown } = this.log
    for (let at = shown.length - 1; shown[at]?.recorded === false; at--) shown[at]!.recorded = true
    if (record.kind === 'checkpoint') return undefined
    this.#nothingNew = false
    if (record.kind !== 'step' && record.kind !== 'call') return undefined
    this.#connection!.owed = seq
    if (!this.withholdsAcks) this.releaseAcks()
    else if (record.status !== 'forgotten') this.unacknowledged ??= record.name
    return undefined
  }

  #repeats({ kind, name, status }: NamedRecord): Fault | undefined {
    const stored = this.log.find(kind, name, this.#begunWith)?.status
    if (stored === 'completed' || stored === 'failed') {
      return {
        rule: 'durable-replay',
        what: `ran the ${kind} "${name}" again, though it was stored`,
      }
    }
    if (stored !== 'started' || kind !== 'step' || status === 'failed') return undefined
    const what = `sent "${status}" for the step "${name}", which an earlier attempt had started`
    return { rule: 'durable-once', what }
  }

  #ask({ question_id }: Question): Fault | undefined {
    if (!this.log.find('ask', question_id, this.#begunWith)) return undefined
    const what = `asked question "${question_id}" again, though its answer was stored`
    return { rule: 'durable-replay', what }
  }

  #show(message: AgentEventPayload): Fault | undefined {
    const shown = shownBy(message)
    if (!shown) return undefined
    const isRepeat = () => this.log.shown.some(({ content }) => content === shown.content)
    if (this.#nothingNew && shown.step === undefined && isRepeat()) {
      const what = `sent a "${message.event}" again that it had sent before it parked`
      return { rule: 'durable-replay', what }
    }
    this.log.shown.push(shown)
    return undefined
  }

  #park({ wake_at, question_id }: ParkEvent): Fault | undefined {
    this.parks++
    const { now } = this.#connection!.request.payload.durable!
    if (wake_at !== undefined && wake_at <= now - OVERSLEEP_MS) {
      const what = 'parked until a time that had passed, by the "now" of its request'
      return { rule: 'durable-park', what }
    }
    return (wake_at ?? question_id) === undefined ? undefined : this.#wentOn('parked')
  }

  #wentOn(how: string): Fault | undefined {
    if (!this.withholdsAcks || this.unacknowledged === undefined) return undefined
    return {
      rule: 'durable-ack',
      what: `${how} before it heard that "${this.unacknowledged}" was stored`,
    }
  }
}
