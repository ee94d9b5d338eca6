/** The gateway's half of durable runs, against an agent that shares no code with the SDKs. */
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { caller, newId } from '../support/caller.js'
import {
  DAY_MS,
  durableContract,
  durablePair,
  park,
  RETRY,
  step,
} from '../support/durable-agent.js'
import { onSharedStore, startPair } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import { contractWith, echo, hold, rawAgent } from '../support/raw-agent.js'

const told = (events: any[]) => names(events).join(' ')
const summary = (records: any[]) => records.map(({ name, status }) => `${name} ${status}`)

function travel(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
}

describe('steps', () => {
  it('are acknowledged, shown without their results, and given to the next attempt', async () => {
    const { agent, gateway, next } = await durablePair()
    const id = await gateway.start()
    const first = await next(0)
    step(first, 'load', { result: { secret: 1 }, duration_ms: 7 })
    const { connection_id, key_seed } = first.request.durable
    await expect
      .poll(() => agent.notices)
      .toMatchObject([{ type: 'stored', payload: { acks: [{ connection_id, seq: 2 }] } }])
    first.cut()

    const second = await next(1)
    expect(second.records).toMatchObject([{ name: 'load', result: { secret: 1 } }])
    expect(second.request.durable.key_seed).toBe(key_seed)
    second.complete()
    const events = await gateway.journal(id)
    expect(told(events)).toBe('started paperclip_step retrying started completed')
    expect(events[1].payload).toEqual({ name: 'load', status: 'completed', duration_ms: 7 })
  })

  it('come in pages when they do not fit one message', async () => {
    const { agent, gateway, next } = await durablePair({ paperclip: { max_message_bytes: 20_000 } })
    await gateway.start()
    const first = await next(0)
    for (let n = 0; n < 40; n++) step(first, `s${n}`, { result: 'é'.repeat(2_000) })
    park(first)
    expect((await next(1)).records.map(({ name }) => name)).toEqual(
      Array.from({ length: 40 }, (_, n) => `s${n}`),
    )
    const sizes = agent.notices.map((notice) => Buffer.byteLength(JSON.stringify(notice)))
    expect(Math.max(...sizes)).toBeLessThan(20_500)
  })

  it('are refused from an action that is not durable', async () => {
    const { gateway } = await startPair((attempt) => step(attempt.begin(), 'a'))
    const { code, metadata } = await gateway.call()
    expect([code, metadata.error]).toEqual([
      'invalid_execution_flow',
      expect.stringMatching(/not durable/),
    ])
  })

  it('are never taken again by an action that has stopped being durable', async () => {
    const { agent, gateway, next } = await durablePair()
    const id = await gateway.start()
    const first = step(await next(0), 'pay')
    agent.contract = contractWith({}, '2.0.0')
    agent.script = (attempt) =>
      attempt.reject({ code: 'durable_mismatch', error: 'No.', retryable: true })
    park(first)
    expect((await gateway.journal(id)).at(-1).payload.error).toMatch(/durable: true/)
    expect(agent.attempts.every(({ request }) => request.durable)).toBe(true)
  })
})

describe('a retry', () => {
  it('restates the text before the last step, but not that of steps that will run again', async () => {
    const { gateway, next } = await durablePair()
    const id = await gateway.start()
    const first = await next(0)
    const say = (text: string, inStep?: string) => first.emit('delta', { text }, { step: inStep })
    say('a').emit('progress', { percent: 10 })
    say('b', 'done')
    say('X', 'unfinished')
    say('Y', 'broken')
    step(first, 'done')
    step(first, 'broken', { status: 'failed', error: {} })
    say('Z').cut()

    // The stored failure ends this attempt, so its step runs again too.
    ;(await next(1)).fail({ ...RETRY, step: { kind: 'step', name: 'broken' } })
    const third = await next(2)
    expect(summary(third.records)).toEqual(['done completed', 'broken failed', 'broken forgotten'])
    third.emit('delta', { text: 'c' }).complete()
    const events = await gateway.journal(id)
    expect(textOf(events.slice(0, names(events).lastIndexOf('retrying')))).toBe('abY')
    expect(textOf(events)).toBe('abc')
    expect(events.findLast(({ event }) => event === 'progress').attempt).toBe(3)
  })

  it('counts only the failed attempts in a row that stored no step', async () => {
    const { agent, gateway, next } = await durablePair({ worker: { retry: { max_attempts: 2 } } })
    const id = await gateway.start()
    for (let n = 0; n < 4; n++) step(await next(n), `s${n}`).cut()
    ;(await next(4)).cut()
    park(await next(5))
    ;(await next(6)).cut()
    expect((await gateway.journal(id)).at(-1).payload.code).toBe('interrupted')
    expect(agent.attempts).toHaveLength(7)
  })

  it('gives up on a step that fails every time', async () => {
    const { agent, gateway, next } = await durablePair()
    const id = await gateway.start()
    for (let n = 0; n < 3; n++) {
      const attempt = step(await next(n), 'pay', { status: 'failed', error: {} })
      attempt.fail({ ...RETRY, step: { kind: 'step', name: 'pay' } })
    }
    expect((await gateway.journal(id)).at(-1).event).toBe('failed')
    expect(agent.attempts).toHaveLength(3)
  })

  it.each([
    [false, 'failed'],
    [true, 'completed'],
  ])('falls back after a step if idempotent is %s: %s', async (idempotent, ending) => {
    const backup = await rawAgent(echo, durableContract())
    const agents = { backup: backup.config }
    const { gateway, next } = await durablePair({
      work: { idempotent },
      worker: { fallback: ['backup'] },
      agents,
    })
    const id = await gateway.start()
    step(await next(0), 'pay').fail()
    expect((await gateway.journal(id)).at(-1).event).toBe(ending)
    expect(backup.attempts.map(({ request }) => request.durable.records)).toEqual(
      idempotent ? [0] : [],
    )
  })
})

