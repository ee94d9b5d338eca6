import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { open as openRig } from '../stores/rig.js'
import { caller } from '../support/caller.js'
import { startGateway } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import {
  contractWith,
  downAgent,
  echo,
  holdAndResume,
  rawAgent,
  type Script,
} from '../support/raw-agent.js'
import {
  copiedThrough,
  lacks,
  read,
  sampleStore,
  setDate,
  stopServersAfterAll,
  STORE_TYPES,
  type StoreType,
} from './samples.js'
import { configFor, contracts, durableContract, parkedCount, signIn, turn } from './scene.js'

const MINUTE = 60_000

/** Samples that are also opened after `paperclip store copy`: from the first type, through the rest. */
const COPIED: Record<string, StoreType[][]> = {
  'format-1': [['redis', 'postgres']],
  'format-3': [['postgres', 'redis']],
  'format-1-undelivered': [
    ['redis', 'sqlite'],
    ['sqlite', 'postgres'],
  ],
  'format-3-undelivered': [['postgres', 'redis']],
  'format-2-parked': [
    ['redis', 'postgres'],
    ['sqlite', 'redis'],
  ],
  'format-3-parked': [['postgres', 'sqlite']],
  'format-3-conversations': [
    ['sqlite', 'redis'],
    ['redis', 'postgres'],
    ['postgres', 'sqlite'],
  ],
}

stopServersAfterAll()

/** The samples in the folders whose names fit. `fresh` gives the `store` setting of one to open. */
const samples = (pattern: RegExp) =>
  readdirSync(import.meta.dirname)
    .filter((folder) => pattern.test(folder))
    .flatMap((folder) =>
      [...STORE_TYPES.map((type) => [type]), ...(COPIED[folder] ?? [])]
        .filter(([type]) => existsSync(join(import.meta.dirname, folder, `${type}.json`)))
        .map((types) => ({
          suite: describe.skipIf(lacks(...types)),
          title: `a ${folder} store in ${types.join(', copied to ')}`,
          shown: JSON.parse(read(folder, `${types[0]}.json`)),
          fresh: async (format?: number) =>
            copiedThrough(await sampleStore(types[0]!, folder, format), types.slice(1)),
        })),
    )

