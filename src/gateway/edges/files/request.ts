/** What a saved file asks for. */
import { createHash } from 'node:crypto'
import { messageOf, refusal, type PaperclipError } from '../../../protocol/failures.js'
import type { RequestPayload } from '../../../protocol/messages.js'
import type { Caller } from '../../runs/caller.js'
import { parseJson, PastLimit, readCallerMessage } from '../caller-message.js'
import type { Inbox, Saved } from './inbox.js'
import { codeOf } from './paths.js'

/** `unfinished` is a fault that the file's writer may yet put right. */
type Contents = { body: unknown; identity: string } | { unfinished: PaperclipError }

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
    return { body: parseJson(bytes), identity: identityOf(file, bytes) }
  } catch (error) {
    if (error instanceof PastLimit) throw error
    const advice = 'Save one whole request as plain JSON, in UTF-8 and not UTF-16 or ANSI.'
    return unfinished(`${messageOf(error)} ${advice}`)
  }
}

export function toRequest(body: unknown, caller: Caller): RequestPayload {
  const { type, payload } = readCallerMessage(body, caller)
  if (type === 'request') return payload
  throw refusal('invalid_request', `A file must hold a "request". Send "${type}" over HTTP.`)
}

const unfinished = (message: string): Contents => ({
  unfinished: refusal('invalid_request', message),
})

/** The same for every gateway that finds this file, and new each time that it is saved. */
function identityOf({ name, stats }: Saved, bytes: Buffer): string {
  return `${name}/${stats.mtimeMs}/${createHash('sha256').update(bytes).digest('hex')}`
}
