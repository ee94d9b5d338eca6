export { webSocket } from './transport.js'
