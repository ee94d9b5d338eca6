/** The routes that take, give and delete files. */
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import contentDisposition from 'content-disposition'
import parseRange from 'range-parser'
import { z } from 'zod'
import { failure, PaperclipError, refusal } from '../../../protocol/failures.js'
import type { FileReference } from '../../../protocol/files.js'
import { clip } from '../../../protocol/json.js'
import { envelope } from '../../../protocol/messages.js'
import type { ByteRange } from '../../files/blobs.js'
import { toErrorPayload } from '../refusals.js'
import { publicBase } from './addresses.js'
import { API, sendJson, type Call, type Route } from './call.js'
import { filtersIn, read } from './query.js'

const UNTYPED = 'application/octet-stream'
const MEDIA_TYPE = /^[\w!#$&^.+-]{1,127}\/[\w!#$&^.+-]{1,127}$/
/** A page may load these with a script tag or as a worker, whatever the other headers say. */
const SCRIPT = /(java|ecma|j|live)script/
/** A caller that sends or takes nothing for this long is cut off. */
const STALL_MS = 60_000

const uploadQuery = z.strictObject({ name: z.string().max(1024).default('file') })

async function upload(call: Call): Promise<void> {
  const { site, caller, request, response } = call
  const { name } = read(uploadQuery, filtersIn(call.query), 'query')
  const type = typeOf(request)
  response.setTimeout(STALL_MS, () => response.destroy())
  const file = await site.files.save(caller, { name, type, ...bodyOf(request) })
  response.setHeader('location', `${publicBase(call)}${API}/files/${file.file_id}`)
  sendJson(call, 201, file)
}

function typeOf({ headers }: IncomingMessage): string {
  const type = headers['content-type']?.split(';')[0]!.trim().toLowerCase() || UNTYPED
  if (!MEDIA_TYPE.test(type)) {
    const message = `Content-Type must be a media type such as application/pdf, not "${clip(type)}".`
    throw refusal('unsupported_media_type', message)
  }
  if (
    type === 'multipart/form-data' ||
    (headers['content-encoding'] ?? 'identity') !== 'identity'
  ) {
    const message =
      "Send the file's own bytes as the body: not a form, and with no Content-Encoding."
    throw refusal('unsupported_media_type', message)
  }
  return type
}

function bodyOf(request: IncomingMessage): { body: AsyncIterable<Uint8Array>; size?: number } {
  const length = request.headers['content-length']
  const size = length === undefined ? undefined : Number(length)
  // It is left open after a refusal, so that the sender can be told.
  if (!request.readableEnded) return { body: request.iterator({ destroyOnReturn: false }), size }
  const { body } = request as { body?: unknown }
  if (body instanceof Buffer) return { body: Readable.from([body]), size: body.length }
  if (size === 0) return { body: Readable.from([]), size }
  const message =
    "The app has parsed this file as a request's body, so its bytes are lost. Mount the gateway before the app's body parsers."
  throw refusal('unsupported_media_type', message)
}

async function download(call: Call): Promise<void> {
  const { site, caller, params, request, response } = call
  const file = await site.files.find(caller, params.id!)
  exposeHeaders(response)
  const etag = `"${file.sha256}"`
  const validators = { etag, 'cache-control': 'private, no-cache, no-transform' }
  const known = request.headers['if-none-match']
  if (known === '*' || known?.includes(etag)) return void response.writeHead(304, validators).end()

  const range = rangeOf(request, file.size, etag)
  if (range === 'unsatisfiable') return refuseRange(call, file)
  const body = request.method === 'HEAD' ? undefined : await site.files.read(file, range)
  response.writeHead(range ? 206 : 200, {
    ...validators,
    ...asAttachment(file),
    'accept-ranges': 'bytes',
    'x-accel-buffering': 'no',
    'content-length': range ? range.end - range.start + 1 : file.size,
    ...(range && { 'content-range': `bytes ${range.start}-${range.end}/${file.size}` }),
  })
  if (!body) return void response.end()
  response.setTimeout(STALL_MS, () => response.destroy())
  await pipeline(body, response).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error
  })
}

/** Adds to the headers that a page of a listed origin may read. */
function exposeHeaders(response: ServerResponse): void {
  const name = 'access-control-expose-headers'
  if (response.hasHeader(name))
    response.appendHeader(name, 'accept-ranges, content-disposition, content-range, etag')
}

const asAttachment = ({ name, type }: FileReference) => ({
  'content-type': SCRIPT.test(type) ? UNTYPED : type,
  'content-disposition': dispositionOf(name),
  'content-security-policy': "sandbox; default-src 'none'",
  'x-content-type-options': 'nosniff',
})

/** The name without its folders. Beyond ASCII it goes only in `filename*`, which is percent-encoded. */
function dispositionOf(name: string): string {
  const last = name.split(/[/\\]/).at(-1)!
  const shown = last.replace(/\p{Cc}/gu, '_').replace(/^\.*$/, 'file')
  return contentDisposition(shown, { fallback: shown.replace(/[^ -~]|["%]/gu, '_') })
}

/** A Range that is malformed, or that has several parts, gets the whole file, as HTTP allows. */
function rangeOf(
  { method, headers }: IncomingMessage,
  size: number,
  etag: string,
): ByteRange | 'unsatisfiable' | undefined {
  const { range, 'if-range': version = etag } = headers
  if (method !== 'GET' || version !== etag || !/^bytes=(\d+-\d*|-\d+)$/.test(range ?? ''))
    return undefined
  if (range!.startsWith('bytes=-') && Number(range!.slice(7)) >= size) return undefined
  const ranges = parseRange(size, range!)
  return typeof ranges === 'number' ? 'unsatisfiable' : ranges[0]
}

function refuseRange(call: Call, { size }: FileReference): void {
  const error = failure(
    'invalid_request',
    `The Range is outside the file, which has ${size} bytes.`,
  )
  call.response.setHeader('content-range', `bytes */${size}`)
  sendJson(
    call,
    416,
    envelope('response', toErrorPayload(call.site.log, new PaperclipError(error))),
  )
}

async function erase({ site, caller, params, response }: Call): Promise<void> {
  await site.files.delete(caller, params.id!)
  response.writeHead(204).end()
}

export const fileRoutes: Route[] = [
  { method: 'POST', path: `${API}/files`, handle: upload },
  { method: 'GET', path: `${API}/files/:id`, handle: download },
  { method: 'DELETE', path: `${API}/files/:id`, handle: erase },
]
