import { setTimeout as sleep } from 'node:timers/promises'
import { GRACE_MS } from '../../protocol/limits.js'
import { envelope } from '../../protocol/messages.js'
import type { Agent } from '../agents/agent.js'
import type { Notice } from '../backends/backend.js'
import { childrenOf } from './family.js'
import { Replies } from './replies.js'
import { hasEnded, isOwedBy, type AnswerSignal, type RunHeader } from './run.js'
import type { Services } from './services.js'
import type { Debt } from '../stores/wide-store.js'

const FIRST_WAIT_MS = 100
const LONGEST_WAIT_MS = 1_000

type Addressee = Pick<RunHeader, 'id' | 'user' | 'action'> & {
  attempt: number
  created_at?: number
}

/** Repeats a cancel or an answer until the agent has it, and takes replies to their edges. */
export class Courier {
  readonly replies: Replies
  readonly #services: Services
  #stopped = false

  constructor(services: Services) {
    this.#services = services
    this.replies = new Replies(services)
  }

  /** Pays what an ended attempt is owed. Resolves to false if a successor must try again. */
  async pay(debt: Debt, agent = this.#services.agents.serving(debt.agent_id)): Promise<boolean> {
    const cancel = (to: Agent) => async () => {
      // The agent would take it for a cancel of the run that has the id now.
      const run = await this.#services.store.get(debt.id).catch(() => undefined)
      if (run && !isOwedBy(debt, run.header)) return undefined
      return envelope('cancel', { ...debt.cancel, ...this.#address(to, debt) })
    }
    const results = await Promise.allSettled([
      debt.reply && this.replies.outcome(debt),
      debt.children && this.#cancelChildren(debt),
      debt.cancel && agent && this.#repeat(agent, cancel(agent), (time) => time < debt.until),
    ])
    return !this.#stopped && results.every(({ status }) => status === 'fulfilled')
  }

  async answer(
    agent: Agent,
    header: RunHeader,
    { attempt, question_id, value }: AnswerSignal,
    wanted: () => boolean,
  ): Promise<void> {
    const until = Date.now() + GRACE_MS
    const message = async () =>
      envelope('answer', { question_id, value, ...this.#address(agent, { ...header, attempt }) })
    await this.#repeat(agent, message, (time) => time < until && wanted())
  }

  stop(): void {
    this.#stopped = true
    this.replies.stop()
  }

  #address(
    agent: Agent,
    { id: paperclip_id, user: user_id, action, attempt, created_at }: Addressee,
  ) {
    const scope = {
      paperclip_id,
      user_id,
      agent_id: agent.id,
      action,
      attempt,
      created_at,
    }
    const scope_token = this.#services.tokens.sign(scope, agent.settings.scope_secret)
    return { paperclip_id, attempt, scope_token }
  }

  async #cancelChildren({ id, created_at = 0, user, attempt }: Debt): Promise<void> {
    const { store } = this.#services
    for await (const children of childrenOf(store, { id, created_at, user })) {
      const live = children.filter(
        (run) => !hasEnded(run) && run.header.parent!.attempt === attempt,
      )
      await Promise.all(
        live.map(({ header }) => store.cancel(header, { reason: 'its parent ended' })),
      )
    }
  }

  async #repeat(
    agent: Agent,
    message: () => Promise<Notice | undefined>,
    worthIt: (time: number) => boolean,
  ): Promise<void> {
    agent.users++
    for (let wait = FIRST_WAIT_MS; !this.#stopped; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      const notice = await message()
      if (!notice || (await agent.backend.deliver(notice)) || !worthIt(Date.now() + wait)) break
      await sleep(wait, undefined, { ref: false })
    }
    agent.users--
  }
}
