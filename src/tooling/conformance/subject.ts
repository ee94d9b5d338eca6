/** The agent under test, and the requests that are made of it. */
import { randomBytes } from 'node:crypto'
import { ScopeTokens } from '../../gateway/runs/scope-tokens.js'
import type { CompiledAction, CompiledContract } from '../../protocol/compiled-contract.js'
import { AGENT_SILENCE_MS } from '../../protocol/limits.js'
import {
  envelope,
  type AgentRequestPayload,
  type JsonObject,
  type Question,
} from '../../protocol/messages.js'
import { newPaperclipId } from '../../protocol/names.js'
import { WrongCall } from '../wrong-call.js'
import { StepLog } from './step-log.js'
import type { Request, Wire } from './wire.js'

export const DEFAULT_TIMEOUT_MS = 30_000
/** `stopMs`: the protocol sets no time in which to stop, so this is a generous one. */
const LIMITS = { stopMs: 2_000, silenceMs: AGENT_SILENCE_MS }

export interface Settings {
  action: string
  input: JsonObject
  context?: JsonObject
  scopeSecret?: string
  handshakeMs: number
  timeoutMs?: number
  /** Gives the answer to a run's question, counted from 0, or throws a WrongCall. */
  answer(this: void, question: Question, index: number): unknown
  signal?: AbortSignal
  limits?: Partial<typeof LIMITS>
}

type Addressee = Pick<AgentRequestPayload, 'paperclip_id' | 'agent_id' | 'action' | 'attempt'>

export type Subject = Awaited<ReturnType<typeof createSubject>>

/** Throws a WrongCall if the contract refuses the action or its input. */
export async function createSubject(
  wire: Wire,
  contract: CompiledContract,
  gateway_url: string,
  settings: Settings,
) {
  const refused = contract.refuse(settings.action, settings.input)
  if (refused) throw new WrongCall(refused.error)
  const action: CompiledAction = contract.action(settings.action)!
  const timeoutMs = settings.timeoutMs ?? action.declared.timeout_ms ?? DEFAULT_TIMEOUT_MS
  const durable = action.declared.durable === true
  // The key need not outlast this process.
  const tokens = await ScopeTokens.open({ set: async (_name, value) => value })

  function token(to: Addressee, secret = settings.scopeSecret): string {
    const { paperclip_id, agent_id, action, attempt } = to
    return tokens.sign({ paperclip_id, user_id: 'local', agent_id, action, attempt }, secret)
  }

  /** A new run's request, as a gateway writes it. */
  function request(changes: Partial<AgentRequestPayload> = {}, secret?: string): Request {
    const payload = {
      agent_id: contract.json.agent_id,
      action: settings.action,
      input: settings.input,
      paperclip_id: newPaperclipId(),
      attempt: 1,
      meta: { timeout_ms: timeoutMs },
      durable: durable && !changes.action ? new StepLog().inRequest() : undefined,
      ...changes,
    }
    const context = {
      ...settings.context,
      request_ip: '127.0.0.1',
      user_agent: 'paperclip conformance',
      traceparent: `00-${randomBytes(16).toString('hex')}-${randomBytes(8).toString('hex')}-00`,
      gateway_url,
      scope_token: token(payload, secret),
    }
    return envelope('request', { ...payload, context })
  }

  const resumable = wire.reattaches && contract.json.resumable === true
  const limits = { ...LIMITS, ...settings.limits }
  return {
    ...settings,
    wire,
    contract,
    action,
    timeoutMs,
    resumable,
    durable,
    limits,
    token,
    request,
  }
}
