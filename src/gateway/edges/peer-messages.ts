/** A caller's messages on a transport that has no replies of its own: WebSocket and MQTT. */
import { refusal } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import { envelope, type ResponsePayload, type Version } from '../../protocol/messages.js'
import { paperclipId } from '../../protocol/schemas.js'
import type { Log } from '../log.js'
import type { Started } from '../runs/service/admission.js'
import type { Caller, Origin } from '../runs/caller.js'
import type { RunService } from '../runs/service/service.js'
import type { Subscription } from '../runs/service/subscription.js'
import type { CallerConnection } from '../runs/service/waiting.js'
import type { Entry } from '../runs/run.js'
import { parseJson, readCallerMessage, replyVersion } from './caller-message.js'
import { toErrorPayload } from './refusals.js'

export type Calls = Pick<RunService, 'start' | 'watch' | 'cancel' | 'answer'> & {
  response(started: Started, connection?: CallerConnection): Promise<ResponsePayload | undefined>
}

export interface Peer {
  origin: Origin
  /** Absent if a peer that has gone leaves no sign. */
  connection?: CallerConnection
  identify(): Promise<Caller>
  /** Sends envelopes in order, and resolves when the peer can take more. Never rejects. */
  send(envelopes: string[]): Promise<void>
  /** Resolves when the journal has been sent to its end, or is no longer wanted. */
  follow(id: string, subscription: Subscription, caller: Caller): Promise<void>
  /** Comes before a request or a watch. Throws a refusal if the peer has too many runs. */
  makeRoom?(id: string | undefined): void
  /** The message is stored or refused, and is no longer in memory. */
  taken?: () => void
  /** A 1.0 run is stored, and only its response is left to send. */
  waiting?(): void
  /** Says that the run is to be cancelled if the peer leaves. Gives a way to take that back. */
  cancelOnLeaving?(id: string, caller: Caller): () => void
}

export const eventEnvelope = ({ json }: Entry): string =>
  `{"version":"1.2","type":"event","payload":${json}}`

export const handshakeOf = ({ id, status }: Started) =>
  envelope('handshake', {
    paperclip_id: id,
    status,
    timestamp: new Date().toISOString(),
    version: 'v1.2',
  })

/** What is left to do once a message is taken. It must not refer to the message, which may be large. */
type Rest = () => Promise<void>

/** Does what one message asks, and sends all that answers it. Never rejects. */
export function handlePeerMessage(
  { service, log }: { service: Calls; log: Log },
  peer: Peer,
  bytes: Uint8Array,
): Promise<void> {
  let version: Version = '1.2'
  let id: string | undefined
  const reply = (message: object) => peer.send([JSON.stringify(message)])

  async function watch(caller: Caller, run: string, after: number): Promise<void> {
    const subscription = await service.watch(caller, run, after)
    if (subscription) await peer.follow(run, subscription, caller)
  }

  async function answer(caller: Caller, started: Started, tied: boolean): Promise<void> {
    id = started.id
    const untie = tied && !started.joined ? peer.cancelOnLeaving?.(id, caller) : undefined
    if (version === '1.0') {
      peer.waiting?.()
      await service
        .response(started, peer.connection)
        .then((outcome) => outcome && reply(envelope('response', outcome, version)))
    } else {
      await reply(handshakeOf(started))
      await watch(caller, id, 0)
    }
    untie?.()
  }

  async function take(message: Uint8Array): Promise<Rest | undefined> {
    const body = parseJson(message)
    version = replyVersion(body)
    id = concerning(body)
    const caller = await peer.identify()
    const { type, payload } = readCallerMessage(body, caller)
    if (type === 'request' || type === 'watch') peer.makeRoom?.(id)
    if (type === 'request') {
      const tied = version === '1.0' || payload.meta?.on_disconnect === 'cancel'
      const started = await service.start(caller, payload, peer.origin)
      return () => answer(caller, started, tied)
    }
    if (type === 'watch') {
      const { paperclip_id, after = 0 } = payload
      return () => watch(caller, paperclip_id, after)
    }
    if (type === 'cancel') await service.cancel(caller, payload)
    else if (type === 'answer') await service.answer(caller, payload)
    else throw refusal('invalid_request', 'An agent sends its events to gateway_url, over HTTP.')
    return undefined
  }

  return take(bytes)
    .finally(peer.taken)
    .then((rest) => rest?.())
    .catch((error: unknown) => reply(envelope('response', toErrorPayload(log, error, id), version)))
}

/** The run that a message names, even if the rest of it is at fault. */
function concerning(body: unknown): string | undefined {
  const payload = isObject(body) && body.payload
  return isObject(payload) ? paperclipId.safeParse(payload.paperclip_id).data : undefined
}
