import type { MqttClient } from 'mqtt'

export interface Address {
  topic: string
  correlationData?: Buffer
}

/** Why a message will never be published. */
export interface Unsent {
  cause: string
  tooLarge?: boolean
}

interface Letter extends Address {
  text: string
  tries: number
  settle(unsent?: Unsent): void
}

const MAX_IN_FLIGHT = 64
/** Some brokers answer a message that they dislike by hanging up. It must not block the rest. */
const MAX_TRIES = 3
/** More than a PUBLISH adds to its topic, correlation data and payload. */
const HEADER_BYTES = 24

export const TOO_LARGE: Unsent = { cause: "it is over the broker's size limit", tooLarge: true }

/**
 * Publishes at QoS 1, in order, across connections. It holds whatever it is given, so a sender
 * waits for one batch to settle before it gives the next.
 */
export class Outbox {
  readonly #flying = new Set<Letter>()
  #waiting = new Set<Letter>()
  #client?: MqttClient
  #window = MAX_IN_FLIGHT
  #maxBytes = Infinity
  #closed = false

  fits({ topic, correlationData }: Address, text: string): boolean {
    const around = HEADER_BYTES + Buffer.byteLength(topic) + (correlationData?.length ?? 0)
    return around + Buffer.byteLength(text) <= this.#maxBytes
  }

  /** Resolves with nothing once the broker has the message. Never rejects. */
  publish(address: Address, text: string): Promise<Unsent | undefined> {
    return new Promise((settle) => {
      if (this.#closed) return settle({ cause: 'the gateway has stopped' })
      this.#waiting.add({ ...address, text, tries: 0, settle })
      this.#pump()
    })
  }

  connected(client: MqttClient, limits: { receiveMaximum?: number; maximumPacketSize?: number }) {
    this.#client = client
    this.#window = Math.min(limits.receiveMaximum ?? Infinity, MAX_IN_FLIGHT)
    this.#maxBytes = limits.maximumPacketSize ?? Infinity
    this.#pump()
  }

  disconnected(): void {
    this.#client = undefined
    if (this.#flying.size) this.#waiting = new Set([...this.#flying, ...this.#waiting])
    this.#flying.clear()
  }

  close(): void {
    this.#closed = true
    this.disconnected()
    for (const letter of this.#waiting) letter.settle({ cause: 'the gateway has stopped' })
    this.#waiting.clear()
  }

  #pump(): void {
    for (const letter of this.#waiting) {
      // A repeat goes alone, so that only the message at fault uses up its tries.
      const [oldest] = this.#flying
      const room = oldest && oldest.tries > 1 ? 1 : this.#window
      if (!this.#client || this.#flying.size >= room) return
      this.#waiting.delete(letter)
      if (letter.tries === MAX_TRIES)
        letter.settle({ cause: 'the connection broke each time it was sent' })
      else if (this.fits(letter, letter.text)) this.#send(this.#client, letter)
      else letter.settle(TOO_LARGE)
    }
  }

  #send(client: MqttClient, letter: Letter): void {
    const { topic, text, correlationData } = letter
    letter.tries++
    this.#flying.add(letter)
    const properties = correlationData && { correlationData }
    client.publish(topic, text, { qos: 1, properties }, (error) => {
      // The client fails its messages just before it drops a connection. Those are sent again.
      if (client !== this.#client || error?.message === 'Connection closed') return
      this.#flying.delete(letter)
      letter.settle(error ? { cause: error.message } : undefined)
      this.#pump()
    })
  }
}
