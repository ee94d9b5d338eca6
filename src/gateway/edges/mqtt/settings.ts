import { z } from 'zod'
import { flag, serverUrl } from '../../config/values.js'

/** A topic to which a broker lets a client publish. */
export const isTopicName = (topic: string): boolean =>
  /^(?!\$)[^+#\p{Cc}\p{Noncharacter_Code_Point}]{1,1024}$/u.test(topic) &&
  topic.split('/').length <= 64

export const mqttSettings = z.strictObject({
  url: serverUrl(/^(mqtt|ws)s?$/, 'an mqtt://, mqtts://, ws:// or wss://'),
  topic: z
    .string()
    .refine(
      (topic) => isTopicName(`${topic}/in`) && /[^/]$/.test(topic),
      'must be a topic such as acme/paperclip, with no + or #, no $ first and no / last',
    )
    .default('paperclip'),
  broadcast: flag.default(false),
})

export type MqttSettings = z.output<typeof mqttSettings>
