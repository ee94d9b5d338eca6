/** Carries many runs over one socket after another, for as long as any of them is read. */
import { PaperclipError, refusal } from '../../protocol/failures.js'
import {
  envelope,
  type Envelope,
  type ErrorPayload,
  type RunEvent,
} from '../../protocol/messages.js'
import { newPaperclipId } from '../../protocol/names.js'
import type { Backoff } from '../backoff.js'
import { isPassing, type Connection } from '../http/connection.js'
import type { Token } from '../http/token.js'
import type { Watcher } from '../transport.js'
import { runSocket, socketUrl, type SocketClass } from './socket.js'

/** Long enough for one call to follow another, and short enough for a script to exit. */
const LINGER_MS = 250
/** A gateway that is restarting can refuse one upgrade and then answer HTTP. */
const MOST_REFUSED_UPGRADES = 3
const STEADY_MS = 1000

export interface Entry {
  watcher: Watcher
  /** Present until the gateway has stored the run. */
  start?: { text: string; resolve(): void; reject(error: unknown): void }
  /** Paces a `watch` that the gateway could not serve for now. */
  backoff?: Backoff
}

export interface Line {
  /** Takes one entry for each run at a time. */
  add(entry: Entry): void
  /** Who the socket speaks for, if there is a socket. */
  signedIn(): { token: Token } | undefined
}

const watchMessage = (paperclip_id: string, after: number) =>
  JSON.stringify(envelope('watch', { paperclip_id, after }))

export function createLine(Socket: SocketClass, connection: Connection): Line {
  const entries = new Map<string, Entry>()
  let signedIn: { token: Token } | undefined
  let send: ((text: string) => void) | undefined
  let running: AbortController | undefined
  let linger: ReturnType<typeof setTimeout> | undefined
  /** Why the gateway is about to close this socket, if it has said. */
  let farewell: PaperclipError | undefined
  let hasOpened = false
  let refusedUpgrades = 0

  const ask = ({ watcher, start }: Entry) =>
    send?.(start?.text ?? watchMessage(watcher.paperclip_id, watcher.after()))
  const sizeOf = ({ start }: Entry) => start?.text.length ?? 0

  function remove(entry: Entry): void {
    const id = entry.watcher.paperclip_id
    if (entries.get(id) !== entry) return
    entries.delete(id)
    if (!entries.size) linger = setTimeout(stop, LINGER_MS)
  }

  function stop(): void {
    running?.abort()
    running = send = signedIn = undefined
  }

  function fail(entry: Entry, error: unknown): void {
    remove(entry)
    if (entry.start) entry.start.reject(error)
    else entry.watcher.fail(error)
  }

  function refused({ metadata }: ErrorPayload): void {
    const { paperclip_id, agent_version, execution_time_ms, ...failed } = metadata
    const error = new PaperclipError(failed, { paperclip_id })
    if (!paperclip_id) return void (farewell ??= error)
    const entry = entries.get(paperclip_id)
    // A token that has expired closes the socket, and the next one asks again.
    if (!entry || failed.code === 'unauthorized') return
    if (entry.start || !isPassing(error, 'gateway')) return fail(entry, error)
    const refusedOn = send
    ;(entry.backoff ??= connection.backoff()).wait(error, entry.watcher.signal).then(
      () => send === refusedOn && !entry.watcher.signal.aborted && ask(entry),
      () => fail(entry, error),
    )
  }

  function receive({ type, payload }: Envelope<string, unknown>): void {
    if (type === 'response') return refused(payload as ErrorPayload)
    const entry = entries.get((payload as Partial<RunEvent> | undefined)?.paperclip_id ?? '')
    if (type === 'handshake' && entry) {
      entry.start?.resolve()
      entry.start = undefined
    } else if (type === 'event' && entry && !entry.start) {
      entry.backoff = undefined
      entry.watcher.receive(payload as RunEvent)
    }
  }

  /** One socket. Throws why it ended, unless it was no longer wanted. */
  async function serve(token: Token, signal: AbortSignal, backoff: Backoff): Promise<void> {
    if (signal.aborted) return
    signedIn = { token }
    farewell = undefined
    let openedAt = Infinity
    const code = await runSocket(Socket, connection, {
      token,
      signal,
      onOpen(sendText) {
        hasOpened = true
        openedAt = Date.now()
        connection.reached()
        send = sendText
        entries.forEach(ask)
      },
      onMessage(message) {
        receive(message)
        if (message.type !== 'response') backoff.recovered()
      },
      ping,
      uploading: () => [...entries.values()].reduce((sum, entry) => sum + sizeOf(entry), 0),
    })
    if (signal.aborted) return
    send = signedIn = undefined
    if (code === undefined) return explain(token, signal)

    // A quiet run gives no other sign that the last outage was over.
    if (Date.now() - openedAt > STEADY_MS) backoff.recovered()
    const said = farewell as PaperclipError | undefined
    if (said?.code === 'too_large') failLargest(said)
    else if (said) throw said
    throw refusal('network_error', `The WebSocket to ${socketUrl(connection)} closed (${code}).`)
  }

  /** A browser hides why an upgrade failed, so HTTP is asked with the same token. */
  async function explain(token: Token, signal: AbortSignal): Promise<never> {
    await connection.sendAs('/runs?limit=1', { signal }, token)
    throw refusal(
      'network_error',
      `The gateway answers HTTP, but no WebSocket opens at ${socketUrl(connection)}. Check that any proxy passes upgrades on, that server.cors lists the page's origin, and that an app which mounts the gateway calls gateway.attach(server).`,
      { retryable: hasOpened || ++refusedUpgrades < MOST_REFUSED_UPGRADES },
    )
  }

  /** The gateway names no message, but if any was too large then the largest was. */
  function failLargest(error: PaperclipError): void {
    const [largest] = [...entries.values()]
      .map((entry) => ({ entry, bytes: new Blob([entry.start?.text ?? '']).size }))
      .sort((a, b) => b.bytes - a.bytes)
    if (largest?.bytes) fail(largest.entry, error)
  }

  /** Asks for some run's last event again. Failing that, for no run: a refusal is a reply too. */
  function ping(): string {
    const known = [...entries.values()].find(({ watcher }) => watcher.after())?.watcher
    return known
      ? watchMessage(known.paperclip_id, known.after() - 1)
      : watchMessage(newPaperclipId(), 0)
  }

  async function keepOpen({ signal }: AbortController): Promise<void> {
    const backoff = connection.backoff()
    refusedUpgrades = 0
    try {
      while (!signal.aborted) {
        try {
          await connection.authorized((token) => serve(token, signal, backoff))
        } catch (error) {
          if (signal.aborted || !isPassing(error, 'network', 'gateway')) throw error
          await backoff.wait(error, signal)
        }
      }
    } catch (error) {
      if (signal.aborted) return
      stop()
      for (const entry of [...entries.values()]) fail(entry, error)
    }
  }

  return {
    signedIn: () => signedIn,
    add(entry) {
      const { paperclip_id, signal } = entry.watcher
      if (signal.aborted) return
      clearTimeout(linger)
      entries.set(paperclip_id, entry)
      signal.addEventListener('abort', () => remove(entry))
      if (running) ask(entry)
      else void keepOpen((running = new AbortController()))
    },
  }
}
