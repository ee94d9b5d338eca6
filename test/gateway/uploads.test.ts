/** Files and runs: admission, what an agent reaches, quotas, collection and erasure. */
import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { FileCollector } from '../../src/gateway/files/collector.js'
import { diskBlobs } from '../../src/gateway/files/disk.js'
import { createLog } from '../../src/gateway/log.js'
import { asAgent, held, login, startSecured } from '../auth/rig.js'
import { envelope } from '../support/caller.js'
import { user } from '../support/conversation.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { buildGateway, onSharedStore, startGateway, type Setup } from '../support/gateway.js'
import { echoOrHold, type Attempt } from '../support/raw-agent.js'
import { watchStores } from '../support/store.js'
import { blobsIn, filePart, filesAt, withDoc } from '../support/uploads.js'

const DAY_MS = 86_400_000
const [ada, bob] = [await login(), await login({ sub: 'bob', scope: 'boss' })]

/** Gives a function that collects as a gateway would after that long. */
function collectorOf(store: ReturnType<typeof watchStores>, path: string) {
  const blobs = async () => diskBlobs(path, false)
  return async (laterMs = 0) =>
    new FileCollector(await store(), blobs, createLog('silent')).collect(Date.now() + laterMs)
}

async function start(setup: Setup = {}) {
  const [path, store] = [tempFolder(), watchStores()]
  const pair = await startSecured({ ...setup, uploads: { path, ...setup.uploads } })
  return {
    ...pair,
    pair,
    store,
    files: filesAt(pair.gateway, ada),
    filesOf: ({ attempt }: { attempt: Attempt }) => filesAt(pair.gateway, asAgent(attempt)),
    hold: (input = {}, fields = {}, who = ada) =>
      held(pair, who, { input: { hold: true, ...input }, ...fields }),
    erase: async (what: string) => {
      const url = `${pair.gateway.url}/api/paperclip${what}`
      expect((await fetch(url, { method: 'DELETE', headers: ada })).status).toBe(204)
    },
    ended: (id: string) =>
      expect
        .poll(async () => (await pair.gateway.get(`/runs/${id}`, ada)).body.ended_at)
        .toBeDefined(),
    blobs: () => blobsIn(path),
    collect: collectorOf(store, path),
  }
}

const inTurn = (content: unknown) =>
  [{ messages: [user(content)] }, { meta: { conversation_id: 'c1' } }] as const

describe('admission', () => {
  it("refuses a reference that is unknown, altered, another user's or out of bounds", async () => {
    const input = withDoc({ types: ['text/*'], max_bytes: 5 })
    const { gateway, agent, files } = await start({ work: { input } })
    const doc = await files.upload()
    const deleted = await files.upload()
    await files.delete(deleted)
    const refused = async (doc: object) => {
      const { status, code, metadata } = await gateway.call({ input: { doc } }, ada)
      expect([status, code]).toEqual([400, 'invalid_payload'])
      return metadata.details[0]
    }
    const unknown = await refused({ ...doc, file_id: '../runs.db' })
    expect(unknown.path).toBe('/doc')
    expect(await refused(deleted)).toEqual(unknown)
    expect(await refused(await filesAt(gateway, bob).upload())).toEqual(unknown)
    for (const [field, value] of Object.entries({
      name: 'b',
      type: 'text/csv',
      size: 1,
      sha256: '0',
    }))
      expect((await refused({ ...doc, [field]: value })).message).toContain(`altered ${field}`)
    expect((await refused(await files.upload('x', 'a', 'image/png'))).path).toBe('/doc/type')
    expect((await refused(await files.upload('too long'))).path).toBe('/doc/size')
    expect(agent.attempts).toEqual([])
    expect((await gateway.call({ input: { doc } }, ada)).data).toEqual({ doc })
  })

  it("leaves alone an app's own value that only looks like a reference", async () => {
    const { gateway } = await start()
    const own = { file_id: 'f1', name: 'a', type: 'b', size: 1, sha256: 'c' }
    expect((await gateway.call({ input: { own } }, ada)).data).toEqual({ own })
    const doc = await filesAt(gateway, bob).upload()
    expect((await gateway.call({ input: { doc } }, ada)).code).toBe('invalid_payload')
  })

  it("checks an answer's files, and lets the run and its user read a supervisor's", async () => {
    const { gateway, files, filesOf, hold } = await start()
    const run = await hold()
    const question = { question_id: 'q', question: 'Form?', schema: withDoc(), scope: 'boss' }
    run.attempt.emit('input_required', question)
    await expect
      .poll(async () => (await gateway.get('/questions', bob)).body.questions)
      .toHaveLength(1)
    const answer = (doc: object) =>
      gateway.post(
        envelope('answer', { paperclip_id: run.id, question_id: 'q', value: { doc } }),
        bob,
      )
    expect((await answer(await files.upload())).metadata).toMatchObject({
      code: 'invalid_payload',
      details: [{ path: '/doc' }],
    })
    const doc = await filesAt(gateway, bob).upload('signed')
    expect([await filesOf(run).status(doc), await files.status(doc)]).toEqual([404, 404])
    expect((await answer(doc)).status).toBe(200)
    expect([await filesOf(run).text(doc), await files.text(doc)]).toEqual(['signed', 'signed'])
    expect(await files.delete(doc)).toBe(403)
  })
})

