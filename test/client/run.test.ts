import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { getEventListeners } from 'node:events'
import { expect, it } from 'vitest'
import { newPaperclipId } from '../../src/protocol/names.js'
import { scriptedClient } from '../../src/testing/scripted-client.js'
import type { ScriptedRun } from '../../src/testing/scripted-journal.js'
import { collect } from './collect.js'

/** A run whose events the test emits one by one. */
async function byHand() {
  let agent: ScriptedRun | undefined
  const client = scriptedClient({ a: { b: (_input, run) => new Promise(() => (agent = run)) } })
  const run = client.start('a', 'b')
  await expect.poll(() => agent).toBeDefined()
  return { client, run, agent: agent! }
}

it('follows each status, keeping only the fields that belong to it', async () => {
  const { run, agent } = await byHand()
  expect(run.state.status).toBe('running')
  agent.emit('progress', { percent: 10, message: 'Reading' })
  agent.emit('progress', { percent: 20 })
  agent.emit('delta', { text: 'Hm', channel: 'reasoning' })
  agent.emit('input_required', { question_id: 'q', question: 'Sure?' })
  expect(run.state).toMatchObject({
    status: 'input_required',
    question: { question: 'Sure?' },
    progress: { percent: 20, message: 'Reading' },
    text: '',
    reasoning: 'Hm',
  })
  agent.emit('answered', { question_id: 'q', value: true })
  expect(run.state.status).toBe('running')
  expect(run.state).not.toHaveProperty('question')
  agent.emit('retrying')
  expect(run.state).toMatchObject({ status: 'queued', attempt: 2, reasoning: '' })
  expect(run.state.progress).toEqual({})
})

it('never changes a state that it has given out', async () => {
  const { run, agent } = await byHand()
  const before = run.state
  expect(run.state).toBe(before)
  agent.emit('delta', { text: 'Hi' })
  expect(before).toMatchObject({ text: '', events: [{ event: 'started' }] })
  expect(before.events).toBe(before.events)
  expect(run.state.events).toHaveLength(2)
})

it('tells a subscriber once about a burst of 100,000 events', async () => {
  const { run, agent } = await byHand()
  const lengths: number[] = []
  run.subscribe((state) => lengths.push(state.events.length))
  for (let count = 0; count < 100_000; count++) agent.emit('delta', { text: 'x' })
  await expect.poll(() => lengths).toEqual([100_001])
  expect(run.state.text).toHaveLength(100_000)
})

it('goes on when a reader leaves the loop, and replays for the next', async () => {
  const { run, agent } = await byHand()
  for await (const { event } of run.events()) if (event === 'started') break
  expect(agent.signal.aborted).toBe(false)
  await run.cancel()
  expect(agent.signal.aborted).toBe(true)
  expect(await collect(run.events())).toMatchObject([{ event: 'started' }, { event: 'cancelled' }])
})

it.each([
  [{ when: new Date() }, 'input/when is a Date'],
  [{ list: [1, undefined] }, 'input/list/1 is undefined'],
  [{ size: 1n }, 'input/size is a BigInt'],
])('refuses input that JSON cannot carry, before sending (%#)', async (input, message) => {
  const client = scriptedClient({ a: { b: {} } })
  const run = client.start('a', 'b', input)
  await expect(run.result).rejects.toThrow(message)
  await expect(collect(run.events())).rejects.toMatchObject({ code: 'invalid_payload' })
  await run.cancel()
  expect(client.calls).toEqual([])
})

it('sends nothing if the signal has already aborted', async () => {
  const client = scriptedClient({ a: { b: {} } })
  const run = client.start('a', 'b', {}, { signal: AbortSignal.abort() })
  await expect(run.result).rejects.toMatchObject({ kind: 'cancelled' })
  expect(run.state.status).toBe('cancelled')
  expect(client.calls).toEqual([])
})

it('lets go of a signal, and of a run that nobody holds', async () => {
  setFlagsFromString('--expose-gc')
  const gc = runInNewContext('gc')
  const client = scriptedClient({ a: { b: {} } })
  const { signal } = new AbortController()
  const started = new WeakRef(client.start('a', 'b', {}, { signal }))
  const attached = new WeakRef(client.run(newPaperclipId()))
  await started.deref()!.result
  expect(getEventListeners(signal, 'abort')).toEqual([])
  await expect.poll(() => (gc(), !started.deref() && !attached.deref())).toBe(true)
  expect(client.calls).toHaveLength(1)
})
