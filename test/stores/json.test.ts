/** Any JSON comes back the same, in every place where a store keeps it. */
import { randomBytes } from 'node:crypto'
import { expect, it } from 'vitest'
import { end, idOf, message, newRun, open, write } from './rig.js'
import { addTurn, closed } from './turns.js'

const VALUE = {
  z: ['\0', '\\u0000', '\ud800', '\udc00\ud800', '😀\u2028', `'"\\$1$$`],
  'key\0\ud800': [5e-324, 1e-7, 1e21, 0.1 + 0.2, -Number.MAX_VALUE],
  aa: { b: null, a: [{}, []] },
  '': true,
}
const TEXT = JSON.stringify(VALUE)

/** Random, so that it cannot be compressed to fit an index. */
const LONG = randomBytes(6_000).toString('base64')
/** Names that a careless encoding would refuse, or take for one another. */
const NAMES = ['a', 'A', 'a ', 'a\0', 'a\\u0000', '\ud800', '\ud801', '\ufffd', 'é', 'e\u0301']
NAMES.push(`'"{,}`, `${LONG}1`, `${LONG}2`, '汉'.repeat(256))

it('keeps the text of payloads, with its order of keys and its numbers', async () => {
  const first = await open()
  const run = newRun({ reply: { edge: 'e', address: VALUE } })
  const { header } = run
  await first.scheduler.submit({ ...run, request: { input: VALUE, context: {}, injected: {} } })
  const lease = await first.leaseOn(header.id)
  const json = JSON.stringify({ event: 'note', seq: 1, value: VALUE })
  const state = { ...lease.run.state, last_seq: 1, metadata: VALUE, steps: { records: 1 } } as any
  const promised = { ...message(TEXT), body: VALUE }
  await lease.commit([{ seq: 1, event: 'note', json }], state, [promised], [TEXT])
  await first.runs.answer(header, { seq: 1, attempt: 1, question_id: TEXT }, VALUE)
  const calledBack = new Promise(
    (resolve) => (lease.onCallback = (_, { payload }) => resolve(payload)),
  )
  await first.runs.callBack(header.id, 1, { event: 'note', payload: VALUE })
  const found = [await calledBack, (await lease.request()).input]
  await first.store.values.set('k', TEXT, 'keep')
  const turn = await addTurn(first, 1, { text: VALUE, title: VALUE.z.join() })
  const key = turn.turn.conversation
  await first.store.conversations.close(key, closed(turn, VALUE as any))

  const { runs, store, messages, leaseOn } = await first.reopen()
  const [stored] = (await store.conversations.branch(key, 1, 1)) as any[]
  for (const one of [(await runs.get(header.id))!, (await leaseOn(header.id)).run]) {
    found.push(one.header.reply!.address, one.state.metadata)
    expect(one.signals.answer!.question_id).toBe(TEXT)
  }
  found.push((await runs.request(header))!.input, (await runs.answerValue(header, 1))!.value)
  found.push(messages[0]!.body, stored.messages[0].content, stored.ending.parts[0].text)
  expect(found.map((value) => JSON.stringify(value))).toEqual(found.map(() => TEXT))
  expect((await runs.read(header, 0))[0]!.json).toBe(json)
  expect([await runs.steps(header, 0), await store.values.get('k')]).toEqual([[TEXT], TEXT])
  expect(await store.conversations.get(key)).toEqual(key)
})

it('tells apart any users, sessions and scopes, however odd or long their names', async () => {
  const { runs, add } = await open()
  const leases = await Promise.all(
    NAMES.map(async (name) => {
      const lease = await add({ user: name, session_id: name, visible_to: name })
      await write(lease, 1, { status: 'input_required', question: { asked_at: 1, scope: name } })
      return lease
    }),
  )
  const ids = ({ runs }: any) => runs.map(({ header }: any) => header.id)
  for (const [index, name] of NAMES.entries()) {
    const only = [idOf(leases[index]!)]
    for (const field of ['user', 'session_id', 'visible_to'])
      expect(ids(await runs.list({ [field]: name, limit: 9 }))).toEqual(only)
    expect(ids(await runs.asking({ audience: { user: '', scopes: [name] }, limit: 9 }))).toEqual(
      only,
    )
    expect((await runs.get(only[0]!))!.header).toMatchObject({ user: name, session_id: name })
  }
})

it('finds nothing, and does not fail, for an id that no run could have', async () => {
  const { runs, add } = await open()
  await end(await add({ id: 'b' }))
  for (const name of [...NAMES, 'b\0']) {
    expect(await runs.get(name)).toBeUndefined()
    for (const field of ['parent_id', 'traceback_id', 'agent_id'])
      if (name !== 'a') expect((await runs.list({ [field]: name, limit: 9 })).runs).toEqual([])
  }
})
