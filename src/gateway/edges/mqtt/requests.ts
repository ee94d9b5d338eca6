/** Takes the messages that callers publish to `<topic>/in`. */
import type { IPublishPacket } from 'mqtt'
import { refusal } from '../../../protocol/failures.js'
import { canonicalJson, clip } from '../../../protocol/json.js'
import type { RequestPayload } from '../../../protocol/messages.js'
import { bearerOf } from '../../auth/credentials.js'
import type { Caller } from '../../runs/caller.js'
import type { RunService } from '../../runs/service/service.js'
import { handlePeerMessage, type Calls, type Peer } from '../peer-messages.js'
import { gatewayUrl } from '../http/addresses.js'
import { tooLarge } from '../http/body.js'
import type { Site } from '../http/call.js'
import { runIdOf } from '../run-ids.js'
import type { Address, Outbox } from './outbox.js'
import { Replies } from './replies.js'
import { isTopicName } from './settings.js'

/** A caller that has gone leaves no sign, so what is owed to callers needs a limit. */
const OPEN_PER_LIVE_RUN = 4

export class Requests {
  /** The messages that are still being answered. */
  readonly open = new Set<Promise<void>>()
  readonly #site: Site
  readonly #outbox: Outbox
  readonly #topic: string

  constructor(site: Site, outbox: Outbox, topic: string) {
    this.#site = site
    this.#outbox = outbox
    this.#topic = topic
  }

  /** Resolves once a request's run is stored or refused, and once any other message is read. */
  receive(packet: IPublishPacket): Promise<void> {
    const { responseTopic = '', correlationData } = packet.properties ?? {}
    const cause = packet.retain ? 'it is retained' : this.#faultOf(responseTopic)
    if (cause) {
      this.#site.log.warn({ topic: clip(responseTopic), cause }, 'an MQTT message was ignored')
      return Promise.resolve()
    }
    return new Promise((taken) => {
      const answering = this.#answer(packet, { topic: responseTopic, correlationData }, taken)
      this.open.add(answering)
      void answering.then(() => {
        this.open.delete(answering)
        taken()
      })
    })
  }

  #faultOf(topic: string): string | undefined {
    if (!topic) return 'it has no response topic, which needs MQTT 5'
    if (!isTopicName(topic))
      return 'its response topic has a wildcard, begins with $ or is too long'
    const own = topic === `${this.#topic}/in` || `${topic}/`.startsWith(`${this.#topic}/events/`)
    return own ? "its response topic is one of the gateway's own" : undefined
  }

  /** `taken` comes before any wait for the broker, whose acknowledgements queue behind this message. */
  #answer(packet: IPublishPacket, address: Address, taken: () => void): Promise<void> {
    const site = this.#site
    const { max_message_bytes, max_live_runs } = site.config.paperclip
    const replies = new Replies(site, this.#outbox, address)
    const bytes = packet.payload as Buffer
    // The packet is kept until its last reply, and its payload may be large.
    packet.payload = ''
    const take = <Value>(value: Value): Value => {
      taken()
      return value
    }
    if (bytes.length > max_message_bytes) return take(replies.refuse(tooLarge(max_message_bytes)))

    const full = this.open.size >= max_live_runs * OPEN_PER_LIVE_RUN
    const withRoom = (): RunService => {
      if (!full) return site.service
      throw refusal('overloaded', 'Too many MQTT callers await replies. Try again shortly.')
    }
    const calls: Calls = {
      async start(caller, request, origin) {
        const paperclip_id =
          request.paperclip_id ?? (await derivedId(site, caller, address, request))
        const started = await withRoom().start(caller, { ...request, paperclip_id }, origin)
        replies.run = started.id
        return take(started)
      },
      response: (id) => site.service.response(id),
      watch: (...args) => take(withRoom().watch(...args)),
      cancel: (...args) => take(site.service.cancel(...args)),
      answer: (...args) => take(site.service.answer(...args)),
    }
    const token = userProperty(packet, 'authorization')
    const authorization = token && `Bearer ${bearerOf({ authorization: token }) ?? token}`
    const peer: Peer = {
      origin: { gateway_url: gatewayUrl(site.config.server) },
      identify: () => site.auth.identify({ authorization }),
      send: (envelopes) => take(replies.send(envelopes)),
      follow: (_id, subscription, caller) => replies.follow(subscription, caller),
    }
    return handlePeerMessage({ service: calls, log: site.log }, peer, bytes)
  }
}

function userProperty({ properties }: IPublishPacket, name: string): string | undefined {
  const all = Object.entries(properties?.userProperties ?? {})
  return [all.find(([key]) => key.toLowerCase() === name)?.[1]].flat()[0]
}

/** The same for every copy of a request, on every gateway. Only correlation data marks a copy. */
async function derivedId(
  site: Site,
  caller: Caller,
  address: Address,
  request: RequestPayload,
): Promise<string | undefined> {
  if (!address.correlationData?.length) return undefined
  const correlation = address.correlationData.toString('hex')
  return runIdOf({ site, caller }, 'mqtt', address.topic, correlation, canonicalJson(request))
}
