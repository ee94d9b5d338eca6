import type { Log } from '../log.js'
import type { AgentRegistry } from '../agents/registry.js'
import type { ParentClocks } from './clock.js'
import type { Contracts } from '../agents/contracts.js'
import type { DerivedIds } from './derived-ids.js'
import type { Overload } from '../scheduler/overload.js'
import type { Replier } from './replies.js'
import type { Run, RunHeader } from './run.js'
import type { ScopeTokens } from './scope-tokens.js'
import type { RunSettings } from '../agents/settings.js'
import type { Store } from '../stores/wide-store.js'

/** Is told what happens to runs, and changes nothing. */
export interface Observer {
  created(header: RunHeader): void
  handshake(agentId: string, ms: number): void
  retried(agentId: string): void
  ended(run: Pick<Run, 'header' | 'state'>): void
}

/** What the parts of the run service share. */
export interface Services {
  store: Store
  agents: AgentRegistry
  contracts: Contracts
  tokens: ScopeTokens
  ids: DerivedIds
  parentClocks: ParentClocks
  overload: Overload
  settings: RunSettings
  log: Log
  observer: Observer
  /** By the name of their edge. */
  repliers: Map<string, Replier>
  /** Set once the gateway has begun to stop, and takes no new runs. */
  stopping?: boolean
  /** Where agents reach this gateway, once that is known. */
  gatewayUrl(): string | undefined
}
