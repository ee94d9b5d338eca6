/** Which of OpenClaw's sessions a run belongs in. */
import { createHash, randomUUID } from 'node:crypto'
import { decodeJwt } from 'jose'
import { isObject } from '../../../protocol/json.js'
import type { AgentRequestPayload, JsonObject } from '../../../protocol/messages.js'
import { contentText } from '../foreign/contracts.js'
import { toolsAsText } from '../foreign/history.js'
import { Lost } from '../foreign/service.js'
import { saidIn, type Said } from './contract.js'
import { imagesIn } from './images.js'
import type { Socket } from './socket.js'

export interface Session extends Said {
  sessionKey: string
  /** Replaces the session's label as the turn begins. */
  label?: string
  /** Takes all the text of a turn that has completed. */
  completed?(socket: Socket, reply: string): Promise<unknown>
}

const hash = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex')

/**
 * A hash, because OpenClaw ignores letter case in a key and gives meaning to its colons. The user
 * comes from the gateway's own token; `context.user_id`, which is unchecked without auth, can only
 * divide that user's sessions further. A run with no `session_id` has a session to itself,
 * which a later run that takes its id does not inherit.
 */
export function sessionKeyOf({ agent_id, paperclip_id, context }: AgentRequestPayload): string {
  const { user_id, created_at } = decodeJwt(context.scope_token as string)
  const conversation = context.session_id || { paperclip_id, created_at }
  return `paperclip:${hash([agent_id, user_id, context.user_id, conversation])}`
}

/**
 * For a turn of a conversation. A session is labelled with a hash of what has been said in it, and
 * only a turn with exactly that history goes on in it. Any other begins a new one, and tells it the
 * history. So OpenClaw never recalls an edited or deleted turn, nor lacks one that it did not serve.
 */
export async function sessionOfTurn(
  request: AgentRequestPayload,
  socket: Socket,
): Promise<Session> {
  const messages = (request.input.messages as unknown[]).filter(isObject)
  const firstNew = messages.findLastIndex(({ role }) => role !== 'user') + 1
  const history = messages.slice(0, firstNew)
  const { message, attachments } = saidIn(messages.slice(firstNew))
  const known = history.length > 0 && (await find(socket, labelOf(request, history)))
  const sessionKey = known || `paperclip:${hash(randomUUID())}`
  return {
    sessionKey,
    message: known ? message : withHistory(history, message),
    attachments: known ? attachments : imagesIn(messages),
    label: randomUUID(),
    completed(socket, content) {
      const label = labelOf(request, [...messages, { role: 'assistant', content }])
      return socket.request('sessions.patch', { key: sessionKey, label })
    },
  }
}

const textOf = ({ content }: JsonObject): string => contentText(content)

/** History cuts a reply at each tool call and drops blank pieces, so only the words count. */
function labelOf({ agent_id, context }: AgentRequestPayload, messages: JsonObject[]): string {
  const { user_id } = decodeJwt(context.scope_token as string)
  const said = messages.filter(({ role }) => role !== 'tool').map(textOf)
  const words = said.join('').replace(/\s+/g, '')
  return hash([agent_id, user_id, context.session_id, context.branch_id, words])
}

async function find(socket: Socket, label: string): Promise<string | undefined> {
  const { payload } = await socket
    .request<{ key?: string }>('sessions.resolve', { label, allowMissing: true })
    .catch((error: Lost) => {
      throw new Lost({ ...error.closure, how: 'unsent' })
    })
  return payload?.key
}

function withHistory(history: JsonObject[], message: string): string {
  if (history.length === 0) return message
  const lines = toolsAsText(history).map((one) => `${String(one.role)}: ${textOf(one)}`)
  return [
    'You are the assistant in this conversation. Its earlier turns were:',
    ...lines,
    'The user now says:',
    message,
  ].join('\n\n')
}
