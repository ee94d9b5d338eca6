export { createChatTransport } from './transport.js'
export type { RunDataParts } from './reply.js'
export type { ChatTransportOptions, PaperclipChatTransport } from './transport.js'
