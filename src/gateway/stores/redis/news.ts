import { randomUUID } from 'node:crypto'
import { refusal } from '../../../protocol/failures.js'
import { GRACE_MS } from '../../../protocol/limits.js'
import type { Callback } from '../../backends/backend.js'
import type { RunHeader } from '../../runs/run.js'
import { fromChunk } from '../chunks.js'
import type { Listeners } from '../listeners.js'
import type { Leases } from './leases.js'
import type { Connection } from './connection.js'
import { NEWS_BYTES } from './scripts.js'

/**
 * What gateways tell each other: a letter, a run's id, and lines. `E` is for events, `S` a signal or
 * a new holder, and `C` a callback. The last line is the body, or empty if that must be read.
 */
export class News {
  readonly #connection: Connection
  readonly #leases: Leases
  readonly #listeners: Listeners
  /** For a run of which a body is being read, what its next news must wait for. */
  readonly #behind = new Map<string, Promise<void>>()

  constructor(leases: Leases, listeners: Listeners) {
    this.#connection = leases.connection
    this.#leases = leases
    this.#listeners = listeners
  }

  async callBack(id: string, attempt: number, callback: Callback): Promise<void> {
    const { channel, prefix } = this.#connection
    const body = JSON.stringify(callback)
    const key = body.length > NEWS_BYTES ? `${prefix}callback:${randomUUID()}` : ''
    await this.#connection.use(async (redis) => {
      if (key) await redis.set(key, body, 'PX', GRACE_MS)
      await redis.publish(channel, `C${id}\n${attempt}\n${key}\n${key ? '' : body}`)
    })
  }

  hear(message: string): void {
    if (message[0] === 'S') return this.#leases.refresh(message.slice(1))
    const [id = '', about = '', where = ''] = message.slice(1).split('\n', 3)
    const sent = message.slice(id.length + about.length + where.length + 4)
    if (message[0] === 'C' && this.#leases.holder(id)) {
      const read = () => this.#connection.use((redis) => redis.getdel(where))
      this.#inOrder(id, sent, read, (body) =>
        this.#leases.holder(id)?.onCallback?.(Number(about), JSON.parse(body) as Callback),
      )
    } else if (message[0] === 'E' && this.#listeners.want(id)) {
      const header = JSON.parse(about) as RunHeader
      const read = () => this.#leases.records.chunk(header, Number(where))
      this.#inOrder(id, sent, read, (body) =>
        this.#listeners.announce(header, fromChunk([Number(where), body])),
      )
    }
  }

  /** Resolves once all that has been heard so far has been told. */
  told(): Promise<unknown> {
    return Promise.all(this.#behind.values())
  }

  #inOrder(
    id: string,
    sent: string,
    read: () => Promise<string | null | undefined>,
    tell: (body: string) => void,
  ): void {
    const earlier = this.#behind.get(id)
    if (sent && !earlier) return tell(sent)
    const told = Promise.resolve(earlier)
      .then(async () => {
        const body = sent || (await read())
        if (!body) throw refusal('unknown_run', `Run ${id} has been erased.`)
        tell(body)
      })
      .catch((error: Error) => this.#listeners.trouble(error, id))
      .finally(() => {
        if (this.#behind.get(id) === told) this.#behind.delete(id)
      })
    this.#behind.set(id, told)
  }
}
