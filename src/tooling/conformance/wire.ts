import type { Connection, Notice, Sink } from '../../gateway/backends/backend.js'
import type { AgentRequestPayload, Envelope } from '../../protocol/messages.js'

export type Request = Envelope<'request', AgentRequestPayload>

/** A back end that can also send what a gateway never would, and that restarts nothing. */
export interface Wire {
  readonly reattaches: boolean
  /** Whether runs share one ordered stream, in which a message with no `attempt` is the first's. */
  readonly shared: boolean
  /** Why the agent is gone for good, if it is. */
  readonly gone?: string
  /** The latest line that a gateway would have passed over. It may be what was meant as a reply. */
  readonly stray?: string
  /** Gives the contract's payload. Rejects with an error whose `cause` is the frame, if any. */
  describe(): Promise<unknown>
  send(request: Request, sink: Sink): Connection
  /** Resolves to whether the agent has taken it. */
  deliver(notice: Notice): Promise<boolean>
  close(): Promise<void>
}
