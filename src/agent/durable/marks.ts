/** Keeps a replay from sending again what the handler sent outside its steps. */
import type { StepRecord } from '../../protocol/messages.js'
import { digest } from './digest.js'

export const MARK_LENGTH = 11

/** Stands for one event that an earlier pass sent. */
interface Mark {
  used: boolean
  /** The replay has yet to reach its record. */
  ahead: boolean
}

type Held = [event: string, payload: unknown, hash: string]

export class Marks {
  /** Of the events that this pass has sent since its last record. */
  unrecorded: string[] = []
  readonly #send: (event: string, payload: unknown) => void
  readonly #checkpoint: () => void
  readonly #byHash = new Map<string, { marks: Mark[]; next: number }>()
  readonly #byRecord = new Map<number, Mark[]>()
  /** A checkpoint's marks belong to the record that follows it. */
  #loose: Mark[] = []
  #unusedAhead = 0
  #held: Held[] = []

  constructor(send: (event: string, payload: unknown) => void, checkpoint: () => void) {
    this.#send = send
    this.#checkpoint = checkpoint
  }

  load({ kind, marks = [] }: StepRecord, index: number): void {
    for (const hash of marks) {
      const mark = { used: false, ahead: true }
      const alike = this.#byHash.get(hash)
      if (alike) alike.marks.push(mark)
      else this.#byHash.set(hash, { marks: [mark], next: 0 })
      this.#loose.push(mark)
    }
    this.#unusedAhead += marks.length
    if (kind === 'checkpoint' || this.#loose.length === 0) return
    this.#byRecord.set(index, this.#loose)
    this.#loose = []
  }

  /** Drops the event, sends it, or holds it until it is clear whether it replaces an earlier one. */
  offer(event: string, payload: unknown): void {
    const hash = digest([event, payload], MARK_LENGTH)
    if (this.#useMark(hash)) {
      if (this.#unusedAhead === 0) this.#pass([])
    } else if (this.#unusedAhead > 0) this.#held.push([event, structuredClone(payload), hash])
    else this.#sendNew([event, payload, hash])
  }

  reach(index: number): void {
    this.#pass(this.#byRecord.get(index) ?? [])
    this.#byRecord.delete(index)
  }

  reachEnd(): void {
    this.#pass([...this.#byRecord.values(), this.#loose].flat())
    this.#byRecord.clear()
    this.#loose = []
  }

  /** A mark still counts once its record is passed: a parallel branch may be slower in this pass. */
  #useMark(hash: string): boolean {
    const alike = this.#byHash.get(hash)
    while (alike && alike.next < alike.marks.length) {
      const mark = alike.marks[alike.next++]!
      if (mark.used) continue
      mark.used = true
      if (mark.ahead) this.#unusedAhead--
      return true
    }
    return false
  }

  #pass(marks: readonly Mark[]): void {
    let dropped = 0
    for (const mark of marks) {
      mark.ahead = false
      if (mark.used) continue
      this.#unusedAhead--
      if (dropped === this.#held.length) continue
      mark.used = true
      dropped++
    }
    for (const held of this.#held.splice(0).slice(dropped)) {
      try {
        this.#sendNew(held)
      } catch (error) {
        // The handler has gone on, so there is nobody to throw to.
        console.error('An event of a replay could not be sent:', error)
      }
    }
  }

  #sendNew([event, payload, hash]: Held): void {
    this.#send(event, payload)
    this.unrecorded.push(hash)
    // No retry withdraws usage, so a crash before the next record would count it twice.
    if (event === 'paperclip_usage') this.#checkpoint()
  }
}
