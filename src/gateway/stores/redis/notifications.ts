import { randomUUID } from 'node:crypto'
import { refusal } from '../../../protocol/failures.js'
import { GRACE_MS } from '../../../protocol/limits.js'
import type { Callback } from '../../backends/backend.js'
import type { RunHeader } from '../../runs/run.js'
import { fromChunk, type Chunk } from '../chunks.js'
import { Listeners } from '../listeners.js'
import type { SharedLeases } from '../shared/leases.js'
import type { Connection } from './connection.js'
import { PUBLISHED_BYTES } from './scripts/helpers.js'

/**
 * What gateways publish to each other about runs: a letter, a run's id, and lines. `E` is for events,
 * `S` a signal or a new holder, and `C` a callback. The last line is the body, or empty if the body is
 * large and must be read. `T` is about a conversation's turns, and has its name in place of an id.
 */
export class Notifications {
  readonly listeners = new Listeners()
  readonly #connection: Connection
  /** For a run of which a body is being read, what its next notification must wait for. */
  readonly #reading = new Map<string, Promise<void>>()

  constructor(connection: Connection) {
    this.#connection = connection
    connection.on('down', (error) => this.listeners.trouble(error))
    connection.on('reset', (error) => this.listeners.trouble(error))
  }

  listen(holders: SharedLeases): void {
    this.#connection.on('message', (message) => this.#receive(message, holders))
  }

  async callBack(id: string, attempt: number, callback: Callback): Promise<void> {
    const { channel, prefix } = this.#connection
    const body = JSON.stringify(callback)
    const key = body.length > PUBLISHED_BYTES ? `${prefix}callback:${randomUUID()}` : ''
    await this.#connection.use(async (redis) => {
      if (key) await redis.set(key, body, 'PX', GRACE_MS)
      await redis.publish(channel, `C${id}\n${attempt}\n${key}\n${key ? '' : body}`)
    })
  }

  /** Resolves once all that has been received so far has been passed on. */
  passedOn(): Promise<unknown> {
    return Promise.all(this.#reading.values())
  }

  #receive(message: string, holders: SharedLeases): void {
    if (message[0] === 'S') return holders.refresh(message.slice(1))
    if (message[0] === 'T') return
    const [id = '', about = '', where = ''] = message.slice(1).split('\n', 3)
    const sent = message.slice(id.length + about.length + where.length + 4)
    if (message[0] === 'C' && holders.holder(id)) {
      const read = () => this.#connection.use((redis) => redis.getdel(where))
      this.#inOrder(id, sent, read, (body) =>
        holders.holder(id)?.onCallback?.(Number(about), JSON.parse(body) as Callback),
      )
    } else if (message[0] === 'E' && this.listeners.want(id)) {
      const header = JSON.parse(about) as RunHeader
      const last = Number(where)
      const read = async () =>
        (await this.#connection.script<Chunk[]>('read', id, header.created_at, last - 1, 1))[0]?.[1]
      this.#inOrder(id, sent, read, (body) =>
        this.listeners.announce(header, fromChunk([last, body])),
      )
    }
  }

  #inOrder(
    id: string,
    sent: string,
    read: () => Promise<string | null | undefined>,
    passOn: (body: string) => void,
  ): void {
    const earlier = this.#reading.get(id)
    if (sent && !earlier) return passOn(sent)
    const done = Promise.resolve(earlier)
      .then(async () => {
        const body = sent || (await read())
        if (!body) throw refusal('unknown_run', `Run ${id} has been erased.`)
        passOn(body)
      })
      .catch((error: Error) => this.listeners.trouble(error, id))
      .finally(() => {
        if (this.#reading.get(id) === done) this.#reading.delete(id)
      })
    this.#reading.set(id, done)
  }
}
