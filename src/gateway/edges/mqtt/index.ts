import { withPeers } from '../../optional-peers.js'
import { within } from '../../within.js'
import { StartupError } from '../../startup-error.js'
import type { OpenEdge } from '../edge.js'
import { isLoopback } from '../http/addresses.js'
import { broadcast } from './broadcast.js'
import { Requests } from './requests.js'
import type { MqttSettings } from './settings.js'

/** How long a gateway that is stopping waits for the broker to take its last replies. */
const FLUSH_MS = 2_000

/** Throws a StartupError if the edge could not be opened. Connects to nothing. */
export async function loadMqtt(settings: MqttSettings, localOnly: boolean) {
  if (localOnly && !isLoopback(new URL(settings.url).hostname)) {
    throw new StartupError(
      'mqtt.url names another machine, whose clients could call any agent. Configure auth, or write "auth: none" to let them in.',
    )
  }
  return withPeers('MQTT', 'mqtt@5', () => import('./broker.js'))
}

export const openMqtt: OpenEdge = async (site) => {
  const settings = site.config.mqtt
  if (!settings) return undefined
  const { Broker } = await loadMqtt(settings, site.auth.localOnly)
  const broker = new Broker(settings, site.log)
  const requests = new Requests(site, broker.outbox, settings.topic)
  // Before the runs are taken up, so that their first events are not missed.
  const endBroadcast = settings.broadcast
    ? broadcast(site, broker.outbox, settings.topic)
    : undefined

  return {
    start: () => broker.connect((packet) => requests.receive(packet)),
    pause: () => broker.pause(),
    async close() {
      await within(FLUSH_MS, Promise.all([...requests.open, endBroadcast?.()]))
      await broker.close()
    },
  }
}
