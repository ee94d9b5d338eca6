import { describe, expect, it } from 'vitest'
import { check } from './check.js'

const at = (ms: number) => new Date(ms).toISOString()
const journal = (...steps: any[][]) =>
  steps.map(([event, payload = {}], index) => ({
    seq: index + 1,
    event,
    payload,
    timestamp: at(1000),
  }))
const deltas = (...numbers: number[]) => numbers.map((n) => ['delta', { text: `${n} ` }])
const completed = ['completed', { data: { key: 'k' } }]
const interrupted = ['failed', { code: 'interrupted' }]
const retried = [['started'], ...deltas(1), ['retrying', { attempt: 2 }], ['started']]

/** The history of one run, whose caller saw what is stored, with a start for each process id. */
function history({
  agent = 'plain',
  action = 'charge',
  steps = [['started'], ...deltas(1, 2, 3), completed],
  pids = [1],
  killedAt = {},
}: any = {}): any {
  const request = { agent_id: agent, action, input: { key: 'k', deltas: 3, pause_ms: 0 } }
  const [live, stored] = [journal(...steps), journal(...steps)]
  return {
    runs: [{ id: 'a', request, acknowledged: true, refusals: [], live, stored }],
    starts: pids.map((pid, n) => ({ id: 'a', key: 'k', agent, action, pid, attempt: n + 1 })),
    killedAt,
  }
}

const broken = (given: any) => [...new Set(check(given).map(({ rule }) => rule))]
const again = { action: 'read', steps: [...retried, ...deltas(1, 2, 3), completed], pids: [1, 2] }
const resumable = { agent: 'resumable', steps: [['started'], interrupted] }

it.each([
  ['an undisturbed run', {}],
  ['an interrupted run', { steps: [['started'], interrupted] }],
  ['a retry of an idempotent action', again],
  [
    'an idempotent run whose attempts are spent',
    {
      action: 'read',
      steps: [...[2, 3, 4, 5, 6].map((attempt) => ['retrying', { attempt }]), interrupted],
    },
  ],
  ['a retry on a killed resumable agent', { ...again, agent: 'resumable', killedAt: { 1: 999 } }],
  ['an attempt that never reached its resumable agent', { ...resumable, pids: [] }],
])('accepts %s', (_, setup) => {
  expect(check(history(setup))).toEqual([])
})

it.each([
  ['broken_text', 'a missing delta', { steps: [...deltas(1, 3), completed] }],
  ['broken_text', 'a doubled delta', { steps: [...deltas(1, 2, 2, 3), completed] }],
  ['broken_text', 'text from before a retry', { steps: [...retried, ...deltas(2, 3), completed] }],
  [
    'wrong_ending',
    'a failure that no fault explains',
    { steps: [['failed', { code: 'internal' }]] },
  ],
  ['wrong_ending', 'a cancel that nobody sent', { steps: [['cancelled']] }],
  [
    'wrong_ending',
    "another's result",
    { steps: [...deltas(1, 2, 3), ['completed', { data: {} }]] },
  ],
  ['started_twice', 'a second charge', { ...again, action: 'charge' }],
  [
    'not_retried',
    'an idempotent run that gave up early',
    { ...again, steps: [...retried, interrupted] },
  ],
  ['never_started', 'a start that went unrecorded', { pids: [] }],
  ['not_resumed', 'a second start', { agent: 'resumable', action: 'read', pids: [1, 1] }],
  ['not_resumed', 'a retry while the agent lived', { ...again, agent: 'resumable' }],
  ['not_resumed', 'an interruption while the agent lived', resumable],
  ['not_resumed', 'one before the agent was killed', { ...resumable, killedAt: { 1: 1001 } }],
])('reports %s for %s', (rule, _, setup) => {
  expect(broken(history(setup))).toEqual([rule])
})

it.each([
  ['lost', 'an acknowledged run that is gone', ({ runs }) => delete runs[0].stored],
  ['lost', 'work for a run that is not stored', ({ runs }) => runs.pop()],
  ['refused', 'a run that never got in', ({ runs }) => (runs[0].acknowledged = false)],
  [
    'file_damaged',
    'a copy that differs',
    ({ runs }) => (runs[0].request.input.file = { sha256: 'a' }),
  ],
  ['refused', 'a refusal', ({ runs }) => runs[0].refusals.push('HTTP 500')],
  ['disagreement', 'an event that changed', ({ runs }) => (runs[0].live[0].timestamp = at(0))],
])('reports %s for %s', (rule, _, damage) => {
  const given = history()
  damage(given)
  expect(broken(given)).toEqual([rule])
})

describe.each(['live', 'stored'])('in the %s journal', (which) => {
  it.each([
    ['gap', (events) => events.shift()],
    ['repeat', (events) => events.unshift(events[0])],
    ['never_ended', (events) => events.pop()],
    ['after_ending', (events) => events.push({ ...events.at(-1), seq: 6, event: 'cancelled' })],
  ])('reports %s', (rule, damage) => {
    const given = history()
    damage(given.runs[0][which])
    expect(broken(given)).toEqual([rule, 'disagreement'])
  })
})
