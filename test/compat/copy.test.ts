/** `paperclip store copy`. That runs carry on after it is in stores.test.ts. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, it, onTestFinished } from 'vitest'
import {
  KIND_NAMES,
  type Kind,
  type RecordBatch,
  type Records,
  type StoreRecord,
} from '../../src/gateway/stores/copy/records.js'
import { copyStore } from '../../src/gateway/stores/copy/copy.js'
import { node } from '../cli/command.js'
import { referenceTo } from '../stores/file-records.js'
import { tempFolder } from '../support/folder.js'
import { startGateway, startPair } from '../support/gateway.js'
import { ownPostgres, ownRedis } from '../support/own-servers.js'
import { pgbouncer, throughPgBouncer } from '../support/pgbouncer.js'
import { query } from '../support/postgres.js'
import { downAgent, echo } from '../support/raw-agent.js'
import { dumpRedis, dumpSqlite } from './dumps.js'
import {
  copiedThrough,
  copy,
  emptyStore,
  lacks,
  read,
  sampleStore,
  setDate,
  stopServersAfterAll,
  STORE_TYPES,
  transferOf,
  type Settings,
  type StoreType,
} from './samples.js'
import { configFor, signIn } from './scene.js'

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const SHARED = STORE_TYPES.filter((type) => type !== 'sqlite')
const LARGE = 520
const COUNTS = {
  ...{ run: LARGE, events: LARGE + 3, steps: LARGE + 3 },
  ...{ conversation: LARGE, turn: LARGE, usage: LARGE, message: LARGE },
  ...{ file: LARGE, fileName: LARGE, counter: LARGE },
}

stopServersAfterAll()

function fileFor(store: Settings): string {
  const file = join(tempFolder(), 'paperclip.yaml')
  writeFileSync(file, JSON.stringify({ store }))
  return file
}

function command(from: Settings, to: Settings, nodeFlags: string[] = []) {
  const files = ['--from', fileFor(from), '--to', fileFor(to)]
  const started = node([...nodeFlags, main, 'store', 'copy', ...files])
  onTestFinished(() => void started.child.kill('SIGKILL'))
  return started
}

async function recordsOf(store: Settings): Promise<StoreRecord[]> {
  const source = await (await transferOf(store)).openSource()
  const records: StoreRecord[] = []
  for await (const record of source.records()) records.push(record)
  await source.close()
  return records
}

/** Stores may give their records in different orders. */
const sorted = (records: StoreRecord[]) =>
  records
    .map(([kind, record]) => {
      const fields = Object.entries(record).filter(([, value]) => value !== undefined)
      return `${kind} ${JSON.stringify(fields.length > 0 ? fields.sort() : record)}`
    })
    .sort()

const dump = async ({ path, url }: Settings) =>
  (path ? dumpSqlite(path) : await dumpRedis(url)).split('\n').sort().join('\n')

/** A store with more of each kind than a reader takes at once: by count, and at first by size too. */
async function largeStore(): Promise<Settings> {
  const sample = await recordsOf(await sampleStore('sqlite', 'format-3-conversations'))
  const first = <K extends Kind>(kind: K) => sample.find(([one]) => one === kind)![1] as Records[K]
  const [run, conversation, { turn }] = [first('run'), first('conversation'), first('turn')]
  const batch = Object.fromEntries(KIND_NAMES.map((kind) => [kind, []])) as unknown as RecordBatch
  batch.lastNumber.push(LARGE + 5)
  for (let n = 1; n <= LARGE; n++) {
    const [id, text] = [`id-${n}`, n <= 4 ? 'x'.repeat(400_000) : '']
    const state = { ...run.state, spent: undefined, steps: { records: 4 } as any }
    const request = JSON.stringify({ input: { text } })
    batch.run.push({ ...run, n, header: { ...run.header, id }, state, request })
    for (const last of n === 2 ? [1, 2, 3, 4] : [1]) {
      batch.events.push({ n, id, chunk: [last, `"event ${last} ${text}"`] })
      batch.steps.push({ n, id, chunk: [last, `"step ${last} ${text}"`] })
    }
    batch.conversation.push({ ...conversation, conversation_id: id, turns: n === 1 ? LARGE : 0 })
    const messages = [{ role: 'user' as const, content: text }]
    const key = { user: conversation.user, conversation_id: 'id-1' }
    batch.turn.push({ ...key, turn: { ...turn, n, id, messages } })
    batch.usage.push({ ...first('usage'), id, tenant: 'acme' })
    batch.counter.push({ until: 1 + (n % 200), series: 'hour:a', name: id, count: n })
    const file = { file_id: id, user: key.user, bytes: n, look_at: n, version: n }
    const stored = { saved_by: { id, created_at: n }, reference: referenceTo(id, n, 'a\0') }
    batch.file.push({
      ...file,
      ...(n % 2 ? { status: 'stored', ...stored } : { status: 'uploading' }),
    })
    const holder = n % 2 ? { id, created_at: n } : { ...key, created_at: n }
    batch.fileName.push({ file_id: 'id-1', holder, named_at: n })
    const body = { receiver: 'r', user: 'é\0', ...(n % 4 ? { response: `"${text}"` } : {}) }
    const webhook = { key: `${id}:1:1:r`, kind: 'webhook', body, until: 0 }
    batch.message.push(n % 2 ? { key: id, kind: 'cancel', body: {}, until: 0 } : webhook)
  }
  const store = await emptyStore('sqlite')
  const target = await (await transferOf(store)).openTarget()
  await target.write(batch)
  await target.finish()
  await target.close()
  return store
}

