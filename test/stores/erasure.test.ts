/** What is left of conversations, usage and files in the store's own bytes. */
import { existsSync, readFileSync } from 'node:fs'
import Database from 'libsql'
import { describe, expect, it, onTestFinished } from 'vitest'
import { onPostgres, onSharedStore } from '../support/gateway.js'
import { query } from '../support/postgres.js'
import { inServer } from '../support/stored.js'
import { addFile } from './file-records.js'
import { end, open } from './rig.js'
import { addTurn, blanked, closed, KEY, newTurn, spending, usageIn } from './turns.js'

/** The file and its log, or what the server holds. */
async function contents(settings: any): Promise<string> {
  if (onSharedStore) return inServer(settings)
  const files = [settings.path, `${settings.path}-wal`].filter(existsSync)
  return files.map((file) => readFileSync(file, 'latin1')).join()
}

it('leaves no trace of a blanked turn, an erased conversation or an erased user', async () => {
  const { store, scheduler, runs, leaseOn, settings } = await open()
  const { conversations } = store
  const key = { user: 'secret-user', conversation_id: 'secret-id' }
  const turns = []
  for (const n of [1, 2, 3]) {
    const run = newTurn(n, { ...key, text: `secret-question-${n} `.repeat(n ** 6) })
    await scheduler.submit(run)
    await end(await leaseOn(run.header.id), { spent: spending(1) })
    await conversations.close(key, closed(run, `secret-reply-${n}`))
    turns.push(run)
  }
  await runs.sweep(10)
  const secrets = async () => new Set((await contents(settings)).match(/secret-(id|user|\w+-\d)/g))
  const all = await secrets()
  expect(all.size).toBe(8)

  await conversations.blank(key, blanked(turns[0]))
  expect(all.delete('secret-question-1') && all.delete('secret-reply-1')).toBe(true)
  expect(await secrets()).toEqual(all)
  await conversations.erase(turns[2].turn.conversation)
  if (onPostgres) {
    // The news that tells other gateways has the conversation's id, until it is half a minute old.
    const { url, schema } = settings as any
    await query(url, `UPDATE "${schema}".news SET at = at - interval '30 s'`)
    await expect.poll(() => query(url, `SELECT FROM "${schema}".news`)).toEqual([])
  }
  expect(await secrets()).toEqual(new Set(['secret-user']))
  await store.usage.anonymize(key.user)
  expect(await secrets()).toEqual(new Set())
  expect(await usageIn(store)).toHaveLength(3)
})

it('leaves no trace of a removed file, its user or what named it', async () => {
  const { store, settings } = await open()
  const { files } = store
  const holder = { user: 'secret-user', conversation_id: 'secret-id', created_at: 1 }
  await addFile(files, 'f1', holder.user, 'secret-name')
  await addFile(files, 'f2', 'ada', 'kept-name')
  await files.name(holder, ['f1'], 1)
  const found = async () =>
    new Set((await contents(settings)).match(/secret-(id|user|name)|kept-name/g))
  expect((await found()).size).toBe(4)
  await files.markDeleting('f1', 1)
  await files.remove(['f1'])
  expect(await found()).toEqual(new Set(['kept-name']))
})

describe.skipIf(onSharedStore)('in a file', () => {
  function otherProgram({ path }: any) {
    const db = new Database(path)
    onTestFinished(() => void db.close())
    return db
  }

  it('erases a long conversation in steps, and a sweep finishes what a stop cut short', async () => {
    const first = await open()
    for (let n = 1; n <= 500; n++) await addTurn(first, n, { text: 'secret-question' })
    const { conversations } = first.store
    const changed = new Promise((changed) =>
      conversations.subscribe('ada', { changed, trouble() {} }),
    )
    const erased = conversations.erase((await conversations.get(KEY))!).catch((error) => error.code)
    await changed
    const second = await first.reopen()
    expect(await erased).toBe('overloaded')
    expect(await contents(first.settings)).toContain('secret-question')

    const anew = await addTurn(second, 1)
    expect(await second.store.conversations.links(KEY, 0, 9)).toEqual([anew.link])
    await second.runs.sweep(0)
    expect(await contents(first.settings)).not.toContain('secret-question')
    expect(await second.store.conversations.branch(KEY, 1, 9)).toEqual([anew.turn.turn])
  })

  it('drops a turn with its run when their commit fails, and gives its place to the next', async () => {
    const rig = await open()
    const { store, scheduler, runs } = rig
    const first = await addTurn(rig, 1)
    const db = otherProgram(rig.settings)
    db.exec("CREATE TRIGGER fault BEFORE INSERT ON turns BEGIN SELECT raise(ABORT, 'fault'); END")
    const lost = [newTurn(2), newTurn(2)]
    const refused = lost.map((run) => scheduler.submit(run).catch((error) => error.code))
    expect(await Promise.all(refused)).toEqual(['overloaded', 'overloaded'])
    db.exec('DROP TRIGGER fault')
    await expect.poll(() => store.healthy).toBe(true)
    expect(await runs.get(lost[0].header.id)).toBeUndefined()
    expect(await store.conversations.get(KEY)).toEqual(first.turn.conversation)
    await addTurn(rig, 2)
  })
})
