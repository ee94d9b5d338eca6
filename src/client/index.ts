export { PaperclipError } from '../protocol/failures.js'
export { createClient } from './create-client.js'
export { createRunner } from './create-runner.js'
export type { CallOptions, Client } from './client.js'
export type {
  Conversation,
  ConversationOptions,
  ConversationState,
  ConversationTurn,
} from './conversations/types.js'
export type { ClientOptions } from './create-client.js'
export type { Run } from './run.js'
export type { Runner, RunnerOptions } from './runner.js'
export type { Draft, RunnerState, RunState } from './state.js'
export type { RunFilter } from './transport.js'