describe('an agent that is away', () => {
  const busy = (attempt: any) =>
    attempt.reject({ code: 'overloaded', error: 'Busy.', retryable: true })

  it('costs a run that has begun no attempt, no time and no event', async () => {
    const { agent, gateway, next } = await durablePair({ worker: { retry: { max_attempts: 1 } } })
    const id = await gateway.start({ meta: { timeout_ms: 60_000 } })
    const [first, accept] = [await next(0), agent.script]
    agent.script = busy
    park(first)
    await agent.attempt(2)
    agent.script = (attempt) => void accept(attempt).emit('started').complete()
    if (!onSharedStore) travel(10 * 60_000)
    const events = await gateway.journal(id)
    expect(events.map(({ event, attempt }) => `${event} ${attempt}`)).toEqual([
      'started 1',
      'started 2',
      'completed 2',
    ])
  })

  it('is never sent again an attempt that it could not resume', async () => {
    const contract = { ...durableContract(), resumable: true }
    const { agent, gateway, next } = await durablePair({ worker: { contract } })
    const id = await gateway.start()
    const [first, accept] = [await next(0), agent.script]
    agent.script = (attempt) => {
      if ('resume_after' in attempt.request) attempt.reject({ code: 'unknown_run', error: 'No.' })
      else if (agent.attempts.length === 2) attempt.cut()
      else accept(attempt).emit('started').complete()
    }
    park(first)
    expect(told(await gateway.journal(id))).toBe('started started completed')
    expect(agent.attempts.map(({ request }) => request.attempt)).toEqual([1, 2, 2, 3])
  })

  it('is given up after retry.outage_ms', async () => {
    const { agent, gateway, next } = await durablePair({ worker: { retry: { outage_ms: 300 } } })
    const id = await gateway.start()
    const first = await next(0)
    agent.script = busy
    park(first)
    const events = await gateway.journal(id)
    expect([told(events), events[1].payload.code]).toEqual(['started failed', 'rejected'])
  })
})

