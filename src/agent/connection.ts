import type { ResultPayload } from '../protocol/messages.js'
import type { ChildCall } from './children.js'

/** A transport's way back to the gateway. Each `text` is whole lines. */
export interface Connection {
  /** Many attempts use it at once. */
  readonly shared: boolean
  /** A gateway can replace it with another, so it may break without ending the attempt. */
  readonly replaceable?: boolean
  /** Its server is closing, and takes no new work. */
  readonly closing?: boolean
  /** Set by `runAction`, which stands in for the gateway and so needs no token. */
  readonly standIn?: { call(call: ChildCall): Promise<ResultPayload> }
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
