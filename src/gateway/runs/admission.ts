/** Decides whether a request becomes a run, and what is stored if it does. */
import { PaperclipError, refusal } from '../../protocol/failures.js'
import { canonicalJson } from '../../protocol/json.js'
import { MAX_CALL_DEPTH } from '../../protocol/limits.js'
import type { RequestPayload } from '../../protocol/messages.js'
import { newPaperclipId } from '../../protocol/names.js'
import { nearestHint } from '../../protocol/nearest.js'
import { startSpan } from '../../protocol/tracing.js'
import type { Agent } from '../agents/agent.js'
import { maySee, type Caller, type Origin } from './caller.js'
import { nextEntry } from './entries.js'
import { findRun, inheritance, isAttemptLive, mayCall } from './family.js'
import type { Run, RunHeader, RunKey, RunNotes, RunRequest, RunState } from './run.js'
import type { Services } from './services.js'
import { within } from '../within.js'

const MAX_SESSION_ID_LENGTH = 1024
/** Refusals make the gateway ask an agent for its contract at most this often. */
const RECHECK_MS = 1_000

export interface Started extends RunKey {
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
  notes?: RunNotes,
): Promise<Started> {
  // Joining comes first: it works when the gateway is full, or the contract has since changed.
  const existing = payload.paperclip_id && (await services.store.get(payload.paperclip_id))
  if (existing) return join(services, caller, payload, existing)
  if (services.stopping) throw refusal('overloaded', 'The gateway is stopping. Try again shortly.')
  // A child is part of a run that has been accepted.
  if (!caller.parent) services.overload.admit()

  const agent = findAgent(services, caller, payload.agent_id)
  const request = toRunRequest(services, caller, payload, origin)
  await checkInput(services, agent, payload.action, request.input)
  const header = Object.assign(await toHeader(services, caller, agent, payload), notes)
  if (caller.parent) {
    const inherited = await inheritance(services.store, caller.parent)
    const traceparent = origin.traceparent ?? inherited.traceparent
    Object.assign(request.injected, inherited, { traceparent })
  }

  const name = `run ${agent.id}/${header.action}`
  const span = startSpan(name, 'SERVER', request.injected.traceparent, { paperclip_id: header.id })
  request.injected.traceparent = span.traceparent
  const fresh = payload.paperclip_id === undefined
  const status = await create(services, header, request, fresh).finally(() => span.end())
  if (status === 'exists') return admit(services, caller, payload, origin, notes)
  services.observer.created(header)
  return { id: header.id, created_at: header.created_at, status, joined: false }
}

async function checkInput({ settings }: Services, agent: Agent, action: string, input: unknown) {
  const before = agent.current
  const refused = before?.contract.refuse(action, input)
  if (!refused) return
  // The agent may have been redeployed since, and no handshake will come to say so.
  if (!agent.settings.contract) {
    await within(settings.handshake_timeout_ms, agent.refresh(RECHECK_MS))
  }
  const failure = agent.current === before ? refused : agent.current?.contract.refuse(action, input)
  if (failure) throw new PaperclipError(failure)
}

async function toHeader(
  { store, settings, parentClocks }: Services,
  caller: Caller,
  agent: Agent,
  { paperclip_id = newPaperclipId(), action, context, meta }: RequestPayload,
): Promise<RunHeader> {
  const parent = caller.parent && (await findRun(store, caller.parent))
  const asked =
    meta?.timeout_ms ??
    agent.settings.timeout_ms ??
    agent.current?.contract.action(action)?.declared.timeout_ms
  const header: RunHeader = {
    id: paperclip_id,
    user: caller.user,
    scopes: caller.scopes,
    agent_id: agent.id,
    action,
    priority: meta?.priority ?? parent?.header.priority ?? 'normal',
    timeout_ms: asked ?? settings.timeout_ms,
    created_at: Date.now(),
    session_id: (context?.session_id as string | undefined) ?? parent?.header.session_id,
  }
  if (!caller.parent) return header

  const { id, created_at, attempt } = caller.parent
  if (!isAttemptLive(parent, attempt)) throw refusal('unauthorized', 'The calling attempt is over.')
  const depth = (parent.header.parent?.depth ?? 0) + 1
  if (depth > MAX_CALL_DEPTH) {
    const message = `Agent calls may be nested at most ${MAX_CALL_DEPTH} deep. Look for a loop.`
    throw refusal('invalid_request', message)
  }
  const left = Math.max(1, (await parentClocks.dueAt(parent)) - header.created_at)
  return {
    ...header,
    timeout_ms: Math.min(left, asked ?? left),
    parent: { id, created_at, attempt, depth },
  }
}

async function create(
  { store, settings }: Services,
  header: RunHeader,
  request: RunRequest,
  fresh: boolean,
) {
  const state: RunState = {
    status: 'queued',
    last_seq: 0,
    journal_bytes: 0,
    attempt: 1,
    agent_id: header.agent_id,
    fallbacks_used: 0,
    due_at: header.created_at + header.timeout_ms,
  }
  const deferred = () => nextEntry(header.id, state, 'queued', {})
  const maxLiveRuns = settings.max_live_runs
  const status = await store.create({ header, request, state, deferred, maxLiveRuns, fresh })
  if (status !== 'full') return status
  const message = `The gateway has its limit of ${maxLiveRuns} live runs. Try again shortly.`
  throw refusal('overloaded', message)
}

async function join(
  { store }: Services,
  caller: Caller,
  payload: RequestPayload,
  { header, state }: Run,
): Promise<Started> {
  const same =
    header.user === caller.user &&
    maySee(caller, header) &&
    header.agent_id === payload.agent_id &&
    header.action === payload.action &&
    canonicalJson((await store.request(header))?.input) === canonicalJson(payload.input ?? {})
  if (!same) {
    throw refusal(
      'conflict',
      `${header.id} belongs to a different request. Use a new paperclip_id.`,
    )
  }
  const waiting = state.status === 'queued' && state.last_seq > 0
  return {
    id: header.id,
    created_at: header.created_at,
    status: waiting ? 'deferred' : 'accepted',
    joined: true,
  }
}

function findAgent(services: Services, caller: Caller, id: string): Agent {
  const { agents } = services
  if (!mayCall(services, caller, id)) {
    const message = `Agent "${caller.parent!.agent_id}" may not call "${id}". Add it to its may_call.`
    throw refusal('forbidden', message)
  }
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
  if (caller.claims || caller.parent) delete context.user_id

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
    ...(caller.claims && { user_id: caller.user, claims: caller.claims }),
  }
  return { input, context, injected }
}