describe('a parked run', () => {
  it('sleeps with no slot and no place among the live runs, and can be cancelled', async () => {
    const setup = { worker: { max_concurrent: 1 }, paperclip: { max_live_runs: 1 } }
    const { agent, gateway, next } = await durablePair(setup)
    const id = await gateway.start()
    const wake_at = new Date(Date.now() + DAY_MS)
    park(await next(0), { wake_at: +wake_at })
    await gateway.reaches(id, { status: 'queued', wake_at: wake_at.toISOString() })
    agent.script = echo
    await expect.poll(async () => (await gateway.call()).status).toBe(200)
    expect((await gateway.cancel(id)).body).not.toHaveProperty('wake_at')
    const events = await gateway.journal(id)
    expect(told(events)).toBe('started queued cancelled')
    expect(events[1].payload).toEqual({ wake_at: wake_at.toISOString() })
    expect(agent.cancels).toEqual([])
  })

  it('wakes at its time', async () => {
    const { gateway, next } = await durablePair()
    const id = await gateway.start()
    const first = await next(0)
    const wake_at = Date.now() + 1_000
    park(first, { wake_at })
    ;(await next(1)).complete()
    const started = (await gateway.journal(id)).at(-2)
    expect([started.event, started.attempt]).toEqual(['started', 2])
    expect(Date.parse(started.timestamp)).toBeGreaterThanOrEqual(wake_at)
  })

  it('has its time left after a month, though the gateway came back a week late', async () => {
    const { gateway, next, restart } = await durablePair()
    const id = await gateway.start({ meta: { timeout_ms: 60_000 } })
    park(await next(0), { wake_at: Date.now() + 30 * DAY_MS })
    await gateway.reaches(id, { status: 'queued', last_seq: 2 })
    await gateway.instance.close()
    travel(37 * DAY_MS)
    const later = await restart()
    const second = await next(1)
    expect(second.request.meta.timeout_ms).toBeGreaterThan(30_000)
    expect(second.request.meta.timeout_ms).toBeLessThanOrEqual(60_000)
    second.complete()
    expect(told(await later.journal(id))).toBe('started queued started completed')
  })

  it('takes an answer as a step, across a restart, and wakes with it', async () => {
    const { gateway, next, restart } = await durablePair()
    const id = await gateway.start()
    park((await next(0)).ask(), { question_id: 'q1' })
    await gateway.reaches(id, { status: 'input_required' })
    const later = await restart()
    expect((await later.answer(id, 'yes')).status).toBe(200)
    const second = await next(1)
    expect(second.records).toEqual([
      { kind: 'ask', name: 'q1', status: 'completed', result: { value: 'yes', user_id: 'local' } },
    ])
    expect((await later.answer(id, 'yes')).status).toBe(200)
    second.complete()
    expect(told(await later.journal(id))).toBe('started input_required answered started completed')
  })

  it("wakes when its question's own time runs out", async () => {
    const { gateway, next } = await durablePair()
    const id = await gateway.start()
    const question = { question_id: 'q1', question: 'Go?', timeout_ms: 400 }
    park((await next(0)).emit('input_required', question), { question_id: 'q1' })
    const second = await next(1)
    expect(second.records).toMatchObject([
      { name: 'q1', status: 'failed', error: { code: 'timeout' } },
    ])
    expect((await gateway.answer(id, 'late')).code).toBe('conflict')
  })

  it('fails after answer_timeout_ms if its question has no limit of its own', async () => {
    const { gateway, next } = await durablePair({ paperclip: { answer_timeout_ms: 400 } })
    const id = await gateway.start()
    park((await next(0)).ask(), { question_id: 'q1' })
    expect((await gateway.journal(id)).at(-1).payload.code).toBe('timeout')
  })

  it('keeps its children, and wakes when one ends', async () => {
    const helper = await rawAgent(hold)
    const { gateway, next } = await durablePair({
      worker: { may_call: ['helper'] },
      agents: { helper: helper.config },
    })
    const id = await gateway.start()
    const first = await next(0)
    const parent = caller(gateway.url, first.request.context.scope_token)
    const ids = [
      await parent.start({ agent_id: 'helper' }),
      await parent.start({ agent_id: 'helper' }),
    ]
    for (const child of ids) await gateway.reaches(child, { status: 'running' })
    first.cut()
    park(await next(1), {
      children: ids.map((paperclip_id, n) => ({ paperclip_id, name: `c${n}` })),
    })
    helper.attempts.find(({ request }) => request.paperclip_id === ids[0])!.complete()
    const third = await next(2)
    expect((await gateway.snapshot(ids[1]!)).status).toBe('running')
    third.complete()
    await gateway.reaches(ids[1]!, { status: 'cancelled' })
    expect(told(await gateway.journal(id))).toBe('started retrying started started completed')
  })

  it('fails a call whose child is gone, and does not start it again', async () => {
    const { gateway, next } = await durablePair()
    await gateway.start()
    park(await next(0), { children: [{ paperclip_id: newId(), name: 'c' }] })
    expect((await next(1)).records).toMatchObject([{ kind: 'call', name: 'c', status: 'failed' }])
  })
})

describe("a durable run's question", () => {
  it('outlives a crash, and is asked once', async () => {
    const { agent, gateway, next } = await durablePair()
    const id = await gateway.start()
    ;(await next(0)).ask().cut()
    const second = (await next(1)).ask()
    await gateway.reaches(id, { status: 'input_required', last_seq: 6 })
    await gateway.answer(id, true)
    await expect
      .poll(() => agent.answers)
      .toMatchObject([{ attempt: 2, value: true, user_id: 'local' }])
    second.complete()
    expect(told(await gateway.journal(id))).toBe(
      'started input_required retrying input_required started input_required answered completed',
    )
  })

  it('gives way to the one that new code asks', async () => {
    const { gateway, next } = await durablePair()
    const id = await gateway.start()
    park((await next(0)).ask('old'))
    ;(await next(1)).ask('new')
    await gateway.reaches(id, { last_seq: 6 })
    expect((await gateway.answer(id, true, 'old')).code).toBe('conflict')
    expect((await gateway.answer(id, true, 'new')).status).toBe(200)
  })
})

describe('a rerun', () => {
  it('begins with the completed steps and the keys of the run that it repeats', async () => {
    const { gateway, next } = await durablePair()
    const id = await gateway.start({ input: { n: 1 } })
    const first = step(await next(0), 'load', { result: 1, marks: ['m'] })
    const rerun = (fields?: object) =>
      gateway.call({ input: { n: 1 }, meta: { rerun_of: id }, ...fields })
    expect((await rerun()).code).toBe('conflict')
    step(first, 'pay', { status: 'failed', error: {} }).fail()
    await gateway.reaches(id, { status: 'failed' })
    expect((await rerun({ input: { n: 2 } })).code).toBe('conflict')
    expect((await rerun({ meta: { rerun_of: newId() } })).code).toBe('unknown_run')

    const reply = rerun()
    const second = await next(1)
    expect(second.records).toEqual([{ kind: 'step', name: 'load', status: 'completed', result: 1 }])
    expect(second.request.durable.key_seed).toBe(first.request.durable.key_seed)
    second.complete()
    expect((await gateway.snapshot((await reply).metadata.paperclip_id)).rerun_of).toBe(id)

    await gateway.start({ input: { n: 1 } })
    expect((await next(2)).request.durable.key_seed).not.toBe(first.request.durable.key_seed)
  })
})
