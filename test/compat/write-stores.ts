/** Writes the samples of today's format: a real gateway is given runs, is read, and is killed. */
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { caller } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { ownPostgres } from '../support/own-servers.js'
import { echoOrHold, hold, rawAgent, type Attempt } from '../support/raw-agent.js'
import { startRedis } from '../support/redis.js'
import { dumpPostgres, dumpRedis, dumpSqlite } from './dumps.js'
import { configFor, contracts, durableContract, parkedCount, signIn, turn } from './scene.js'

const ODD = `合同 é 🧷 'a' "b" \\ ; -- \r\n\t\0 \u2028 half \ud83e`
const backOff = (base_delay_ms: number) => ({
  retry_strategy: { type: 'exponential_backoff', base_delay_ms },
})

/** The files of this format, and of those before it, never change. */
const RELEASED_FORMAT = 2

function save(format: string, suffix: string, files: Record<string, string>): void {
  expect(Number(format), 'the format of a new store').toBeGreaterThan(RELEASED_FORMAT)
  const folder = join(import.meta.dirname, `format-${format}${suffix}`)
  mkdirSync(folder, { recursive: true })
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
}

const SCENES = {
  '': fill,
  '-undelivered': leaveUndelivered,
  '-parked': leaveParked,
  '-conversations': leaveConversations,
}

for (const [suffix, scene] of Object.entries(SCENES)) {
  it(`writes the SQLite store of format-N${suffix}`, async () => {
    const path = join(tempFolder(), 'runs.db')
    const shown = await scene({ path })
    const dump = dumpSqlite(path)
    save(/user_version = (\d+)/.exec(dump)![1]!, suffix, {
      'sqlite.json': shown,
      'sqlite.sql': dump,
    })
  })

  it(`writes the Redis store of format-N${suffix}`, async () => {
    const { url, stop } = await startRedis(tempFolder())
    onTestFinished(() => stop())
    const shown = await scene({ type: 'redis', url })
    const dump = await dumpRedis(url)
    const format = /"paperclip:format","(\d+)"/.exec(dump)![1]!
    save(format, suffix, { 'redis.json': shown, 'redis.jsonl': dump })
  })

  it(`writes the PostgreSQL store of format-N${suffix}`, async () => {
    const { url, sql } = await ownPostgres()
    const shown = await scene({ type: 'postgres', url, takeover_ms: 2_000 })
    const [{ format }] = await sql('SELECT format FROM paperclip.store')
    save(format, suffix, { 'postgres.json': shown, 'postgres.sql': await dumpPostgres(url) })
  })
}

