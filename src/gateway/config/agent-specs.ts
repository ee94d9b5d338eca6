import type { AgentSpec } from '../agents/agent.js'
import { digestOf } from '../agents/contracts.js'
import type { BackendHost } from '../backends/backend.js'
import { createBackend, type AgentConfig } from '../backends/index.js'
import { FLAT_ERROR_MAP } from '../backends/older/flat.js'
import type { Log } from '../log.js'
import { commonSettings } from './agent-settings.js'
import type { LoadedConfig } from './load.js'
import { shareOf } from './resources.js'

/** An HTTP agent's URL, and a digest of its headers. */
type Address = [url: string, headers: string]

/** Turns the `agents` section into what the registry opens. */
export function agentSpecs(
  config: LoadedConfig,
  maxMessageBytes: number,
  log: Log,
  files?: BackendHost['files'],
): AgentSpec[] {
  const { directory } = config

  function specOf(id: string, agent: AgentConfig): AgentSpec {
    const particular = Object.entries(agent).filter(([key]) => !(key in commonSettings.shape))
    const isFlat = 'protocol' in agent && agent.protocol === 'flat'
    const spec: AgentSpec = {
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
          files,
          lost,
          changed,
        }),
    }
    if (agent.type !== 'http' || agent.protocol !== '1.2') return spec

    const headersDigest = digestOf(JSON.stringify(agent.headers ?? {}))
    const at = (address: string): AgentSpec | undefined => {
      const [url, digest] = JSON.parse(address) as Address
      if (url === agent.url) return undefined
      // Headers that have changed may be secrets for the new address alone.
      const headers = digest === headersDigest ? agent.headers : undefined
      return { ...specOf(id, { ...agent, url, headers }), address }
    }
    return { ...spec, address: JSON.stringify([agent.url, headersDigest] satisfies Address), at }
  }

  return Object.entries(config.agents).map(([id, agent]) => specOf(id, agent))
}
