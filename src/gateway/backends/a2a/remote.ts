import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from '@a2a-js/sdk/client'
import { messageOf } from '../../../protocol/failures.js'
import type { BackendHost } from '../backend.js'
import { within } from '../../within.js'
import { CHAT } from '../foreign/contracts.js'
import { Lost, Reported, type Service } from '../foreign/service.js'
import { Artifacts } from './artifacts.js'
import { legacyCompat, readCard } from './card.js'
import { contractOf, SEND_MESSAGE, skillsOf } from './contract.js'
import { RemoteTask } from './remote-task.js'
import { openingOf } from './message.js'
import type { A2aSettings } from './settings.js'
import { Wire } from './wire.js'

/** How long closing waits for tasks to be cancelled. */
const CLOSE_MS = 2_000

export function remoteAgent(settings: A2aSettings, host: BackendHost): Service {
  const wire = new Wire(settings, host.maxMessageBytes)
  const unsettled = new Set<Promise<void>>()
  let known: Awaited<ReturnType<typeof learn>> | undefined

  async function learn() {
    const card = await readCard(settings, wire, host.log)
    return { card, skills: skillsOf(card) }
  }

  return {
    async describe() {
      known = await learn()
      return contractOf(known.card, known.skills)
    },
    async perform(job) {
      const { card, skills } = (known ??= await learn())
      const { action, input } = job.request
      const skill = skills.get(action)
      // A `contract` setting, or a card that has changed, may leave an action with no skill.
      if (!skill && action !== CHAT && action !== SEND_MESSAGE) {
        const error = `The agent's card has no skill for "${action}".`
        throw new Reported({ code: 'tool_unavailable', error })
      }
      const opening = openingOf(action, input, skill?.id)
      const caller = { started: () => remoteTask.sent(), resumed: () => job.resumed() }
      const options = { legacyCompat, fetchImpl: wire.fetcher(caller) }
      const transports = [new JsonRpcTransportFactory(options), new RestTransportFactory(options)]
      const client = await new ClientFactory({ transports })
        .createFromAgentCard(card)
        .catch((error: unknown) => {
          throw new Lost({ how: 'unsent', what: 'cannot be reached', cause: messageOf(error) })
        })
      const artifacts = new Artifacts(job, host.maxMessageBytes)
      const remoteTask: RemoteTask = new RemoteTask(
        job,
        client,
        !!card.capabilities?.streaming,
        artifacts,
      )

      const result = remoteTask.run(opening)
      // The run's failure does not wait for the agent to hear of it.
      const settled: Promise<void> = result
        .catch(() => remoteTask.cancel())
        .catch((error: unknown) => host.log.warn({ cause: messageOf(error) }, 'CancelTask failed'))
        .then(() => void unsettled.delete(settled))
      unsettled.add(settled)
      return result
    },
    async close() {
      await within(CLOSE_MS, Promise.all(unsettled))
      await wire.close()
    },
  }
}
