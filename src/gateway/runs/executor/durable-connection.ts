import { randomUUID } from 'node:crypto'
import { isBeforeStart } from '../../../protocol/flow.js'
import { envelope, type AgentRequestPayload, type StepRecord } from '../../../protocol/messages.js'
import type { Backend, Notice } from '../../backends/backend.js'
import { SMALL_BYTES, type ByteBudget } from '../../budget/budget.js'
import { retry } from '../../retry.js'
import type { RunStore } from '../../stores/store.js'
import type { State } from '../machine/types.js'
import { keySeedOf } from '../run.js'
import { acknowledge, QUICKLY, type Listening } from './acks.js'

/** Few enough for the limits on what one message may hold, however the records are made up. */
const PAGE_BYTES = 512 * 1024

/** What the gateway says to a durable attempt while one connection to it lasts. None of it is stored. */
export class DurableConnection implements Listening {
  readonly paperclip_id: string
  readonly connection_id = randomUUID()
  process_id?: string
  open = true
  readonly #backend: Backend
  readonly #state: State

  constructor(backend: Backend, state: State) {
    this.paperclip_id = state.header.id
    this.#backend = backend
    this.#state = state
  }

  /** The `durable` field of the request. */
  get inRequest(): AgentRequestPayload['durable'] {
    const { header, run } = this.#state
    return {
      connection_id: this.connection_id,
      records: run.sent!.durable!.records - run.steps!.first_record,
      key_seed: `${keySeedOf(header)}/${run.agent_id}`,
      now: Date.now(),
    }
  }

  acknowledge(seq: number): void {
    acknowledge(this.#backend, this, seq)
  }

  askToPark(): void {
    const { paperclip_id, connection_id } = this
    void this.#persist(() => this.#deliver(envelope('park', { paperclip_id, connection_id })))
  }

  /** Sends the records that the attempt begins with, a page at a time. An attempt that has started has them. */
  async sendSteps(runs: RunStore, budget: ByteBudget): Promise<void> {
    const { header, run } = this.#state
    const { phase, durable } = run.sent!
    if (!isBeforeStart(phase)) return
    const { first_record, bytes } = run.steps!
    const { paperclip_id, connection_id } = this
    let after = first_record

    const sendNext = async (): Promise<void> => {
      const read = (await runs.steps(header, after)).slice(0, durable!.records - after)
      if (read.length === 0) this.open = false
      for (const page of pagesOf(read, Math.min(PAGE_BYTES, budget.largestMessage))) {
        const records = page.map((json) => JSON.parse(json) as StepRecord)
        await this.#deliver(
          envelope('steps', { paperclip_id, connection_id, after: after - first_record, records }),
        )
        after += page.length
      }
    }
    const room = Math.min(bytes, budget.largestMessage)
    const lane = `steps of ${run.agent_id}`
    while (this.open && after < durable!.records)
      await this.#persist(
        room > SMALL_BYTES ? () => budget.briefly(lane, room, sendNext) : sendNext,
      )
  }

  async #deliver(notice: Notice): Promise<void> {
    if (!(await this.#backend.deliver(notice))) throw new Error('The agent did not take it.')
  }

  /** An agent that never takes a message leaves its run to time out. */
  #persist(send: () => Promise<void>): Promise<void> {
    return retry(send, { ...QUICKLY, shouldRetry: () => this.open }).catch(
      () => void (this.open = false),
    )
  }
}

function* pagesOf(records: readonly string[], maxBytes: number): Iterable<string[]> {
  let [page, bytes]: [string[], number] = [[], 0]
  for (const record of records) {
    const size = Buffer.byteLength(record) + 1
    if (page.length > 0 && bytes + size > maxBytes) {
      yield page
      ;[page, bytes] = [[], 0]
    }
    page.push(record)
    bytes += size
  }
  if (page.length > 0) yield page
}
