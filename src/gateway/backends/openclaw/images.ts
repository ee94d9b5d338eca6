import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'

export interface Attachment {
  type: 'image'
  mimeType: string
  /** In base64. */
  content: string
}

const DATA_URL = /^data:(image\/[^;,]+);base64,/

/** The inline images of some messages, as OpenClaw takes them beside a message. */
export function imagesIn(messages: readonly JsonObject[]): Attachment[] {
  const parts = messages.flatMap(({ content }): unknown => (Array.isArray(content) ? content : []))
  return parts.flatMap((part) => {
    const url = isObject(part) && isObject(part.image_url) ? String(part.image_url.url) : ''
    const [start, mimeType] = DATA_URL.exec(url) ?? []
    return start ? { type: 'image', mimeType: mimeType!, content: url.slice(start.length) } : []
  })
}
