/** Turns a web `Request` into Node's outgoing request, and Node's reply into a web `Response`. */
import type { ClientRequest, IncomingMessage, RequestOptions } from 'node:http'
import type { Duplex } from 'node:stream'

/** These describe one connection, and the app has its own with the caller. */
const HOP_BY_HOP = ['connection', 'keep-alive', 'transfer-encoding', 'te', 'trailer', 'expect']
const WITHOUT_BODY = [204, 205, 304]

export function requestOptions(request: Request): RequestOptions {
  const url = new URL(request.url)
  const headers = Object.fromEntries(request.headers)
  for (const name of HOP_BY_HOP) delete headers[name]
  // Compressing is the app's job. Next.js drops the Content-Encoding of a response.
  delete headers['accept-encoding']
  headers.host ??= url.host
  // On a connection that closes with its reply, a refusal would wait for the end of the body.
  headers.connection = 'keep-alive'
  if (!request.body) delete headers['content-length']
  else if (!headers['content-length']) headers['transfer-encoding'] = 'chunked'
  return { method: request.method, path: url.pathname + url.search, headers }
}

/** Sends the body no faster than the gateway reads it, and cancels it if the gateway hangs up. */
export async function sendBody(
  request: Request,
  to: ClientRequest,
  gateway: Duplex,
): Promise<void> {
  if (!request.body) return void to.end()
  const reader = request.body.getReader()
  const promised = Number(request.headers.get('content-length') ?? NaN)
  let size = 0
  let hungUp = false
  gateway.once('close', () => {
    hungUp = true
    // To some frameworks a cancel means cutting the caller off, even after the last byte.
    if (size !== promised) reader.cancel().catch(() => {})
  })
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const chunk = read.value as Uint8Array
    size += Buffer.byteLength(chunk)
    // Bytes past the length would be read as a second request.
    if (size > promised) throw wrongLength(promised)
    // Not `drain`, which Node no longer passes on once the response is whole.
    await new Promise((sent) => to.write(chunk, sent))
  }
  if (hungUp) return
  if (size < promised) throw wrongLength(promised)
  to.end()
}

const wrongLength = (bytes: number): Error =>
  new TypeError(`The request's body does not have the ${bytes} bytes of its Content-Length.`)

/** `leave` is called if the body is cancelled. */
export function toResponse(request: Request, reply: IncomingMessage, leave: () => void): Response {
  const headers = new Headers()
  for (const [name, values = []] of Object.entries(reply.headersDistinct)) {
    if (!HOP_BY_HOP.includes(name)) for (const value of values) headers.append(name, value)
  }
  const init = { status: reply.statusCode!, headers }
  if (request.method === 'HEAD' || WITHOUT_BODY.includes(init.status)) {
    reply.resume()
    return new Response(null, init)
  }
  // `Readable.toWeb` would read thousands of chunks ahead on Node 20.
  const chunks = reply[Symbol.asyncIterator]() as AsyncIterator<Buffer>
  const body = new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const next = await chunks.next()
        if (next.done) controller.close()
        else controller.enqueue(next.value)
      },
      cancel: leave,
    },
    { highWaterMark: 0 },
  )
  return new Response(body, init)
}
