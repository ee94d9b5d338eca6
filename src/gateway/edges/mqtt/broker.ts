import { randomBytes } from 'node:crypto'
import type { Socket } from 'node:net'
import { connect, type IPublishPacket, type MqttClient } from 'mqtt'
import type { Log } from '../../log.js'
import { within } from '../../within.js'
import { Outbox } from './outbox.js'
import type { MqttSettings } from './settings.js'

const RECONNECT_MS = 1_000
const CONNECT_TIMEOUT_MS = 10_000
const KEEPALIVE_SECONDS = 30
const GOODBYE_MS = 1_000

/** Resolves when the message may be acknowledged. No other is read until then. Never rejects. */
type Receive = (packet: IPublishPacket) => Promise<void>

/**
 * Stays connected and subscribed. Each connection is a new session, as a broker would go on giving
 * a lasting one its share of the requests after its gateway had died.
 */
export class Broker {
  readonly outbox = new Outbox()
  readonly #url: string
  readonly #filter: string
  readonly #log: Log
  #client?: MqttClient
  #timer?: NodeJS.Timeout
  #complaint?: string
  #paused = false
  #closed = false

  constructor({ url, topic }: MqttSettings, log: Log) {
    this.#url = url
    this.#filter = `$share/paperclip/${topic}/in`
    this.#log = log
  }

  connect(receive: Receive): void {
    if (this.#paused && !this.#client) return
    const client = (this.#client = connect(this.#url, {
      protocolVersion: 5,
      clientId: `paperclip${randomBytes(7).toString('hex')}`,
      reconnectPeriod: 0,
      connectTimeout: CONNECT_TIMEOUT_MS,
      keepalive: KEEPALIVE_SECONDS,
    }))
    let cause = 'the connection was closed'
    client.handleMessage = (packet, acknowledge) => void receive(packet).then(() => acknowledge())
    client.on(
      'error',
      (error) => (cause = error.message || String((error as { code?: unknown }).code)),
    )
    // rh: 2 declines retained messages, which would run again at each connection.
    const subscribe = () =>
      client.subscribe(this.#filter, { qos: 1, rh: 2 }, (error) => {
        if (error) {
          cause = `${this.#filter}: ${error.message}`
          client.stream.destroy()
        } else {
          this.#complaint = undefined
          this.#log.info({ broker: this.#host, filter: this.#filter }, 'subscribed to MQTT')
        }
      })
    client.once('connect', ({ properties = {} }) => {
      ;(client.stream as Partial<Socket>).setNoDelay?.(true)
      if (!this.#paused) subscribe()
      this.outbox.connected(client, properties)
    })
    client.once('close', () => {
      this.outbox.disconnected()
      client.end(true)
      if (this.#closed) return
      if (cause !== this.#complaint) {
        this.#log.warn({ broker: this.#host, cause }, 'no MQTT broker; trying again every second')
      }
      this.#complaint = cause
      this.#timer = setTimeout(() => this.connect(receive), RECONNECT_MS)
    })
  }

  /** Leaves new requests to the other gateways. */
  pause(): void {
    this.#paused = true
    if (this.#client?.connected) this.#client.unsubscribe(this.#filter, () => {})
  }

  async close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#timer)
    this.outbox.close()
    if (this.#client?.connected) await within(GOODBYE_MS, this.#client.endAsync())
    this.#client?.end(true).stream.destroy()
  }

  get #host(): string {
    return new URL(this.#url).host
  }
}
