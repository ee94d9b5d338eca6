export { chatAction } from './chat-action.js'
export { defineContract } from './define-contract.js'
export { PaperclipError } from './failures.js'
export { file } from './files.js'
export type { ChatMessage } from './chat-action.js'
export type { ActionName, Contract, EventsOf, InputOf, OutputOf } from './contract.js'
export type { FailureKind } from './failures.js'
export type { FileReference } from './file-reference.js'
export type {
  AgentContract,
  ConversationPage,
  ConversationSummary,
  Envelope,
  Failure,
  JsonObject,
  OpenQuestion,
  Part,
  Priority,
  Question,
  QuestionPage,
  RequestPayload,
  ResponsePayload,
  ResultPayload,
  RetryStrategy,
  RunEvent,
  RunPage,
  RunSnapshot,
  RunStatus,
  Turn,
  TurnPage,
  Usage,
} from './messages.js'
