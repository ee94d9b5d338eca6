/** What may follow what within one attempt. */

export const ENDINGS = ['completed', 'failed', 'cancelled'] as const
export const RUN_STATUSES = [
  'queued',
  'running',
  'input_required',
  'completed',
  'failed',
  'cancelled',
] as const
export type Ending = (typeof ENDINGS)[number]

export function isEnding(name: string): name is Ending {
  return name === 'completed' || name === 'failed' || name === 'cancelled'
}

const GATEWAY_EVENTS = new Set(['queued', 'answered', 'retrying', 'cancelled'])
const AGENT_EVENTS = new Set([
  'started',
  'progress',
  'delta',
  'input_required',
  'completed',
  'failed',
  'paperclip_question_closed',
  'paperclip_tool',
  'paperclip_usage',
  'paperclip_draft',
])
const DURABLE_EVENTS = new Set(['paperclip_step', 'paperclip_park'])

/** Whether the protocol keeps this event name for itself, so that no contract may declare it. */
export function isReservedEvent(name: string): boolean {
  return GATEWAY_EVENTS.has(name) || AGENT_EVENTS.has(name) || name.startsWith('paperclip_')
}

/** How far an attempt has come. In `asking`, a question is open. */
export type Phase = 'sent' | 'accepted' | 'started' | 'asking' | 'ended'

export const isBeforeStart = (phase: Phase): boolean => phase === 'sent' || phase === 'accepted'

export type FlowVerdict = { phase: Phase; violation?: undefined } | { violation: string }

/** Judges an agent's handshake. One that deferred may later say that it has accepted. */
export function afterHandshake(phase: Phase, deferred: boolean): FlowVerdict {
  if (phase === 'sent' || (phase === 'accepted' && deferred)) return { phase: 'accepted' }
  return { violation: 'sent a second handshake' }
}

/** Judges the place of an agent's event. Its payload is judged by the contract. */
export function afterEvent(phase: Phase, event: string, durable = false): FlowVerdict {
  if (phase === 'sent') return { violation: `sent "${event}" before its handshake` }
  if (phase === 'ended') return { violation: `sent "${event}" after its last event` }
  if (DURABLE_EVENTS.has(event)) {
    if (!durable) return { violation: `sent "${event}", though its action is not durable` }
  } else if (isReservedEvent(event) && !AGENT_EVENTS.has(event)) {
    return { violation: `sent "${event}", which only the gateway may write` }
  }
  if (event === 'failed') return { phase: 'ended' }
  if (event === 'started') {
    return phase === 'accepted' ? { phase: 'started' } : { violation: 'sent "started" twice' }
  }
  if (phase === 'accepted') return { violation: `sent "${event}" before "started"` }
  if (event === 'completed' || event === 'paperclip_park') return { phase: 'ended' }
  if (event !== 'input_required') return { phase }
  return phase === 'asking'
    ? { violation: 'asked a question while another was open' }
    : { phase: 'asking' }
}