describe('an agent', () => {
  it("reaches its input and what it saves, which is its user's, and nothing that it makes up", async () => {
    const { gateway, files, filesOf, hold, collect } = await start()
    const [doc, other] = [await files.upload('in'), await files.upload()]
    const run = await hold({ doc })
    const saved = await filesOf(run).upload('out')
    expect([await filesOf(run).text(doc), await filesOf(run).text(saved)]).toEqual(['in', 'out'])
    expect([await files.text(saved), await filesAt(gateway, bob).status(saved)]).toEqual([
      'out',
      404,
    ])
    run.attempt.emit('paperclip_tool', {
      id: 't',
      name: 'find',
      status: 'completed',
      output: other,
    })
    expect([await filesOf(run).status(other), await filesOf(run).delete(other)]).toEqual([404, 404])
    expect(await filesOf(run).delete(doc)).toBe(403)
    expect(await filesOf(run).delete(await filesOf(run).upload())).toBe(204)

    run.attempt.complete({ saved, other })
    await expect.poll(() => filesOf(run).status(doc)).toBe(401)
    await collect(2 * DAY_MS)
    expect([await files.status(saved), await files.status(other)]).toEqual([200, 404])
  })

  it("passes a child only its own files, and keeps the child's after the child has gone", async () => {
    const { gateway, files, filesOf, hold, erase, collect } = await start({
      worker: { may_call: ['worker'] },
    })
    const [doc, kept, other] = [await files.upload(), await files.upload(), await files.upload()]
    const parent = await hold({ doc, kept })
    const asParent = asAgent(parent.attempt)
    expect((await gateway.call({ input: { other } }, asParent)).code).toBe('invalid_payload')
    const child = await hold({ doc }, {}, asParent)
    expect([await filesOf(child).status(doc), await filesOf(child).status(kept)]).toEqual([
      200, 404,
    ])
    const saved = await filesOf(child).upload('made')
    await erase(`/runs/${child.id}`)
    await collect(2 * DAY_MS)
    expect(await filesOf(parent).text(saved)).toBe('made')
  })

  it('reaches the files of the run that it repeats', async () => {
    const { filesOf, hold, ended, erase, collect } = await start()
    const first = await hold()
    const saved = await filesOf(first).upload('draft')
    first.attempt.fail()
    await ended(first.id)
    const again = await hold({}, { meta: { rerun_of: first.id } })
    await erase(`/runs/${first.id}`)
    await collect(2 * DAY_MS)
    expect(await filesOf(again).text(saved)).toBe('draft')
  })
})

