/** The work of a durable chaos run. Each input is a script, which agent.js and agent.py both play. */
import { dice, shuffled, type Amounts, type Job, type Round } from '../plan.js'

export const AGENTS = ['ts_http', 'ts_stdio', 'py_http', 'py_stdio']

/** The agents park after 100 ms. */
const [SHORT_WAIT_MS, PARKING_WAIT_MS] = [20, 400]

/** A part's name is its place in the script. The body of a step says `name:1`, waits, and says `name:2`. */
export type Part =
  /** Says `name:text`, outside any step. */
  | { kind: 'text' }
  /** The handler says `name:interrupted` for a `once` step that was, and `name:caught` for one that throws. */
  | { kind: 'step' | 'once' | 'throws'; ms: number }
  /** Steps that run at once, and are named `1a`, `1b` and so on in part 1. */
  | { kind: 'parallel'; ms: number }
  /** A silent step, whose name differs between versions of the agent. */
  | { kind: 'renamed' }
  | { kind: 'sleep'; ms: number }
  /** Asks `key/name`, and says `name:` and the answer. */
  | { kind: 'ask' }
  /** Says `name:` and the key that the child gives back. */
  | { kind: 'call'; child: Request }

export const LANES = ['a', 'b', 'c']

export interface Request {
  agent_id: string
  /** `blocking` is a plain function in Python. */
  action: 'play' | 'blocking'
  input: { key: string; parts: Part[] }
}

const KINDS = Object.entries({
  text: 7,
  step: 6,
  once: 3,
  throws: 1,
  parallel: 1,
  renamed: 1,
  sleep: 2,
  ask: 2,
  call: 1,
}).flatMap(([kind, weight]) => Array<Part['kind']>(weight).fill(kind as Part['kind']))

export function plan({ seed, runs, faults }: Amounts): Round[] {
  const { random, between } = dice(seed)
  const oneOf = <Item>(items: Item[]) => items[between(0, items.length - 1)]
  const wait = () => oneOf([SHORT_WAIT_MS, PARKING_WAIT_MS])

  function part(key: string): Part {
    const kind = oneOf(KINDS)
    if (kind === 'call') return { kind, child: request(key) }
    if (kind === 'sleep') return { kind, ms: wait() }
    if (kind === 'text' || kind === 'ask' || kind === 'renamed') return { kind }
    return { kind, ms: between(0, 200) }
  }
  function request(key: string): Request {
    const agent_id = oneOf(AGENTS)
    const length = random() < 0.03 ? between(6, 12) : between(2, 3)
    return {
      agent_id,
      action: agent_id.startsWith('py') && random() < 0.5 ? 'blocking' : 'play',
      input: { key, parts: Array.from({ length }, (_, name) => part(`${key}.${name}`)) },
    }
  }
  const job = (key: string): Job => ({
    request: request(key),
    streams: random() < 0.8,
    cancelAt: random() < 0.03 ? between(1, 8) : undefined,
    thinksMs: wait(),
  })

  const order = shuffled(faults, random)
  const size = Math.ceil(runs / order.length)
  return order.map((fault, round) => ({
    held: [],
    jobs: Array.from({ length: size }, (_, index) => job(`${round}.${index}`)),
    fault,
    strikeAt: between(size, size * 4),
    pick: random(),
  }))
}
