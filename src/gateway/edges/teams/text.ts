/** From what a run says to the text of Teams messages. */
import { resultText } from '../../../protocol/result-text.js'
import type { Reply } from '../../runs/deliverers.js'

/** In UTF-16 units. Teams takes 80 KB, which must also hold JSON's escapes. */
const MAX_LENGTH = 12_000
const MAX_PARTS = 20
const FENCE = '```'

export function messagesOf(reply: Reply): string[] {
  // A mention needs an entity too, and none is sent. This keeps the tag from looking like one.
  let rest = wordsOf(reply).replace(/<(?=\/?at\b)/gi, '&lt;')
  const parts: string[] = []
  while (rest.length > MAX_LENGTH) {
    const part = rest.slice(0, cutIn(rest))
    const inCode = (part.match(/^```/gm)?.length ?? 0) % 2 === 1
    parts.push(inCode ? `${part.trimEnd()}\n${FENCE}` : part)
    rest = (inCode ? `${FENCE}\n` : '') + rest.slice(part.length)
    if (parts.length === MAX_PARTS) {
      return [...parts, `The rest is too long for Teams. The whole of it is in run ${reply.id}.`]
    }
  }
  return [...parts, rest].filter((part) => part.trim())
}

/** After a paragraph, a line or a word if one ends late enough, and never inside a character. */
function cutIn(text: string): number {
  const head = text.slice(0, MAX_LENGTH)
  for (const gap of ['\n\n', '\n', ' ']) {
    const at = head.lastIndexOf(gap)
    if (at > MAX_LENGTH / 2) return at + gap.length
  }
  return /[\ud800-\udbff]$/.test(head) ? MAX_LENGTH - 1 : MAX_LENGTH
}

function wordsOf(reply: Reply): string {
  if ('question' in reply) {
    const advice = `Answer this in the app, where it is run ${reply.id}. A message here starts a new request.`
    return `${reply.question.question}\n\n${advice}`
  }
  const { status, data, metadata } = reply.response
  if (status === 'error') {
    return `That did not work: ${metadata.error}\n\ntraceback_id: \`${metadata.traceback_id}\``
  }
  const words = resultText(data).trim() || 'Done.'
  if (status !== 'partial') return words
  const reason = typeof metadata.reason === 'string' ? `: ${metadata.reason}` : '.'
  return `${words}\n\nThis result is partial${reason}`
}
