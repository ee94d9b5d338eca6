/** Keeps the files and images of earlier turns from failing a later turn. */
import { isFileReference } from '../../../protocol/files.js'
import { clip, isObject } from '../../../protocol/json.js'
import type { UserMessage } from '../../../protocol/messages.js'
import type { FileStore } from '../../stores/file-store.js'

/** What a model reads in place of an attachment. */
export const noteFor = (name: string | undefined, why: string) => ({
  type: 'text',
  text: `[${name === undefined ? 'An image' : `The file ${JSON.stringify(clip(name))}`} ${why}.]`,
})

/** The attachments of one history. It reads each file's record once, however many turns have it. */
export class EarlierAttachments {
  readonly #files: Pick<FileStore, 'get'>
  readonly #stored = new Map<string, Promise<boolean>>()

  constructor(files: Pick<FileStore, 'get'>) {
    this.#files = files
  }

  /** Puts a note in place of each file that is gone, or of every attachment if they are `suspect`. */
  replaceUnusable(messages: readonly UserMessage[], suspect: boolean): Promise<UserMessage[]> {
    return Promise.all(
      messages.map(async (message) => {
        if (!Array.isArray(message.content)) return message
        const parts = message.content.map((part: unknown) => this.#partOrNote(part, suspect))
        return { ...message, content: await Promise.all(parts) } as UserMessage
      }),
    )
  }

  async #partOrNote(part: unknown, suspect: boolean): Promise<unknown> {
    if (!isObject(part)) return part
    const file = part.type === 'file' && isFileReference(part.file) ? part.file : undefined
    if (suspect && (file || part.type === 'image_url'))
      return noteFor(file?.name, 'was sent here, but could not be read')
    if (!file || (await this.#isStored(file.file_id))) return part
    return noteFor(file.name, 'was sent here, and has been deleted')
  }

  #isStored(id: string): Promise<boolean> {
    const stored = this.#stored.get(id) ?? this.#files.get(id).then((file) => !!file?.reference)
    this.#stored.set(id, stored)
    return stored
  }
}