it('gives a result from the cache with its files, and none whose file is gone', async () => {
  const setup = {
    work: { idempotent: true },
    worker: { fallback: ['cache'], retry: { max_attempts: 1 } },
  }
  const { gateway, agent, files, filesOf, hold, ended, erase, collect } = await start(setup)
  const first = await hold()
  const saved = await filesOf(first).upload()
  first.attempt.complete({ saved })
  await ended(first.id)
  const fromCache = async () => {
    agent.script = (attempt) => attempt.begin().cut()
    return gateway.call({ input: { hold: true } }, ada).finally(() => (agent.script = echoOrHold))
  }
  expect((await fromCache()).data).toEqual({ saved })
  const second = await hold()
  const gone = await filesOf(second).upload()
  second.attempt.complete({ saved: gone })
  await ended(second.id)
  await files.delete(gone)
  expect((await fromCache()).status).toBe(502)

  await erase(`/runs/${first.id}`)
  await collect(2 * DAY_MS)
  expect(await files.status(saved)).toBe(200)
})

describe('the quota', () => {
  it.each([600, undefined])('is not passed by parallel uploads of the length %s', async (size) => {
    const { gateway, files, store } = await start({ uploads: { max_bytes_per_user: 1_000 } })
    const all = Array.from({ length: 6 }, () => files.begin(size).end(Buffer.alloc(600)).reply)
    const replies = await Promise.all(all)
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 413, 413, 413, 413, 413])
    expect(await (await store()).files.usedBy('ada')).toBe(600)
    await filesAt(gateway, bob).upload(Buffer.alloc(1_000))
    await files.delete(replies.find(({ status }) => status === 201)!.body)
    await files.upload(Buffer.alloc(1_000))
  })

  it('gets back the room of an upload whose gateway was killed', async () => {
    const path = tempFolder()
    const first = await spawnGateway({ uploads: { path, max_bytes_per_user: 1_000 } })
    filesAt(first).begin(1_000).write('part')
    await expect.poll(() => blobsIn(path)).toHaveLength(1)
    const store = watchStores()
    const files = filesAt(await first.crashAndRestart())
    expect((await files.post('x')).status).toBe(413)
    await collectorOf(store, path)(61_000)
    expect(blobsIn(path)).toEqual([])
    await files.upload(Buffer.alloc(1_000))
  })
})

describe('collection', () => {
  it('takes a file that nothing names after a day, and spares an upload under way', async () => {
    const { files, blobs, collect } = await start()
    const doc = await files.upload()
    await collect(DAY_MS - 60_000)
    expect(await files.status(doc)).toBe(200)
    await collect(DAY_MS + 1)
    expect([await files.status(doc), blobs()]).toEqual([404, []])

    const sending = files.begin(2)
    sending.write('a')
    await expect.poll(blobs).toHaveLength(1)
    await collect()
    expect((await sending.end('b').reply).status).toBe(201)
  })

  it('spares the file of a parked run, and takes it once the run is swept', async () => {
    const paperclip = { retention_ms: 0, cleanup_interval_ms: 50 }
    const { gateway, agent, store, files, filesOf, hold, blobs, collect } = await start({
      paperclip,
      work: { durable: true },
    })
    const doc = await files.upload('needed')
    const { id, attempt } = await hold({ doc })
    attempt.ask('q').emit('paperclip_park', { question_id: 'q' }).end()
    await expect.poll(async () => (await store()).queue.countParked()).toBe(1)
    for (const days of [2, 400]) await collect(days * DAY_MS)

    await gateway.post(envelope('answer', { paperclip_id: id, question_id: 'q', value: 1 }), ada)
    const woken = await agent.attempt(1)
    expect(await filesOf({ attempt: woken }).text(doc)).toBe('needed')
    woken.complete()
    await expect.poll(blobs).toEqual([])
  })

  it('keeps a file until the last run that names it is deleted', async () => {
    const { files, hold, erase, collect } = await start()
    const doc = await files.upload()
    for (const [{ id }, status] of [
      [await hold({ doc }), 200],
      [await hold({ doc }), 404],
    ] as const) {
      await erase(`/runs/${id}`)
      await collect()
      expect(await files.status(doc)).toBe(status)
    }
  })

  it("keeps a conversation's files past its runs, for its later turns alone", async () => {
    const { store, files, filesOf, hold, ended, erase, collect, blobs } = await start()
    const doc = await files.upload('photo')
    const first = await hold(...inTurn([filePart(doc)]))
    const saved = await filesOf(first).upload('chart')
    first.attempt.complete()
    await ended(first.id)
    const { runs } = await store()
    await expect
      .poll(() => runs.sweep(Date.now() + 1).then(() => runs.get(first.id)))
      .toBeUndefined()
    await collect(2 * DAY_MS)

    const second = await hold(...inTurn('And now?'))
    expect(second.attempt.request.input.messages[0]).toEqual(user([filePart(doc)]))
    expect([await filesOf(second).text(doc), await filesOf(second).text(saved)]).toEqual([
      'photo',
      'chart',
    ])
    expect(await filesOf(await hold()).status(doc)).toBe(404)
    await erase('/conversations/c1')
    await collect()
    expect(blobs()).toEqual([])
  })

  it('takes the files of a deleted turn, unless another turn shows them', async () => {
    const { gateway, files, erase, collect } = await start()
    const [own, shared] = [await files.upload(), await files.upload()]
    const say = async (...docs: object[]) => {
      const [input, fields] = inTurn(docs.map(filePart))
      return (await gateway.call({ input, ...fields }, ada)).metadata.paperclip_id
    }
    const first = await say(own, shared)
    await say(shared)
    await erase(`/runs/${first}`)
    await collect()
    expect([await files.status(own), await files.status(shared)]).toEqual([404, 200])
  })
})

