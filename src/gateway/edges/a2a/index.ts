import { withPeers } from '../../optional-peers.js'
import type { OpenEdge } from '../edge.js'

export const loadA2a = () =>
  withPeers('The a2a bridge', '@a2a-js/sdk@1', () => import('./routes.js'))

export const openA2a: OpenEdge = async ({ config }) => {
  if (!config.bridges.includes('a2a')) return undefined
  const { routes } = await loadA2a()
  return { routes }
}