for (const { suite, title, shown, fresh } of samples(/^format-\d+$/)) {
  suite(title, () => {
    const { killed_at, scope_token, runs } = shown
    const all = Object.values<any>(runs)
    const ended = all.filter(({ snapshot }) => snapshot.ended_at)
    const live = all.filter(({ snapshot }) => !snapshot.ended_at)
    const idOf = (name: string): string => runs[name].snapshot.paperclip_id

    async function open(worker: { config: object }, helper: { config: object }, later = MINUTE) {
      const config = configFor(await fresh(), worker.config, helper.config)
      setDate(killed_at, later)
      const { url } = await startGateway(config)
      const admin = await signIn(url, 'root', 'paperclip:admin')
      return { url, admin, ada: await signIn(url, 'ada') }
    }
    const openAlone = async (later?: number) => open(await downAgent(), await downAgent(), later)

    // A later release may add fields to a snapshot or an event, hence toMatchObject.
    it('gives back each ended run, whole, and its id still joins it', async () => {
      const { url, admin } = await openAlone()
      expect(ended).toHaveLength(9)
      for (const { snapshot, events } of ended) {
        const { paperclip_id, agent_id, input, user_id, response } = snapshot
        const found = (await admin.get(`/runs/${paperclip_id}?include=input`)).body
        expect(found).toMatchObject(snapshot)
        expect(JSON.stringify(found.input)).toBe(JSON.stringify(input))
        expect(await admin.journal(paperclip_id)).toMatchObject(events)
        const rest = await admin.watch(`/runs/${paperclip_id}/events?after=${events.length - 1}`)
        expect(await rest.all()).toMatchObject(events.slice(-1))

        if (snapshot.parent_id) continue
        const owner = await signIn(url, user_id)
        const joined = await owner.call({ paperclip_id, agent_id, input })
        expect(joined.body.payload).toMatchObject(response)
        expect((await owner.call({ paperclip_id, agent_id })).code).toBe('conflict')
      }
    })

    it('lists its runs in order, by each filter, and to their owners alone', async () => {
      const { admin, ada } = await openAlone()
      const newestFirst = all.map(({ snapshot }) => snapshot).reverse()
      const having = (field: string, value: string) =>
        newestFirst.filter((run) => run[field] === value).map((run) => run.paperclip_id)

      expect(await admin.list()).toEqual(having('action', 'work'))
      expect(await ada.list()).toEqual(having('user_id', 'ada'))
      expect((await ada.get(`/runs/${idOf('foreign')}`)).code).toBe('unknown_run')
      for (const [field, name] of Object.entries({
        agent_id: 'child',
        parent_id: 'child',
        user_id: 'foreign',
        session_id: 'completed',
        status: 'cancelled',
        action: 'completed',
      })) {
        const value = runs[name].snapshot[field]
        const query = new URLSearchParams({ [field]: value }).toString()
        expect(await admin.list(query), field).toEqual(having(field, value))
      }
      const { code } = runs.failed.snapshot.response.metadata
      const failed = newestFirst.filter(
        (run) => run.status === 'failed' && run.response.metadata.code === code,
      )
      expect((await admin.get(`/runs?failure_code=${code}`)).body.runs).toMatchObject(
        failed.map(({ paperclip_id }) => ({ paperclip_id, failure_code: code })),
      )
      expect(await admin.list(`id_prefix=${idOf('failed').slice(0, -2)}`)).toContain(idOf('failed'))
      const [since, until] = ['failed', 'parent'].map((name) => runs[name].snapshot.created_at)
      const within = newestFirst.filter((run) => run.created_at >= since && run.created_at < until)
      expect(within).toHaveLength(4)
      expect(await admin.list(`since=${since}&until=${until}`)).toEqual(
        within.map((run) => run.paperclip_id),
      )
    })

    it('lists its open question', async () => {
      const { ada } = await open(await rawAgent(holdAndResume, contracts.worker), await downAgent())
      const { questions } = (await ada.get('/questions')).body
      expect(questions).toMatchObject([{ paperclip_id: idOf('asking'), question_id: 'q1' }])
    })

    it('has the contracts and the cached result of agents that are down', async () => {
      const { ada } = await openAlone()
      expect((await ada.get('/agents')).body.agents).toMatchObject(Object.values(contracts))
      expect(await ada.call({ agent_id: 'helper', input: { n: 2 } })).toMatchObject({
        data: { n: 2 },
        metadata: { served_by: 'cache' },
      })
    })

    it('takes a conversation, and counts its usage', async () => {
      const usage = { input_tokens: 2, output_tokens: 1 }
      const say: Script = (it) => it.begin().emit('paperclip_usage', usage).complete({ text: 'Hi' })
      const { ada } = await open(
        await downAgent(),
        await rawAgent(say, { ...contractWith(), agent_id: 'helper' }),
      )
      await expect
        .poll(async () => (await ada.list('agent_id=helper&status=queued')).length)
        .toBe(0)
      const { id } = await ada.run({ agent_id: 'helper', ...turn('c1', 'Hello') })
      expect((await ada.get('/conversations/c1')).body.turns).toMatchObject([
        { paperclip_id: id, parts: [{ text: 'Hi' }], usage },
      ])
      expect((await ada.get('/usage?by=agent')).body.usage).toMatchObject([{ key: 'helper' }])
    })

    it('has its live runs taken up where they were', async () => {
      const worker = await rawAgent(holdAndResume, contracts.worker)
      const helper = await rawAgent(echo, contracts.helper)
      const { url, ada } = await open(worker, helper)
      await worker.attempt(2)
      const sentFor = (name: string, agent = worker) =>
        agent.attempts.find(({ request }) => request.paperclip_id === idOf(name))!
      const context = { note: runs.completed.snapshot.input.text, user_id: 'ada' }

      const resumed = sentFor('resumable')
      expect(resumed.request).toMatchObject({ attempt: 1, resume_after: 2, context })
      const child = await caller(url, scope_token).run({ agent_id: 'helper' })
      expect((await ada.snapshot(child.id)).parent_id).toBe(idOf('resumable'))
      resumed.emit('delta', { text: ' and after' }, { seq: 3 }).complete()

      expect((await ada.answer(idOf('asking'), 'yes')).code).toBe('invalid_payload')
      await ada.answer(idOf('asking'), true)
      await expect.poll(() => worker.answers).toMatchObject([{ question_id: 'q1', value: true }])
      sentFor('asking').complete()
      sentFor('backing_off').complete()

      for (const [name, journal] of Object.entries({
        resumable: 'started delta delta completed',
        asking: 'started input_required answered completed',
        backing_off: 'started retrying started completed',
        interrupted: 'started retrying started completed',
        waiting_low: 'queued started completed',
        waiting_high: 'queued started completed',
      })) {
        const events = await ada.journal(idOf(name))
        // A retry may have to wait for the slot.
        const told = names(events).filter((event, at) => event !== 'queued' || at === 0)
        expect(told.join(' '), name).toBe(journal)
        expect(events.slice(0, runs[name].events.length)).toMatchObject(runs[name].events)
      }
      expect(textOf(await ada.journal(idOf('resumable')))).toBe('before and after')
      const [high, low] = [sentFor('waiting_high', helper), sentFor('waiting_low', helper)]
      expect(high.receivedAt).toBeLessThan(low.receivedAt)
      expect(low.request).toMatchObject({ input: { priority: 'low' }, context })
      expect(worker.attempts).toHaveLength(3)
    })

    it('ends its live runs as timeouts when it is opened years later', async () => {
      const { ada } = await openAlone(10 * 365 * 24 * 60 * MINUTE)
      expect(live).toHaveLength(6)
      for (const { snapshot, events } of live) {
        const journal = await ada.journal(snapshot.paperclip_id)
        expect(journal.slice(0, events.length)).toMatchObject(events)
        expect(journal.at(-1).payload.code).toBe('timeout')
      }
    })

    it('is refused once a newer release has changed its format', async () => {
      const opened = fresh(999).then((store) => startGateway({ store, agents: {} }))
      await expect(opened).rejects.toThrow(/format (version )?999.*Upgrade/)
    })
  })
}

