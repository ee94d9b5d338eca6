export { createGateway } from './gateway.js'
export type { Gateway, GatewayOptions } from './gateway.js'
export type { Claims } from './auth/claims.js'
export type { GatewayConfig } from './config/schema.js'
