/** Decides whether a request becomes a run, and what is stored if it does. */
import { PaperclipError, refusal } from '../../../protocol/failures.js'
import type { FoundFile } from '../../../protocol/files.js'
import { canonicalJson } from '../../../protocol/json.js'
import { MAX_CALL_DEPTH } from '../../../protocol/limits.js'
import type { RequestPayload } from '../../../protocol/messages.js'
import { newPaperclipId } from '../../../protocol/names.js'
import { startSpan } from '../../../protocol/tracing.js'
import type { Agent } from '../../agents/agent.js'
import type { AgentRegistry } from '../../agents/registry.js'
import { SMALL_BYTES, type ByteBudget } from '../../budget/budget.js'
import { sizeOf } from '../../budget/size.js'
import { checkReferences, nameForNewRun, referencesIn } from '../../files/references.js'
import type { Overload } from '../../scheduler/overload.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { ConversationStore } from '../../stores/conversation-store.js'
import type { FileStore } from '../../stores/file-store.js'
import type { Created, NewRun, RunStore } from '../../stores/store.js'
import { within } from '../../within.js'
import { stopping } from '../../stopping.js'
import { maySee, type Caller, type Origin } from '../caller.js'
import { findRun, isAttemptLive } from '../family.js'
import { newRun, newWaitingRun } from '../machine/machine.js'
import type { Observer } from '../observer.js'
import {
  keySeedOf,
  type Run,
  type RunHeader,
  type RunKey,
  type RunNotes,
  type RunRequest,
} from '../run.js'
import type { RunSettings } from '../settings.js'
import { badPayload } from './bad-fields.js'
import { agentToCall } from './directory.js'
import { Inheritance } from './inheritance.js'
import { readRequest } from './large-reads.js'
import { startTimeOf } from './start-time.js'
import { TurnAdmission } from './turn-admission.js'
import { checkTurn } from './turn-checks.js'

const MAX_SESSION_ID_LENGTH = 1024
/** Refusals make the gateway ask an agent for its contract at most this often. */
const RECHECK_MS = 1_000

export interface Started extends RunKey, Pick<RunHeader, 'timeout_ms'> {
  status: 'accepted' | 'deferred'
  /** The run existed already, and this request only joined it. */
  joined: boolean
}

interface Parts {
  runs: RunStore
  conversations: ConversationStore
  files: FileStore
  budget: ByteBudget
  scheduler: Pick<Scheduler, 'submit' | 'nudge'>
  overload: Overload
  agents: AgentRegistry
  settings: RunSettings
  observer: Observer
}

const started = (
  { id, created_at, timeout_ms }: RunHeader,
  status: Started['status'],
  joined: boolean,
): Started => ({ id, created_at, timeout_ms, status, joined })

export class Admission {
  /** Set once the gateway has begun to stop, and takes no new runs. */
  closed = false
  readonly #parts: Parts
  readonly #inheritance: Inheritance
  readonly #turns: TurnAdmission

  constructor(parts: Parts) {
    this.#parts = parts
    this.#inheritance = new Inheritance(parts.runs)
    this.#turns = new TurnAdmission(parts)
  }