for (const { suite, title, shown, fresh } of samples(/^format-\d+-undelivered$/)) {
  suite(title, () => {
    const { killed_at, value, ended, cancelled, answered } = shown

    async function open() {
      const worker = await rawAgent(holdAndResume, contracts.worker)
      const config = configFor(await fresh(), worker.config, (await downAgent()).config)
      setDate(killed_at, 5_000)
      return { worker, ada: await signIn((await startGateway(config)).url, 'ada') }
    }

    it('has its cancel and its answer delivered', async () => {
      const { worker, ada } = await open()
      await expect
        .poll(() => worker.cancels[0])
        .toMatchObject({ paperclip_id: cancelled, attempt: 1, reason: 'no longer needed' })
      await expect
        .poll(() => worker.answers[0])
        .toMatchObject({ paperclip_id: answered, attempt: 1, question_id: 'q1', value })
      ;(await worker.attempt()).complete()
      const journal = names(await ada.journal(answered))
      expect(journal).toEqual(['started', 'input_required', 'answered', 'completed'])
    })

    it('knows the answers of its runs, live and ended, from different ones', async () => {
      const { ada } = await open()
      for (const id of [answered, ended]) {
        expect((await ada.answer(id, value)).status).toBe(200)
        expect((await ada.answer(id, 'other')).text).toContain('different answer')
      }
    })
  })
}

