import { setTimeout as sleep } from 'node:timers/promises'
import { envelope } from '../../protocol/messages.js'
import type { Agent } from './agent.js'
import type { Notice } from './backend.js'
import type { Services } from './services.js'
import type { Debt } from './store.js'

const FIRST_WAIT_MS = 100
const LONGEST_WAIT_MS = 2_000

/** Repeats a message to an agent until it is delivered. */
export class Courier {
  readonly #services: Services
  #stopped = false

  constructor(services: Services) {
    this.#services = services
  }

  /** Pays what an ended attempt is owed. Resolves to false if the gateway stopped first. */
  async pay(debt: Debt, agent = this.#services.agents.serving(debt.agent_id)): Promise<boolean> {
    if (debt.cancel && agent) {
      const { id: paperclip_id, attempt, action, user: user_id } = debt
      const scope = { paperclip_id, user_id, agent_id: agent.id, action, attempt }
      await this.#repeat(agent, debt.until, () => {
        const scope_token = this.#services.tokens.sign(scope, agent.settings.scope_secret)
        return envelope('cancel', { paperclip_id, ...debt.cancel, attempt, scope_token })
      })
    }
    return !this.#stopped
  }

  stop(): void {
    this.#stopped = true
  }

  async #repeat(agent: Agent, until: number, message: () => Notice): Promise<void> {
    agent.users++
    for (let wait = FIRST_WAIT_MS; !this.#stopped; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
      if ((await agent.backend.deliver(message())) || Date.now() + wait > until) break
      await sleep(wait, undefined, { ref: false })
    }
    agent.users--
  }
}