it("erases a user's files, and an upload under way, and no other's", async () => {
  const { gateway, store, files, hold, erase, blobs } = await start()
  const bobs = await filesAt(gateway, bob).upload()
  await hold({ doc: await files.upload() })
  await Promise.all(Array.from({ length: 55 }, () => files.upload()))
  const sending = files.begin(2)
  sending.write('a')
  await expect.poll(blobs).toHaveLength(58)
  await erase('/runs?user_id=ada')
  expect(blobs()).toEqual([bobs.file_id])
  expect((await sending.end('b').reply).status).toBe(409)
  expect(await (await store()).files.ofUser('ada', '', 10)).toEqual([])
})

describe.runIf(onSharedStore)('a cluster', () => {
  it('serves a file from any gateway that shares the folder', async () => {
    const uploads = { path: tempFolder() }
    const first = await startGateway({ uploads })
    const second = await startGateway({ uploads }, first.folder)
    expect(await filesAt(second).text(await filesAt(first).upload())).toBe('hello')
  })

  it('does not start a gateway with another folder, until that is said to be the new one', async () => {
    const { folder } = await startGateway({ uploads: { path: tempFolder() } })
    const path = tempFolder()
    const error = await buildGateway({ uploads: { path } }, folder).catch((error) => error)
    expect(error.message).toMatch(/do not share their uploads.*uploads\.s3/)
    writeFileSync(join(path, /paperclip-[\da-f-]{36}/.exec(error.message)![0]), '')
    await filesAt(await startGateway({ uploads: { path } }, folder)).upload()
  })

  it('starts with no folder named, says so, and refuses only files if they are elsewhere', async () => {
    const plain = await spawnGateway({})
    expect(JSON.stringify(plain.logs)).toContain('which other gateways may not share')
    expect(existsSync(join(plain.folder, '.paperclip'))).toBe(false)
    const doc = await filesAt(
      await startGateway({ uploads: { path: tempFolder() } }, plain.folder),
    ).upload()
    expect(await filesAt(plain).status(doc, 'GET')).toBe(503)
    expect((await filesAt(plain).post('x')).status).toBe(503)
    const later = await startGateway({}, plain.folder)
    expect(JSON.stringify(later.logs)).toContain('this gateway refuses files')
  })
})
