import { z } from 'zod'
import { DEFAULT_MAX_MESSAGE_BYTES, MAX_JOURNAL_BYTES } from '../../protocol/limits.js'
import { nearestHint } from '../../protocol/nearest.js'
import { agentId } from '../../protocol/schemas.js'
import { agentConfig, type AgentConfig } from '../backends/index.js'
import { filesSettings } from '../edges/files/settings.js'
import { mqttSettings } from '../edges/mqtt/settings.js'
import { teamsSettings } from '../edges/teams/settings.js'
import { uploadsSettings } from '../files/settings.js'
import { CACHE } from '../agents/settings.js'
import { checkScheduledAgents, schedules } from '../schedules/settings.js'
import { storeConfig } from '../stores/index.js'
import { checkWebhooks, webhooksSettings } from '../webhooks/settings.js'
import { authSettings } from './auth-settings.js'
import { callCycle } from './call-cycles.js'
import { checkResources, resources } from './resources.js'
import { choice, duration, flag, httpUrl, MAX_TIMER_MS, section, whole } from './values.js'

const origin = z
  .string()
  .refine((value) => !value.includes('*'), {
    error: 'must not be or hold "*": list each origin, such as https://app.example.com',
    abort: true,
  })
  .pipe(httpUrl)
  .refine((url) => new URL(url).pathname === '/', 'must be an origin, with no path')
  .transform((url) => new URL(url).origin)

const baseUrl = httpUrl.transform((url) => url.replace(/\/+$/, ''))

const server = z.strictObject({
  host: z.string().min(1).default('127.0.0.1'),
  port: whole(0, 65535).default(8000),
  cors: z.array(origin, 'must be a list of origins, and "*" is not allowed').default([]),
  trust_proxy: flag.default(false),
  heartbeat_ms: duration.default(15_000),
  public_url: baseUrl.optional(),
  internal_url: baseUrl.optional(),
  metrics_token: z.string().min(1).optional(),
})

const paperclip = z.strictObject({
  timeout_ms: duration.default(30_000),
  handshake_timeout_ms: duration.default(500),
  log_level: choice(['trace', 'debug', 'info', 'warn', 'warning', 'error', 'fatal', 'silent'])
    .transform((level) => (level === 'warning' ? 'warn' : level))
    .default('info'),
  answer_timeout_ms: whole(1, MAX_TIMER_MS).default(86_400_000),
  shutdown_grace_ms: whole(0, MAX_TIMER_MS).default(10_000),
  debug: flag.default(false),
  max_message_bytes: whole(1, MAX_JOURNAL_BYTES).default(DEFAULT_MAX_MESSAGE_BYTES),
  max_live_runs: whole(1).default(10_000),
  max_bytes_in_flight: whole(1).optional(),
  retention_ms: whole(0).default(604_800_000),
  conversation_retention_ms: whole(0).optional(),
  cleanup_interval_ms: duration.default(30_000),
})

const agents = z.record(agentId, agentConfig).superRefine(checkReferences)

export const configSchema = z
  .strictObject({
    server: section(server).prefault({}),
    paperclip: section(paperclip).prefault({}),
    store: section(storeConfig).prefault({}),
    uploads: section(uploadsSettings).prefault({}),
    auth: authSettings.optional(),
    files: filesSettings.optional(),
    mqtt: mqttSettings.optional(),
    teams: teamsSettings.optional(),
    bridges: z
      .array(choice(['mcp', 'a2a', 'ag-ui']), 'must be a list such as [mcp, a2a]')
      .default([]),
    resources: section(resources).prefault({}),
    agents: section(agents).prefault({}),
    schedules: section(schedules).prefault({}),
    webhooks: section(webhooksSettings).prefault({}),
  })
  .superRefine(checkResources)
  .superRefine(checkScheduledAgents)
  .superRefine(checkWebhooks)

/** The contents of paperclip.yaml. docs/reference/configuration.md describes every key. */
export type GatewayConfig = z.input<typeof configSchema>
export type Config = z.output<typeof configSchema>

function checkReferences(all: Record<string, AgentConfig>, context: z.RefinementCtx): void {
  const ids = Object.keys(all)
  const complain = (path: (string | number)[], message: string): void =>
    context.addIssue({ code: 'custom', path, message })
  if (ids.includes(CACHE)) complain([CACHE], 'is the name of the cache; choose another')

  for (const [id, agent] of Object.entries(all)) {
    const { fallback, may_call, max_concurrent } = agent
    const oneAtATime = agent.type === 'stdio' && agent.protocol !== '1.2'
    const cycle = (oneAtATime || max_concurrent !== undefined) && callCycle(all, id)
    if (cycle) {
      const risk = `which would deadlock once ${id} is full`
      const advice = oneAtATime
        ? 'Break the cycle: an older agent on stdio takes one run at a time'
        : `Break the cycle, or remove max_concurrent from ${id}`
      complain([id, 'may_call'], `makes the cycle ${cycle}, ${risk}. ${advice}`)
    }
    const lists = [
      ['fallback', fallback, [...ids.filter((other) => other !== id), CACHE]],
      ['may_call', may_call, ids],
    ] as const
    for (const [key, names, allowed] of lists) {
      for (const [index, name] of names.entries()) {
        if (allowed.includes(name)) continue
        const what = name === id ? 'the agent itself' : `not an agent${nearestHint(name, allowed)}`
        complain([id, key, index], `names "${name}", which is ${what}`)
      }
    }
  }
}
