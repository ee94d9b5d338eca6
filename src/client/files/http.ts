/** A gateway's files. A client loads this only when it first meets one. */
import { PaperclipError } from '../../protocol/failures.js'
import type { FileReference } from '../../protocol/file-reference.js'
import { isPassing, type Connection } from '../http/connection.js'
import { sendBody } from './send-body.js'
import type { Files, FileStore, Upload, UploadOptions } from './types.js'
import { filesOver, stopped } from './uploads.js'

const clients = new WeakMap<Connection, Files>()

export function httpFiles(connection: Connection): Files {
  if (!clients.has(connection)) clients.set(connection, filesOver(httpFileStore(connection)))
  return clients.get(connection)!
}

/** One try at a transfer. It is aborted if the caller stops it, or if it waits too long in vain. */
class Transfer {
  readonly #controller = new AbortController()
  readonly signal = this.#controller.signal
  readonly #idleMs: number
  readonly #stop?: AbortSignal
  #timer?: ReturnType<typeof setTimeout>

  constructor(idleMs: number, stop?: AbortSignal) {
    this.#idleMs = idleMs
    this.#stop = stop
    stop?.addEventListener('abort', this.end)
  }

  readonly wait = (): void => {
    this.rest()
    if (!this.signal.aborted) this.#timer = setTimeout(this.end, this.#idleMs)
  }

  readonly rest = (): void => clearTimeout(this.#timer)

  readonly end = (): void => {
    this.rest()
    this.#stop?.removeEventListener('abort', this.end)
    this.#controller.abort()
  }
}

const isMissing = (error: unknown) => (error as PaperclipError).code === 'unknown_run'

export function httpFileStore(connection: Connection): FileStore {
  const { base, options, idle_timeout_ms } = connection

  type Send = (headers: Record<string, string>, transfer: Transfer) => Promise<Response>

  function failed(cause: unknown, signal?: AbortSignal): PaperclipError {
    if (signal?.aborted) return stopped()
    return cause instanceof PaperclipError ? cause : connection.unreachable(cause)
  }

  /** Gives a reply that is no refusal, with its body unread. The caller ends the transfer. */
  const attempt = (send: Send, signal?: AbortSignal) =>
    connection.authorized(async (token) => {
      if (signal?.aborted) throw stopped()
      const transfer = new Transfer(idle_timeout_ms, signal)
      try {
        transfer.wait()
        const response = await send(connection.headersFor(token), transfer)
        if (!response.ok) throw connection.refused(response, await response.text())
        connection.reached()
        return { response, transfer }
      } catch (cause) {
        transfer.end()
        throw failed(cause, signal)
      }
    })

  async function persist<Reply>(once: () => Promise<Reply>, signal?: AbortSignal): Promise<Reply> {
    const backoff = connection.backoff()
    for (;;) {
      try {
        return await once()
      } catch (error) {
        if (!isPassing(error, 'network', 'gateway')) throw error
        await backoff.wait(error, signal)
      }
    }
  }

  const pathOf = ({ file_id }: FileReference) => `/files/${encodeURIComponent(file_id)}`

  function read(file: FileReference, signal?: AbortSignal, range?: string) {
    const { credentials, fetch: fetcher = globalThis.fetch } = options
    const send: Send = (headers, transfer) =>
      fetcher(base + pathOf(file), {
        headers: { ...headers, ...(range && { range: `bytes=${range}` }) },
        credentials,
        signal: transfer.signal,
        cache: 'no-store',
      })
    return persist(() => attempt(send, signal), signal)
  }

  function put({ name, type, body }: Upload, { signal, onProgress }: UploadOptions = {}) {
    const url = `${base}/files?${new URLSearchParams({ name })}`
    const send: Send = (shared, transfer) => {
      const sent = (bytes: number) => {
        transfer.wait()
        onProgress?.(bytes)
      }
      const headers = { ...shared, 'content-type': type }
      const sending = { url, headers, signal: transfer.signal, sent, reading: transfer.rest }
      return sendBody(body, sending, options)
    }
    async function once(): Promise<FileReference> {
      const { response, transfer } = await attempt(send, signal)
      try {
        const text = await response.text()
        if (response.status !== 201) throw connection.refused(response, text)
        return JSON.parse(text) as FileReference
      } catch (cause) {
        throw failed(cause, signal)
      } finally {
        transfer.end()
      }
    }
    return 'getReader' in body ? once() : persist(once, signal)
  }

  /** If the connection breaks, the body goes on from where it was. */
  async function get(file: FileReference, signal?: AbortSignal): Promise<Response> {
    let { response, transfer } = await read(file, signal)
    const { headers } = response
    // A wrong address may be a web app's, which answers every path with its page.
    if (!headers.get('content-disposition') && response.type !== 'cors') {
      transfer.end()
      throw connection.refused(response, '')
    }
    transfer.rest()
    const backoff = connection.backoff()
    let reader = response.body?.getReader()
    let bytes = 0
    let isCancelled = false

    async function next(): Promise<Uint8Array | undefined> {
      for (;;) {
        try {
          if (transfer.signal.aborted) throw new Error('The connection was lost.')
          transfer.wait()
          const piece = (await reader?.read())?.value
          transfer.rest()
          if (!piece && bytes < file.size) throw new Error('The body ended early.')
          backoff.recovered()
          return piece
        } catch (cause) {
          transfer.end()
          if (signal?.aborted || isCancelled) throw stopped()
          if (bytes >= file.size) return undefined
          await backoff.wait(failed(cause), signal)
          ;({ response, transfer } = await read(file, signal, `${bytes}-`))
          reader = response.body?.getReader()
          if (isCancelled || (bytes && response.status !== 206)) {
            transfer.end()
            throw failed(cause)
          }
        }
      }
    }

    const source: UnderlyingDefaultSource<Uint8Array> = {
      async pull(controller) {
        const piece = await next()
        bytes += piece?.byteLength ?? 0
        if (piece) return controller.enqueue(piece)
        transfer.end()
        controller.close()
      },
      cancel() {
        isCancelled = true
        transfer.end()
      },
    }
    return new Response(new ReadableStream(source, { highWaterMark: 0 }), { headers })
  }

  return {
    put,
    get,
    async has(file, signal) {
      try {
        // An empty file has no first byte.
        const { transfer } = await read(file, signal, file.size ? '0-0' : undefined)
        transfer.end()
        return true
      } catch (error) {
        if (isMissing(error)) return false
        throw error
      }
    },
    delete(file) {
      let tries = 0
      return persist(() =>
        connection.send<void>(pathOf(file), { method: 'DELETE' }).catch((error: unknown) => {
          // The try whose reply was lost may have deleted it.
          if (!tries++ || !isMissing(error)) throw error
        }),
      )
    },
  }
}
