import type { ServerResponse } from 'node:http'
import type { Cursor } from '../../runs/cursor.js'
import type { Entry } from '../../runs/run.js'
import { whenClosed, type Call } from './call.js'

/** A feed has no journal to catch up from, so a reader this far behind is dropped. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024

function format(entries: readonly Entry[], withIds: boolean): string {
  let text = ''
  for (const { seq, json } of entries) {
    if (withIds) text += `id: ${seq}\n`
    text += `data: {"version":"1.2","type":"event","payload":${json}}\n\n`
  }
  return text
}

/** A response of server-sent events, one envelope each. */
export class EventStream {
  readonly #response: ServerResponse
  #drained?: Promise<void>

  constructor({ response, site }: Call) {
    this.#response = response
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
    site.streams.add(end)
    whenClosed(response, () => {
      clearInterval(heartbeat)
      site.streams.delete(end)
    })
  }

  /** Sends the headers now, for a stream that may have nothing to say yet. */
  open(): this {
    this.#write(': \n\n')
    return this
  }

  send(message: object): void {
    this.#write(`data: ${JSON.stringify(message)}\n\n`)
  }

  /** Sends a journal to its end, no faster than the reader takes it. */
  async follow(cursor: Cursor, withIds: boolean): Promise<void> {
    for await (const entries of cursor) {
      this.#write(format(entries, withIds))
      if (this.#response.writableNeedDrain) await this.#drain()
    }
  }

  /** Sends events that cannot wait for a slow reader. */
  push(entries: readonly Entry[]): void {
    if (this.#response.writableLength > MAX_UNSENT_BYTES) this.#response.destroy()
    else this.#write(format(entries, false))
  }

  end(): void {
    if (!this.#response.writableEnded) this.#response.end()
  }

  #write(text: string): void {
    if (!this.#response.writableEnded) this.#response.write(text)
  }

  #drain(): Promise<void> {
    const response = this.#response
    return (this.#drained ??= new Promise((resolve) => {
      // On the socket, as compression middleware wraps the response's `on` but not its `off`.
      const { socket } = response.req
      const done = (): void => {
        socket.off('drain', done).off('close', done)
        this.#drained = undefined
        resolve()
      }
      socket.on('drain', done).on('close', done)
    }))
  }
}

/** Streams journals to their ends, and stops reading them if the reader leaves. */
export async function streamJournals(
  { response }: Call,
  stream: EventStream,
  cursors: readonly Cursor[],
  withIds: boolean,
): Promise<void> {
  whenClosed(response, () => cursors.forEach((cursor) => cursor.close()))
  await Promise.all(cursors.map((cursor) => stream.follow(cursor, withIds)))
  stream.end()
}
