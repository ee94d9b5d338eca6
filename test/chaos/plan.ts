/** The work and the faults of a chaos run. The seed fixes both; only their timing varies. */
import { createHash } from 'node:crypto'

export const AGENTS = ['resumable', 'plain', 'stdio']
export const MAX_ATTEMPTS = 6

export interface Request {
  agent_id: string
  /** `read` is idempotent, and `charge` is not. */
  action: 'read' | 'charge'
  input: {
    key: string
    deltas: number
    pause_ms: number
    ask?: boolean
    child?: Request
    file?: object
  }
}

export interface Job {
  request: { agent_id: string; action: string; input: { key: string } }
  /** Whether the request itself streams, or is sent with `respond-async` and then watched. */
  streams: boolean
  /** The caller cancels on seeing this many events. */
  cancelAt?: number
  /** The caller first uploads a file of this size, for the input. */
  uploadBytes?: number
  /** The caller takes this long over each question, and never gives the same answer twice. */
  thinksMs?: number
}

export interface Round {
  /** One run on each agent, held at a question until the fault is over. No fault misses them. */
  held: Job[]
  jobs: Job[]
  fault: string
  /** The fault strikes once the callers of `jobs` have seen this many events. */
  strikeAt: number
  /** From 0 to 1, for a fault that has several targets to choose from. */
  pick: number
}

export interface Amounts {
  seed: number
  /** At least this many, child runs aside. */
  runs: number
  /** How often each fault strikes, by its name. */
  faults: Record<string, number>
}

export const answerFor = (key: string) => `answer-to-${key} `

/** What agent.js streams for an input. */
export function wholeText({ key, deltas, ask }: Request['input']): string {
  const parts = Array.from({ length: deltas }, (_, index) => `${index + 1} `)
  return parts.toSpliced(2, 0, ask ? answerFor(key) : '').join('')
}

export function dice(seed: number) {
  let draws = 0
  const random = () =>
    createHash('sha256').update(`${seed}:${draws++}`).digest().readUInt32BE() / 2 ** 32
  const between = (low: number, high: number) => low + Math.floor(random() * (high - low + 1))
  return { random, between }
}

/** Each fault as often as it strikes, in a random order. */
export const shuffled = (faults: Amounts['faults'], random: () => number): string[] =>
  Object.entries(faults)
    .flatMap(([fault, times]) => Array.from({ length: times }, () => ({ fault, at: random() })))
    .sort((a, b) => a.at - b.at)
    .map(({ fault }) => fault)

export function plan({ seed, runs, faults }: Amounts): Round[] {
  const { random, between } = dice(seed)
  const request = (key: string, mayCharge = true): Request => ({
    agent_id: random() < 0.5 ? 'resumable' : AGENTS[between(1, 2)],
    action: mayCharge && random() < 0.5 ? 'charge' : 'read',
    input: { key, deltas: between(3, 12), pause_ms: between(0, 30) },
  })
  function job(key: string): Job {
    const made = request(key)
    made.input.ask = random() < 0.1
    // An idempotent action's children must be harmless to repeat too.
    if (random() < 0.1) made.input.child = request(`${key}.child`, made.action === 'charge')
    const cancelAt = random() < 0.08 ? between(1, 6) : undefined
    const uploadBytes = random() < 0.1 ? between(1, 500_000) : undefined
    return { request: made, streams: random() < 0.5, cancelAt, uploadBytes }
  }
  function heldJob(key: string, agent_id: string): Job {
    const input = { key, deltas: 3, pause_ms: 0, ask: true }
    const request: Request = { agent_id, action: 'charge', input }
    return { request, streams: true }
  }

  const order = shuffled(faults, random)
  const size = Math.max(1, Math.ceil(runs / order.length) - AGENTS.length)
  return order.map((fault, round) => ({
    held: AGENTS.map((agent) => heldJob(`${round}.${agent}`, agent)),
    jobs: Array.from({ length: size }, (_, index) => job(`${round}.${index}`)),
    fault,
    strikeAt: between(1, size * 5),
    pick: random(),
  }))
}
