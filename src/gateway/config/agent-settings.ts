import { z } from 'zod'
import { isObject } from '../../protocol/json.js'
import type { AgentContract } from '../../protocol/messages.js'
import { agentId } from '../../protocol/schemas.js'
import { duration, flag, section, whole } from './values.js'

/** The keys that every agent takes, whatever its `type`. */
export const commonSettings = z.strictObject({
  contract: z
    .custom<string | AgentContract>(
      (value) => typeof value === 'string' || isObject(value),
      'must be the path of a JSON or YAML file',
    )
    .optional(),
  max_concurrent: whole(1).optional(),
  max_concurrent_per_user: whole(1).optional(),
  memory_per_agent_mb: whole(1).optional(),
  resource: z.string().min(1).optional(),
  retry: section(
    z.strictObject({
      max_attempts: whole(1).default(3),
      base_delay_ms: whole(0).default(200),
      outage_ms: whole(0).default(3_600_000),
    }),
  ).prefault({}),
  fallback: z.array(agentId).default([]),
  may_call: z.array(agentId).default([]),
  history_turns: whole(0).default(100),
  idempotent: flag.optional(),
  timeout_ms: duration.optional(),
  handshake_timeout_ms: duration.optional(),
  scope_secret: z.string().min(1).optional(),
  requires_scope: z.string().min(1).optional(),
  error_map: z
    .record(
      z.string(),
      z.strictObject({
        code: z.string().min(1),
        message: z.string().optional(),
        retryable: flag.optional(),
      }),
    )
    .optional(),
})
