/** The configured agents, and the work that callers give them. */
import type { AgentSettings } from '../../src/gateway/agents/settings.js'
import type { AgentFacts } from '../../src/gateway/runs/machine/types.js'
import { CompiledContract } from '../../src/protocol/compiled-contract.js'
import type { Priority } from '../../src/protocol/messages.js'
import { MAX_ATTEMPTS, type Request } from '../chaos/plan.js'
import type { Random } from './random.js'

export const ANSWER_TIMEOUT_MS = 2_000
export const HANDSHAKE_TIMEOUT_MS = 1_000
/** A deadline that only a run which is stuck or starved can reach. */
export const FAR_MS = 10 * 60_000
export const RETRY = { max_attempts: MAX_ATTEMPTS, base_delay_ms: 100 }
export const PRIORITIES: Priority[] = ['high', 'normal', 'low']

function agent(id: string, kind: string, settings: Partial<AgentSettings>): [string, AgentFacts] {
  const action = { input: { type: 'object' }, output: { type: 'object', required: ['key'] } }
  const contract = new CompiledContract({
    agent_id: id,
    version: '1',
    resumable: kind === 'resumable',
    actions: { read: { ...action, idempotent: true }, charge: action },
  })
  const facts = {
    id,
    settings: { retry: RETRY, fallback: [], may_call: ['resumable', 'plain'], ...settings },
    current: { digest: id, contract },
    backendId: id,
    reattaches: kind !== 'stdio',
  }
  return [id, facts]
}

const share = (need: number) => ({ pool: 'gpu', size: 12, need })

export const AGENTS = new Map([
  agent('resumable', 'resumable', {}),
  agent('plain', 'plain', { max_concurrent_per_user: 6, fallback: ['cache', 'resumable'] }),
  agent('stdio', 'stdio', {
    max_concurrent: 4,
    max_concurrent_per_user: 2,
    fallback: ['large', 'cache'],
  }),
  agent('small', 'resumable', { max_concurrent: 4, share: share(1), fallback: ['plain'] }),
  agent('large', 'plain', { max_concurrent_per_user: 2, share: share(3) }),
])
const AGENT_IDS = [...AGENTS.keys()]

/** Half of all runs are one tenant's, which has the name of a user who is not in it. */
const OWNERS = [
  { user: 'ada', tenant: 'cy' },
  { user: 'bob', tenant: 'cy' },
  { user: 'cy' },
  { user: 'di' },
]

export interface Job {
  /** Its key is the run's id. */
  request: Request
  owner: { user: string; tenant?: string }
  priority: Priority
  timeout_ms: number
  /** Its caller cancels it this long after it is acknowledged. */
  cancel_after_ms?: number
  parent?: { id: string; attempt: number; depth: number }
  calls_child: boolean
}

export function newJob(random: Random, key: string, parent?: Job, attempt = 0): Job {
  const depth = parent ? (parent.parent?.depth ?? 0) + 1 : 0
  // An idempotent action's children must be harmless to repeat too.
  const mayCharge = parent?.request.action !== 'read'
  return {
    request: {
      // A child that needed a slot could wait for its own parent's.
      agent_id: random.pick(parent ? ['resumable', 'plain'] : AGENT_IDS),
      action: mayCharge && random.chance(0.5) ? 'charge' : 'read',
      input: {
        key,
        deltas: random.between(3, 4),
        pause_ms: random.between(0, 80),
        ask: random.chance(parent ? 0.3 : 0.1),
      },
    },
    owner: parent?.owner ?? random.pick(OWNERS),
    priority: random.pick(PRIORITIES),
    timeout_ms: random.chance(0.25) ? random.between(1, 2_500) : FAR_MS,
    cancel_after_ms: random.chance(0.08) ? random.between(0, 500) : undefined,
    parent: parent && { id: parent.request.input.key, attempt, depth },
    calls_child: depth < 2 && random.chance(0.08),
  }
}
