/** Stops and erases runs, conversations and users. Whoever calls it has checked the caller's rights. */
import type { FileCollector } from '../../files/collector.js'
import { releaseTurn } from '../../files/holders.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { TickRecords } from '../../schedules/tick-records.js'
import type { Conversation, ConversationKey } from '../../stores/conversation-store.js'
import type { Store } from '../../stores/store.js'
import { blankTurn } from '../conversations/turns.js'
import { childrenOf, findRun, pagesOf } from '../family.js'
import { hasEnded, type Run, type RunKey } from '../run.js'
import { ENDING, waitFor } from './waiting.js'

const PAGE = 100

type Stores = Pick<Store, 'runs' | 'conversations' | 'files' | 'usage' | 'webhooks' | 'healthy'>

export class Eraser {
  readonly #store: Stores
  readonly #scheduler: Pick<Scheduler, 'cancel'>
  readonly #files: Pick<FileCollector, 'eraseUser'>
  readonly #ticks: TickRecords

  constructor(
    store: Stores,
    scheduler: Pick<Scheduler, 'cancel'>,
    files: Pick<FileCollector, 'eraseUser'>,
    ticks: TickRecords,
  ) {
    this.#store = store
    this.#scheduler = scheduler
    this.#files = files
    this.#ticks = ticks
  }

  /** Resolves once the run has ended. */
  async stop(run: Run, reason: string | undefined): Promise<void> {
    if (hasEnded(run)) return
    await this.#scheduler.cancel(run.header, { reason })
    await waitFor(this.#store, run.header, ENDING)
  }

  /** Erases its descendants too, and what its conversation and its pending webhooks keep of it. */
  async eraseRun(run: Run): Promise<void> {
    await this.stop(run, 'deleted')
    await this.#store.webhooks.eraseResponses(run.header.user, [run.header])
    if (run.header.turn) {
      const [ended] = await this.#find([run.header])
      if (ended) await blankTurn(this.#store, ended)
      await releaseTurn(this.#store, run.header)
    }
    await this.#eraseWithChildren([run])
  }

  /** A turn that comes meanwhile is erased too. */
  async eraseConversation(key: ConversationKey): Promise<void> {
    const conversation = await this.#store.conversations.get(key)
    if (conversation && !(await this.#eraseAsItWas(conversation, 'deleted')))
      await this.eraseConversation(key)
  }

  async eraseUser(user: string): Promise<void> {
    const { runs, conversations, usage } = this.#store
    // A child has its parent's user, so this listing already holds the descendants.
    for await (const page of pagesOf(runs, { user })) {
      await Promise.all(page.map((run) => this.stop(run, 'deleted')))
      await this.#erase(page)
    }
    for (let more = true; more;) {
      const page = await conversations.list(user, { limit: PAGE })
      await Promise.all(page.conversations.map((one) => this.eraseConversation(one)))
      more = page.next_cursor !== null
    }
    await this.#files.eraseUser(user)
    await this.#store.webhooks.eraseUser(user)
    await usage.anonymize(user)
  }

  /** Erases the conversations whose last turn ended before `time`. One that gets a new turn stays. */
  async sweepConversations(time: number): Promise<void> {
    for (let more = true; more;) {
      const page = await this.#store.conversations.idle(time, PAGE)
      for (const conversation of page) await this.#eraseAsItWas(conversation, 'swept')
      more = page.length === PAGE
    }
  }

  /** The runs go first, the newest first, so that no waiting turn starts and a crash leaves none behind. */
  async #eraseAsItWas(conversation: Conversation, why: 'deleted' | 'swept'): Promise<boolean> {
    const { conversations } = this.#store
    for (let last = conversation.turns; last > 0; last -= PAGE) {
      const links = await conversations.links(
        conversation,
        Math.max(last - PAGE, 0),
        Math.min(last, PAGE),
      )
      const runs = await this.#find(links.reverse())
      if (runs.length > 0) await this.#eraseWithChildren(runs)
      if (why === 'deleted') await this.#store.webhooks.eraseResponses(conversation.user, links)
    }
    return conversations.erase(conversation)
  }

  async #find(keys: readonly RunKey[]): Promise<Run[]> {
    const found = await Promise.all(keys.map((key) => findRun(this.#store.runs, key)))
    return found.filter((run) => run !== undefined)
  }

  async #eraseWithChildren(page: readonly Run[]): Promise<void> {
    const { runs } = this.#store
    await Promise.all(page.map((run) => this.stop(run, 'deleted')))
    for (const { header } of page) {
      for await (const children of childrenOf(runs, header)) await this.#eraseWithChildren(children)
    }
    await this.#erase(page)
  }

  /** A schedule's record is settled first. Otherwise a tick whose run is erased could run again. */
  async #erase(page: readonly Run[]): Promise<void> {
    const headers = page.map(({ header }) => header)
    for (const name of new Set(headers.flatMap(({ schedule }) => schedule ?? [])))
      await this.#ticks.settle(name)
    await this.#store.runs.erase(headers)
  }
}
