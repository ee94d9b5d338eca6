import { refusal } from '../../../protocol/failures.js'
import { envelope, type Version } from '../../../protocol/messages.js'
import { REPLIES, SMALL_BYTES } from '../../budget/budget.js'
import { MAX_TIMER_MS } from '../../config/values.js'
import type { Caller } from '../../runs/caller.js'
import type { Subscription } from '../../runs/service/subscription.js'
import { eventEnvelope } from '../peer-messages.js'
import type { Site } from '../http/call.js'
import { toErrorPayload } from '../refusals.js'
import { TOO_LARGE, type Address, type Outbox, type Unsent } from './outbox.js'

const RESUME = 'The run goes on: send "watch" with the last seq that you have as "after".'

/** All that goes back for one message, to its response topic. */
export class Replies {
  readonly #site: Site
  readonly #outbox: Outbox
  readonly #address: Address
  /** The run that the message has started or joined. */
  run?: string

  constructor(site: Site, outbox: Outbox, address: Address) {
    this.#site = site
    this.#outbox = outbox
    this.#address = address
  }

  async send(envelopes: string[]): Promise<void> {
    for (const text of envelopes) {
      const unsent = await this.#publish([text])
      if (!unsent) continue
      const { version } = JSON.parse(text) as { version: Version }
      await this.refuse(notPublished('The reply', unsent), version)
    }
  }

  async refuse(error: Error, version?: Version): Promise<void> {
    const payload = toErrorPayload(this.#site.log, error, this.run)
    await this.#publish([JSON.stringify(envelope('response', payload, version))])
  }

  /** MQTT has no stream to close, so a journal that is cut short ends with a refusal. */
  async follow(subscription: Subscription, { expires_at = Infinity }: Caller): Promise<void> {
    let cut: Error | undefined
    const cutWith = (code: 'unauthorized' | 'overloaded', why: string) => (): void => {
      cut ??= refusal(code, `${why} ${RESUME}`)
      subscription.close()
    }
    const expire = cutWith('unauthorized', 'The token has expired.')
    const stop = cutWith('overloaded', 'The gateway is stopping.')
    const left = expires_at - Date.now()
    const expiry = left <= MAX_TIMER_MS ? setTimeout(expire, Math.max(left, 0)) : undefined
    this.#site.streams.add(stop)
    try {
      for await (const entries of subscription) {
        if (Date.now() >= expires_at) expire()
        if (cut) break
        const texts = entries.map(eventEnvelope)
        const large = texts.findIndex((text) => !this.#outbox.fits(this.#address, text))
        const unsent = await this.#publish(large < 0 ? texts : texts.slice(0, large))
        if (unsent) throw notPublished('An event', unsent)
        if (large >= 0) throw notPublished(`Event ${entries[large]!.seq}`, TOO_LARGE)
        // The loop would keep them until the next event.
        texts.length = 0
      }
      if (cut) throw cut
    } finally {
      clearTimeout(expiry)
      this.#site.streams.delete(stop)
    }
  }

  async #publish(texts: string[]): Promise<Unsent | undefined> {
    const bytes = texts.reduce((sum, text) => sum + text.length, 0)
    const hold = bytes > SMALL_BYTES ? this.#site.budget.take(REPLIES, bytes) : undefined
    const all = await Promise.all(
      texts.map((text) => this.#outbox.publish(this.#address, text)),
    ).finally(() => hold?.release())
    const unsent = all.find(Boolean)
    if (unsent) {
      const about = { topic: this.#address.topic, paperclip_id: this.run, cause: unsent.cause }
      this.#site.log.warn(about, 'an MQTT reply was not published')
    }
    return unsent
  }
}

function notPublished(what: string, { cause, tooLarge }: Unsent): Error {
  const message = `${what} was not published: ${cause}. Read the run over HTTP, or raise the MQTT broker's limits.`
  return refusal(tooLarge ? 'too_large' : 'internal', message)
}
