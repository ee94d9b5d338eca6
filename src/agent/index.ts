export { AgentError } from './agent-error.js'
export { createAgent } from './create-agent.js'
export { httpHandler } from './http-handler.js'
export { serveHttp } from './serve-http.js'
export { serveStdio } from './serve-stdio.js'
export type { AgentErrorOptions } from './agent-error.js'
export type { Agent, Handler, Handlers } from './create-agent.js'
export type {
  AskOptions,
  ChildOptions,
  ChildRun,
  PartialResult,
  Run,
  StepContext,
  StepOptions,
  ToolOptions,
  UsageOptions,
} from './run.js'
export type { AgentServer, ServeHttpOptions } from './serve-http.js'
export type { AgentOptions } from './settings.js'
