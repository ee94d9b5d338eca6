import type { IncomingMessage } from 'node:http'
import { refusal } from '../../../protocol/failures.js'
import type { Version } from '../../../protocol/messages.js'
import { within } from '../../within.js'
import { checkParsed, parseJson, replyVersion } from '../caller-message.js'

/** How much of an oversize request is read and dropped, so that its sender sees the refusal. */
const DRAIN_BYTES = 128 * 1024 * 1024
const DRAIN_MS = 10_000

/** The most that is spent on learning the version of a request that is already refused. */
const PEEK_BYTES = 64 * 1024
const PEEK_MS = 1_000

/** The version in which to refuse a request whose body is still unread. */
export async function peekVersion(request: IncomingMessage): Promise<Version> {
  let body: unknown
  const reading = readJson(request, PEEK_BYTES).then((value) => (body = value))
  await within(PEEK_MS, reading).catch(() => {})
  return replyVersion(body)
}

/** Reads a JSON body, or takes the one that the surrounding app has already parsed. */
export async function readJson(request: IncomingMessage, maxBytes: number): Promise<unknown> {
  const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = request.headers
  const parsed = request.readableEnded
  if (!/^application\/json\s*(;|$)/i.test(type) || (encoding !== 'identity' && !parsed)) {
    const message = 'Send uncompressed JSON, with Content-Type: application/json.'
    throw refusal('unsupported_media_type', message)
  }
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes)
  if (!parsed) return parseJson(await readBytes(request, maxBytes))

  const { body } = request as { body?: unknown }
  return typeof body === 'string' || body instanceof Buffer
    ? parseJson(Buffer.from(body))
    : checkParsed(body)
}

function readBytes(request: IncomingMessage, maxBytes: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = []
    let size = 0
    request.on('data', (chunk: Buffer) => {
      if (size > maxBytes) return
      size += chunk.length
      chunks.push(chunk)
      if (size <= maxBytes) return
      chunks = []
      reject(tooLarge(maxBytes))
    })
    request.on('end', () =>
      resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks.splice(0))),
    )
    request.on('error', () => reject(refusal('invalid_request', 'The request was cut short.')))
  })
}

export function tooLarge(maxBytes: number): Error {
  const advice = 'Send less, or raise paperclip.max_message_bytes.'
  return refusal('too_large', `The request is larger than ${maxBytes} bytes. ${advice}`)
}

/** Drops the unread rest of a refused request, and cuts off a sender that will not stop. */
export function drain(request: IncomingMessage): Promise<void> {
  if (request.complete || request.destroyed) return Promise.resolve()
  return new Promise((resolve) => {
    let size = 0
    const cut = (): void => void request.socket.destroy()
    const timer = setTimeout(cut, DRAIN_MS).unref()
    request.on('data', (chunk: Buffer) => (size += chunk.length) > DRAIN_BYTES && cut())
    request.once('close', () => {
      clearTimeout(timer)
      resolve()
    })
  })
}
