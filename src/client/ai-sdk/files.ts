/** Between a chat's attachments and the gateway's files. */
import type { FileUIPart, UIMessage } from 'ai'
import { isFileReference, type FileReference } from '../../protocol/file-reference.js'

/** An image with a longer data URL is uploaded. */
const MAX_INLINE_LENGTH = 1024 * 1024

/** The same `File` for the same part, so that a chat which is sent again is not uploaded again. */
const files = new WeakMap<FileUIPart, File>()

/** A gateway gives a file only with a token, so its part has the reference to download it by. */
export const toFilePart = (file: FileReference): FileUIPart => ({
  type: 'file',
  url: `paperclip:${file.file_id}`,
  mediaType: file.type,
  filename: file.name,
  providerMetadata: { paperclip: { file } },
})

/** The part's stored reference, or its `File` to upload. Undefined if it is sent inline, or is not read yet. */
export function fileOf(part: FileUIPart): File | FileReference | undefined {
  const stored = part.providerMetadata?.paperclip?.file
  return isFileReference(stored) ? stored : files.get(part)
}

/** Only `blob:` and `data:` URLs are uploaded. The transport fetches no other address. */
const isForUpload = ({ url, mediaType }: FileUIPart): boolean =>
  url.startsWith('blob:') ||
  (url.startsWith('data:') && (!mediaType.startsWith('image/') || url.length > MAX_INLINE_LENGTH))

/** The attachments to upload that `readFile` has not read yet. */
export const unreadFiles = (messages: UIMessage[]): FileUIPart[] =>
  messages
    .flatMap(({ role, parts }) => (role === 'user' ? parts : []))
    .filter(
      (part): part is FileUIPart => part.type === 'file' && !fileOf(part) && isForUpload(part),
    )

export async function readFile(part: FileUIPart): Promise<void> {
  const { url, filename = 'file', mediaType: type } = part
  files.set(part, new File([await contentOf(url)], filename, { type }))
}

async function contentOf(url: string): Promise<BlobPart> {
  const head = /^data:[^,]*;base64,/.exec(url)?.[0]
  if (!head) return (await fetch(url)).blob()
  // A page's security policy may forbid fetching a data URL.
  const text = atob(url.slice(head.length))
  const bytes = new Uint8Array(text.length)
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at)
  return bytes
}
