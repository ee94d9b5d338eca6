/** One WebSocket to a gateway, from its upgrade to its close. */
import type { Envelope } from '../../protocol/messages.js'
import { SLOW_BYTES_PER_MS, type Connection } from '../http/connection.js'
import type { Token } from '../http/token.js'
import { ignore } from '../quiet.js'

/** What the standard `WebSocket` and that of the `ws` package have in common. */
export type SocketClass = new (
  url: string,
  protocols: string[],
) => {
  addEventListener(type: 'open' | 'error', listener: () => void): void
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void
  addEventListener(type: 'close', listener: (event: { code: number }) => void): void
  send(text: string): void
  close(code?: number): void
  terminate?(): void
}

export interface SocketOptions {
  token: Token
  /** Aborting closes the socket. */
  signal: AbortSignal
  onOpen(send: (text: string) => void): void
  onMessage(message: Envelope<string, unknown>): void
  /** How much has been sent and not yet answered. */
  uploading(): number
  /** A message that the gateway is sure to answer. */
  ping(): string
}

const NORMAL = 1000
const BROKEN = 1006

export function socketUrl({ base }: Connection): string {
  const page = globalThis.document?.baseURI ?? globalThis.location?.href
  return new URL(`${base}/ws`, page).href.replace(/^http/, 'ws')
}

/** Resolves to the close code, or to nothing if the socket never opened. */
export function runSocket(
  Socket: SocketClass,
  connection: Connection,
  options: SocketOptions,
): Promise<number | undefined> {
  const { signal, token } = options
  const idleMs = connection.idle_timeout_ms
  let socket: InstanceType<SocketClass>
  try {
    const bearer = token ? [`bearer.${token.trim()}`] : []
    socket = new Socket(socketUrl(connection), ['paperclip', ...bearer])
  } catch {
    // The error may quote the token.
    return Promise.resolve(undefined)
  }

  return new Promise((resolve) => {
    let opened = false
    let over = false
    let pinged = false
    let heard = 0
    let watchdog = setTimeout(drop, idleMs)

    function end(code: number): void {
      over = true
      clearTimeout(watchdog)
      signal.removeEventListener('abort', leave)
      resolve(opened ? code : undefined)
    }

    function leave(): void {
      end(NORMAL)
      socket.close(NORMAL)
    }

    /** Does not wait for `close`, which over a dead link comes much later. */
    function drop(): void {
      end(BROKEN)
      if (socket.terminate) socket.terminate()
      else socket.close()
    }

    /** A page cannot see the gateway's pings, so it sends its own after half the idle time-out. */
    function checkSilence(): void {
      const left = heard + idleMs / 2 + options.uploading() / SLOW_BYTES_PER_MS - Date.now()
      if (left <= 0) {
        if (pinged) return drop()
        pinged = true
        socket.send(options.ping())
      }
      watchdog = setTimeout(checkSilence, left > 0 ? Math.min(left, idleMs / 2) : idleMs / 2)
    }

    signal.addEventListener('abort', leave)
    socket.addEventListener('error', ignore)
    socket.addEventListener('close', ({ code }) => end(code))
    socket.addEventListener('open', () => {
      if (over) return
      opened = true
      heard = Date.now()
      clearTimeout(watchdog)
      checkSilence()
      options.onOpen((text) => socket.send(text))
    })
    socket.addEventListener('message', ({ data }) => {
      if (over) return
      heard = Date.now()
      pinged = false
      try {
        options.onMessage(JSON.parse(data as string) as Envelope)
      } catch {
        drop()
      }
    })
  })
}
