import { z } from 'zod'
import { actionName } from '../../../protocol/schemas.js'
import { commonSettings } from '../../config/agent-settings.js'
import { headers, httpUrl, text } from '../../config/values.js'

export const mcpSettings = commonSettings
  .extend({
    type: z.literal('mcp'),
    command: z
      .array(text, 'must be a list such as [node, server.js]; there is no shell')
      .min(1)
      .optional(),
    env: z.record(z.string(), text).optional(),
    cwd: z.string().optional(),
    url: httpUrl.optional(),
    headers: headers.optional(),
    tools: z.array(text, "must be a list of the server's tool names").min(1).optional(),
    names: z.record(z.string(), actionName).optional(),
  })
  .superRefine((settings, context) => {
    const complain = (path: string[], message: string): void =>
      context.addIssue({ code: 'custom', path, message })
    if (!settings.command && !settings.url) {
      return complain([], 'needs a command that starts the MCP server, or its url')
    }
    const misplaced = settings.command ? (['url', 'headers'] as const) : (['env', 'cwd'] as const)
    for (const key of misplaced.filter((key) => settings[key] !== undefined)) {
      complain([key], `cannot go with ${settings.command ? 'command' : 'url'}. Remove one of them`)
    }
  })

export type McpSettings = z.output<typeof mcpSettings>
