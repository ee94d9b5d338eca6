import { describe, expect, it } from 'vitest'
import { newId } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { checkJournal, names, textOf } from '../support/journal.js'
import { echo, echoOrHold, hold, rawAgent } from '../support/raw-agent.js'

const fourEvents = (attempt) =>
  attempt.begin().emit('delta', { text: 'a' }).emit('delta', { text: 'b' }).complete()

describe('one journal', () => {
  it.each([
    ['', {}, [1, 2, 3, 4]],
    ['?after=0', {}, [1, 2, 3, 4]],
    ['?after=2', {}, [3, 4]],
    ['', { 'last-event-id': '3' }, [4]],
    ['?after=1', { 'last-event-id': '3' }, [4]],
  ])('read with "%s" and %j gives %j', async (query, headers, seqs) => {
    const { gateway } = await startPair(fourEvents)
    const { id } = await gateway.run()
    const stream = await gateway.watch(`/runs/${id}/events${query}`, headers)
    expect((await stream.all()).map(({ seq }) => seq)).toEqual(seqs)
  })

  it.each([
    ['?after=4', 204],
    ['?after=99', 204],
    ['?after=abc', 400],
    ['?after=-1', 400],
  ])('read with %s after its end gives %i', async (query, status) => {
    const { gateway } = await startPair(fourEvents)
    const { id } = await gateway.run()
    expect((await gateway.get(`/runs/${id}/events${query}`)).status).toBe(status)
  })

  it.each(['', '/events'])('is unknown_run at /runs/{id}%s if there is none', async (path) => {
    const { gateway } = await startPair()
    const reply = await gateway.get(`/runs/${newId()}${path}`)
    expect(reply).toMatchObject({ status: 404, code: 'unknown_run' })
  })

  it('goes on without its reader, who resumes with no gap', async () => {
    const { gateway, agent } = await startPair(hold)
    const first = await gateway.stream()
    const { paperclip_id: id } = await first.until('started')
    first.close()
    agent.attempts[0].emit('delta', { text: 'missed' })
    const second = await gateway.watch(`/runs/${id}/events`, { 'last-event-id': '1' })
    await second.until('delta')
    agent.attempts[0].complete()
    expect(textOf(checkJournal([...first.events, ...(await second.all())]))).toBe('missed')
    expect(agent.cancels).toEqual([])
  })

  it('is the same for readers who join at any moment of a long run', async () => {
    const { gateway, agent } = await startPair(hold)
    const id = await gateway.start()
    const attempt = await agent.attempt()
    const readers = []
    for (let round = 0; round < 6; round++) {
      for (let n = 0; n < 500; n++) attempt.emit('delta', { text: `${round}.${n} ` })
      readers.push(await gateway.watch(`/runs/${id}/events`))
    }
    attempt.complete()
    const journal = await gateway.journal(id)
    expect(journal).toHaveLength(3002)
    for (const reader of readers) expect(await reader.all()).toEqual(journal)
  })
})

describe('many journals on one stream', () => {
  it('reads each from its own cursor, without SSE ids', async () => {
    const { gateway, agent } = await startPair(echoOrHold)
    const { id: ended } = await gateway.run()
    const live = await gateway.start({ input: { hold: true } })
    const stream = await gateway.watch(`/events?run=${ended}:1&run=${live}:0`)
    await stream.until('started')
    agent.attempts[1].complete()
    const of = (id: string) => names(stream.events.filter((event) => event.paperclip_id === id))
    await expect.poll(() => of(live)).toEqual(['started', 'completed'])
    await expect.poll(() => of(ended)).toEqual(['completed'])
    expect(stream.messages.filter(({ id }) => id)).toEqual([])
  })

  it('names the run that is unknown', async () => {
    const { gateway } = await startPair()
    const [{ id }, paperclip_id] = [await gateway.run(), newId()]
    const reply = await gateway.get(`/events?run=${id}:0&run=${paperclip_id}:0`)
    expect(reply).toMatchObject({ status: 404, metadata: { code: 'unknown_run', paperclip_id } })
  })

  it('takes 100 and refuses 101', async () => {
    const { gateway } = await startPair()
    const ids = await Promise.all(Array.from({ length: 101 }, () => gateway.start()))
    const path = (runs: string[]) => `/events?${runs.map((id) => `run=${id}:0`).join('&')}`
    expect(await gateway.get(path(ids))).toMatchObject({ status: 400, code: 'invalid_request' })
    const stream = await gateway.watch(path(ids.slice(1)))
    await expect.poll(() => stream.events.length).toBe(200)
  })
})

it("the feed shows an agent's runs from now on, and no other agent's", async () => {
  const { gateway } = await startPair(echo, { agents: { other: (await rawAgent()).config } })
  await gateway.run()
  const feed = await gateway.watch('/events?agent_id=worker')
  await gateway.run({ agent_id: 'other' })
  const { events } = await gateway.run()
  await feed.until('completed')
  expect(feed.events).toMatchObject(events)
})
