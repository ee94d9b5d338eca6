/** Puts the files of a chat's messages inline, for a model that cannot fetch them from the gateway. */
import { buffer } from 'node:stream/consumers'
import { PaperclipError } from '../../../protocol/failures.js'
import { isFileReference, type FileReference } from '../../../protocol/files.js'
import { clip, isObject } from '../../../protocol/json.js'
import type { AgentRequestPayload, JsonObject } from '../../../protocol/messages.js'
import type { Caller } from '../../runs/caller.js'
import { noteFor } from '../../runs/conversations/attachments.js'
import { readScope } from '../../runs/scope-tokens.js'
import type { BackendHost } from '../backend.js'
import { badInput } from './contracts.js'
import { Reported } from './service.js'

const TEXT = /^text\/|[/+](json|xml|yaml)$/
const IMAGE = /^image\//

const isFilePart = (part: unknown): part is { file: FileReference } =>
  isObject(part) && part.type === 'file' && isFileReference(part.file)
const hasFiles = (message: unknown): message is { content: unknown[] } =>
  isObject(message) && Array.isArray(message.content) && message.content.some(isFilePart)

/**
 * An image becomes an `image_url`, and a text file becomes text. Together they are at most one
 * message, and the newest come first. Any other file fails the run if it is in the last message, and
 * is otherwise left out with a note, so that it fails no later turn.
 */
export async function withFilesInline(
  request: AgentRequestPayload,
  { files, maxMessageBytes }: BackendHost,
): Promise<AgentRequestPayload> {
  const { messages } = request.input
  if (!files || !Array.isArray(messages) || !messages.some(hasFiles)) return request
  const caller = callerOf(request)
  let room = maxMessageBytes

  /** Gives the part, or why there is none. */
  const inline = async ({ file_id }: FileReference): Promise<JsonObject | string> => {
    const file = await files.find(caller, file_id)
    const { name, type, size } = file
    if (!TEXT.test(type) && !IMAGE.test(type))
      return `has the type ${type}, and this agent takes only images and text`
    if (size > room)
      return `does not fit in the ${maxMessageBytes} bytes of files that this agent takes at once`
    room -= size
    const bytes = await buffer(await files.read(file))
    if (TEXT.test(type))
      return { type: 'text', text: `[The file ${JSON.stringify(clip(name))}]\n${bytes.toString()}` }
    const url = `data:${type};base64,${bytes.toString('base64')}`
    return { type: 'image_url', image_url: { url } }
  }

  const inlined: unknown[] = [...(messages as unknown[])]
  for (const [at, message] of [...inlined.entries()].reverse()) {
    if (!hasFiles(message)) continue
    const content = [...message.content]
    for (const [index, part] of content.entries()) {
      if (!isFilePart(part)) continue
      const made = await inline(part.file).catch(whyUnread)
      if (typeof made === 'string' && at === messages.length - 1)
        throw badInput(`messages/${at}/content/${index}/file`, made)
      content[index] = typeof made === 'string' ? noteFor(part.file.name, made) : made
    }
    inlined[at] = { ...message, content }
  }
  return { ...request, input: { ...request.input, messages: inlined } }
}

/** A back end reaches what any other agent would with this request's token. */
function callerOf({ context }: AgentRequestPayload): Caller {
  const scope = readScope(context.scope_token as string)!
  const { paperclip_id: id, created_at, attempt, agent_id, user_id: user } = scope
  return {
    user,
    scopes: [],
    admin: false,
    parent: { id, created_at: created_at!, attempt, agent_id },
  }
}

/** A failure of the gateway's own must not count as the agent's being down. */
function whyUnread(error: unknown): string {
  if (error instanceof PaperclipError && error.code === 'unknown_run') return 'has been deleted'
  const cause = error instanceof PaperclipError ? (error.cause ?? error) : error
  throw new Reported(
    {
      code: 'overloaded',
      error: 'The gateway could not read a file of the messages.',
      retry_strategy: { type: 'exponential_backoff' },
    },
    String(cause),
  )
}
