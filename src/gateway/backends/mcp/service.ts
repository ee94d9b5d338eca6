/** An MCP server as an agent. The rest of this folder imports the SDK, so it is loaded late. */
import { withPeers } from '../../optional-peers.js'
import type { BackendHost } from '../../runs/backend.js'
import type { Service } from '../foreign/service.js'
import type { McpSettings } from './settings.js'

export function mcpService(settings: McpSettings, host: BackendHost): Service {
  const server = withPeers(
    'An agent of type mcp',
    '@modelcontextprotocol/client@2',
    () => import('./server.js'),
  ).then(({ McpServer }) => new McpServer(settings, host))
  // `vet` reports it.
  server.catch(() => {})

  return {
    vet: async () => (await server).vet(),
    ready: async () => (await server).ready(),
    describe: async () => (await server).describe(),
    perform: async (job) => (await server).perform(job),
    close: () =>
      server.then(
        (loaded) => loaded.close(),
        () => {},
      ),
  }
}
