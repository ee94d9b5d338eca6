export { chatHandler } from './chat-handler.js'
export type { ApprovalOptions } from './approvals.js'
export type { ChatHandlerOptions } from './chat-handler.js'
