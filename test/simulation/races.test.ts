/** Races within the machine that real processes meet too seldom to test. */
import { describe, expect, it } from 'vitest'
import { initialState, newRun, transition } from '../../src/gateway/runs/machine/machine.js'
import type { Input } from '../../src/gateway/runs/machine/types.js'

const header: any = { id: 'pc-1', agent_id: 'a', scopes: [], created_at: 0, timeout_ms: 1_000 }
const settings = { retry: { max_attempts: 3, base_delay_ms: 500 }, fallback: ['b'], may_call: [] }
const agent = { id: 'a', settings }
const world: any = {
  settings: { answer_timeout_ms: 5_000 },
  agent,
  findAgent: () => agent,
  random: () => 0,
  newTracebackId: () => 'tb',
}
const BROKEN: Input = { type: 'closed', closure: { how: 'broken', what: 'hung up' } }
const clockRead = (due_at: number): Input => ({
  type: 'clock_read',
  clock: { due_at, stopped: false },
})

/** Feeds inputs to the holder of an idempotent attempt, and gives the events that it writes. */
function eventsOf(now: number, stage: string, { question, ...more }: any, inputs: Input[]) {
  const sent = { phase: 'started', agent_seq: 0, idempotent: true, ...more }
  const run: any = { ...newRun(header), sent, question }
  let state: any = { ...initialState({ header, state: run, signals: {} }, true), stage }
  return inputs.flatMap((input) => {
    const next = transition(state, input, now, world)
    state = next.state
    return next.events.map(({ json }) => JSON.parse(json))
  })
}

describe('a retry that would come after the deadline as last read', () => {
  const after = (...clocks: Input[]) =>
    eventsOf(900, 'connected', {}, [BROKEN, ...clocks, { type: 'fallbacks_read', willing: ['b'] }])

  it('is made if questions have moved the deadline since', () => {
    expect(after(clockRead(1_800))).toMatchObject([
      { event: 'retrying', payload: { agent_id: 'a', delay_ms: 500 } },
    ])
  })

  it('gives way to the fallback if they have not, whatever a second reading says', () => {
    expect(after(clockRead(1_000), clockRead(1_800))).toMatchObject([
      { event: 'retrying', payload: { agent_id: 'b' } },
    ])
  })
})

it('takes a cancel that comes while the fallbacks are being read', () => {
  const events = eventsOf(900, 'connected', {}, [
    BROKEN,
    clockRead(1_000),
    { type: 'signalled', signals: { cancel: { reason: 'no need' } } },
    { type: 'fallbacks_read', willing: [] },
  ])
  expect(events).toMatchObject([{ event: 'cancelled', payload: { reason: 'no need' } }])
})

it('takes a stored answer at a takeover, though the time to answer has since run out', () => {
  const question = { question_id: 'q', seq: 2, asked_at: 100 }
  const answer = { question_id: 'q', seq: 2, attempt: 1 }
  const events = eventsOf(9_000, 'checking', { resumable: true, phase: 'asking', question }, [
    { type: 'leased', signals: { answer } },
    { type: 'checked', clock: { due_at: 9_900, stopped: true }, parent_ended: false },
    { type: 'reattach_prepared', terms: {}, asked: ['q'] },
    { type: 'timer', timer: 'answer' },
    { type: 'answer_read', answer, value: 'yes' },
  ])
  expect(events).toMatchObject([{ event: 'answered', payload: { value: 'yes' } }])
})
