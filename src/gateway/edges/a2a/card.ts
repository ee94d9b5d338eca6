/** An agent's contract, as an A2A card. */
import { A2A_PROTOCOL_VERSION, AgentCard } from '@a2a-js/sdk'
import { refusal } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { AgentContract } from '../../../protocol/messages.js'
import { nearestHint } from '../../../protocol/nearest.js'
import { socketBase } from '../http/addresses.js'
import type { Call } from '../http/call.js'

const MODES = ['text/plain', 'application/json']

const BEARER = {
  securitySchemes: { bearer: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
  securityRequirements: [{ schemes: { bearer: {} } }],
}

export function findContract({ site, caller, params }: Call): AgentContract | undefined {
  return site.service.contracts(caller).find(({ agent_id }) => agent_id === params.agent_id)
}

export function requireContract(call: Call): AgentContract {
  const contract = findContract(call)
  if (contract) return contract
  const id = call.params.agent_id!
  const known = call.site.service.contracts(call.caller).map(({ agent_id }) => agent_id)
  const message = `No agent "${clip(id)}" has given its contract${nearestHint(id, known)}. Check the name, and that the agent is up.`
  throw refusal('tool_unavailable', message)
}

export function cardOf(call: Call): AgentCard {
  const { site, request, prefix } = call
  const { agent_id, version, description, actions } = requireContract(call)
  // A card's address must be whole, and clients send their tokens to it: never the Host header.
  const base = site.config.server.public_url ?? socketBase(request.socket, prefix)
  if (!base) {
    const message = 'The gateway does not know the address for this card. Set server.public_url.'
    throw refusal('tool_unavailable', message)
  }
  return AgentCard.fromJSON({
    name: agent_id,
    description: description || `The agent ${agent_id}.`,
    version,
    supportedInterfaces: [
      {
        url: `${base}/a2a/${agent_id}`,
        protocolBinding: 'JSONRPC',
        protocolVersion: A2A_PROTOCOL_VERSION,
      },
    ],
    capabilities: { streaming: true, pushNotifications: false, extendedAgentCard: false },
    defaultInputModes: MODES,
    defaultOutputModes: MODES,
    skills: Object.entries(actions).map(([name, action]) => ({
      id: name,
      name,
      description: action.description || `The action ${name}.`,
      tags: [name],
    })),
    ...(site.auth.on && BEARER),
  })
}
