import { once } from 'node:events'
import { expect, it, onTestFinished, vi } from 'vitest'
import { Backlog, EndedBacklogs } from '../../src/agent/backlog.js'
import { createAgent, httpHandler } from '../../src/agent/index.js'
import { RecentKeys } from '../../src/agent/recent-keys.js'
import { serve } from '../support/servers.js'
import { fixture } from './fixture.js'
import { open, post, run, standalone } from './http.js'
import { message, outline, request } from './wire.js'

const resume = (sent, resume_after, epoch = 1) =>
  message('request', { ...sent.payload, resume_after, epoch })
const seqs = (lines) => lines.flat().map(({ payload }) => payload.seq ?? payload.status)
const codeOf = (lines) => lines[0].payload.failure?.code

function fakeTime(...toFake) {
  vi.useFakeTimers({ toFake })
  onTestFinished(() => void vi.useRealTimers())
}

/** One attempt whose handler the test drives by hand. */
async function begin(options?, overrides?) {
  const runs = []
  let finish
  const contract = { agent_id: 'a', version: '1', actions: { work: {} }, ...overrides }
  const work = (_input, run) => new Promise((resolve) => (runs.push(run), (finish = resolve)))
  const handler = httpHandler(createAgent(contract, { work }, options))
  const closed = []
  const url = await serve((req, res) => (closed.push(once(res, 'close')), handler(req, res)))
  const sent = request('work')
  const gateway = new AbortController()
  const first = await open(url, sent, { signal: gateway.signal })
  await expect.poll(() => runs.length).toBe(1)
  const cut = () => (gateway.abort(), closed[0])
  return { url, sent, first, runs, handle: runs[0], finish, cut }
}

it.each([{}, { max_buffer_ms: 5 }])('goes on after resume_after (%o)', async (options) => {
  const { url, sent, runs, handle, finish, cut } = await begin(options)
  handle.delta('a')
  await cut()
  handle.delta('b')
  const second = await open(url, resume(sent, 1))
  handle.delta('c')
  finish('done')
  expect(seqs(await second.done)).toEqual(['accepted', 2, 3, 4, 5])
  expect([runs.length, handle.signal.aborted]).toEqual([1, false])
})

it('gives the stream to the highest epoch', async () => {
  const { url, sent, first, finish } = await begin()
  const holder = await open(url, resume(sent, 1, 3))
  expect(seqs(await first.done)).toEqual(['accepted', 1])
  for (const epoch of [2, 3])
    expect(codeOf(await run(url, resume(sent, 9, epoch)))).toBe('conflict')
  finish()
  expect(outline(await holder.done)).toEqual(['accepted', 'completed'])
})

it('keeps the events for 60 s after the end', async () => {
  const { url, sent, finish, cut } = await begin()
  await cut()
  fakeTime('setInterval', 'clearInterval', 'performance')
  finish()
  await new Promise(setImmediate)
  vi.advanceTimersByTime(59_000)
  expect(seqs(await run(url, resume(sent, 0)))).toEqual(['accepted', 1, 2])
  expect(seqs(await run(url, resume(sent, 2, 2)))).toEqual(['accepted'])
  vi.advanceTimersByTime(2000)
  expect(codeOf(await run(url, resume(sent, 0, 3)))).toBe('unknown_run')
})

it('aborts the work after 60 s without a gateway', async () => {
  const { url, sent, handle, cut } = await begin()
  fakeTime('setTimeout', 'clearTimeout')
  await cut()
  vi.advanceTimersByTime(59_999)
  expect(handle.signal.aborted).toBe(false)
  vi.advanceTimersByTime(1)
  vi.useRealTimers()
  expect(handle.signal.reason.message).toBe('No gateway came back within 60 s.')
  expect(codeOf(await run(url, resume(sent, 0)))).toBe('unknown_run')
})

it.each([
  ['have left the buffer', 0, {}],
  ['were never sent', 99, {}],
  ['are not kept', 21, { resumable: false }],
])('stops the work if the events %s', async (_why, after, overrides) => {
  const { url, sent, handle } = await begin({}, overrides)
  for (let count = 0; count < 20; count++) handle.delta('x'.repeat(1 << 20))
  expect(codeOf(await run(url, resume(sent, after)))).toBe('unknown_run')
  expect(handle.signal.aborted).toBe(true)
})

it('starts no work for a reattachment, nor for a request that it overtook', async () => {
  const { agent, seen } = fixture()
  const url = await standalone(agent)
  const sent = request('wait')
  expect(codeOf(await run(url, resume(sent, 0)))).toBe('unknown_run')
  expect(outline(await run(url, sent))).toEqual(['rejected'])
  expect(seen.calls).toBe(0)
})

it('describes itself as its contract says', async () => {
  const url = await standalone(fixture({}, { resumable: false }).agent)
  expect((await (await post(url, message('describe'))).json()).payload.resumable).toBe(false)
})

it('keeps an unbroken tail of a long stream', () => {
  const backlog = new Backlog()
  const text = (seq) => String(seq).padEnd(1 << 20)
  for (let seq = 1; seq <= 100; seq++) backlog.add(text(seq), 1 << 20)
  expect(backlog.after(83)).toBeUndefined()
  expect(backlog.after(84).map(Number)).toEqual(Array.from({ length: 16 }, (_, at) => 85 + at))
})

it('drops the oldest ended attempts when they take too much room', () => {
  const ended = new EndedBacklogs(100 * 1024)
  const keys = Array.from({ length: 1000 }, (_, at) => String(at))
  for (const key of keys) ended.add(key, new Backlog())
  const kept = keys.filter((key) => ended.get(key))
  expect(kept.length).toBeLessThanOrEqual(100)
  expect(kept.slice(-90)).toEqual(keys.slice(-90))
})

it('remembers a key past its capacity until its time is up', () => {
  fakeTime('performance')
  const keys = new RecentKeys(2, 1000)
  for (const key of 'abcdefgh') keys.add(key)
  expect(keys.has('a')).toBe(true)
  vi.advanceTimersByTime(1000)
  keys.add('i')
  expect([keys.has('a'), keys.has('h')]).toEqual([false, true])
})
