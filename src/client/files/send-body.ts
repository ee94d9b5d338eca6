/** Sends the body of an upload as it is read, and tells how far it has come. */
import { messageOf, refusal } from '../../protocol/failures.js'
import type { HttpOptions } from '../http/connection.js'
import type { Upload } from './types.js'

const SLICE_BYTES = 256 * 1024

interface Sending {
  url: string
  headers: Record<string, string>
  signal: AbortSignal
  sent: (bytes: number) => void
  /** Called before a wait for the body itself, which does not count as an idle connection. */
  reading: () => void
}

export function sendBody(
  body: Upload['body'],
  sending: Sending,
  options: HttpOptions,
): Promise<Response> {
  const { url, headers, signal } = sending
  const { credentials, fetch: fetcher = globalThis.fetch } = options
  const isPage = 'document' in globalThis || 'importScripts' in globalThis
  if (!isPage || 'getReader' in body) return sendStream(body, sending, options)
  // A browser's fetch shows no progress, and streams a request only over HTTP/2.
  if (!options.fetch && credentials !== 'omit' && globalThis.XMLHttpRequest) {
    return sendByXhr(body, sending, credentials === 'include')
  }
  sending.reading()
  return fetcher(url, { method: 'POST', headers, body, signal, credentials })
}

function sendByXhr(blob: Blob, sending: Sending, withCredentials: boolean): Promise<Response> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest()
    request.open('POST', sending.url)
    request.withCredentials = withCredentials
    for (const header of Object.entries(sending.headers)) request.setRequestHeader(...header)
    request.upload.onprogress = ({ loaded }) => sending.sent(loaded)
    request.onloadend = () => {
      const { status, responseText } = request
      if (status) resolve(new Response(responseText || null, { status }))
      else reject(new TypeError('The upload was cut off.'))
    }
    sending.signal.addEventListener('abort', () => request.abort())
    request.send(blob)
  })
}

async function sendStream(body: Upload['body'], sending: Sending, options: HttpOptions) {
  const { url, headers, signal } = sending
  const { credentials, fetch: fetcher = globalThis.fetch } = options
  const reader = ('getReader' in body ? body : slicesOf(body)).getReader()
  let unreadable: Error | undefined
  let bytes = 0
  const stream = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        sending.reading()
        const { done, value } = await reader.read().catch((cause: unknown) => {
          const message = `The file could not be read: ${messageOf(cause)}`
          throw (unreadable = refusal('invalid_request', message, { cause }))
        })
        sending.sent((bytes += value?.byteLength ?? 0))
        if (done) controller.close()
        else controller.enqueue(value)
      },
    },
    { highWaterMark: 0 },
  )
  // With its length, a file that is too large is refused before it is sent.
  const length = 'size' in body && { 'content-length': String(body.size) }
  // If a redirect might be followed, Node's fetch keeps a copy of the whole body.
  const unbuffered = { duplex: 'half', redirect: 'error', window: null } as const
  const init = { method: 'POST', headers: { ...headers, ...length }, signal, credentials }
  try {
    return await fetcher(url, { ...init, ...unbuffered, body: stream })
  } catch (error) {
    throw unreadable ?? error
  } finally {
    reader.cancel().catch(() => {})
  }
}

/** A blob's own stream may give all of it as one piece. */
function slicesOf(blob: Blob): ReadableStream<Uint8Array> {
  let at = 0
  return new ReadableStream({
    async pull(controller) {
      if (at >= blob.size) return controller.close()
      const slice = blob.slice(at, (at += SLICE_BYTES))
      controller.enqueue(new Uint8Array(await slice.arrayBuffer()))
    },
  })
}
