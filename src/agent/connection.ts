import type { FileStore } from '../client/files/types.js'
import type { ParkEvent, ResultPayload } from '../protocol/messages.js'
import type { ChildCall, ChildLink } from './children.js'

/** What `runAction` does in place of a gateway, beside its messages. */
export interface StandIn {
  readonly files: FileStore
  call(call: ChildCall, link: ChildLink): Promise<ResultPayload>
  /** A durable handler only waits. Gives the milliseconds that its clock skips. */
  skipTime(waits: ParkEvent): number
  /** A pass is about to park, and says whether it has come to every stored step. */
  parking(tookAll: boolean): void
}

/** A transport's way back to the gateway. Each `text` is whole lines. */
export interface Connection {
  /** Many attempts use it at once. */
  readonly shared: boolean
  /** A gateway can replace it with another, so it may break without ending the attempt. */
  readonly replaceable?: boolean
  /** Its server is closing, and takes no new work. */
  readonly closing?: boolean
  /** Set by `runAction`, which stands in for the gateway and so needs no token. */
  readonly standIn?: StandIn
  /** It holds what the gateway has not yet read, and so `write` calls `written`. */
  readonly buffers?: boolean
  onClose?(listener: () => void): void
  /** Writes the handshake, and calls `sent` once it has left the process. */
  open(text: string, sent: () => void): void
  /** `written` is called once the text has left the process. */
  write(text: string, written?: () => void): void
  /** Writes the last of an attempt. */
  end(text: string): void
  /** Writes `text`, and then breaks the connection, where that concerns only one attempt. */
  cut?(text: string): void
}