  /** Resolves once the run is stored, and rejects with a PaperclipError if it is refused. */
  async admit(
    caller: Caller,
    payload: RequestPayload,
    origin: Origin,
    notes?: RunNotes,
  ): Promise<Started> {
    const { runs, overload, agents, settings, observer } = this.#parts
    // Joining comes first: it works when the gateway is full, or the contract has since changed.
    const existing = payload.paperclip_id && (await runs.get(payload.paperclip_id))
    if (existing) return this.#join(caller, payload, existing)
    // A child is part of a run that has been accepted.
    const inLine = !caller.parent && overload.admit()
    if (inLine) await inLine
    if (this.closed) throw stopping()

    const agent = agentToCall(agents, caller, payload.agent_id)
    const request = toRunRequest(settings, caller, payload, origin)
    if (payload.meta) checkTurn(caller, payload, agent.current?.contract.action(payload.action))
    await this.#checkInput(agent, payload.action, request.input)
    const schema = agent.current?.contract.action(payload.action)?.declared.input
    const files = referencesIn(request.input, schema)
    if (files.length > 0) await checkReferences(this.#parts, caller, files, 'input')
    const rerun_of = payload.meta?.rerun_of && (await this.#runToRepeat(caller, payload))
    const header = Object.assign(await this.#toHeader(caller, agent, payload), notes)
    if (rerun_of) header.rerun_of = rerun_of
    const start_at = payload.meta?.start_at && startTimeOf(payload.meta.start_at, header.created_at)
    if (start_at) header.start_at = start_at
    if (request.context.debug === true) header.debug = true
    const bytes = sizeOf(request.input) + sizeOf(request.context)
    if (bytes > SMALL_BYTES) header.request_bytes = bytes
    if (caller.parent) {
      const inherited = await this.#inheritance.context(caller.parent)
      const traceparent = origin.traceparent ?? inherited.traceparent
      Object.assign(request.injected, inherited, { traceparent })
    }

    const name = `run ${agent.id}/${header.action}`
    const span = startSpan(name, 'SERVER', request.injected.traceparent, {
      paperclip_id: header.id,
    })
    request.injected.traceparent = span.traceparent
    const fresh = payload.paperclip_id === undefined
    const submitted = payload.meta?.conversation_id
      ? this.#turns.submit(header, request, payload.meta, (turn) =>
          this.#submit({ request, fresh, ...turn }, files),
        )
      : this.#submit({ header, request, fresh }, files)
    const status = await submitted.finally(() => span.end())
    if (status === 'exists' || status === 'moved') return this.admit(caller, payload, origin, notes)
    observer.created(header)
    return started(header, status, false)
  }

  async #checkInput(agent: Agent, action: string, input: unknown): Promise<void> {
    const before = agent.current
    const refused = before?.contract.refuse(action, input)
    if (!refused) return
    // The agent may have been redeployed since, and no handshake will come to say so.
    if (!agent.settings.contract) {
      await within(this.#parts.settings.handshake_timeout_ms, agent.refresh(RECHECK_MS))
    }
    const failure =
      agent.current === before ? refused : agent.current?.contract.refuse(action, input)
    if (failure) throw new PaperclipError(failure)
  }

  async #toHeader(
    caller: Caller,
    agent: Agent,
    { paperclip_id = newPaperclipId(), action, context, meta }: RequestPayload,
  ): Promise<RunHeader> {
    const session_id = meta?.conversation_id ?? (context?.session_id as string | undefined)
    const parent = caller.parent && (await findRun(this.#parts.runs, caller.parent))
    const asked =
      meta?.timeout_ms ??
      agent.settings.timeout_ms ??
      agent.current?.contract.action(action)?.declared.timeout_ms
    const header: RunHeader = {
      id: paperclip_id,
      user: caller.user,
      tenant: caller.tenant,
      scopes: caller.scopes,
      agent_id: agent.id,
      action,
      priority: meta?.priority ?? parent?.header.priority ?? 'normal',
      timeout_ms: asked ?? this.#parts.settings.timeout_ms,
      created_at: Date.now(),
      session_id: session_id ?? parent?.header.session_id,
    }
    if (!caller.parent) return header

    const { id, created_at, attempt } = caller.parent
    if (!isAttemptLive(parent, attempt))
      throw refusal('unauthorized', 'The calling attempt is over.')
    const depth = (parent.header.parent?.depth ?? 0) + 1
    if (depth > MAX_CALL_DEPTH) {
      const message = `Agent calls may be nested at most ${MAX_CALL_DEPTH} deep. Look for a loop.`
      throw refusal('invalid_request', message)
    }
    const left = Math.max(1, (await this.#inheritance.deadline(parent)) - header.created_at)
    const timeout_ms = Math.min(left, asked ?? left)
    const durable = parent.state.sent!.durable && true
    return { ...header, timeout_ms, parent: { id, created_at, attempt, depth, durable } }
  }

  async #submit(
    run: Omit<NewRun, 'state' | 'deferred' | 'maxLiveRuns'>,
    files: readonly FoundFile[],
  ): Promise<Exclude<Created, 'full'>> {
    const { header, request, fresh, turn } = run
    const parked = header.start_at ? true : run.parked
    if (files.length > 0 || header.rerun_of) await nameForNewRun(this.#parts, run, files)
    const maxLiveRuns = this.#parts.settings.max_live_runs
    const deferred = () => newWaitingRun(header, parked)
    const status = await this.#parts.scheduler.submit({
      header,
      request,
      state: newRun(header),
      deferred,
      maxLiveRuns,
      fresh,
      turn,
      parked,
    })
    if (status !== 'full') return status
    const message = `The gateway has its limit of ${maxLiveRuns} live runs. Try again shortly.`
    throw refusal('overloaded', message)
  }

  async #runToRepeat(caller: Caller, payload: RequestPayload): Promise<RunHeader['rerun_of']> {
    const id = payload.meta!.rerun_of!
    const run = await this.#parts.runs.get(id)
    if (!run || !maySee(caller, run.header)) {
      throw refusal('unknown_run', `There is no run ${id} to rerun. It may be past retention.`)
    }
    if (!(await this.#isSameRequest(caller, payload, run.header))) {
      const message = `A rerun must have the same user, agent, action and input as ${id}. Leave out rerun_of to start afresh.`
      throw refusal('conflict', message)
    }
    const { status } = run.state
    if (status !== 'failed' && status !== 'cancelled') {
      throw refusal('conflict', `${id} is ${status}. Only a failed or cancelled run can be rerun.`)
    }
    return { id, created_at: run.header.created_at, key_seed: keySeedOf(run.header) }
  }

  async #isSameRequest(
    caller: Caller,
    payload: RequestPayload,
    header: RunHeader,
  ): Promise<boolean> {
    return (
      header.user === caller.user &&
      maySee(caller, header) &&
      header.agent_id === payload.agent_id &&
      header.action === payload.action &&
      canonicalJson((await readRequest(this.#parts, header, 'joins'))?.input) ===
        canonicalJson(payload.input ?? {})
    )
  }

  async #join(caller: Caller, payload: RequestPayload, { header, state }: Run): Promise<Started> {
    if (!(await this.#isSameRequest(caller, payload, header))) {
      const message = `${header.id} belongs to a different request. Use a new paperclip_id.`
      throw refusal('conflict', message)
    }
    const waiting = state.status === 'queued' && state.last_seq > 0
    return started(header, waiting ? 'deferred' : 'accepted', true)
  }
}

function toRunRequest(
  settings: RunSettings,
  caller: Caller,
  { input = {}, context: given = {}, meta }: RequestPayload,
  origin: Origin,
): RunRequest {
  const { request_ip, user_agent, scope_token, traceparent, gateway_url, claims, ...context } =
    given
  if (!settings.debug) delete context.debug
  if (caller.claims || caller.parent) delete context.user_id
  if (meta?.conversation_id) context.session_id = meta.conversation_id

  const session = context.session_id
  if (
    session !== undefined &&
    (typeof session !== 'string' || session.length > MAX_SESSION_ID_LENGTH)
  ) {
    const message = `must be a string of at most ${MAX_SESSION_ID_LENGTH} characters`
    throw badPayload('/context/session_id', message)
  }
  const injected = {
    ...origin,
    ...(caller.claims && { user_id: caller.user, claims: caller.claims }),
  }
  return { input, context, injected }
}
