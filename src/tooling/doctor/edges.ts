/** The ways in that need an optional package. None is opened, so no request is taken. */
import type { LoadedConfig } from '../../gateway/config/load.js'
import { loadA2a } from '../../gateway/edges/a2a/index.js'
import { loadAgUi } from '../../gateway/edges/ag-ui/index.js'
import { loadMcp } from '../../gateway/edges/mcp/index.js'
import { loadMqtt } from '../../gateway/edges/mqtt/index.js'
import type { MqttSettings } from '../../gateway/edges/mqtt/settings.js'
import { loadTeams } from '../../gateway/edges/teams/index.js'
import type { TeamsSettings } from '../../gateway/edges/teams/settings.js'
import { messageOf } from '../../protocol/failures.js'
import { failed, inGatewaysWords, ok, warning, type Check, type Layer } from './check.js'
import { networkFault } from './faults.js'

const CONNECT_MS = 3_000
const BRIDGES = { mcp: loadMcp, a2a: loadA2a, 'ag-ui': loadAgUi }

export function checkEdges({ mqtt, teams, bridges, agents, auth }: LoadedConfig): Promise<Check[]> {
  const localOnly = auth === undefined
  const orFault = (layer: Layer, check: Promise<Check>): Promise<Check> =>
    check.catch((error) => failed(layer, ...inGatewaysWords(error, `Check ${layer}.`)))
  return Promise.all([
    ...(mqtt ? [orFault('mqtt', checkMqtt(mqtt, localOnly))] : []),
    ...(teams ? [orFault('teams', checkTeams(teams, Object.keys(agents), localOnly))] : []),
    ...bridges.map((name) => orFault('bridges', checkBridge(name))),
  ])
}

async function checkBridge(name: keyof typeof BRIDGES): Promise<Check> {
  await BRIDGES[name]()
  return ok('bridges', `The ${name} bridge has its packages.`)
}

async function checkTeams(
  settings: TeamsSettings,
  agents: string[],
  localOnly: boolean,
): Promise<Check> {
  await loadTeams(settings, agents)
  if (!localOnly) return ok('teams', `Messages go to ${settings.agent_id}.`)
  const message = 'Teams cannot reach a gateway that serves only its own machine.'
  return warning('teams', message, 'Configure auth.')
}

/** Signs in to the broker, and subscribes to nothing. */
async function checkMqtt(settings: MqttSettings, localOnly: boolean): Promise<Check> {
  await loadMqtt(settings, localOnly)
  const { connectAsync, ErrorWithReasonCode } = await import('mqtt')
  // The address may hold a password.
  const { host } = new URL(settings.url)
  try {
    const options = { protocolVersion: 5, reconnectPeriod: 0, connectTimeout: CONNECT_MS } as const
    const client = await connectAsync(settings.url, options, false)
    await client.endAsync()
    return ok('mqtt', `The broker at ${host} lets the gateway in.`)
  } catch (error) {
    if (!(error instanceof ErrorWithReasonCode)) {
      return failed('mqtt', ...networkFault(error, host, 'mqtt.url'))
    }
    const fix = 'Check the user and password in mqtt.url, and that it speaks MQTT 5.'
    return failed('mqtt', `The broker at ${host} said "${messageOf(error)}".`, fix)
  }
}
