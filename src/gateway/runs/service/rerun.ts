/** Makes the request that repeats a stored run. Admission then judges it as it does any other. */
import { refusal } from '../../../protocol/failures.js'
import type { JsonObject, RequestPayload } from '../../../protocol/messages.js'
import type { Caller, Origin } from '../caller.js'
import type { RunHeader, RunRequest } from '../run.js'

export function rerunRequestOf(
  asker: Caller,
  header: RunHeader,
  { input, context, injected }: RunRequest,
  now: Origin,
): { caller: Caller; payload: RequestPayload; origin: Origin } {
  const { id, user, tenant, scopes, agent_id, action, priority, timeout_ms, parent, turn } = header
  if (parent) {
    const message = `${id} is a child run, so nobody would get its result. Rerun its parent, ${parent.id}.`
    throw refusal('conflict', message)
  }
  const meta = { rerun_of: id, priority, timeout_ms, conversation_id: turn?.conversation_id }
  const payload = { agent_id, action, input, context, meta }
  // The run's own user may have lost a right since, so today's login counts.
  if (!asker.admin) return { caller: asker, payload, origin: now }

  // Nothing of the admin's reaches the run, not even an address that an agent might trust.
  const { claims, request_ip, user_agent } = injected as Origin & { claims?: JsonObject }
  return {
    caller: { user, tenant, scopes, claims, admin: false },
    payload,
    origin: { ...now, request_ip, user_agent },
  }
}
