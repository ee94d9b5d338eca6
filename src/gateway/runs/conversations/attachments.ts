/** The files and images of earlier turns, none of which may fail a later one. */
import { isFileReference } from '../../../protocol/files.js'
import { clip, isObject } from '../../../protocol/json.js'
import type { UserMessage } from '../../../protocol/messages.js'
import type { FileStore } from '../../stores/file-store.js'

/** What a model reads in place of an attachment. */
export const noteFor = (name: string | undefined, why: string) => ({
  type: 'text',
  text: `[${name === undefined ? 'An image' : `The file ${JSON.stringify(clip(name))}`} ${why}.]`,
})

/** Puts a note in place of each file that is gone, or of every attachment if they are `suspect`. */
export function withUsableAttachments(
  files: FileStore,
  messages: readonly UserMessage[],
  suspect: boolean,
): Promise<UserMessage[]> {
  async function usable(part: unknown): Promise<unknown> {
    if (!isObject(part)) return part
    const file = part.type === 'file' && isFileReference(part.file) ? part.file : undefined
    if (suspect && (file || part.type === 'image_url'))
      return noteFor(file?.name, 'was sent here, but could not be read')
    if (!file || (await files.get(file.file_id))?.reference) return part
    return noteFor(file.name, 'was sent here, and has been deleted')
  }
  return Promise.all(
    messages.map(async (message) =>
      Array.isArray(message.content)
        ? ({ ...message, content: await Promise.all(message.content.map(usable)) } as UserMessage)
        : message,
    ),
  )
}
