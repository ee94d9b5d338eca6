import { z } from 'zod'
import { checkKnownAgent } from '../config/known-agent.js'
import { choice, serverUrl } from '../config/values.js'

const EVENTS = ['completed', 'failed', 'cancelled', 'input_required'] as const
const MIN_KEY_BYTES = 16
const MAKE_ONE = 'Make one with: echo whsec_$(openssl rand -base64 32)'

export type WebhookEvent = (typeof EVENTS)[number]

/** Gives the key in base64. A receiver's library decodes the secret, with or without its prefix. */
const secret = z
  .string()
  .transform((text) => text.trim().replace(/^whsec_/, ''))
  .pipe(z.base64({ error: `must be whsec_ and then base64. ${MAKE_ONE}`, abort: true }))
  .refine(
    (key) => Buffer.byteLength(key, 'base64') >= MIN_KEY_BYTES,
    `must hold at least ${MIN_KEY_BYTES} bytes. ${MAKE_ONE}`,
  )

const NOT_EMPTY = 'must not be empty. Leave it out for all'

const webhook = z.strictObject({
  url: serverUrl(/^https?$/, 'an http:// or https://'),
  secret,
  events: z
    .array(choice(EVENTS), 'must be a list such as [completed, failed]')
    .min(1, NOT_EMPTY)
    .default([...EVENTS]),
  agents: z.array(z.string(), 'must be a list of agents').min(1, NOT_EMPTY).optional(),
})

export const webhooksSettings = z.record(
  z.string().regex(/^[\w.-]{1,64}$/, 'must be 1 to 64 letters, digits, "_", "." or "-"'),
  webhook,
)

export type WebhookSettings = z.output<typeof webhook>

export function checkWebhooks(
  config: { agents: object; webhooks: Record<string, WebhookSettings> },
  context: z.RefinementCtx,
): void {
  for (const [name, { agents = [] }] of Object.entries(config.webhooks)) {
    for (const [index, id] of agents.entries())
      checkKnownAgent(config.agents, id, ['webhooks', name, 'agents', index], context)
  }
}
