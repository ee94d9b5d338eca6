import type { Log } from '../log.js'
import type { Agents } from './agents.js'
import type { ParentClocks } from './clock.js'
import type { Contracts } from './contracts.js'
import type { DerivedIds } from './derived-ids.js'
import type { Overload } from './overload.js'
import type { Replier } from './replies.js'
import type { Run, RunHeader } from './run.js'
import type { ScopeTokens } from './scope-tokens.js'
import type { RunSettings } from './settings.js'
import type { Store } from './store.js'

/** Is told what happens to runs, and changes nothing. */
export interface Observer {
  created(header: RunHeader): void
  handshake(agentId: string, ms: number): void
  retried(agentId: string): void
  ended(run: Pick<Run, 'header' | 'state'>): void
}

/** What the parts of the coordinator share. */
export interface Services {
  store: Store
  agents: Agents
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
