import { expect, it } from 'vitest'
import { NAMES_A_STEP } from '../../src/gateway/stores/file-store.js'
import { onSharedStore } from '../support/gateway.js'
import { addFile, referenceTo } from './file-records.js'
import { end, open } from './rig.js'
import { addTurn } from './turns.js'

const RUN = { id: 'pc-1', created_at: 1_800_000_000_000 }
const upload = (file_id: string, bytes: number, user = 'ada') => ({
  ...{ file_id, user, bytes },
  look_at: 10,
})
const idsOf = (files: { file_id: string }[]) => files.map(({ file_id }) => file_id)

/** Two gateways' views of one store. The embedded store has only one. */
async function openTwice() {
  const { store, settings } = await open()
  return [
    store.files,
    onSharedStore ? (await open({ settings })).store.files : store.files,
  ] as const
}

it('takes a file from its reservation to its removal, and counts its bytes', async () => {
  const rig = await open()
  let { files } = rig.store
  const GIB = 2 ** 30
  const begun = { ...upload('f1', 4 * GIB), saved_by: RUN }
  expect(await files.reserve(begun, 10 * GIB)).toBe(true)
  expect(await files.get('f1')).toEqual({ ...begun, status: 'uploading', version: 0 })
  expect(await files.name(RUN, ['f1'], 1)).toEqual(['f1'])
  expect(await files.renew(upload('f1', 10 * GIB + 1), 10 * GIB)).toBe('full')
  expect(await files.renew(upload('f1', 10 * GIB), 10 * GIB)).toBe('renewed')
  // A quota that has been lowered stops only growth.
  expect(await files.renew({ ...upload('f1', 10 * GIB), look_at: 20 }, 1)).toBe('renewed')
  expect(await files.due(19, 9)).toEqual([])
  expect(await files.reserve(upload('f2', 1), 10 * GIB)).toBe(false)
  expect(await files.reserve(upload('f2', 1, 'bob'), Infinity)).toBe(true)

  expect(await files.complete(referenceTo('f1', 11 * GIB), 30)).toBe(false)
  const reference = referenceTo('f1', 5 * GIB)
  expect(await files.complete(reference, 30)).toBe(true)
  files = (await rig.reopen()).store.files
  expect(await files.get('f1')).toMatchObject({ status: 'stored', reference, saved_by: RUN })
  expect(await files.usedBy('ada')).toBe(5 * GIB)
  expect(await files.renew(upload('f1', 1), 9)).toBe('gone')
  expect(idsOf(await files.due(30, 9))).toEqual(['f2', 'f1'])

  await files.remove(['f1'])
  expect(await files.markDeleting('f1', 40)).toBe(true)
  expect(await files.markDeleting('f1', 50)).toBe(true)
  expect(await files.get('f1')).toMatchObject({ status: 'deleting', bytes: 0, look_at: 50 })
  expect(await files.usedBy('ada')).toBe(0)
  await files.remove(['f1', 'unknown'])
  expect(await files.ofUser('ada', '', 9)).toEqual([])
  expect(idsOf(await files.due(99, 9))).toEqual(['f2'])
  expect(await files.markDeleting('f1', 40)).toBe(false)
})

it('lets no parallel uploads pass the quota together', async () => {
  const both = await openTwice()
  const ids = Array.from({ length: 30 }, (_, n) => `f${n}`)
  const begun = await Promise.all(ids.map((id, n) => both[n % 2]!.reserve(upload(id, 10), 105)))
  expect(begun.filter(Boolean)).toHaveLength(10)
  const grown = await Promise.all(ids.map((id, n) => both[n % 2]!.renew(upload(id, 20), 135)))
  expect(grown.filter((outcome) => outcome === 'renewed')).toHaveLength(3)
  expect(await both[0].usedBy('ada')).toBe(130)
})

it('gives back the room of a reservation that has run out, unless it was renewed', async () => {
  const { files } = (await open()).store
  await files.reserve(upload('f1', 10), 10)
  const [seen] = await files.due(10, 9)
  await files.renew(upload('f1', 10), 10)
  expect(await files.markDeleting('f1', 20, seen!.version)).toBe(false)
  expect(await files.markDeleting('f1', 20, (await files.get('f1'))!.version)).toBe(true)
  expect(await files.renew(upload('f1', 10), 10)).toBe('gone')
  expect(await files.complete(referenceTo('f1', 0), 30)).toBe(false)
  expect(await files.reserve(upload('f2', 10), 10)).toBe(true)
})

