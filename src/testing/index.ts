export { runAction } from './run-action.js'
export { scriptedClient } from './scripted-client.js'
export type { ActionOutcome, RunActionOptions } from './run-action.js'