/** Gives what the gateway showed of its store, as JSON. */
async function fill(store: object): Promise<string> {
  const worker = await rawAgent(hold, contracts.worker)
  const helper = await rawAgent(echoOrHold, contracts.helper)
  const gateway = await spawnGateway(configFor(store, worker.config, helper.config))
  const ada = await signIn(gateway.url, 'ada')
  const admin = await signIn(gateway.url, 'root', 'paperclip:admin')
  const ids: Record<string, string> = {}

  /** Starts a run of `worker`, plays the agent's part, and waits until its snapshot has `fields`. */
  async function play(
    name: string,
    part: (attempt: Attempt, id: string) => unknown,
    fields: object,
    request?: object,
    user = ada,
  ) {
    const next = worker.attempts.length
    const id = (ids[name] = await user.start({ input: { name }, ...request }))
    const attempt = await worker.attempt(next)
    await part(attempt, id)
    await admin.reaches(id, fields)
    return attempt
  }
  const done = { status: 'completed' }

  const odd = { text: ODD, [ODD]: [1.5, null], ...JSON.parse('{"__proto__":{"a":1}}') }
  async function stream(attempt: Attempt, id: string) {
    attempt.emit('progress', { percent: 40, message: ODD }).emit('page', { number: 1 })
    await ada.reaches(id, { last_seq: 3 })
    attempt.emit('delta', { text: ODD }).complete(odd, { metadata: { note: ODD } })
  }
  await play('completed', stream, done, { input: odd, context: { session_id: ODD.toWellFormed() } })
  await play('partial', (it) => it.complete({ rows: 1 }, { status: 'partial' }), done)
  await play('failed', (it) => it.fail({ code: 'no_file', error: ODD }), { status: 'failed' })
  await play('cancelled', (_, id) => ada.cancel(id, ODD), { status: 'cancelled' })
  await expect.poll(() => worker.cancels).toHaveLength(1)
  await play('foreign', (it) => it.complete(), done, {}, await signIn(gateway.url, "o'鲍勃"))

  async function failOnce(attempt: Attempt) {
    const next = worker.attempts.length
    attempt.emit('delta', { text: 'Hel' }).fail(backOff(1))
    ;(await worker.attempt(next)).emit('delta', { text: 'Hello' }).complete()
  }
  await play('retried', failOnce, done)

  async function callHelper(attempt: Attempt) {
    const agent = caller(gateway.url, attempt.request.context.scope_token)
    const { metadata } = await agent.call({ agent_id: 'helper', input: { n: 1 } })
    ids.child = metadata.paperclip_id
    attempt.complete()
  }
  await play('parent', callHelper, done)
  ids.cached = (await ada.run({ agent_id: 'helper', input: { n: 2 } })).id

  const say = (it: Attempt) => it.emit('delta', { text: 'before' }, { seq: 2 })
  const context = { note: ODD }
  const { request } = await play('resumable', say, { last_seq: 2 }, { context })
  await play('asking', (it) => it.ask('q1', { type: 'boolean' }), { status: 'input_required' })
  await play('backing_off', (it) => it.fail(backOff(30_000)), { attempt: 2 })
  ids.interrupted = await ada.start({ agent_id: 'helper', input: { hold: true } })
  await ada.reaches(ids.interrupted, { status: 'running' })
  for (const priority of ['low', 'high']) {
    const waiting = { agent_id: 'helper', input: { priority }, context, meta: { priority } }
    ids[`waiting_${priority}`] = await ada.start(waiting)
  }

  const runs: Record<string, object> = {}
  for (const [name, id] of Object.entries(ids)) {
    const snapshot = (await admin.get(`/runs/${id}?include=input`)).body
    const journal = await admin.watch(`/runs/${id}/events`)
    await expect.poll(() => journal.events).toHaveLength(snapshot.last_seq)
    journal.close()
    runs[name] = { snapshot, events: journal.events }
  }
  await gateway.stop('SIGKILL')
  const { scope_token } = request.context
  return `${JSON.stringify({ killed_at: new Date(), scope_token, runs }, null, 2)}\n`
}

/** The agent refuses a cancel and an answer, so the gateway dies with both still to deliver. */
async function leaveUndelivered(store: object): Promise<string> {
  const worker = await rawAgent((it) => it.begin().ask('q1'), contracts.worker)
  const helper = await rawAgent(echoOrHold, contracts.helper)
  const gateway = await spawnGateway(configFor(store, worker.config, helper.config))
  const ada = await signIn(gateway.url, 'ada')
  async function asking(): Promise<string> {
    const id = await ada.start()
    await ada.reaches(id, { status: 'input_required' })
    return id
  }
  const value = { text: ODD }

  const ended = await asking()
  await ada.answer(ended, value)
  await expect.poll(() => worker.answers).toHaveLength(1)
  worker.attempts[0]!.complete()
  await ada.reaches(ended, { status: 'completed' })

  worker.cancelStatus = worker.answerStatus = 503
  const [cancelled, answered] = [await asking(), await asking()]
  await ada.cancel(cancelled, 'no longer needed')
  await ada.answer(answered, value)
  await expect.poll(() => worker.cancels.length > 0 && worker.answers.length > 1).toBe(true)
  await gateway.stop('SIGKILL')
  const shown = { killed_at: new Date(), value, ended, cancelled, answered }
  return `${JSON.stringify(shown, null, 2)}\n`
}

/** Two durable runs save a file and store a step each. Then they park, on a sleep and on a question. */
async function leaveParked(store: object): Promise<string> {
  const worker = await rawAgent((it) => it.handshake(), durableContract)
  const helper = await rawAgent(echoOrHold, contracts.helper)
  const gateway = await spawnGateway(configFor(store, worker.config, helper.config))
  const ada = await signIn(gateway.url, 'ada')
  const step = { kind: 'step', name: 'load', status: 'completed', result: { text: ODD } }
  async function parked(status: string, ...events: [string, object][]) {
    const next = worker.attempts.length
    const id = await ada.start()
    const attempt = await worker.attempt(next)
    const saved = await fetch(
      `${gateway.url}/api/paperclip/files?name=${encodeURIComponent('合同.txt')}`,
      {
        method: 'POST',
        headers: {
          authorization: `Bearer ${attempt.request.context.scope_token}`,
          'content-type': 'text/plain',
        },
        body: 'Signed.',
      },
    )
    expect(saved.status).toBe(201)
    const all: [string, object?][] = [['started'], ['paperclip_step', step], ...events]
    all.forEach(([event, payload], index) => attempt.emit(event, payload, { seq: index + 1 }))
    attempt.end()
    await expect.poll(() => parkedCount(gateway.url)).toBe(next + 1)
    await ada.reaches(id, { status })
    return { id, key_seed: attempt.request.durable.key_seed, file: await saved.json() }
  }

  const wake_at = Date.now() + 10 * 60_000
  const sleep = { kind: 'sleep', name: 'rest', status: 'started', wake_at }
  const sleeping = await parked(
    'queued',
    ['paperclip_step', sleep],
    ['paperclip_park', { wake_at }],
  )
  const asking = await parked(
    'input_required',
    ['input_required', { question_id: 'q1', question: ODD, scope: 'refunds' }],
    ['paperclip_park', { question_id: 'q1' }],
  )
  await gateway.stop('SIGKILL')
  const shown = { killed_at: new Date(), step, sleep, sleeping, asking }
  return `${JSON.stringify(shown, null, 2)}\n`
}

