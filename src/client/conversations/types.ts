import type {
  JsonObject,
  Question,
  ResultPayload,
  Turn,
  UserMessage,
} from '../../protocol/messages.js'
import type { CallOptions } from '../call-options.js'

export type SendOptions = Pick<
  CallOptions,
  'context' | 'timeout_ms' | 'priority' | 'on_busy' | 'signal'
>

export interface ConversationOptions extends Omit<SendOptions, 'signal'> {
  /** The default is a new one. */
  id?: string | null
  /** The action's input besides `messages`, for every turn. */
  input?: JsonObject
  /** How many turns to read at first, and for each `loadEarlier`. Default 50. */
  limit?: number
}

/** It stays the same object until it changes. */
export interface ConversationTurn extends Turn {
  /** Present exactly while the status is `input_required`. */
  question?: Question
}

export interface ConversationState {
  /** One branch, oldest first. */
  readonly turns: readonly ConversationTurn[]
  /** That of the first live turn, or `idle` if there is none. */
  readonly status: 'idle' | 'queued' | 'running' | 'input_required'
  /** The question that `answer` answers. */
  readonly question?: Question
  /** The stored turns have not come yet. */
  readonly loading: boolean
  /** Whether `loadEarlier` has turns to add. */
  readonly more: boolean
  /** Why the last turn sent was refused, or why the turns are not live. */
  readonly error?: string
}

/** What the user says: a text, a message, a list of either, or the action's whole input. */
export type Said<Input> = string | UserMessage | readonly (string | UserMessage)[] | Input

/** They need no `this`. Each rejects with a `PaperclipError`, and nobody has to await it. */
export interface ConversationActions<Input = JsonObject, Data = unknown> {
  /** Adds a turn, which shows at once, and gives its result. A refused turn is taken out again. */
  readonly send: (said: Said<Input>, options?: SendOptions) => Promise<ResultPayload<Data>>
  /** Starts a branch with this in the place of a turn, or its id. By default it interrupts live turns. */
  readonly edit: (
    turn: string | Turn,
    said: Said<Input>,
    options?: SendOptions,
  ) => Promise<ResultPayload<Data>>
  /** As `edit`, with the same messages. The default is the last turn. */
  readonly regenerate: (turn?: string | Turn, options?: SendOptions) => Promise<ResultPayload<Data>>
  /** Cancels the live turns. Their text stays. */
  readonly stop: () => Promise<void>
  readonly answer: (value: unknown) => Promise<void>
  readonly loadEarlier: () => Promise<void>
  /** Shows the branch through one of a turn's `alternatives`. `send` then goes on from its end. */
  readonly switchBranch: (paperclip_id: string) => Promise<void>
}

/** Live while it has a subscriber. The fields of `state` may also be read from it directly. */
export interface Conversation<Input = JsonObject, Data = unknown>
  extends ConversationState, ConversationActions<Input, Data> {
  readonly id: string
  /** The same object until something changes. */
  readonly state: ConversationState
  readonly subscribe: (listener: (state: ConversationState) => void) => () => void
}
