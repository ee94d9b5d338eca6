/** What a saved file asks for. */
import { createHash } from 'node:crypto'
import { messageOf, refusal, type PaperclipError } from '../../../protocol/failures.js'
import type { RequestPayload } from '../../../protocol/messages.js'
import type { Caller } from '../../runs/caller.js'
import { parseJson, readCallerMessage } from '../caller-message.js'
import type { Inbox, Saved } from './inbox.js'
import { codeOf } from './paths.js'

/** `unfinished` is a fault that the file's writer may yet put right. */
export type Contents = { body: unknown; id: string } | { unfinished: PaperclipError }

export async function readContents(inbox: Inbox, file: Saved, limit: number): Promise<Contents> {
  const { name, stats } = file
  if (stats.isSymbolicLink()) {
    const message = 'The file is a symbolic link, which is not followed. Copy the request in.'
    throw refusal('invalid_request', message)
  }
  if (stats.size > limit) {
    const message = `The file has ${stats.size} bytes, and max_message_bytes is ${limit}. Send less, or raise that.`
    throw refusal('too_large', message)
  }
  if (stats.size === 0) return unfinished('The file is empty. Save a request in it.')

  let bytes: Buffer
  try {
    bytes = await inbox.read(name)
  } catch (error) {
    if (codeOf(error) !== 'EACCES') throw error
    return unfinished('The gateway has no permission to read the file. Let its user read it.')
  }
  try {
    return { body: parseJson(bytes), id: idOf(file, bytes) }
  } catch (error) {
    return unfinished(`${messageOf(error)} Save one whole request as UTF-8, not UTF-16 or ANSI.`)
  }
}

export function toRequest(body: unknown, id: string, caller: Caller): RequestPayload {
  const { type, payload } = readCallerMessage(body, caller)
  if (type === 'request') return { paperclip_id: id, ...payload }
  throw refusal('invalid_request', `A file must hold a "request". Send "${type}" over HTTP.`)
}

const unfinished = (message: string): Contents => ({
  unfinished: refusal('invalid_request', message),
})

/** The same for every gateway that finds this file, and new each time that it is saved. */
function idOf({ name, stats }: Saved, bytes: Buffer): string {
  const hex = createHash('sha256').update(`${name}/${stats.mtimeMs}/`).update(bytes).digest('hex')
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, 'pc-$1-$2-8$3-8$4-$5')
}
