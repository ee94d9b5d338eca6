import { expect, it } from 'vitest'
import { initialState, newRun, transition } from '../../src/gateway/runs/machine/machine.js'
import { envelope } from '../support/caller.js'

const header: any = { id: 'pc-1', agent_id: 'a', created_at: 0, timeout_ms: 1_000 }
const world: any = { findAgent() {}, newTracebackId: () => 'tb' }
const delta = envelope('event', { paperclip_id: 'pc-1', event: 'delta', payload: { text: 'x' } })

it.each([
  [{ last_seq: 999_990 }, '1,000,000 events'],
  [{ journal_bytes: 256 * 2 ** 20 - 2_000 }, '256 MiB'],
])('takes events up to its limit, and then names it: %j', (filled, name) => {
  const run: any = { ...newRun(header), ...filled, sent: { phase: 'started', agent_seq: 0 } }
  let state: any = {
    ...initialState({ header, state: run, signals: {} }, true),
    stage: 'connected',
  }
  const written = []
  for (let count = 0; count < 30; count++) {
    const next = transition(state, { type: 'message', message: delta }, 0, world)
    written.push(...next.events)
    state = next.state
    if (state.stage === 'done') break
    expect(state.run.last_seq).toBeLessThan(1_000_000)
    expect(state.run.journal_bytes).toBeLessThanOrEqual(256 * 2 ** 20)
  }
  expect(written.length).toBeGreaterThan(1)
  expect(written.at(-1)).toMatchObject({ event: 'failed', json: expect.stringContaining(name) })
})
