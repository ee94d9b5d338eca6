import type { UIMessage } from 'ai'
import { refusal } from '../../protocol/failures.js'
import type { FileReference } from '../../protocol/file-reference.js'
import { clip } from '../../protocol/json.js'
import { fileOf } from './files.js'
import type { RunDataParts } from './reply.js'

type Content =
  | { type: 'text'; text: string }
  | { type: 'image_url'; image_url: { url: string } }
  | { type: 'file'; file: FileReference | File }

interface ChatMessage {
  role: UIMessage['role']
  content: string | Content[]
}

/** The parts that may come in the middle of a sentence. */
const MID_TEXT = /^(reasoning|data-(?!input_required$))/

function contentOf(part: UIMessage['parts'][number], index: number): Content {
  if (part.type === 'text') return { type: 'text', text: part.text }
  const file = part.type === 'file' && fileOf(part)
  if (file) return { type: 'file', file }
  if (part.type === 'file' && part.mediaType.startsWith('image/')) {
    return { type: 'image_url', image_url: { url: part.url } }
  }
  const what =
    part.type === 'file'
      ? `the file "${clip(part.filename ?? part.mediaType)}"`
      : `a "${clip(part.type)}" part`
  throw refusal(
    'invalid_payload',
    `Message ${index + 1} has ${what}, which this chat cannot carry. Edit or remove that message.`,
  )
}

/** What an agent said, with each answer that the user gave it as a turn of the user's. */
function turnsOf({ parts }: UIMessage): ChatMessage[] {
  const turns: ChatMessage[] = []
  let said: string[] = []
  const endTurn = () => {
    if (said.length) turns.push({ role: 'assistant', content: said.join('\n\n') })
    said = []
  }
  for (const [index, part] of parts.entries()) {
    if (part.type === 'text' && part.text && !part.providerMetadata?.paperclip?.withdrawn) {
      const goesOn = MID_TEXT.test(parts[index - 1]?.type ?? '')
      said.push((goesOn ? (said.pop() ?? '') : '') + part.text)
    } else if (part.type === 'data-input_required') {
      const asked = part.data as RunDataParts['input_required']
      // A supervisor's answer is not the user's word.
      if (asked.scope) continue
      said.push(asked.question)
      if (asked.status !== 'answered') continue
      endTurn()
      const { value } = asked
      turns.push({
        role: 'user',
        content: typeof value === 'string' ? value : JSON.stringify(value),
      })
    }
  }
  endTurn()
  return turns
}

const isReply = (message?: UIMessage) =>
  message?.role === 'assistant' && turnsOf(message).length > 0

/** A message may have got no reply because of its file, so later requests leave that file out. */
export const withoutUnansweredFiles = (messages: UIMessage[]): UIMessage[] =>
  messages.map((message, index) => {
    if (index === messages.length - 1 || isReply(messages[index + 1])) return message
    const parts = message.parts.map((part) => {
      if (part.type !== 'file' || message.role !== 'user') return part
      const text = `[The file ${clip(part.filename ?? part.mediaType)} was left out.]`
      return { type: 'text' as const, text }
    })
    return { ...message, parts }
  })

/** The conversation as `chat` takes it. Refuses a part of the user's that it cannot carry. */
export function chatMessages(messages: UIMessage[]): ChatMessage[] {
  return messages.flatMap((message, index) => {
    if (message.role === 'assistant') return turnsOf(message)
    const parts = message.parts.map((part) => contentOf(part, index))
    const texts = parts.flatMap((part) => (part.type === 'text' ? part.text : []))
    return { role: message.role, content: texts.length < parts.length ? parts : texts.join('\n\n') }
  })
}
