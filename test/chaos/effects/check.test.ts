import { expect, it } from 'vitest'
import { checkEffects } from './check.js'

const at = (ms: number) => new Date(ms).toISOString()

/** A run with a question and two files, its child, and a tick. One webhook took two tries. */
function history(): any {
  const response = { data: { file: { file_id: 'out', sha256: 'o' } } }
  const stored = [
    { seq: 1, event: 'input_required', payload: {} },
    { seq: 2, event: 'completed', payload: response },
  ]
  const cancelled = [{ seq: 1, event: 'cancelled', payload: {} }]
  const delivery = (paperclip_id: string, last_seq: number, status: string, taken = true) => ({
    ...{ webhook_id: paperclip_id + last_seq, type: `run.${status}`, taken, signed: true },
    data: { paperclip_id, last_seq, status, ...(status === 'completed' && { response }) },
  })
  return {
    runs: [
      { id: 'a', request: { input: { file: { file_id: 'in', sha256: 'i' } } }, live: [], stored },
      { id: 'child', request: { input: {} }, stored: cancelled },
    ],
    deliveries: [
      delivery('a', 2, 'completed', false),
      delivery('a', 2, 'completed'),
      delivery('a', 1, 'input_required'),
      delivery('t', 1, 'cancelled'),
    ],
    // Its run had two attempts.
    ticks: [1, 2].map(() => ({ id: 't', scheduled_at: at(2000) })),
    tickRuns: [{ id: 't', stored: cancelled }],
    calmAt: 1000,
    digests: { in: 'i', out: 'o' },
  }
}

it('accepts a history with repeats that are allowed', () => {
  expect(checkEffects(history())).toEqual([])
})

it("lets a deleted run's webhook lose its response between tries, and nothing else", () => {
  const given = history()
  given.runs.shift()
  delete given.deliveries[1].data.response
  expect(checkEffects(given)).toEqual([])
  given.deliveries[1].data.status = 'failed'
  expect(checkEffects(given)).toMatchObject([{ rule: 'wrong_webhook' }])
})

it.each<[string, string, (history: any) => unknown]>([
  ['webhook_lost', 'an ending that was only refused', ({ deliveries }) => deliveries.splice(1, 1)],
  ['webhook_lost', 'a question', ({ deliveries }) => deliveries.splice(2, 1)],
  ['webhook_lost', "a tick's ending", ({ deliveries }) => deliveries.pop()],
  ['webhook_doubled', 'a second id', ({ deliveries }) => (deliveries[0].webhook_id = 'other')],
  ['wrong_webhook', 'one id for two events', ({ deliveries }) => (deliveries[3].webhook_id = 'a1')],
  ['wrong_webhook', 'a body that changed', ({ deliveries }) => delete deliveries[1].data.response],
  ['wrong_webhook', 'a bad signature', ({ deliveries }) => (deliveries[1].signed = false)],
  ['wrong_webhook', 'another ending', ({ deliveries }) => (deliveries[3].type = 'run.failed')],
  ['wrong_webhook', 'a later status', ({ deliveries }) => (deliveries[2].data.status = 'running')],
  ['wrong_webhook', 'another result', ({ runs }) => (runs[0].stored[1].payload = {})],
  [
    'wrong_webhook',
    "a child's",
    ({ deliveries }) => deliveries.push({ webhook_id: 'c', data: { paperclip_id: 'child' } }),
  ],
  ['tick_twice', 'two runs of one tick', ({ ticks }) => (ticks[1].id = 'other')],
  ['ticks_stopped', 'a schedule that did not recover', (given) => (given.calmAt = 2000)],
  ['lost', "a tick's run", ({ tickRuns }) => tickRuns.push({ id: 'gone' })],
  ['file_missing', 'an upload', ({ digests }) => delete digests.in],
  ['file_missing', 'a saved file', ({ digests }) => delete digests.out],
  ['file_damaged', 'other bytes', ({ digests }) => (digests.in = 'other')],
])('reports %s for %s', (rule, _, damage) => {
  const given = history()
  damage(given)
  expect(checkEffects(given).map((violation) => violation.rule)).toEqual([rule])
})
