import { createBackend } from '../backends/index.js'
import { FLAT_ERROR_MAP } from '../backends/older/flat.js'
import type { Log } from '../log.js'
import type { AgentSpec } from '../agents/agent.js'
import { commonSettings } from './agent-settings.js'
import type { LoadedConfig } from './load.js'
import { shareOf } from './resources.js'

/** Turns the `agents` section into what the run service runs. */
export function agentSpecs(config: LoadedConfig, maxMessageBytes: number, log: Log): AgentSpec[] {
  const { directory } = config
  return Object.entries(config.agents).map(([id, agent]) => {
    const particular = Object.entries(agent).filter(([key]) => !(key in commonSettings.shape))
    const isFlat = 'protocol' in agent && agent.protocol === 'flat'
    return {
      id,
      settings: {
        ...agent,
        contract: config.contracts.get(id),
        share: shareOf(agent, config.resources),
        ...(isFlat && { catch_all: true, error_map: { ...FLAT_ERROR_MAP, ...agent.error_map } }),
      },
      identity: JSON.stringify([directory, particular]),
      connect: (lost, changed) =>
        createBackend(agent, {
          log: log.child({ agent_id: id }),
          maxMessageBytes,
          directory,
          lost,
          changed,
        }),
    }
  })
}
