/** The kinds of agent: each one's settings, and the back end that they make. */
import { z } from 'zod'
import { commonSettings } from '../config/agent-settings.js'
import { headers, httpUrl, protocolVersion, text } from '../config/values.js'
import type { Backend, BackendHost } from './backend.js'
import { a2aService } from './a2a/service.js'
import { a2aSettings } from './a2a/settings.js'
import { foreignBackend } from './foreign/backend.js'
import { HttpBackend } from './http.js'
import { mcpService } from './mcp/service.js'
import { mcpSettings } from './mcp/settings.js'
import { olderBackend } from './older/index.js'
import { openaiService } from './openai/service.js'
import { openaiSettings } from './openai/settings.js'
import { openclawService } from './openclaw/service.js'
import { openclawSettings } from './openclaw/settings.js'
import { restService } from './rest/service.js'
import { restSettings } from './rest/settings.js'
import { StdioBackend } from './stdio.js'

const protocol = protocolVersion(['1.2', '1.0', 'flat']).default('1.2')

export const agentConfig = z.discriminatedUnion('type', [
  commonSettings.extend({
    type: z.literal('http'),
    url: httpUrl,
    headers: headers.optional(),
    protocol,
  }),
  commonSettings.extend({
    type: z.literal('stdio'),
    command: z.array(text, 'must be a list such as [python3, agent.py]; there is no shell').min(1),
    env: z.record(z.string(), text).optional(),
    cwd: z.string().optional(),
    protocol,
  }),
  mcpSettings,
  a2aSettings,
  openaiSettings,
  openclawSettings,
  restSettings,
])

export type AgentConfig = z.output<typeof agentConfig>

export function createBackend(config: AgentConfig, host: BackendHost): Backend {
  switch (config.type) {
    case 'a2a':
      return foreignBackend(a2aService(config, host))
    case 'http':
      return config.protocol === '1.2' ? new HttpBackend(config, host) : olderBackend(config, host)
    case 'mcp':
      return foreignBackend(mcpService(config, host))
    case 'openai':
      return foreignBackend(openaiService(config, host))
    case 'openclaw':
      return foreignBackend(openclawService(config, host))
    case 'rest':
      return foreignBackend(restService(config, host))
    case 'stdio':
      return config.protocol === '1.2' ? new StdioBackend(config, host) : olderBackend(config, host)
  }
}
