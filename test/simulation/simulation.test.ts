import { afterEach, describe, expect, it, vi } from 'vitest'
import { transition } from '../../src/gateway/runs/machine/machine.js'
import type { Input, State, Transition } from '../../src/gateway/runs/machine/types.js'
import { Policy } from '../../src/gateway/scheduler/policy.js'
import { MemoryQueue } from '../../src/gateway/stores/memory-queue.js'
import { simulate } from './episodes.js'
import { Simulation, type Rules } from './simulation.js'

it('meets every kind of fault with no violation', async () => {
  const { counts, explanation } = await simulate({ seed: 1, runs: 2_000 })
  expect(explanation).toBeUndefined()
  expect(counts).toMatchObject({ runs: 2_000, 'gateway crashes': 20 })
  const faults = ['agent crashes', 'gateway stops', 'lost leases', 'cut connections']
  const writes = ['failed commits', 'refused commits', 'lost writes']
  const work = [
    'child runs',
    'runs that waited',
    'answers',
    'retries',
    'fallbacks',
    'reattachments',
  ]
  const endings = ['completed', 'cancelled', 'failed: timeout', 'failed: interrupted']
  for (const name of [...faults, ...writes, ...work, ...endings]) {
    expect(counts[name], name).toBeGreaterThan(0)
  }
})

it('repeats exactly from its seed', async () => {
  const story = async (seed: number) => {
    const history = await new Simulation(seed).run(150)
    return [...history.runs.keys()].map((id) => history.describe(id)).join('\n')
  }
  const first = await story(7)
  expect(await story(7)).toBe(first)
  expect(await story(8)).not.toBe(first)
})

const before =
  (change: (input: Input, state: State) => Input | undefined): Rules =>
  (state, input, now, world) =>
    transition(state, change(input, state) ?? input, now, world)

const after =
  (change: (next: Transition, input: Input) => Partial<Transition> | false): Rules =>
  (state, input, now, world) => {
    const next = transition(state, input, now, world)
    return { ...next, ...change(next, input) }
  }

const atTakeover =
  (change: object): Rules =>
  (state, input, now, world) => {
    const { sent } = state.run
    const run =
      sent && input.type === 'leased' ? { ...state.run, sent: { ...sent, ...change } } : state.run
    return transition({ ...state, run }, input, now, world)
  }

const withoutMessage = (kind: string) =>
  after(({ outbox }) => ({ outbox: outbox.filter((message) => message.kind !== kind) }))

const NOTHING: Input = { type: 'signalled', signals: {} }

