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

export interface Subscription {
  watcher: Watcher
  /** Present until the gateway has stored the run. */
  start?: { text: string; resolve(): void; reject(error: unknown): void }
  /** Paces a `watch` that the gateway could not serve for now. */
  backoff?: Backoff
}

export interface Multiplexer {
  /** Takes one subscription for each run at a time. */
  add(subscription: Subscription): void
  /** Who the socket speaks for, if there is a socket. */
  signedIn(): { token: Token } | undefined
}

const watchMessage = (paperclip_id: string, after: number) =>
  JSON.stringify(envelope('watch', { paperclip_id, after }))

export function createMultiplexer(Socket: SocketClass, connection: Connection): Multiplexer {
  const subscriptions = new Map<string, Subscription>()
  let signedIn: { token: Token } | undefined
  let send: ((text: string) => void) | undefined
  let running: AbortController | undefined
  let linger: ReturnType<typeof setTimeout> | undefined
  /** Why the gateway is about to close this socket, if it has said. */
  let closeReason: PaperclipError | undefined
  let hasOpened = false
  let refusedUpgrades = 0

  const subscribe = ({ watcher, start }: Subscription) =>
    send?.(start?.text ?? watchMessage(watcher.paperclip_id, watcher.after()))
  const sizeOf = ({ start }: Subscription) => start?.text.length ?? 0

  function remove(subscription: Subscription): void {
    const id = subscription.watcher.paperclip_id
    if (subscriptions.get(id) !== subscription) return
    subscriptions.delete(id)
    if (!subscriptions.size) linger = setTimeout(stop, LINGER_MS)
  }

  function stop(): void {
    running?.abort()
    running = send = signedIn = undefined
  }

  function fail(subscription: Subscription, error: unknown): void {
    remove(subscription)
    if (subscription.start) subscription.start.reject(error)
    else subscription.watcher.fail(error)
  }

  function refused({ metadata }: ErrorPayload): void {
    const { paperclip_id, agent_version, execution_time_ms, ...failed } = metadata
    const error = new PaperclipError(failed, { paperclip_id })
    if (!paperclip_id) return void (closeReason ??= error)
    const subscription = subscriptions.get(paperclip_id)
    // A token that has expired closes the socket, and the next one asks again.
    if (!subscription || failed.code === 'unauthorized') return
    if (subscription.start || !isPassing(error, 'gateway')) return fail(subscription, error)
    const refusedOn = send
    ;(subscription.backoff ??= connection.backoff()).wait(error, subscription.watcher.signal).then(
      () => send === refusedOn && !subscription.watcher.signal.aborted && subscribe(subscription),
      () => fail(subscription, error),
    )
  }

  function receive({ type, payload }: Envelope<string, unknown>): void {
    if (type === 'response') return refused(payload as ErrorPayload)
    const subscription = subscriptions.get(
      (payload as Partial<RunEvent> | undefined)?.paperclip_id ?? '',
    )
    if (type === 'handshake' && subscription) {
      subscription.start?.resolve()
      subscription.start = undefined
    } else if (type === 'event' && subscription && !subscription.start) {
      subscription.backoff = undefined
      subscription.watcher.receive(payload as RunEvent)
    }
  }

  /** One socket. Throws why it ended, unless it was no longer wanted. */
  async function serve(token: Token, signal: AbortSignal, backoff: Backoff): Promise<void> {
    if (signal.aborted) return
    signedIn = { token }
    closeReason = undefined
    let openedAt = Infinity
    const code = await runSocket(Socket, connection, {
      token,
      signal,
      onOpen(sendText) {
        hasOpened = true
        openedAt = Date.now()
        connection.reached()
        send = sendText
        subscriptions.forEach(subscribe)
      },
      onMessage(message) {
        receive(message)
        if (message.type !== 'response') backoff.recovered()
      },
      ping,
      uploading: () =>
        [...subscriptions.values()].reduce((sum, subscription) => sum + sizeOf(subscription), 0),
    })
    if (signal.aborted) return
    send = signedIn = undefined
    if (code === undefined) return explain(token, signal)

    // A socket that stayed open for a while ends the outage, even if no event came.
    if (Date.now() - openedAt > STEADY_MS) backoff.recovered()
    const said = closeReason as PaperclipError | undefined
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

  /** A `too_large` refusal does not say which request caused it, so the largest one is failed. */
  function failLargest(error: PaperclipError): void {
    const [largest] = [...subscriptions.values()]
      .map((subscription) => ({
        subscription,
        bytes: new Blob([subscription.start?.text ?? '']).size,
      }))
      .sort((a, b) => b.bytes - a.bytes)
    if (largest?.bytes) fail(largest.subscription, error)
  }

  /** A message that is sure of a reply: it watches a run's last event again, or else an unknown run. */
  function ping(): string {
    const known = [...subscriptions.values()].find(({ watcher }) => watcher.after())?.watcher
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
      for (const subscription of [...subscriptions.values()]) fail(subscription, error)
    }
  }

  return {
    signedIn: () => signedIn,
    add(subscription) {
      const { paperclip_id, signal } = subscription.watcher
      if (signal.aborted) return
      clearTimeout(linger)
      subscriptions.set(paperclip_id, subscription)
      signal.addEventListener('abort', () => remove(subscription))
      if (running) subscribe(subscription)
      else void keepOpen((running = new AbortController()))
    },
  }
}
