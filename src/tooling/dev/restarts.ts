import type { AgentSpec } from '../../gateway/agents/agent.js'
import { CompiledContract } from '../../protocol/compiled-contract.js'
import { messageOf } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'

/** Starts a stdio agent's next process beside its last, and lets it take over only if it works. */
export class Restarts {
  readonly #say: (text: string) => void
  /** For each agent, the spec whose process is known to have started. */
  #good = new Map<string, AgentSpec>()
  #edits = 0
  #giveUp?: () => void

  constructor(say: (text: string) => void) {
    this.#say = say
  }

  codeChanged(): void {
    this.#edits++
  }

  /** Stops waiting for processes that are still starting. */
  giveUp(): void {
    this.#giveUp?.()
  }

  /** The specs to run. The gateway keeps an agent whose identity is as before. */
  async choose(specs: AgentSpec[], isChild: (id: string) => boolean): Promise<AgentSpec[]> {
    const givenUp = new Promise<void>((done) => (this.#giveUp = done))
    const good = new Map<string, AgentSpec>()
    const choices = specs.map(async (given) => {
      if (!isChild(given.id)) return given
      const spec = { ...given, identity: `${this.#edits} ${given.identity}` }
      const last = this.#good.get(spec.id)
      const tried = last?.identity === spec.identity ? spec : await this.#try(spec, givenUp, last)
      const chosen = tried ?? (last && { ...last, settings: spec.settings })
      if (chosen) good.set(spec.id, chosen)
      // With none to keep, the gateway goes on trying it, under an identity that a good one replaces.
      return chosen ?? { ...spec, identity: `failed ${spec.identity}` }
    })
    const chosen = await Promise.all(choices)
    this.#good = good
    return chosen
  }

  /** Gives a spec that hands over the running process, or nothing if it did not start. */
  async #try(
    spec: AgentSpec,
    givenUp: Promise<void>,
    last?: AgentSpec,
  ): Promise<AgentSpec | undefined> {
    let onLost: (() => void) | undefined
    const backend = spec.connect(() => onLost?.())
    const started = backend.describe().then((contract) => {
      if (isObject(contract) && !spec.settings.contract) {
        new CompiledContract({ ...contract, agent_id: spec.id })
      }
      return true
    })
    try {
      if (await Promise.race([started, givenUp])) {
        return { ...spec, connect: (lost) => ((onLost = lost), backend) }
      }
    } catch (error) {
      const outcome = last ? 'Its last good process keeps serving' : 'Save a fix to try again'
      this.#say(`${spec.id} did not start: ${messageOf(error).replace(/\.$/, '')}. ${outcome}.`)
    }
    await backend.close()
    return undefined
  }
}