it('lets either a name or collection win their race, and never both', async () => {
  const [one, other] = await openTwice()
  const races = Array.from({ length: 20 }, async (_, n) => {
    const { file_id, version } = await addFile(one, `f${n}`)
    const name = async () => (await one.name(RUN, [file_id], 1)).length === 0
    const mark = () => other.markDeleting(file_id, 9, version)
    const [named, marked] =
      n % 2 ? await Promise.all([name(), mark()]) : (await Promise.all([mark(), name()])).reverse()
    expect(named).toBe(!marked)
    expect(await one.isNamed(RUN, file_id)).toBe(named)
    expect((await one.get(file_id))!.status).toBe(named ? 'stored' : 'deleting')
  })
  await Promise.all(races)
})

it('names all files or none, and keeps a name that was made again', async () => {
  const { files } = (await open()).store
  for (const id of ['f1', 'f2', 'f3']) await addFile(files, id)
  expect(await files.name(RUN, ['f1', 'f9', 'f2\0'], 1)).toEqual(['f9', 'f2\0'])
  expect(await files.namedBy(RUN, '', 9)).toEqual([])
  expect(await files.name(RUN, ['f3', 'f1', 'f2', 'f1'], 1)).toEqual([])
  expect(await files.namedBy(RUN, 'f1', 1)).toEqual(['f2'])
  expect(idsOf(await files.ofUser('ada', 'f1', 1))).toEqual(['f2'])
  expect(await files.isNamed({ ...RUN, created_at: 2 }, 'f1')).toBe(false)
  expect(await files.isNamed(RUN, 'f1\0')).toBe(false)
  expect(await files.get('f1\0')).toBeUndefined()

  const seen = await files.names('f1', 9)
  expect(seen).toEqual([{ holder: RUN, named_at: 1 }])
  await files.name(RUN, ['f1'], 2)
  await files.unname('f1', seen)
  expect(await files.isNamed(RUN, 'f1')).toBe(true)
  await files.unname('f1', await files.names('f1', 9))
  expect(await files.namedBy(RUN, '', 9)).toEqual(['f2', 'f3'])
})

it.each(['a\0b', 'half \ud800', '"":合同\\\n../', 'x'.repeat(5_000)].map((text, n) => [n, text]))(
  'gives back odd name %i as it was, and follows its conversation',
  async (_, odd) => {
    const rig = await open()
    const { files, conversations } = rig.store
    const { conversation } = (await addTurn(rig, 1, { user: odd, created_at: RUN.created_at })).turn
    const holder = { user: odd, conversation_id: 'c1', created_at: RUN.created_at }
    await addFile(files, 'f1', odd, odd)
    await addFile(files, 'f2', `${odd}\0`)
    await files.name(holder, ['f1'], 1)
    expect(await files.ofUser(odd, '', 9)).toMatchObject([{ user: odd, reference: { name: odd } }])
    expect(await files.names('f1', 9)).toEqual([{ holder, named_at: 1 }])
    expect(await files.isNamed({ ...holder, user: `${odd}\0` }, 'f1')).toBe(false)
    await conversations.erase(conversation)
    expect(await files.names('f1', 9)).toEqual([])
    expect(idsOf(await files.due(0, 9))).toEqual(['f1'])
  },
)

it.each(['erased', 'swept'])('makes the files of a run due when it is %s', async (how) => {
  const { store, runs, add } = await open()
  const { files } = store
  const ids = Array.from({ length: NAMES_A_STEP + 5 }, (_, n) => `f${n}`)
  await Promise.all([...ids, 'kept'].map((id) => addFile(files, id)))
  const [ended, live] = [await add({ created_at: 1 }), await add()]
  await files.name(ended.run.header, ids, 1)
  await files.name(live.run.header, ['f0', 'kept'], 1)
  await end(ended)
  const { version } = (await files.get('f1'))!
  await (how === 'swept' ? runs.sweep(9) : runs.erase([ended.run.header, live.run.header]))

  // A look that began before the erasure cannot put off the next.
  await files.postpone('f1', 99, version)
  expect(idsOf(await files.due(0, 999)).sort()).toEqual(ids.sort())
  expect(await files.namedBy(ended.run.header, '', 9)).toEqual([])
  expect(await files.namedBy(live.run.header, '', 9)).toEqual(['f0', 'kept'])
  await files.postpone('f1', 99, (await files.get('f1'))!.version)
  expect((await files.get('f1'))!.look_at).toBe(99)
})

it('removes a file that has more names than one step takes', async () => {
  const { files } = (await open()).store
  await addFile(files, 'f1')
  const holders = Array.from({ length: NAMES_A_STEP + 5 }, (_, n) => ({ ...RUN, id: `pc-${n}` }))
  await Promise.all(holders.map((holder) => files.name(holder, ['f1'], 1)))
  expect(await files.names('f1', 3)).toHaveLength(3)
  await files.markDeleting('f1', 1)
  await files.remove(['f1'])
  expect([await files.get('f1'), await files.names('f1', 9)]).toEqual([undefined, []])
})
