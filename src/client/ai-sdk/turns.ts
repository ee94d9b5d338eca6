/** Between a conversation's turns and a chat's messages. */
import type { UIMessage } from 'ai'
import { refusal, type PaperclipError } from '../../protocol/failures.js'
import { isFileReference } from '../../protocol/file-reference.js'
import { MAX_PAGE_ITEMS } from '../../protocol/limits.js'
import type { Part, Turn, UserMessage } from '../../protocol/messages.js'
import { PAPERCLIP_ID } from '../../protocol/names.js'
import type { CallOptions, Client } from '../client.js'
import { toFilePart } from './files.js'
import { BY_AGENT, uniqueIds } from './tools.js'

type UIPart = UIMessage['parts'][number]

const TOOL_STATES = {
  running: 'input-available',
  completed: 'output-available',
  failed: 'output-error',
} as const

function userParts({ content }: UserMessage): UIPart[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }]
  return (content as { text?: string; image_url?: { url: string }; file?: unknown }[]).map(
    ({ text = '', image_url, file }) => {
      if (isFileReference(file)) return toFilePart(file)
      if (!image_url) return { type: 'text', text }
      const { url } = image_url
      return { type: 'file', url, mediaType: /^data:([^;,]+)/.exec(url)?.[1] ?? 'image/*' }
    },
  )
}

function replyParts(parts: Part[]): UIPart[] {
  const unique = uniqueIds()
  return parts.map((part) => {
    if (part.type !== 'tool') return { ...part, state: 'done' }
    const { id, name, status, input = {}, output = null, error } = part
    return {
      type: `tool-${name}`,
      toolCallId: unique(id),
      state: TOOL_STATES[status],
      input,
      ...(status === 'completed' && { output }),
      ...(status === 'failed' && { errorText: error }),
      ...BY_AGENT,
    } as UIPart
  })
}

/** As in a live chat, the reply has its run's id, and a turn that showed nothing has no reply. */
export function messagesOf({ paperclip_id: id, messages, parts, usage }: Turn): UIMessage[] {
  const said = messages.map((message, index): UIMessage => {
    return { id: `${id}:${index}`, role: 'user', parts: userParts(message) }
  })
  if (!parts.length) return said
  const metadata = usage && { metadata: { usage } }
  return [...said, { id, role: 'assistant', parts: replyParts(parts), ...metadata }]
}

/** The last `most` turns of the newest branch, oldest first. */
export async function readTurns(client: Client, id: string, most = Infinity): Promise<Turn[]> {
  let turns: Turn[] = []
  let cursor: string | undefined
  try {
    do {
      const page = await client.turns(id, { limit: Math.min(most, MAX_PAGE_ITEMS), cursor })
      turns = [...page.turns, ...turns]
      cursor = page.next_cursor ?? undefined
    } while (cursor && turns.length < most)
    return turns
  } catch (error) {
    if ((error as PaperclipError).code === 'unknown_run') return []
    throw error
  }
}

/** The messages that make a new turn, and its place. `replaces` is for an edit or a regenerate. */
export function newTurn(messages: UIMessage[], replaces: boolean): [UIMessage[], CallOptions] {
  if (messages.some(({ role }) => role === 'system')) {
    const message = 'A conversation takes no "system" message. Give the agent its instructions.'
    throw refusal('invalid_payload', message)
  }
  // With no `follows`, the gateway puts the turn last, so two tabs that send at once make no fork.
  if (!replaces) return [messages.slice(-1), {}]
  const at = messages.findLastIndex(({ id, role }) => role === 'assistant' && PAPERCLIP_ID.test(id))
  const said = messages.slice(at + 1).filter(({ role }) => role === 'user')
  return [said, { follows: messages[at]?.id ?? null, on_busy: 'interrupt' }]
}
