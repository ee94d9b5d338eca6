import { messageOf, PaperclipError, refusal } from '../../../protocol/failures.js'
import { check } from '../../../protocol/issues.js'
import { isObject } from '../../../protocol/json.js'
import { malformed } from '../caller-message.js'
import { inputSchemaOf } from '../dialect.js'
import { readJson } from '../http/body.js'
import type { Call, Route } from '../http/call.js'
import { originOf } from '../http/messages-route.js'
import { toErrorPayload } from '../refusals.js'
import { messageActivity, requestOf, threadOf, type Message } from './activity.js'
import type { Bot } from './bot.js'
import type { TeamsSettings } from './settings.js'
import { messagesOf } from './text.js'

export const EDGE = 'teams'

/** The body is read before its sender is known. Teams' own limit is about a tenth of this. */
const MAX_BYTES = 1024 * 1024
const REFUSAL_MS = 30_000

export function webhook(settings: TeamsSettings, bot: Bot): Route {
  /** Gives nothing for an activity that is not a message. */
  async function verified({ request }: Call): Promise<Message | undefined> {
    const { authorization } = request.headers
    const body = authorization && (await readJson(request, MAX_BYTES))
    // Without a serviceUrl, the SDK would skip its check of it.
    if (!isObject(body) || !body.serviceUrl || !(await bot.verifies(authorization!, body))) {
      throw refusal(
        'unauthorized',
        'This takes only activities that Microsoft signed for this bot.',
      )
    }
    if (body.type !== 'message') return undefined
    const checked = check(messageActivity, body)
    if (checked.details) throw malformed('activity', checked.details)

    // On the bot's other channels, such as Web Chat, a sender may say who they are.
    const { channelId, conversation, channelData } = checked.value
    const tenant = conversation.tenantId ?? channelData?.tenant?.id
    if (channelId !== 'msteams' || tenant?.toLowerCase() !== settings.tenant_id) {
      throw refusal('forbidden', 'This takes only messages from Teams, in teams.tenant_id.')
    }
    return checked.value
  }

  async function start(call: Call, message: Message, paperclip_id: string): Promise<void> {
    const user = message.from.aadObjectId
    if (!user) throw refusal('forbidden', 'Sign in to Teams with a work or school account first.')
    const caller = { user, scopes: settings.scopes, admin: false, claims: {} }
    const schema = inputSchemaOf(call.site, caller, settings.agent_id, settings.action)
    const request = { ...requestOf(message, settings, schema), paperclip_id }
    await call.site.service.start(caller, request, originOf(call), {
      reply: { edge: EDGE, address: threadOf(message) },
      visible_to: settings.visible_to_scope,
    })
  }

  /** No run holds a refusal, so it is posted from memory. */
  async function run(call: Call, message: Message): Promise<void> {
    const { log, service } = call.site
    // The same for each delivery of one activity.
    const source = [EDGE, message.conversation.id, message.id]
    const id = await service.idFor(message.from.aadObjectId ?? '', source)
    try {
      await start(call, message, id)
    } catch (error) {
      // A 503 leaves the activity undelivered, so it may come again.
      if (error instanceof PaperclipError && error.failure.code === 'overloaded') throw error
      const response = toErrorPayload(log, error, id)
      if (response.metadata.code === 'conflict') return
      bot
        .post(threadOf(message), messagesOf({ id, response }), AbortSignal.timeout(REFUSAL_MS))
        .catch((cause) =>
          log.error({ paperclip_id: id, edge: EDGE, cause: messageOf(cause) }, 'reply given up'),
        )
    }
  }

  return {
    method: 'POST',
    path: '/api/teams-webhook',
    access: 'anyone',
    async handle(call) {
      const message = await verified(call)
      if (message) await run(call, message)
      call.response.writeHead(200).end()
    },
  }
}
