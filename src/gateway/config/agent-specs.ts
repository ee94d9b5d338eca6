import { createBackend } from '../backends/index.js'
import type { Log } from '../log.js'
import type { AgentSpec } from '../runs/agent.js'
import { commonSettings } from './agent-settings.js'
import type { LoadedConfig } from './load.js'
import { shareOf } from './resources.js'

/** Turns the `agents` section into what the coordinator runs. */
export function agentSpecs(config: LoadedConfig, maxMessageBytes: number, log: Log): AgentSpec[] {
  const { directory } = config
  return Object.entries(config.agents).map(([id, agent]) => {
    const particular = Object.entries(agent).filter(([key]) => !(key in commonSettings.shape))
    return {
      id,
      settings: {
        ...agent,
        contract: config.contracts.get(id),
        share: shareOf(agent, config.resources),
      },
      identity: JSON.stringify([directory, particular]),
      connect: (lost) =>
        createBackend(agent, {
          log: log.child({ agent_id: id }),
          maxMessageBytes,
          directory,
          lost,
        }),
    }
  })
}