describe.skipIf(lacks(...SHARED))('a copy there and back', () => {
  it.for(SHARED)('through %s leaves a format-1 store reading the same', async (type) => {
    const { killed_at, runs } = JSON.parse(read('format-1', 'sqlite.json'))
    const ended = Object.values<any>(runs).filter(({ snapshot }) => snapshot.ended_at)
    const source = await sampleStore('sqlite', 'format-1')
    const [between, back] = [await emptyStore(type), await emptyStore('sqlite')]
    const there = await command(source, between).done
    expect(there).toMatchObject({
      code: 0,
      stderr: 'Copying: 0%, 0 runs\nCopying: 100%, 15 runs\n',
    })
    const events = Object.values<any>(runs).flatMap((run) => run.events)
    expect(there.stdout).toMatch(new RegExp(`^Copied .*\n +15  runs\n +${events.length}  events\n`))
    expect(await command(between, back).done).toMatchObject({ code: 0 })

    setDate(killed_at, 60_000)
    /** As text, so that the order of keys counts. A live run changes once its store is open. */
    async function shownBy(store: Settings) {
      const { config } = await downAgent()
      const { url } = await startGateway(configFor(store, config, config))
      const admin = await signIn(url, 'root', 'paperclip:admin')
      const shown = [(await admin.get('/runs?status=completed&limit=3')).text]
      shown.push((await admin.get(`/runs?cursor=${JSON.parse(shown[0]!).next_cursor}`)).text)
      for (const { paperclip_id } of ended.map(({ snapshot }) => snapshot)) {
        shown.push((await admin.get(`/runs/${paperclip_id}?include=input`)).text)
        shown.push(JSON.stringify(await admin.journal(paperclip_id)))
      }
      return [...shown, ...(await admin.list())]
    }
    const original = await shownBy(source)
    expect(original.join()).toContain('\\u0000 \u2028 half \\ud83e')
    expect(await shownBy(between)).toEqual(original)
    expect(await shownBy(back)).toEqual(original)
  })

  // This knows no table, so it also fails for one that is added later and not copied.
  it.for(['', '-parked', '-undelivered', '-conversations'])(
    'gives every row of format-3%s again',
    async (suffix) => {
      const source = await sampleStore('sqlite', `format-3${suffix}`)
      const back = await copiedThrough(source, [...SHARED, 'sqlite'])
      const rowsOf = ({ path }: Settings) =>
        dumpSqlite(path)
          .split(/^(?=INSERT|CREATE|PRAGMA)/m)
          .filter((row) => !/^INSERT INTO (turns |notes VALUES \('last_number)/.test(row))
          // Leases and the keys of conversations, texts and references are counted afresh.
          .map((row) => row.replace(/^(INSERT INTO runs .*?, \d{13}, '[\w:]+', )\d+/s, '$1'))
          .map((row) =>
            row.replace(
              /^(INSERT INTO (conversations|turn_texts|file_references) VALUES \()\d+/,
              '$1',
            ),
          )
          .map((row) => row.replace(/^(INSERT INTO files .*, )\d+\);/, '$1'))
          .sort()
      expect(rowsOf(back)).toEqual(rowsOf(source))
      expect(sorted(await recordsOf(back))).toEqual(sorted(await recordsOf(source)))
    },
  )
})

it.skipIf(lacks('redis')).for([
  ['sqlite', 'format-1-undelivered'],
  ['sqlite', 'format-2-parked'],
  ['redis', 'format-1-undelivered'],
  ['redis', 'format-2-parked'],
] as const)('leaves a source in %s of %s exactly as it was', async ([type, folder]) => {
  const source = await sampleStore(type, folder)
  const before = await dump(source)
  await copiedThrough(source, ['sqlite'])
  expect(await dump(source)).toBe(before)
})

it('reads a file as serve does, and needs only its store', async () => {
  const folder = tempFolder()
  const { path } = await sampleStore('sqlite', 'format-3')
  mkdirSync(join(folder, 'new'))
  const rest = 'auth: { jwt: { secret: "${UNSET}" } }\nagents: { a: { contract: gone.json } }\n'
  writeFileSync(join(folder, 'old.yaml'), `store:\n  path: \${OLD_STORE}\n${rest}`)
  writeFileSync(join(folder, 'new/new.yaml'), `store: { path: 0123 }\n${rest}`)
  writeFileSync(join(folder, 'typo.yaml'), 'stor:\n  path: other.db\n')
  const copyTo = (file: string) =>
    node([main, 'store', 'copy', '--from', 'old.yaml', '--to', file], {
      cwd: folder,
      env: { OLD_STORE: path },
    }).done

  expect(await copyTo('new/new.yaml')).toMatchObject({ code: 0 })
  expect(readFileSync(join(folder, 'new/0123'), 'latin1')).toMatch(/^SQLite/)
  const typo = expect.stringMatching(/typo.yaml, line 1: stor .*store/)
  expect(await copyTo('typo.yaml')).toMatchObject({ code: 1, stderr: typo })
})

/** The same store, by another path or address. */
function aliasOf(store: Settings): Settings {
  if (store.path) return { path: store.path.replace(/runs\.db$/, './runs.db') }
  return { ...store, url: store.url.replace('127.0.0.1', 'localhost') }
}

for (const type of STORE_TYPES) {
  describe.skipIf(lacks(type))(`with ${type}`, () => {
    const sample = (of: StoreType = type, format?: number) => sampleStore(of, 'format-3', format)

    it('refuses a source that a gateway is using, until that stops', async () => {
      const [store, target] = [await emptyStore(type), await emptyStore('sqlite')]
      const { gateway } = await startPair(echo, { store })
      await gateway.run()
      const stderr = expect.stringMatching(/is in use by a gateway.*Stop that/)
      expect(await command(store, target).done).toMatchObject({ code: 1, stderr })
      expect(existsSync(target.path)).toBe(false)
      await gateway.instance.close()
      await expect.poll(() => copy(store, target)).toMatchObject({ run: 1 })
    })

    it('refuses a source that does not exist, and does not make it', async () => {
      const [source, target] = [await emptyStore(type), await emptyStore('sqlite')]
      await expect(copy(source, target)).rejects.toThrow(/There is no store at .*--from/)
      await expect(copy(source, target)).rejects.toThrow('There is no store')
      expect([source.path ?? '', target.path].filter(existsSync)).toEqual([])
    })

    it('refuses a target that is not empty, and one store on both sides', async () => {
      const store = await sample()
      const before = await recordsOf(store)
      await expect(copy(await sample('sqlite'), store)).rejects.toThrow(/is not empty.*--to/)
      await expect(copy(store, aliasOf(store))).rejects.toThrow(/Both files name the store.*--to/)
      expect(sorted(await recordsOf(store))).toEqual(sorted(before))
    })

    it('refuses a newer format on either side', async () => {
      const [newer, words] = [await sample(type, 999), /format (version )?999.*Upgrade/]
      await expect(copy(newer, await emptyStore('sqlite'))).rejects.toThrow(words)
      await expect(copy(await sample('sqlite'), newer)).rejects.toThrow(words)
    })

    it('takes a target whose gateway took no run, once that has stopped', async () => {
      const [source, store] = [await sample('sqlite'), await emptyStore(type)]
      const { gateway } = await startPair(echo, { store })
      await expect(copy(source, store)).rejects.toThrow('is in use by a gateway')
      await gateway.instance.close()
      await expect.poll(() => copy(source, store)).toMatchObject({ run: 15 })
      expect(sorted(await recordsOf(store))).toEqual(sorted(await recordsOf(source)))
    })

    it('marks the target of a copy that is killed, and starts that afresh', async () => {
      const [source, store] = [await largeStore(), await emptyStore(type)]
      const preload = new URL('stop-in-mid-copy.js', import.meta.url).href
      const { child, output, done } = command(source, store, [`--import=${preload}`])
      await expect.poll(() => output.stderr).toMatch(/Copying: [1-9]0%/)
      await expect(copy(await sample('sqlite'), store)).rejects.toThrow('by another copy')
      child.kill('SIGKILL')
      await done

      const words = /holds an unfinished copy.*store copy/
      const doctor = await node([main, 'doctor', '--port', '0', '--config', fileFor(store)]).done
      expect(doctor).toMatchObject({ code: 1, stdout: expect.stringMatching(/unfinished copy/) })
      await expect(startGateway({ store })).rejects.toThrow(words)
      await expect(copy(store, await emptyStore('sqlite'))).rejects.toThrow(words)

      await expect.poll(() => copy(source, store)).toMatchObject(COUNTS)
      expect(sorted(await recordsOf(store))).toEqual(sorted(await recordsOf(source)))
      const { gateway } = await startPair(echo, { store })
      const { id } = await gateway.run()
      const page = (await gateway.get('/runs?limit=1')).body
      expect(page).toMatchObject({ runs: [{ paperclip_id: id }], next_cursor: `${LARGE + 6}` })
    })
  })
}

it.skipIf(lacks('redis'))(
  'spares a Redis store whose prefix begins with the target’s',
  async () => {
    const outer = await emptyStore('redis')
    const inner = { ...outer, prefix: 'paperclip:old' }
    expect(await command(await sampleStore('sqlite', 'format-3'), inner).done).toMatchObject({
      code: 0,
    })
    const before = await dump(inner)
    expect((await command(inner, outer).done).stderr).toContain('is not empty')
    expect(await dump(inner)).toBe(before)
  },
)

it.skipIf(lacks('postgres') || !pgbouncer)(
  'works through PgBouncer, beside other tables, and waits out a gateway that has died',
  async () => {
    const server = await ownPostgres()
    const store = { type: 'postgres', url: await throughPgBouncer(server), schema: 'Shop' }
    await query(server.url, 'CREATE SCHEMA "Shop"; CREATE TABLE "Shop".orders AS SELECT 7 AS n')
    const source = await sampleStore('sqlite', 'format-3-conversations')
    await copy(source, store)
    await server.sql(`INSERT INTO "Shop".gateways VALUES ('dead', now() + interval '500 ms')`)
    expect(sorted(await recordsOf(store))).toEqual(sorted(await recordsOf(source)))
    expect(await server.sql('SELECT n FROM "Shop".orders')).toEqual([{ n: 7 }])
  },
)

it.skipIf(lacks('redis'))('says why it stopped when the target is full', async () => {
  const store = { type: 'redis', url: (await ownRedis(['--maxmemory', '4mb'])).url }
  await expect(copy(await largeStore(), store)).rejects.toThrow(/copy stopped: OOM.*copy again/)
  await expect(startGateway({ store })).rejects.toThrow('unfinished copy')
})

it.skipIf(lacks(...SHARED)).for(SHARED)(
  'stops if a gateway starts on a source in %s',
  async (type) => {
    const [store, target] = [await sampleStore(type, 'format-3-parked'), await emptyStore('sqlite')]
    const to = await transferOf(target)
    const openTarget = () => startGateway({ store }).then(() => to.openTarget())
    const copied = copyStore(await transferOf(store), { ...to, openTarget }, () => {})
    await expect(copied).rejects.toThrow(/copy stopped: .* in use by a gateway/)
    await expect(startGateway({ store: target })).rejects.toThrow('unfinished copy')
  },
)
