export { chatHandler } from './chat-handler.js'
export type { ChatHandlerOptions } from './chat-handler.js'
