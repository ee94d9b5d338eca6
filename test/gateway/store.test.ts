import fc from 'fast-check'
import { expect, it, onTestFinished } from 'vitest'
import { createLog } from '../../src/gateway/log.js'
import { listVisible } from '../../src/gateway/runs/service/listing.js'
import { openStore, storeConfig } from '../../src/gateway/stores/index.js'
import { newId } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { storeFor } from '../support/gateway.js'

/** A store by itself. `add` gives the claim on a new run, and `write` appends one event to it. */
async function open() {
  const folder = tempFolder()
  const { runs, queue, values, close } = await openStore(
    storeConfig.parse(storeFor(folder)),
    folder,
    createLog('silent'),
  )
  onTestFinished(close)
  const store = { ...runs, ...queue, setValue: values.set, getValue: values.get }
  const takers = new Map()
  await store.setLimits(new Map(['a', 'b'].map((id) => [id, { slots: Infinity }])))
  await store.work((claim) => takers.get(claim.run.header.id)(claim))
  async function add(fields = {}): Promise<any> {
    const id = newId()
    const header = { id, user: 'ada', agent_id: 'a', priority: 'normal', created_at: 1, ...fields }
    const { agent_id } = header
    const state = { status: 'queued', last_seq: 0, agent_id, due_at: Date.now() + 60_000 }
    const claim = new Promise((resolve) => takers.set(id, resolve))
    const deferred = () => ({ entry: { seq: 1, json: '{"event":"queued"}' }, state })
    await store.create({ header, state, request: {}, deferred, maxLiveRuns: 1000 } as any)
    return claim
  }
  return { store, add }
}

function write(claim, seq: number, change = {}) {
  const entry = { seq, event: 'note', json: '{"event":"note"}' }
  return claim.commit([entry], { ...claim.run.state, last_seq: seq, ...change })
}

const idOf = (claim) => claim.run.header.id

it('pages through exactly the runs that fit any set of filters and that the caller may see', async () => {
  const { store, add } = await open()
  const fields = {
    user: fc.constantFrom('ada', 'bob', 'eve'),
    agent_id: fc.constantFrom('a', 'b'),
    status: fc.constantFrom('running', 'completed', 'failed', 'cancelled'),
    session_id: fc.constantFrom('s', '\0\ud800'),
  }
  const scope = fc.constantFrom('support', 'audit', 'other')
  const visible_to = fc.option(scope, { nil: undefined, freq: 2 })
  const runs = []
  for (const run of fc.sample(fc.record({ ...fields, visible_to }), { seed: 1, numRuns: 80 })) {
    const { status, ...header } = run
    const claim = await add(header)
    await write(claim, 1, { status, ended_at: status === 'running' ? undefined : 2 })
    runs.unshift({ ...run, id: idOf(claim) })
  }
  const property = fc.asyncProperty(
    fc.record(fields, { requiredKeys: [] }),
    fc.array(scope, { maxLength: 2 }),
    fc.integer({ min: 1, max: 12 }),
    async (filter: any, scopes, limit) => {
      const fitting = runs.filter((run) => Object.keys(filter).every((k) => run[k] === filter[k]))
      const all = await store.list({ ...filter, limit: 100 })
      expect(all.runs.map(({ header }) => header.id)).toEqual(fitting.map(({ id }) => id))

      const caller = { user: 'ada', scopes, admin: false }
      const listed = []
      for (let cursor; cursor !== null;) {
        const page = await listVisible(store, caller, { ...filter, limit, cursor }, new Set(scopes))
        listed.push(...page.runs.map((run) => run.paperclip_id))
        cursor = page.next_cursor
        if (cursor !== null) expect(page.runs).toHaveLength(limit)
      }
      const visible = fitting.filter((run) => run.user === 'ada' || scopes.includes(run.visible_to))
      expect(listed).toEqual(visible.map(({ id }) => id))
    },
  )
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

it('serves from the cache the run that ended last', async () => {
  const { store, add } = await open()
  const [slow, quick] = [await add(), await add()]
  await write(quick, 1, { status: 'completed', ended_at: 2, cache_key: 'k' })
  await write(slow, 1, { status: 'completed', ended_at: 3, cache_key: 'k' })
  expect((await store.cached('k')).header.id).toBe(idOf(slow))
})

it('keeps what a listener writes to another run of the same commit', async () => {
  const { store, add } = await open()
  const [first, second] = [await add(), await add()]
  const more = new Promise((resolve) =>
    store.subscribe(idOf(first), { entries: () => resolve(write(second, 2)) }),
  )
  await Promise.all([write(first, 1), write(second, 1), more])
  expect((await store.read(second.run.header, 0)).map(({ seq }) => seq)).toEqual([1, 2])
})

it('orders values that are set at the same moment', async () => {
  const { store } = await open()
  const set = (how, ...values) => Promise.all(values.map((it) => store.setValue('k', it, how)))
  expect(await set('keep', 'one', 'two')).toEqual(['one', 'one'])
  await set('replace', 'two', 'one')
  expect(await store.getValue('k')).toBe('one')
})

it('erases and sweeps only runs that have ended, however many live ones come first', async () => {
  const { store, add } = await open()
  const live = await Promise.all(Array.from({ length: 120 }, () => add()))
  const [old, recent] = [await add(), await add()]
  await write(old, 1, { status: 'failed', ended_at: 2 })
  await write(recent, 1, { status: 'failed', ended_at: 3 })
  await store.erase([live[0].run.header])
  await store.sweep(3)
  const { runs } = await store.list({ limit: 200 })
  expect(runs.map(({ header }) => header.id).sort()).toEqual([...live, recent].map(idOf).sort())
})
