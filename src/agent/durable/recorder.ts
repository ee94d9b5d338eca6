import type { StepRecord } from '../../protocol/messages.js'
import { MARK_LENGTH, type Marks } from './marks.js'
import type { NamedRecord } from './step-log.js'

const MAX_MARKS = 10_000
/** With its quotes and comma. */
const MARK_BYTES = MARK_LENGTH + 3
/** More than a record's message takes, beside its name, marks and result. */
const ENVELOPE_BYTES = 400

/** Sends a pass's records with their marks, and knows which of them the gateway has stored. */
export class Recorder {
  readonly #send: (record: StepRecord) => number
  readonly #marks: Marks
  readonly #maxBytes: number
  #awaited: { seq: number; resolve: () => void }[] = []
  /** Of the last record that will get an ack. */
  #sentSeq = 0
  #storedSeq = 0

  /** `send` gives the event's `seq`. */
  constructor(send: (record: StepRecord) => number, marks: Marks, maxMessageBytes: number) {
    this.#send = send
    this.#marks = marks
    this.#maxBytes = maxMessageBytes - ENVELOPE_BYTES
  }

  get awaitsAck(): boolean {
    return this.#storedSeq < this.#sentSeq
  }

  /** How many bytes this step's result or error may take. */
  roomFor(name: string): number {
    return this.#maxBytes - Buffer.byteLength(JSON.stringify(name))
  }

  /** `bytes` is the size of its result or error. */
  send(record: NamedRecord, bytes = 0): void {
    const count = this.#marks.unrecorded.length
    const fits = () => count <= MAX_MARKS && count * MARK_BYTES + bytes <= this.roomFor(record.name)
    if (count > 0 && !fits()) this.checkpoint()
    const marks = this.#marks.unrecorded.splice(0)
    const seq = this.#send(marks.length > 0 ? { ...record, marks } : record)
    if (record.kind === 'step' || record.kind === 'call') this.#sentSeq = seq
  }

  /** Sends the marks that no record has yet. */
  checkpoint(): void {
    const marks = this.#marks.unrecorded.splice(0)
    const most = Math.max(1, Math.min(MAX_MARKS, Math.floor(this.#maxBytes / MARK_BYTES)))
    for (let from = 0; from < marks.length; from += most) {
      this.#send({ kind: 'checkpoint', marks: marks.slice(from, from + most) })
    }
  }

  /** Resolves, in order, when the records sent so far are stored. */
  stored(): Promise<void> | undefined {
    if (!this.awaitsAck) return undefined
    return new Promise((resolve) => this.#awaited.push({ seq: this.#sentSeq, resolve }))
  }

  acknowledge(seq: number): void {
    this.#storedSeq = Math.max(this.#storedSeq, seq)
    const later = this.#awaited.findIndex((one) => one.seq > seq)
    for (const { resolve } of this.#awaited.splice(0, later === -1 ? Infinity : later)) resolve()
  }
}
