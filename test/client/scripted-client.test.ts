import { expect, it } from 'vitest'
import { scriptedClient } from '../../src/testing/scripted-client.js'
import { writer } from './contract.js'

it('plays events and a result, and records the call', async () => {
  const events = [{ event: 'delta', payload: { text: 'Hel' } }]
  const client = scriptedClient({ writer: { greet: { events, data: {}, status: 'partial' } } })
  const context = { preferred_language: 'cy' }
  const run = client.start(writer, 'greet', { name: 'Ada' }, { context, priority: 'high' })
  expect(run.state.status).toBe('handshaking')
  expect(await run.result).toMatchObject({ status: 'partial', data: {} })
  expect(run.state).toMatchObject({ status: 'completed', partial: true, text: 'Hel' })
  expect(client.calls).toEqual([
    {
      agent_id: 'writer',
      action: 'greet',
      input: { name: 'Ada' },
      context: { timezone: Intl.DateTimeFormat().resolvedOptions().timeZone, ...context },
      paperclip_id: run.id,
      meta: { priority: 'high' },
    },
  ])
})

it('fails as scripted, when the script throws, and where it is silent', async () => {
  const client = scriptedClient({
    a: {
      slow: { failure: { code: 'timeout', error: 'Too slow.' } },
      broken: () => Promise.reject(new Error('Oops.')),
    },
  })
  await expect(client.call('a', 'slow')).rejects.toMatchObject({
    kind: 'timeout',
    failure: { retryable: true },
  })
  await expect(client.call('a', 'broken')).rejects.toMatchObject({
    kind: 'agent',
    message: 'Oops.',
  })
  await expect(client.call('a', 'constructor')).rejects.toMatchObject({ code: 'tool_unavailable' })
})

it('joins, lists and deletes runs as a gateway does', async () => {
  let plays = 0
  const client = scriptedClient({ a: { b: () => ({ data: ++plays }) } })
  const { id: paperclip_id } = client.start('a', 'b')
  expect(await client.call('a', 'b', {}, { paperclip_id })).toMatchObject({ data: 1 })
  await expect(client.call('a', 'b', { c: 1 }, { paperclip_id })).rejects.toThrow('different call')
  await client.call('a', 'b')
  const { next_cursor: cursor } = await client.runs({ limit: 1 })
  const later = new Date(Date.now() + 60_000)
  expect((await client.runs({ since: '2020-01-01', until: later })).runs).toHaveLength(2)
  for (const filter of [{ since: later }, { until: '2020-01-01' }, { conversation_id: 'none' }])
    expect((await client.runs(filter)).runs).toEqual([])
  expect(await client.runs({ cursor })).toMatchObject({ runs: [{ paperclip_id }] })
  expect(await client.snapshot(paperclip_id)).toMatchObject({ response: { data: 1 } })
  await client.delete(paperclip_id)
  await expect(client.run(paperclip_id).result).rejects.toMatchObject({ code: 'unknown_run' })
})

it('erases every run and conversation with their user, who is local', async () => {
  const client = scriptedClient({ a: { chat: { data: { text: 'Hi' } } } })
  const input = { messages: [{ role: 'user', content: 'Hello' }] }
  await client.call('a', 'chat', input, { conversation_id: 'c' })
  const left = async () => [
    (await client.runs()).runs,
    (await client.conversations()).conversations,
  ]
  await client.deleteUser('bob')
  expect((await left()).flat()).toHaveLength(2)
  await client.deleteUser('local')
  expect(await left()).toEqual([[], []])
})
