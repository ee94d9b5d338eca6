import { expect, it } from 'vitest'
import type { QuestionFilter, RunStore } from '../../src/gateway/stores/store.js'
import { DAY_MS, end, giveBack, open, write } from './rig.js'

const question = (asked_at: number, scope?: string) => ({
  status: 'input_required',
  question: { question_id: 'q', seq: 1, asked_at, scope },
})

/** Follows the cursor through pages of two. */
async function asking(runs: RunStore, audience?: QuestionFilter['audience'], cursor?: string) {
  const page = await runs.asking({ audience, limit: 2, cursor })
  const ids = page.runs.map(({ header }) => header.id).join('')
  return page.next_cursor ? ids + (await asking(runs, audience, page.next_cursor)) : ids
}

it('lists open questions by their audience, the oldest first, parked or not', async () => {
  const first = await open()
  const asked: [string, string, number, string?][] = [
    ['z', 'ada', 1000],
    ['y', 'ada', 30, 'refunds'],
    ['x', 'bob', 30],
    ['w', 'bob', 30, 'refunds'],
    ['v', 'ada', 9],
    ['u', 'bob', 200, 'ada'],
    ['t', 'ada\0\ud800', 5],
  ]
  for (const [id, user, at, scope] of asked) {
    const lease = await first.add({ id, user })
    const parked = { look_at: Date.now() + DAY_MS }
    if (scope) await giveBack(lease, { ...question(at, scope), parked })
    else await write(lease, 1, question(at))
  }
  await first.add()

  const { runs } = await first.reopen()
  expect(await asking(runs)).toBe('tvyxwuz')
  expect(await asking(runs, { user: 'ada', scopes: [] })).toBe('vz')
  expect(await asking(runs, { user: 'ada\0\ud800', scopes: [] })).toBe('t')
  expect(await asking(runs, { user: 'bob', scopes: ['refunds', 'ada', 'refunds'] })).toBe('yxwu')
  expect(await asking(runs, { user: 'refunds', scopes: ['bob'] })).toBe('')
})

it('follows each change of question, and keeps a cursor whose question has closed', async () => {
  const { runs, add } = await open()
  const held = [await add({ id: 'a' }), await add({ id: 'b' }), await add({ id: 'c' })] as const
  for (const lease of held) await write(lease, 1, question(10))
  const { next_cursor } = await runs.asking({ limit: 1 })
  await write(held[0], 2, { status: 'running' })
  expect(await asking(runs, undefined, next_cursor!)).toBe('bc')

  await write(held[1], 2, question(20, 'refunds'))
  await write(held[2], 2, question(10))
  expect(await asking(runs)).toBe('cb')
  expect(await asking(runs, { user: 'ada', scopes: [] })).toBe('c')
  await write(held[1], 3, { ...question(20, 'refunds'), status: 'cancelled', ended_at: 30 })
  await end(await add())
  expect(await asking(runs, { user: 'ada', scopes: ['refunds'] })).toBe('c')
  expect(await asking(runs)).toBe('c')
})

it('refuses a cursor that it did not give', async () => {
  const { runs } = await open()
  for (const cursor of ['', '12', '1-x', '-1-1', `${'9'.repeat(16)}-1`]) {
    await expect(runs.asking({ limit: 1, cursor })).rejects.toMatchObject({
      code: 'invalid_request',
      message: 'cursor must be the next_cursor of an earlier page.',
    })
  }
})