/** One conversation has branches and a deleted turn, one a turn behind a live one, and one an unclosed turn. */
async function leaveConversations(store: object): Promise<string> {
  const worker = await rawAgent(hold, contracts.worker)
  const helper = await rawAgent(echoOrHold, contracts.helper)
  const preload = `NODE_OPTIONS=--import=${new URL('never-close.js', import.meta.url).href}`
  const config = configFor(store, worker.config, helper.config)
  const gateway = await spawnGateway(config, tempFolder(), ['env', preload])
  const ada = await signIn(gateway.url, 'ada')
  const admin = await signIn(gateway.url, 'root', 'paperclip:admin')
  const usage = { input_tokens: 10, output_tokens: 3 }

  async function play(request: object, part: (it: Attempt) => unknown, status: string, user = ada) {
    const next = worker.attempts.length
    const id = await user.start(request)
    part(await worker.attempt(next))
    await user.reaches(id, { status })
    return id
  }
  const say = (text: string) => (it: Attempt) =>
    it.emit('delta', { text }).emit('paperclip_usage', usage).complete({ text })
  const call = { id: 'call-1', name: 'find' }
  const useTool = (it: Attempt) =>
    it
      .emit('delta', { text: 'Checking.' })
      .emit('paperclip_tool', { ...call, status: 'running', input: { order: 7 } })
      .emit('paperclip_tool', { ...call, status: 'completed', output: { note: ODD } })
      .emit('paperclip_usage', { ...usage, model: 'small' })

  const first = await play(turn('branches', ODD), (it) => say(ODD)(useTool(it)), 'completed')
  const fail = (it: Attempt) => it.emit('delta', { text: 'Half' }).fail({ code: 'no_file' })
  const replaced = await play(turn('branches', 'second'), fail, 'failed')
  await play(turn('branches', 'edited', { follows: first }), say('Shipped.'), 'completed')
  const deleted = await play(turn('branches', 'deleted'), say('Gone.'), 'completed')
  expect((await ada.delete(`/runs/${deleted}`)).status).toBe(204)
  for (const user of ["o'鲍勃", 'erased'])
    await play(
      turn('branches', 'mine'),
      say('Yours.'),
      'completed',
      await signIn(gateway.url, user),
    )
  expect((await admin.delete('/runs?user_id=erased')).status).toBeLessThan(300)

  const unclosed = await play(turn('unclosed', 'hello'), say('Hello.'), 'completed')
  const begin = (it: Attempt) => it.emit('delta', { text: 'before' }, { seq: 2 })
  const live = await play(turn('busy', 'live'), begin, 'running')
  await ada.reaches(live, { last_seq: 2 })
  const waiting = await ada.start(turn('busy', 'waiting'))
  await expect.poll(() => parkedCount(gateway.url)).toBe(1)

  const pages: Record<string, unknown> = {}
  for (const path of [
    '/conversations?user_id=ada',
    `/conversations/branches?user_id=${encodeURIComponent("o'鲍勃")}`,
    '/conversations/branches?user_id=ada',
    `/conversations/branches?user_id=ada&through=${replaced}`,
    '/conversations/unclosed?user_id=ada',
    '/conversations/busy?user_id=ada',
    ...['user', 'agent', 'model'].map((by) => `/usage?by=${by}`),
  ]) {
    const { status, body } = await admin.get(path)
    expect(status, path).toBe(200)
    pages[path] = body
  }
  await gateway.stop('SIGKILL')
  const shown = { killed_at: new Date(), text: ODD, unclosed, live, waiting, pages }
  return `${JSON.stringify(shown, null, 2)}\n`
}
