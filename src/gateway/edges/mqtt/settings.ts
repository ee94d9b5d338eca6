import { z } from 'zod'
import { flag } from '../../config/values.js'

const URL_RULE =
  'must be an mqtt://, mqtts://, ws:// or wss:// address with a host (percent-encode any of % / ? # in a password)'

function canDecode(url: string): boolean {
  try {
    return Boolean(decodeURIComponent(url))
  } catch {
    return false
  }
}

/** A topic to which a broker lets a client publish. */
export const isTopicName = (topic: string): boolean =>
  /^(?!\$)[^+#\p{Cc}\p{Noncharacter_Code_Point}]{1,1024}$/u.test(topic) &&
  topic.split('/').length <= 64

export const mqttSettings = z.strictObject({
  url: z
    .url({
      protocol: /^(mqtt|ws)s?$/,
      hostname: /./,
      normalize: true,
      error: URL_RULE,
      abort: true,
    })
    .refine(canDecode, URL_RULE),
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
