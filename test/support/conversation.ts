/** Talking to a raw agent in a conversation. */
import type { caller } from './caller.js'
import type { Attempt, Script } from './raw-agent.js'

export const user = (content: unknown) => ({ role: 'user', content })
export const assistant = (content: string) => ({ role: 'assistant', content })

/** The fields of a request that says `text` in the conversation `c1`. */
export const turn = (text: unknown, meta: object = {}, fields: object = {}) => ({
  input: { messages: [user(text)] },
  meta: { conversation_id: 'c1', ...meta },
  ...fields,
})

export const messagesOf = ({ request }: Attempt) => request.input.messages
export const saidIn = (attempt: Attempt) => messagesOf(attempt).at(-1).content

export const tool = (attempt: Attempt, id: string, status: string, fields: object = {}) =>
  attempt.emit('paperclip_tool', { id, name: 'find', status, ...fields })

/** Replies "re: …", or to a message that begins with "hold", starts and leaves the rest to the test. */
export const reply: Script = (attempt) => {
  if ('resume_after' in attempt.request) return attempt.handshake()
  attempt.begin()
  const said = String(saidIn(attempt))
  if (said.startsWith('hold')) return
  attempt.emit('delta', { text: `re: ${said.slice(0, 20)}` }).complete()
}

export const turnsOf = async (gateway: ReturnType<typeof caller>, query = '', id = 'c1') =>
  (await gateway.get(`/conversations/${id}?${query}`)).body.turns
