import { withPeers } from '../../optional-peers.js'
import type { OpenEdge } from '../edge.js'

export const loadAgUi = () =>
  withPeers('The ag-ui bridge', '@ag-ui/core@1 @ag-ui/encoder@1', () => import('./route.js'))

export const openAgUi: OpenEdge = async ({ config }) => {
  if (!config.bridges.includes('ag-ui')) return undefined
  const { route } = await loadAgUi()
  return { routes: [route] }
}
