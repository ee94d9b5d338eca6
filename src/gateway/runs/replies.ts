import { messageOf } from '../../protocol/failures.js'
import { GRACE_MS } from '../../protocol/limits.js'
import type { JsonObject, Question, ResponsePayload } from '../../protocol/messages.js'
import type { Journal } from './journal.js'
import { throughOutage } from './outage.js'
import { isOwedBy, type RunHeader } from './run.js'
import type { Services } from './services.js'
import type { Debt } from '../stores/wide-store.js'
import { readResponse } from './views.js'

/** How long after a run's end its reply is still tried. */
const PATIENCE_MS = 60 * 60_000

export type Reply = { id: string } & ({ response: ResponsePayload } | { question: Question })

/** Keeps trying until `signal` aborts. If it rejects, the reply is logged and given up. */
export type Replier = (address: JsonObject, reply: Reply, signal: AbortSignal) => Promise<void>

/** Hands a run's outcome, and its questions, to the edge that its header names. */
export class Replies {
  readonly #services: Services
  readonly #underWay = new Map<string, Promise<void>>()
  readonly #sending = new Set<AbortController>()
  #stopped = false

  constructor(services: Services) {
    this.#services = services
  }

  get idle(): boolean {
    return this.#underWay.size === 0
  }

  isUnderWay(id: string): boolean {
    return this.#underWay.has(id)
  }

  /** Resolves once the reply is delivered or given up. Rejects if it is left to another gateway. */
  outcome(debt: Debt): Promise<void> {
    // A store may offer a debt again while it is still being paid.
    const paying =
      this.#underWay.get(debt.id) ??
      this.#outcome(debt).finally(() => this.#underWay.delete(debt.id))
    this.#underWay.set(debt.id, paying)
    return paying
  }

  /** Passes on the open question, if there is one. Each holder of the run does so once. */
  async question(journal: Journal): Promise<void> {
    const { header, state } = journal
    const seq = state.sent?.question?.seq
    if (!header.reply || seq === undefined) return
    try {
      await journal.update({})
      const [entry] = await this.#read(() => this.#services.store.read(header, seq - 1))
      const question = (JSON.parse(entry!.json) as { payload: Question }).payload
      await this.#send(header, { id: header.id, question }, PATIENCE_MS)
    } catch {
      // The lease is void or the gateway is stopping: the run's next holder passes it on.
    }
  }

  stop(): void {
    this.#stopped = true
    for (const sending of this.#sending) sending.abort()
  }

  async #outcome(debt: Debt): Promise<void> {
    const { id, until } = debt
    const { store, repliers, log } = this.#services
    const run = await this.#read(() => store.get(id))
    const response =
      run && isOwedBy(debt, run.header) && (await this.#read(() => readResponse(store, run)))
    if (!response) return log.warn({ paperclip_id: id }, 'reply given up: the run was erased')
    const left = until - GRACE_MS + PATIENCE_MS - Date.now()
    if (left > 0 && !repliers.has(run.header.reply!.edge)) throw new Error('No such edge here.')
    // A gateway that was down for longer than that still tries.
    await this.#send(run.header, { id, response }, Math.max(left, GRACE_MS))
  }

  async #send(header: RunHeader, reply: Reply, ms: number): Promise<void> {
    const { edge, address } = header.reply!
    const sending = new AbortController()
    const timer = setTimeout(() => sending.abort(), ms).unref()
    this.#sending.add(sending)
    try {
      const replier = this.#services.repliers.get(edge)
      if (!replier || this.#stopped) throw new Error(`This gateway does not serve ${edge}.`)
      await replier(address, reply, sending.signal)
    } catch (error) {
      if (this.#stopped) throw error
      const about = { paperclip_id: header.id, edge, cause: messageOf(error) }
      this.#services.log.error(about, 'reply given up')
    } finally {
      clearTimeout(timer)
      this.#sending.delete(sending)
    }
  }

  #read<Result>(read: () => Promise<Result>): Promise<Result> {
    return throughOutage(read, () => !this.#stopped)
  }
}
