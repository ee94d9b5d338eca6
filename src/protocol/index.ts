export { defineContract } from './define-contract.js'
export { PaperclipError } from './failures.js'
export type { ActionName, Contract, EventsOf, InputOf, OutputOf } from './contract.js'
export type { FailureKind } from './failures.js'
export type {
  AgentContract,
  Envelope,
  Failure,
  JsonObject,
  OpenQuestion,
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
} from './messages.js'
