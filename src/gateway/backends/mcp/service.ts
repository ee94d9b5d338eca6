/** An MCP server as an agent. The rest of this folder imports the SDK, so it is loaded late. */
import { withPeers } from '../../optional-peers.js'
import type { BackendHost } from '../backend.js'
import { lateService } from '../foreign/late.js'
import type { Service } from '../foreign/service.js'
import type { McpSettings } from './settings.js'

export function mcpService(settings: McpSettings, host: BackendHost): Service {
  const load = () => import('./server.js')
  const loading = withPeers('An agent of type mcp', '@modelcontextprotocol/client@2', load)
  return lateService(loading.then(({ McpServer }) => new McpServer(settings, host)))
}
