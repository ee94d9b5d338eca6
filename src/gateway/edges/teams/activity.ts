/** What the gateway reads from a Teams activity. */
import { z } from 'zod'
import { listOf } from '../../../protocol/collections.js'
import { isObject } from '../../../protocol/json.js'
import type { JsonObject, JsonSchema, RequestPayload } from '../../../protocol/messages.js'
import { httpUrl } from '../../config/values.js'
import type { TeamsSettings } from './settings.js'

const id = z.string().min(1).max(1024)
const account = z.object({ id })

export const messageActivity = z.object({
  id,
  channelId: z.string(),
  serviceUrl: httpUrl,
  text: z.string().nullish(),
  from: account.extend({ aadObjectId: id.nullish() }),
  recipient: account,
  conversation: account.extend({ tenantId: id.nullish() }),
  channelData: z.object({ channel: account.nullish(), tenant: account.nullish() }).nullish(),
  entities: listOf(
    z.object({ text: z.unknown().optional(), mentioned: account.nullish() }),
  ).nullish(),
})

export type Message = z.output<typeof messageActivity>

/** Where replies go. It is stored with the run. */
export type Thread = { service_url: string; conversation: string; activity: string; bot: string }

export const threadOf = (message: Message): Thread => ({
  service_url: message.serviceUrl.replace(/\/+$/, ''),
  conversation: message.conversation.id,
  activity: message.id,
  bot: message.recipient.id,
})

export function requestOf(
  message: Message,
  { agent_id, action }: TeamsSettings,
  schema: JsonSchema | undefined,
): RequestPayload {
  const { conversation, channelData, from } = message
  const context = {
    session_id: conversation.id,
    teams_channel_id: channelData?.channel?.id ?? conversation.id,
    teams_user_id: from.id,
  }
  return { agent_id, action, input: inputOf(textOf(message), schema), context }
}

/** A chat action, which takes `messages` and no `text`, gets the text as one message. */
function inputOf(text: string, schema: JsonSchema | undefined): JsonObject {
  const fields = isObject(schema) && isObject(schema.properties) ? schema.properties : {}
  const isChat = 'messages' in fields && !('text' in fields)
  return isChat ? { messages: [{ role: 'user', content: text }] } : { text }
}

/** Drops the mentions of the bot, and leaves anyone else's name. */
function textOf({ text, entities, recipient }: Message): string {
  const own = new Set(
    entities?.filter((one) => one.mentioned?.id === recipient.id).map((one) => one.text),
  )
  return (text ?? '')
    .replace(/<at\b[^<>]*>([^<]*)<\/at>/g, (tag, name: string) => (own.has(tag) ? '' : name))
    .replaceAll('&nbsp;', ' ')
    .trim()
}
