/** Decides whether a request becomes a run, and what is stored if it does. */
import { PaperclipError, refusal } from '../../protocol/failures.js'
import { canonicalJson } from '../../protocol/json.js'
import type { RequestPayload } from '../../protocol/messages.js'
import { newPaperclipId } from '../../protocol/names.js'
import { nearestHint } from '../../protocol/nearest.js'
import type { Agent } from './agent.js'
import type { Caller, Origin } from './caller.js'
import { nextEntry } from './journal.js'
import type { Run, RunHeader, RunRequest, RunState } from './run.js'
import type { Services } from './services.js'
import { continueTrace } from './tracing.js'
import { within } from './within.js'

const MAX_SESSION_ID_LENGTH = 1024
/** Refusals make the gateway ask an agent for its contract at most this often. */
const RECHECK_MS = 1_000

export interface Started {
  id: string
  status: 'accepted' | 'deferred'
  /** The run existed already, and this request only joined it. */
  joined: boolean
}

/** Resolves once the run is stored, and rejects with a PaperclipError if it is refused. */
export async function admit(
  services: Services,
  caller: Caller,
  payload: RequestPayload,
  origin: Origin,
): Promise<Started> {
  const { store, settings } = services
  // Joining comes first: it works when the gateway is full, or the contract has since changed.
  const existing = payload.paperclip_id && (await store.get(payload.paperclip_id))
  if (existing) return join(services, caller, payload, existing)

  const agent = findAgent(services, caller, payload.agent_id)
  const request = toRunRequest(services, caller, payload, origin)
  if (agent.current?.contract.refuse(payload.action, request.input)) {
    // The agent may have been redeployed since, and no handshake will come to say so.
    if (!agent.settings.contract) {
      await within(settings.handshake_timeout_ms, agent.refresh(RECHECK_MS))
    }
    const failure = agent.current.contract.refuse(payload.action, request.input)
    if (failure) throw new PaperclipError(failure)
  }

  const header: RunHeader = {
    id: payload.paperclip_id ?? newPaperclipId(),
    user: caller.user,
    scopes: caller.scopes,
    agent_id: agent.id,
    action: payload.action,
    priority: payload.meta?.priority ?? 'normal',
    timeout_ms:
      payload.meta?.timeout_ms ??
      agent.settings.timeout_ms ??
      agent.current?.contract.action(payload.action)?.declared.timeout_ms ??
      settings.timeout_ms,
    created_at: Date.now(),
    session_id: request.context.session_id as string | undefined,
  }
  const state: RunState = {
    status: 'queued',
    last_seq: 0,
    journal_bytes: 0,
    attempt: 1,
    agent_id: agent.id,
    fallbacks_used: 0,
    due_at: header.created_at + header.timeout_ms,
  }
  const deferred = () => nextEntry(header.id, state, 'queued', {})
  const maxLiveRuns = settings.max_live_runs
  const status = await store.create({ header, request, state, deferred, maxLiveRuns })

  if (status === 'exists') return admit(services, caller, payload, origin)
  if (status === 'full') {
    const message = `The gateway has its limit of ${maxLiveRuns} live runs. Try again shortly.`
    throw refusal('overloaded', message)
  }
  services.observer.created(header)
  return { id: header.id, status, joined: false }
}

async function join(
  { store }: Services,
  caller: Caller,
  payload: RequestPayload,
  { header, state }: Run,
): Promise<Started> {
  const same =
    header.user === caller.user &&
    header.agent_id === payload.agent_id &&
    header.action === payload.action &&
    canonicalJson((await store.request(header.id))?.input) === canonicalJson(payload.input ?? {})
  if (!same) {
    throw refusal(
      'conflict',
      `${header.id} belongs to a different request. Use a new paperclip_id.`,
    )
  }
  const waiting = state.status === 'queued' && state.last_seq > 0
  return { id: header.id, status: waiting ? 'deferred' : 'accepted', joined: true }
}

function findAgent({ agents }: Services, caller: Caller, id: string): Agent {
  const agent = agents.all.get(id)
  if (!agent) {
    const hint = nearestHint(id, agents.all.keys())
    throw refusal('tool_unavailable', `There is no agent "${id}"${hint}.`)
  }
  const scope = agent.settings.requires_scope
  if (scope !== undefined && !caller.scopes.includes(scope)) {
    throw refusal('forbidden', `Agent "${id}" needs a token with the scope "${scope}".`)
  }
  return agent
}

function toRunRequest(
  { settings }: Services,
  caller: Caller,
  { input = {}, context: given = {} }: RequestPayload,
  origin: Origin,
): RunRequest {
  const { request_ip, user_agent, scope_token, traceparent, gateway_url, claims, ...context } =
    given
  if (!settings.debug) delete context.debug
  if (caller.claims) delete context.user_id

  const session = context.session_id
  if (
    session !== undefined &&
    (typeof session !== 'string' || session.length > MAX_SESSION_ID_LENGTH)
  ) {
    const message = `must be a string of at most ${MAX_SESSION_ID_LENGTH} characters`
    throw refusal('invalid_request', `payload/context/session_id ${message}.`, {
      details: [{ path: '/context/session_id', message }],
    })
  }
  const injected = {
    ...origin,
    traceparent: continueTrace(origin.traceparent),
    ...(caller.claims && { user_id: caller.user, claims: caller.claims }),
  }
  return { input, context, injected }
}
