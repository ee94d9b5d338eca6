import type { IncomingMessage, ServerResponse } from 'node:http'
import { RECHECK_MS } from '../../auth/claims.js'
import { MAX_TIMER_MS } from '../../config/values.js'
import type { Subscription } from '../../runs/service/subscription.js'
import type { Entry } from '../../runs/run.js'
import { stopping } from '../../stopping.js'
import { eventEnvelope } from '../peer-messages.js'
import { countUnsent, whenClosed, type Call } from './call.js'

/** A feed has no journal to catch up from, so a reader this far behind is dropped. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024

function format(entries: readonly Entry[], withIds: boolean): string {
  let text = ''
  for (const entry of entries) {
    if (withIds) text += `id: ${entry.seq}\n`
    text += `data: ${eventEnvelope(entry)}\n\n`
  }
  return text
}

/** Every feed is handed the same list, so their readers share one copy of its bytes. */
const feedBytes = new WeakMap<readonly Entry[], Buffer>()

/**
 * A response of server-sent events. It ends when its caller's token expires:
 * in good order, so that it does not count as the caller's disconnecting.
 */
export class EventStream {
  readonly #call: Call
  readonly #response: ServerResponse
  readonly #expiresAt: number
  #drained?: Promise<void>

  constructor(call: Call) {
    const { response, site, caller } = call
    this.#call = call
    this.#response = response
    this.#expiresAt = caller.expires_at ?? Infinity
    response.writeHead(200, {
      'content-type': 'text/event-stream; charset=utf-8',
      // no-transform keeps compression middleware from holding events back; the next, nginx.
      'cache-control': 'no-cache, no-store, no-transform',
      'x-accel-buffering': 'no',
    })
    const end = (): void => this.end()
    const heartbeat = setInterval(() => {
      if (!response.writableNeedDrain) this.#write(': \n\n')
    }, site.config.server.heartbeat_ms)
    // An expiry too far off for a timer is left to the first write after it, if only a heartbeat.
    const left = this.#expiresAt - Date.now()
    const expiry = left <= MAX_TIMER_MS ? setTimeout(end, Math.max(left, 0)) : undefined
    site.streams.add(end)
    whenClosed(response, () => {
      clearInterval(heartbeat)
      clearTimeout(expiry)
      site.streams.delete(end)
    })
  }

  /** Sends the headers now, for a stream that may have nothing to say yet. */
  open(): this {
    this.#write(': \n\n')
    return this
  }

  /** Sends the first message. It goes out even if the token has just expired, as it names the run. */
  begin(message: object): void {
    this.#writeCounted(`data: ${JSON.stringify(message)}\n\n`)
  }

  /** Sends a journal to its end, no faster than the reader takes it. */
  async follow(subscription: Subscription, withIds: boolean): Promise<void> {
    for await (const entries of subscription) {
      await this.#sendEntries(entries, withIds)
      if (this.#response.writableEnded) return
    }
  }

  /** Sends whole SSE messages, and resolves when the reader can take more. */
  send(text: string): Promise<void> {
    this.#write(text)
    return this.#response.writableNeedDrain ? this.#drain() : Promise.resolve()
  }

  /** Sends events that cannot wait for a slow reader. */
  push(entries: readonly Entry[]): void {
    if (this.#response.writableLength > MAX_UNSENT_BYTES) return void this.#response.destroy()
    if (!feedBytes.has(entries)) feedBytes.set(entries, Buffer.from(format(entries, false)))
    this.#write(feedBytes.get(entries)!)
  }

  end(): void {
    if (!this.#response.writableEnded) this.#response.end()
  }

  /** Apart from `follow`, whose loop would keep the text until the next event. */
  #sendEntries(entries: readonly Entry[], withIds: boolean): Promise<void> {
    return this.send(format(entries, withIds))
  }

  #write(text: string | Buffer): void {
    if (Date.now() >= this.#expiresAt) this.end()
    else if (!this.#response.writableEnded) this.#writeCounted(text)
  }

  #writeCounted(text: string | Buffer): void {
    const response = this.#response
    response.write(text)
    const sent = response.writableNeedDrain && countUnsent(this.#call, text.length)
    if (sent) void this.#drain().then(sent)
  }

  #drain(): Promise<void> {
    const response = this.#response
    return (this.#drained ??= new Promise((resolve) => {
      // On the socket, as compression middleware wraps the response's `on` but not its `off`.
      const { socket } = response.req
      const done = (): void => {
        socket.off('drain', done).off('close', done)
        response.off('close', done)
        this.#drained = undefined
        resolve()
      }
      socket.on('drain', done).on('close', done)
      // A response that has ended may be sent in full with no `drain`.
      response.on('close', done)
    }))
  }
}

/** Opens a stream that has no end of its own. */
export function openFeed(call: Call): EventStream {
  if (call.site.stopped) throw stopping()
  // A scope token dies with its attempt, at no set time.
  if (call.caller.parent) call.caller = { ...call.caller, expires_at: Date.now() + RECHECK_MS }
  return new EventStream(call).open()
}

export const acceptsStream = ({ headers }: IncomingMessage): boolean =>
  /\btext\/event-stream\b/i.test(headers.accept ?? '')

/** Streams journals to their ends, and stops reading them if the reader leaves. */
export async function streamJournals(
  { response }: Call,
  stream: EventStream,
  subscriptions: readonly Subscription[],
  withIds: boolean,
): Promise<void> {
  whenClosed(response, () => subscriptions.forEach((subscription) => subscription.close()))
  await Promise.all(subscriptions.map((subscription) => stream.follow(subscription, withIds)))
  stream.end()
}
