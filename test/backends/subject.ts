/** What the behaviour suite needs of a kind of agent. Each file in subjects/ gives one or more. */

/**
 * `succeed`: completes. `stream`: sends at least two `delta` or `progress` events, and completes.
 * `fail`: reports a failure that is not retried. `hang`: works until it is stopped.
 * `break`: loses its connection or process in the middle of the work.
 */
export type Behaviour = 'succeed' | 'stream' | 'fail' | 'hang' | 'break'

export interface Subject {
  name: string
  /** Why the whole subject is skipped, such as a missing program. */
  missing?: string
  /** The behaviours that it cannot show, each with its reason. */
  cannot?: Partial<Record<Behaviour | 'refuse input', string>>
  /** Starts the agent for one test, and stops it when the test ends. */
  start(): Promise<Running>
}

export interface Running {
  /** Its entry under `agents`. */
  config: Record<string, unknown>
  /** An entry of the same kind, for an agent that is not there. */
  absent: Record<string, unknown>
  request(behaviour: Behaviour): { action: string; input: object }
  /** A request whose input breaks the contract. */
  invalid?: { action: string; input: object }
  /** How many times the agent itself has begun work, and how many of those it has seen stopped. */
  counts(): { begun: number; stopped: number }
}

/** For a subject to put where callers must never see it, such as in a raw error body. */
export const SECRET = 'hunter2-internal'