describe('a rule that is broken on purpose', () => {
  afterEach(() => void vi.restoreAllMocks())

  /** The rules that the checker names in the first short episode in which it names any. */
  async function rulesBroken(rules?: Rules): Promise<string[]> {
    for (let seed = 1; seed <= 50; seed++) {
      const { violations } = await simulate({ seed, runs: 300, rules })
      if (violations.length > 0) return [...new Set(violations.map(({ rule }) => rule))]
    }
    return []
  }

  it.each<[string, string, Rules]>([
    [
      'started_twice',
      'a takeover takes any action for idempotent',
      atTakeover({ idempotent: true }),
    ],
    ['not_retried', 'a takeover takes no action for idempotent', atTakeover({ idempotent: false })],
    ['not_resumed', 'a takeover does not reattach', atTakeover({ resumable: false })],
    [
      'broken_text',
      'a takeover forgets how far the agent had come',
      (state, input, now, world) => {
        const { sent } = state.run
        const forgets = input.type === 'leased' && sent !== undefined && sent.agent_seq > 1
        return (forgets ? atTakeover({ agent_seq: 1 }) : transition)(state, input, now, world)
      },
    ],
    [
      'gap',
      'an answer is not written',
      after((_, { type }) => type === 'answer_read' && { events: [] }),
    ],
    [
      'repeat',
      'an answer is written twice',
      after(({ events }, { type }) => type === 'answer_read' && { events: [...events, ...events] }),
    ],
    [
      'never_ended',
      'a retry is not given back to the queue',
      after(({ effects }) => ({ effects: effects.filter(({ type }) => type !== 'release') })),
    ],
    [
      'sent_unstored',
      'an attempt does not wait for its commit',
      (state, input, now, world) => {
        const next = transition(state, input, now, world)
        const hurries = input.type === 'attempt_prepared' && next.state.stage === 'disconnected'
        return hurries ? transition(next.state, { type: 'committed' }, now, world) : next
      },
    ],
    [
      'cancel_ignored',
      'a holder does not hear a cancel',
      before((input) => (input.type === 'signalled' && input.signals.cancel ? NOTHING : undefined)),
    ],
    [
      'answer_lost',
      'a holder does not hear an answer',
      before((input) =>
        input.type === 'signalled' && !input.signals.cancel ? NOTHING : undefined,
      ),
    ],
    [
      'wrong_ending',
      'a broken connection cancels its run',
      before(({ type }) =>
        type === 'closed' ? { type: 'signalled', signals: { cancel: {} } } : undefined,
      ),
    ],
    [
      'overdue',
      'a deadline does nothing',
      before((input) =>
        input.type === 'timer' && input.timer === 'deadline' ? NOTHING : undefined,
      ),
    ],
    [
      'early_timeout',
      'a question does not move the deadline',
      before((input, { run }) =>
        input.type === 'clock_read'
          ? { ...input, clock: { due_at: run.due_at, stopped: false } }
          : undefined,
      ),
    ],
    [
      'retry_skipped',
      'a retry is judged by a deadline that has passed',
      (state, input, now, world) => {
        const run = input.type === 'closed' ? { ...state.run, due_at: 0 } : state.run
        const stale = input.type === 'clock_read' && state.stage === 'choosing_next'
        return transition(
          { ...state, run },
          stale ? { ...input, clock: { due_at: 0, stopped: false } } : input,
          now,
          world,
        )
      },
    ],
    ['left_working', 'an agent is not told of a cancel', withoutMessage('cancel')],
    ['orphan', 'children are not cancelled', withoutMessage('cancel_children')],
  ])('is named %s when %s', async (rule, _, rules) => {
    expect(await rulesBroken(rules)).toContain(rule)
  })

  it('is named over_limit when a grant has no caps', async () => {
    const { guardFor } = Policy.prototype
    vi.spyOn(Policy.prototype, 'guardFor').mockImplementation(function (this: Policy, ...args) {
      return { ...guardFor.apply(this, args), caps: [] }
    })
    expect(await rulesBroken()).toContain('over_limit')
  })

  it('is named out_of_turn when the last run goes first', async () => {
    const { plan } = Policy.prototype
    vi.spyOn(Policy.prototype, 'plan').mockImplementation(function (this: Policy, view) {
      const last = view.map((agent) => ({
        ...agent,
        lanes: agent.lanes.map((lane) => ({ ...lane, runs: lane.runs.slice(-1) })),
      }))
      return plan.call(this, last).map((grant) => ({ ...grant, guard: undefined }))
    })
    expect(await rulesBroken()).toContain('out_of_turn')
  })

  it('is named out_of_turn when the oldest run goes first, whoever is running', async () => {
    const { plan } = Policy.prototype
    vi.spyOn(Policy.prototype, 'plan').mockImplementation(function (this: Policy, view) {
      const idle = view.map((agent) => ({
        ...agent,
        lanes: agent.lanes.map((lane) => ({ ...lane, running: 0 })),
      }))
      return plan.call(this, idle).map((grant) => ({ ...grant, guard: undefined }))
    })
    expect(await rulesBroken()).toContain('out_of_turn')
  })

  it('is named over_share when a guard has no cap for a party', async () => {
    const { guardFor } = Policy.prototype
    vi.spyOn(Policy.prototype, 'guardFor').mockImplementation(function (this: Policy, ...args) {
      return { ...guardFor.apply(this, args), per_party: undefined }
    })
    expect(await rulesBroken()).toContain('over_share')
  })

  it('is named early_retry when the queue is read ahead of time', async () => {
    const { view } = MemoryQueue.prototype
    vi.spyOn(MemoryQueue.prototype, 'view').mockImplementation(function (
      this: unknown,
      now,
      ...rest
    ) {
      return view.call(this, now + 50, ...rest)
    })
    expect(await rulesBroken()).toContain('early_retry')
  })

  it("is explained with its seed and its run's history", async () => {
    const rules = atTakeover({ idempotent: true })
    const { explanation } = await simulate({ seed: 5, runs: 300, rules })
    expect(explanation).toMatch(
      /^started_twice r\d+.*\nTo repeat it: npm run simulate -- --seed 5 --runs 300\n/,
    )
    expect(explanation).toMatch(/begins attempt 1[^]*"event":"retrying"[^]*begins attempt 2/)
  })
})
