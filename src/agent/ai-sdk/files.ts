/** The files of a chat, as the AI SDK's file parts. */
import type { FilePart, TextPart } from 'ai'
import type { ChatMessage } from '../../protocol/chat-action.js'
import type { FileReference } from '../../protocol/file-reference.js'
import { clip } from '../../protocol/json.js'
import type { UntypedRun } from '../action.js'
import { AgentError } from '../agent-error.js'
import type { PromptMessage } from './sdk.js'

/** A model takes its files inside one request, so they are all in memory. */
const MAX_MIB = 50

export type FileParts = ReadonlyMap<FileReference, FilePart | TextPart>

const leftOut = (name = 'attached here'): TextPart => ({
  type: 'text',
  text: `[The file ${clip(name)} is no longer available.]`,
})

/** Reads the newest files first. An earlier message's file becomes a note if it cannot be sent. */
export async function readFiles(messages: ChatMessage[], run: UntypedRun): Promise<FileParts> {
  const parts = new Map<FileReference, FilePart | TextPart>()
  let room = MAX_MIB * 2 ** 20

  async function read(file: FileReference): Promise<FilePart> {
    if (file.size > room) {
      throw new AgentError(
        `The file "${clip(file.name)}" is too large for a model, which gets ${MAX_MIB} MiB of files at most. Send a smaller one.`,
        { code: 'invalid_payload' },
      )
    }
    const data = new Uint8Array(await (await run.open(file)).arrayBuffer())
    room -= data.length
    return { type: 'file', data, mediaType: file.type, filename: file.name }
  }

  for (const [age, { content }] of messages.toReversed().entries()) {
    for (const part of Array.isArray(content) ? content : []) {
      if (part.type !== 'file') continue
      const sent = await read(part.file).catch((error: AgentError) => {
        if (age === 0 || error.code !== 'invalid_payload') throw error
        return leftOut(part.file.name)
      })
      parts.set(part.file, sent)
    }
  }
  return parts
}

/** The prompt with a note in place of each file of an earlier turn. Undefined if it has no such file. */
export function withoutEarlierFiles(prompt: PromptMessage[] = []): PromptMessage[] | undefined {
  const asked = prompt.findLastIndex(({ role }) => role === 'user')
  const replied = prompt.findLastIndex(({ role }, at) => role === 'assistant' && at < asked)
  let found = false
  const lighter = prompt.map((message, at) => {
    if (at > replied || !Array.isArray(message.content)) return message
    const content = message.content.map((part) => {
      found ||= part.type === 'file'
      return part.type === 'file' ? leftOut(part.filename) : part
    })
    return { ...message, content }
  })
  return found ? lighter : undefined
}

/** The names of the files in the user's last message, in quotes. */
export function newFiles(prompt: PromptMessage[] = []): string[] {
  const { content = '' } = prompt.findLast(({ role }) => role === 'user') ?? {}
  const parts = Array.isArray(content) ? content : []
  return parts.flatMap(({ type, filename }) => (type === 'file' && filename ? `"${filename}"` : []))
}
