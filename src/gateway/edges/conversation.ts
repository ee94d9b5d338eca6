/** A caller's messages on a transport that has no replies of its own: WebSocket and MQTT. */
import { refusal } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import { envelope, type RequestPayload, type Version } from '../../protocol/messages.js'
import { paperclipId } from '../../protocol/schemas.js'
import type { Log } from '../log.js'
import type { Started } from '../runs/service/admission.js'
import type { Caller, Origin } from '../runs/caller.js'
import type { RunService } from '../runs/service/service.js'
import type { Subscription } from '../runs/service/subscription.js'
import type { Entry } from '../runs/run.js'
import { parseJson, readCallerMessage, replyVersion } from './caller-message.js'
import { toErrorPayload } from './refusals.js'

export type Calls = Pick<RunService, 'start' | 'response' | 'watch' | 'cancel' | 'answer'>

export interface Peer {
  origin: Origin
  identify(): Promise<Caller>
  /** Sends envelopes in order, and resolves when the peer can take more. Never rejects. */
  send(envelopes: string[]): Promise<void>
  /** Resolves when the journal has been sent to its end, or is no longer wanted. */
  follow(id: string, subscription: Subscription, caller: Caller): Promise<void>
  /** Comes before a request or a watch. Throws a refusal if the peer has too many runs. */
  makeRoom?(id: string | undefined): void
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

/** Does what one message asks, and sends all that answers it. Never rejects. */
export async function converse(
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

  async function run(caller: Caller, payload: RequestPayload): Promise<void> {
    const started = await service.start(caller, payload, peer.origin)
    id = started.id
    const tied = !started.joined && (version === '1.0' || payload.meta?.on_disconnect === 'cancel')
    const untie = tied ? peer.cancelOnLeaving?.(id, caller) : undefined
    if (version === '1.0') {
      peer.waiting?.()
      await reply(envelope('response', await service.response(started), version))
    } else {
      await reply(handshakeOf(started))
      await watch(caller, id, 0)
    }
    untie?.()
  }

  try {
    const body = parseJson(bytes)
    version = replyVersion(body)
    id = concerning(body)
    const caller = await peer.identify()
    const { type, payload } = readCallerMessage(body, caller)
    if (type === 'request' || type === 'watch') peer.makeRoom?.(id)
    if (type === 'request') await run(caller, payload)
    else if (type === 'watch') await watch(caller, payload.paperclip_id, payload.after ?? 0)
    else if (type === 'cancel') await service.cancel(caller, payload)
    else if (type === 'answer') await service.answer(caller, payload)
    else throw refusal('invalid_request', 'An agent sends its events to gateway_url, over HTTP.')
  } catch (error) {
    await reply(envelope('response', toErrorPayload(log, error, id), version))
  }
}

/** The run that a message names, even if the rest of it is at fault. */
function concerning(body: unknown): string | undefined {
  const payload = isObject(body) && body.payload
  return isObject(payload) ? paperclipId.safeParse(payload.paperclip_id).data : undefined
}
