import type { AgentRequestPayload } from '../../../protocol/messages.js'
import type { State } from '../machine/types.js'
import type { RunRequest } from '../run.js'

/** What is new each time that a request is sent. */
interface FreshContext {
  scope_token: string
  gateway_url: unknown
  traceparent: string
}

/** The request as an agent gets it, with the time that is left. */
export function agentRequest(
  { header, run }: State,
  { input, context, injected }: RunRequest,
  fresh: FreshContext,
  reattach: boolean,
  durable?: AgentRequestPayload['durable'],
): AgentRequestPayload {
  const request: AgentRequestPayload = {
    agent_id: run.agent_id,
    action: header.action,
    input,
    context: { ...context, ...injected, ...fresh },
    durable,
    paperclip_id: header.id,
    attempt: run.attempt,
    meta: {
      timeout_ms: Math.max(1, run.due_at - Date.now()),
      ...(header.priority !== 'normal' && { priority: header.priority }),
    },
  }
  if (!reattach) return request
  return { ...request, resume_after: run.sent!.agent_seq, epoch: run.sent!.reattached }
}
