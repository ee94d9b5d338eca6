import { describe, expect } from 'vitest'
import { callerSuite } from './caller-suite.js'
import { mosquitto, mqttCaller, startBroker } from './mqtt-rig.js'

describe.skipIf(!mosquitto)('a caller over MQTT', () => {
  callerSuite({
    seesLeaving: false,
    prepare: async () => ({ mqtt: { url: (await startBroker()).url } }),
    async connect({ config }, token) {
      // The broker drops what is published before the gateway has subscribed.
      const probe = await mqttCaller(config.mqtt.url)
      await expect.poll(() => probe.send('').then(() => probe.received.length)).toBeGreaterThan(0)

      const { client, received, send } = await mqttCaller(config.mqtt.url)
      return {
        received,
        send: (message) => void send(message, { token }).catch(() => {}),
        leave: () => client.endAsync(true),
      }
    },
  })
})
