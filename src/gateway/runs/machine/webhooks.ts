/** The rule for telling the configured receivers of an ending or a question. */
import type { WebhookEvent } from '../../webhooks/settings.js'
import { webhookKey, type WebhookMessage } from '../../stores/webhook-store.js'
import { responseText, summaryOf } from '../views.js'
import type { Builder } from './builder.js'

const TRIED_MS = 24 * 60 * 60_000

/** Follows the event that has just been written, and the change of status that goes with it. */
export function sendWebhooks(next: Builder, event: WebhookEvent): void {
  const { header, run: state, now } = next
  const receivers = !header.parent && next.world.webhooks?.receiversOf(header.agent_id, event)
  if (!receivers) return
  const run = { header, state }
  const body = {
    user: header.user,
    type: `run.${event}`,
    timestamp: new Date(now).toISOString(),
    summary: JSON.stringify(summaryOf(run)),
    response: event === 'input_required' ? undefined : responseText(run, next.events.at(-1)!),
  }
  const messages = receivers.map((receiver): WebhookMessage => {
    const key = webhookKey(header, state.last_seq, receiver)
    return { key, kind: 'webhook', body: { ...body, receiver }, until: now + TRIED_MS }
  })
  next.outbox = [...next.outbox, ...messages]
}
