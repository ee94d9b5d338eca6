/** One turn as a conversation shows it: from what the user says, from a page, and from its run. */
import { isEnding } from '../../protocol/flow.js'
import { openQuestion, type Summary } from '../../protocol/fold.js'
import { findNonJson } from '../../protocol/json.js'
import type { JsonObject, Part, Turn, UserMessage } from '../../protocol/messages.js'
import { withResultText } from '../../protocol/parts.js'
import type { ConversationTurn } from './types.js'

export const isLive = ({ status }: Turn): boolean => !isEnding(status)

/** The gateway judges the messages, and names what is wrong with them. */
export function inputOf(said: unknown): JsonObject & { messages: UserMessage[] } {
  const input = (said as JsonObject | null)?.messages ? (said as JsonObject) : { messages: said }
  const messages = [input.messages].flat().map((one) => ({
    role: 'user',
    ...(typeof one === 'string' ? { content: one } : (one as object)),
  }))
  return { ...input, messages: messages as UserMessage[] }
}

/** Keeps the turn that is `shown` already, unless the page's copy is newer. */
export function fromPage(turn: Turn, shown?: ConversationTurn): ConversationTurn {
  const { alternatives, status, last_seq, messages } = turn
  // A turn that was sent from here has its blobs until a page brings their references.
  if (shown && findNonJson(shown.messages)) shown = { ...shown, messages }
  // A live turn's run says all that the page could, and has the question too.
  if (shown?.messages.length === messages.length && (isLive(turn) || shown.last_seq >= last_seq)) {
    return shown.alternatives.join() === alternatives.join() ? shown : { ...shown, alternatives }
  }
  return status === 'input_required' ? { ...turn, status: 'running' } : turn
}

export function fromRun(turn: Turn, state: Summary, last_seq: number): ConversationTurn {
  const { status, parts, usage } = state
  return {
    ...turn,
    status: status === 'handshaking' ? 'queued' : status,
    last_seq,
    parts: (status === 'completed' ? withResultText(parts, state.data) : parts) as Part[],
    usage,
    failure: status === 'failed' ? state.failure : undefined,
    question: openQuestion(state),
  }
}
