import type { IncomingMessage } from 'node:http'
import { refusal } from '../../../protocol/failures.js'
import type { Version } from '../../../protocol/messages.js'
import { PATIENCE_MS, SMALL_BYTES, UPLOADS } from '../../budget/budget.js'
import { watchUpload } from '../../budget/stalls.js'
import { within } from '../../within.js'
import { checkParsed, parseJson, replyVersion } from '../caller-message.js'
import type { Call } from './call.js'

/** How much of an oversize request is read and dropped, so that its sender sees the refusal. */
const DRAIN_BYTES = 128 * 1024 * 1024
const DRAIN_MS = 10_000

/** How long a message may take to arrive. */
const BODY_MS = 300_000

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

/** Reads a caller's message. A large one waits for room in the budget, which becomes `call.upload`. */
export function readMessage(call: Call): Promise<unknown> {
  return readJson(call.request, call.site.config.paperclip.max_message_bytes, call)
}

/** Reads a JSON body, or takes the one that the surrounding app has already parsed. */
export async function readJson(
  request: IncomingMessage,
  maxBytes: number,
  call?: Call,
): Promise<unknown> {
  const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = request.headers
  const parsed = request.readableEnded
  if (!/^application\/json\s*(;|$)/i.test(type) || (encoding !== 'identity' && !parsed)) {
    const message = 'Send uncompressed JSON, with Content-Type: application/json.'
    throw refusal('unsupported_media_type', message)
  }
  if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes)
  if (!parsed) return parseJson(await readBytes(request, maxBytes, call))

  const { body } = request as { body?: unknown }
  return typeof body === 'string' || body instanceof Buffer
    ? parseJson(Buffer.from(body))
    : checkParsed(body)
}

function readBytes(request: IncomingMessage, maxBytes: number, call?: Call): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = []
    let size = 0
    let over = false
    let stopWatching: (() => void) | undefined
    const deadline = setTimeout(() => request.destroy(), BODY_MS).unref()

    /** A listener that stayed would keep the body for as long as the request lasts. */
    function stop(): void {
      over = true
      clearTimeout(deadline)
      stopWatching?.()
      request.off('data', take).off('end', end).off('error', cutShort)
    }
    function fail(error: Error): void {
      stop()
      request.resume()
      reject(error)
    }
    function take(chunk: Buffer): void {
      const wasSmall = size <= SMALL_BYTES
      size += chunk.length
      chunks.push(chunk)
      if (size > maxBytes) fail(tooLarge(maxBytes))
      else if (call && wasSmall && size > SMALL_BYTES) waitForRoom(call).catch(fail)
    }
    async function waitForRoom(call: Call): Promise<void> {
      const { budget } = call.site
      const bytes = Number(request.headers['content-length'] ?? maxBytes)
      request.pause()
      const hold = await budget.reserve(UPLOADS, bytes, PATIENCE_MS)
      if (over) return hold.release()
      call.upload = hold
      stopWatching = watchUpload(budget, request.socket)
      request.resume()
    }
    function end(): void {
      stop()
      call?.upload?.resize(size)
      resolve(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks.splice(0)))
    }
    const cutShort = (): void => fail(refusal('invalid_request', 'The request was cut short.'))
    request.on('data', take).on('end', end).on('error', cutShort)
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
