import type { CompiledContract } from '../../protocol/compiled-contract.js'

export interface RetrySettings {
  max_attempts: number
  base_delay_ms: number
}

export type ErrorMap = Record<string, { code: string; message?: string; retryable?: boolean }>

/** What each attempt of an agent takes of a pool that other agents use too. */
export interface Share {
  pool: string
  size: number
  need: number
}

/** The settings that every agent has, whatever its back end. */
export interface AgentSettings {
  /** Present if the configuration gives the contract, so that the agent is not asked. */
  contract?: CompiledContract
  max_concurrent?: number
  max_concurrent_per_user?: number
  share?: Share
  retry: RetrySettings & { outage_ms: number }
  fallback: string[]
  may_call: string[]
  history_turns: number
  idempotent?: boolean
  timeout_ms?: number
  handshake_timeout_ms?: number
  scope_secret?: string
  requires_scope?: string
  error_map?: ErrorMap
  /** While it has no contract, it gets the calls that name only an action which no contract has. */
  catch_all?: boolean
}

/** The name that stands for the cache in a list of fallbacks. */
export const CACHE = 'cache'

/** The agent's setting wins over its contract. */
export const isIdempotent = (
  settings: AgentSettings,
  contract: CompiledContract | undefined,
  action: string,
): boolean => settings.idempotent ?? contract?.action(action)?.declared.idempotent ?? false