for (const { suite, title, shown, fresh } of samples(/^format-\d+-parked$/)) {
  suite(title, () => {
    const { killed_at, step, sleep, sleeping, asking } = shown

    async function open(later: number) {
      const worker = await rawAgent((it) => it.handshake(), durableContract)
      const config = configFor(await fresh(), worker.config, (await downAgent()).config)
      setDate(killed_at, later)
      const { url } = await startGateway(config)
      const ada = await signIn(url, 'ada')

      /** Ends the run's next attempt, which must be sent these records. */
      async function wakes({ id, key_seed }: { id: string; key_seed: string }, records: object[]) {
        const attempt = await worker.attempt()
        const durable = { records: records.length, key_seed }
        expect(attempt.request).toMatchObject({ paperclip_id: id, attempt: 2, durable })
        await expect
          .poll(() => worker.notices[0])
          .toMatchObject({ type: 'steps', payload: { records } })
        attempt
          .emit('started', undefined, { seq: 1 })
          .emit('completed', { data: {} }, { seq: 2 })
          .end()
        await ada.reaches(id, { status: 'completed' })
        expect(await parkedCount(url)).toBe(1)
        expect(worker.attempts).toHaveLength(1)
      }
      return { url, wakes }
    }

    // Formats before 3 have no files.
    if (sleeping.file) {
      it('has the records of the files that its runs saved', async () => {
        const { files, runs } = (await openRig({ settings: await fresh() })).store
        const { file_id, size } = sleeping.file
        const saved_by = {
          id: sleeping.id,
          created_at: (await runs.get(sleeping.id))!.header.created_at,
        }
        expect(await files.get(file_id)).toMatchObject({ reference: sleeping.file, saved_by })
        expect(await files.namedBy(saved_by, '', 9)).toEqual([file_id])
        expect(await files.usedBy('ada')).toBe(size + asking.file.size)
      })
    }

    it('wakes a run whose sleep is over, with its steps', async () => {
      const { wakes } = await open(11 * MINUTE)
      await wakes(sleeping, [step, sleep])
    })

    it('shows a question to its scope, and wakes its run with the answer', async () => {
      const { url, wakes } = await open(MINUTE)
      expect(await parkedCount(url)).toBe(2)
      const sam = await signIn(url, 'sam', 'refunds')
      const { questions } = (await sam.get('/questions')).body
      expect(questions).toMatchObject([{ paperclip_id: asking.id, question: step.result.text }])
      expect((await sam.answer(asking.id, 'yes')).status).toBe(200)
      const result = { value: 'yes', user_id: 'sam' }
      await wakes(asking, [step, { kind: 'ask', name: 'q1', status: 'completed', result }])
    })
  })
}

for (const { suite, title, shown, fresh } of samples(/^format-\d+-conversations$/)) {
  suite(title, () => {
    const { killed_at, text, unclosed, live, waiting, pages } = shown

    async function open(later: number, paperclip = {}) {
      const worker = await rawAgent(holdAndResume, contracts.worker)
      const config = configFor(await fresh(), worker.config, (await downAgent()).config)
      setDate(killed_at, later)
      const { url } = await startGateway({ ...config, paperclip })
      const admin = await signIn(url, 'root', 'paperclip:admin')
      async function showsAsBefore(paths: RegExp) {
        for (const path of Object.keys(pages).filter((one) => paths.test(one)))
          expect((await admin.get(path)).body, path).toMatchObject(pages[path])
      }
      return { worker, admin, showsAsBefore, ada: await signIn(url, 'ada') }
    }

    it('shows its conversations and usage, and goes on with their turns', async () => {
      const { worker, ada, showsAsBefore } = await open(5_000)
      await showsAsBefore(/./)
      const resumed = await worker.attempt()
      expect(resumed.request).toMatchObject({ paperclip_id: live, resume_after: 2 })
      resumed.emit('delta', { text: ' and after' }, { seq: 3 }).complete()
      expect((await worker.attempt(1)).request).toMatchObject({
        paperclip_id: waiting,
        input: {
          messages: [{ content: 'live' }, { content: 'before and after' }, { content: 'waiting' }],
        },
      })

      await ada.start(turn('branches', 'new'))
      expect((await worker.attempt(2)).request.input.messages).toMatchObject([
        { role: 'user', content: text },
        { role: 'assistant', content: 'Checking.', tool_calls: [{ id: 'call-1' }] },
        { role: 'tool', content: JSON.stringify({ note: text }) },
        { role: 'assistant', content: text },
        { role: 'user', content: 'edited' },
        { role: 'assistant', content: 'Shipped.' },
        { role: 'user', content: 'new' },
      ])
    })

    it('keeps every reply and all usage when its runs are swept, a month later', async () => {
      const { ada, showsAsBefore } = await open(30 * 24 * 60 * MINUTE, { cleanup_interval_ms: 100 })
      await expect.poll(() => ada.list('status=completed')).toEqual([])
      expect((await ada.get(`/runs/${unclosed}`)).code).toBe('unknown_run')
      await showsAsBefore(/branches|unclosed|usage/)
    })
  })
}
