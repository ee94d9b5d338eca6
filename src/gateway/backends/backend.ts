/** What the run service needs of a back end: attempts that yield protocol messages. */
import type { Readable } from 'node:stream'
import type { FileReference } from '../../protocol/files.js'
import type {
  AgentContract,
  AgentEventPayload,
  AgentRequestPayload,
  AnswerPayload,
  CancelPayload,
  Envelope,
  ParkPayload,
  QuestionClosedPayload,
  StepsPayload,
  StoredPayload,
} from '../../protocol/messages.js'
import type { Log } from '../log.js'
import type { Caller } from '../runs/caller.js'

/** A back end never retries, and never calls a sink before `send` has returned. */
export interface Backend {
  /** Whether an attempt can outlive its connection, if the agent's contract says so too. */
  readonly reattaches: boolean
  /** The contract, if it is known without asking. */
  readonly contract?: AgentContract
  /** How many attempts it can have at once, if the kind of agent sets a limit. */
  readonly capacity?: number
  /** Whether the agent may send its events to the gateway, in requests of their own. */
  readonly callsBack?: boolean
  /** Rejects if the settings can never work, which stops a start or a reload. Being down does not. */
  vet?(): Promise<void>
  /** Resolves when a request could be sent, or rejects with the reason that none can. */
  ready?(): Promise<void>
  /** Asks the agent for its contract. One that has none gives undefined, and accepts anything. */
  describe(): Promise<unknown>
  send(request: AgentRequestPayload, sink: Sink): Connection
  /** Tries once. Resolves to whether there is no need to try again. */
  deliver(message: Notice): Promise<boolean>
  close(): Promise<void>
}

export type Notice =
  | Envelope<'cancel', CancelPayload>
  | Envelope<'answer', AnswerPayload>
  | Envelope<'question_closed', QuestionClosedPayload>
  | Envelope<'steps', StepsPayload>
  | Envelope<'stored', StoredPayload>
  | Envelope<'park', ParkPayload>

export interface Sink {
  /**
   * The request's last byte has left, which starts the handshake's deadline. `extraMs` is added to
   * that deadline, for a request that takes the agent long to read.
   */
  sent(extraMs?: number): void
  /** Bytes have arrived, if only a blank line. */
  alive(): void
  /** This much of the next message has arrived. If there is no room for the rest, a pause follows. */
  receiving?(bytes: number): void
  /** One message from the agent, not yet checked. */
  message(message: unknown): void
  /** No more will come. */
  closed(closure: Closure): void
}

export interface Closure {
  /**
   * `unsent`: no byte left. `refused`: the agent turned the request away. `errored`: it, or a proxy,
   * answered with an error. `broken`: the connection or process was lost. `garbled`: the agent sent
   * what cannot be a message.
   */
  how: 'unsent' | 'refused' | 'errored' | 'broken' | 'garbled'
  /** Completes "The agent …", and is safe to show to a caller. */
  what: string
  /** For the log and for debugging; may hold addresses and raw bodies. */
  cause?: string
  /** Present if the agent is only busy: it may be tried again, after at least this long. */
  retry_after_ms?: number
  /** Its HTTP status, which the agent's `error_map` may translate. */
  status?: number
  /** The service's own words, for an admin alone. Short, and with no keys in them. */
  error_reply?: string
}

/** An event that an agent has sent to the gateway. Its token has said which attempt it is of. */
export type Callback = Pick<AgentEventPayload, 'event' | 'payload' | 'seq'>

export interface Connection {
  /** Stops listening. `finished` says that the agent has sent its last message. */
  close(finished: boolean): void
  /**
   * Stops reading from the agent, because the store is behind. Messages already read may still
   * arrive. Pausing twice is pausing once, and `close` ends a pause.
   */
  pause?(): void
  /** Reads from the agent again. */
  resume?(): void
  calledBack?(callback: Callback): void
}

/** What the gateway lends to a back end. */
export interface BackendHost {
  log: Log
  maxMessageBytes: number
  /** Where relative paths in the settings start. */
  directory: string
  /** Reads the files of a request. Absent where no run is sent, as in `doctor`. */
  files?: {
    find(caller: Caller, id: string): Promise<FileReference>
    read(file: FileReference): Promise<Readable>
  }
  /** Reports that the agent has gone, and may come back with another contract. */
  lost(): void
  /** Reports that the agent, still up, may have another contract. */
  changed?(): void
}
