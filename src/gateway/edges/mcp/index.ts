import { withPeers } from '../../optional-peers.js'
import type { OpenEdge } from '../edge.js'

export const loadMcp = () =>
  withPeers('The mcp bridge', '@modelcontextprotocol/server@2', () => import('./routes.js'))

export const openMcp: OpenEdge = async ({ config, log }) => {
  if (!config.bridges.includes('mcp')) return undefined
  const { mcpRoutes } = await loadMcp()
  return { routes: mcpRoutes(log) }
}
