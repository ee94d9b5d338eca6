import { json } from 'node:stream/consumers'
import { describe, expect, it } from 'vitest'
import { callBack } from '../backends/subjects/older.js'
import { newId } from '../support/caller.js'
import { onPostgres } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import { echo, echoOrHold, hold } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { cluster, missing } from './rig.js'

describe.skipIf(missing)('any gateway', () => {
  it('watches, resumes, answers, lists and feeds a run that another holds', async () => {
    const { agent, node } = await cluster(hold)
    const holder = await node()
    const id = await holder.start()
    const attempt = (await agent.attempt()).emit('delta', { text: 'a' })
    await holder.reaches(id, { last_seq: 2 })

    const other = await node()
    const feed = await other.watch('/events')
    const whole = await other.watch(`/runs/${id}/events`)
    const resumed = await other.watch(`/runs/${id}/events`, { 'last-event-id': '2' })
    attempt.ask()
    await whole.until('input_required')
    expect(await other.list('status=input_required')).toEqual([id])
    expect((await other.answer(id, 'yes')).status).toBe(200)
    expect((await holder.answer(id, 'no')).status).toBe(409)
    await expect.poll(() => agent.answers).toMatchObject([{ value: 'yes' }])
    attempt.emit('delta', { text: 'b' }).complete()

    const events = await holder.journal(id)
    expect(textOf(events)).toBe('ab')
    expect(await whole.all()).toEqual(events)
    expect(await resumed.all()).toEqual(events.slice(2))
    await expect.poll(() => feed.events).toEqual(events.slice(2))
  })

  it('cancels a run that another holds, and one that waits', async () => {
    const { agent, node } = await cluster(hold, { worker: { max_concurrent: 1 } })
    const holder = await node()
    const [working, waiting] = [await holder.start(), await holder.start()]
    await holder.reaches(working, { status: 'running' })
    const other = await node()
    expect((await other.cancel(waiting)).body.status).toBe('cancelled')
    expect((await other.cancel(working, 'enough')).body.status).toBe('cancelled')
    await expect
      .poll(() => agent.cancels)
      .toMatchObject([{ paperclip_id: working, reason: 'enough' }])
    expect(names(await holder.journal(waiting))).toEqual(['queued', 'cancelled'])
    expect(agent.attempts).toHaveLength(1)
  })

  it('joins a run that the others start at the same moment', async () => {
    const { agent, node } = await cluster(echo)
    const nodes = await Promise.all([node(), node(), node()])
    const ids = Array.from({ length: 20 }, newId)
    const calls = ids.flatMap((id) =>
      nodes.map((one) => one.call({ paperclip_id: id, input: { id } })),
    )
    const given = (await Promise.all(calls)).map(({ data }) => data?.id)
    expect(given).toEqual(ids.flatMap((id) => [id, id, id]))
    expect(agent.attempts).toHaveLength(20)

    const paperclip_id = newId()
    const rivals = await Promise.all(nodes.map((it, n) => it.call({ paperclip_id, input: { n } })))
    expect(rivals.map(({ status }) => status).sort()).toEqual([200, 409, 409])
    for (const one of nodes)
      expect((await one.list()).sort()).toEqual([...ids, paperclip_id].sort())
  })

  it('honours a cancel that reached another before the request', async () => {
    const { agent, node } = await cluster(echo)
    const [a, b] = await Promise.all([node(), node()])
    const paperclip_id = newId()
    expect((await a.cancel(paperclip_id)).code).toBe('unknown_run')
    expect((await b.call({ paperclip_id })).code).toBe('cancelled')
    expect(agent.attempts).toEqual([])
  })

  it('serves from the cache what a gateway that has gone put there', async () => {
    const setup = { work: { idempotent: true }, worker: { fallback: ['cache'] } }
    const { agent, node } = await cluster(echoOrHold, setup)
    const first = await node()
    await first.run({ input: { a: 1 } })
    await first.instance.close()
    agent.script = (attempt) => attempt.begin().fail()
    const reply = await (await node()).call({ input: { a: 1 } })
    expect(reply).toMatchObject({ data: { a: 1 }, metadata: { served_by: 'cache' } })
  })

  it("passes a 1.0 agent's callbacks to the holder, however large", async () => {
    const contexts: any[] = []
    const url = await serve(async (request, response) => {
      contexts.push(((await json(request)) as any).payload.context)
      response.writeHead(202).end()
    })
    const { node, redis } = await cluster(echo, { worker: { url, protocol: '1.0' } })
    await redis?.client.config('SET', 'client-output-buffer-limit', 'pubsub 1mb 0 0')
    const data = 'a'.repeat(2_000_000)
    const holder = await node()
    const id = await holder.start()
    await holder.reaches(id, { status: 'running' })
    const other = await node()
    const context = {
      ...contexts[0],
      gateway_url: contexts[0].gateway_url.replace(holder.url, other.url),
    }
    expect(context.gateway_url).toContain(other.url)
    expect((await callBack(context, 'progress', { percent: 5 })).status).toBe(200)
    expect((await callBack(context, 'completed', { data })).status).toBe(200)
    const events = await other.journal(id)
    expect(names(events)).toEqual(['started', 'progress', 'completed'])
    expect(events[2].payload.data === data).toBe(true)
    if (!onPostgres) expect(await redis.client.keys('*:callback:*')).toEqual([])
  })

  it('gives callers and feeds 9 MB results that come at once, in order', async () => {
    const { agent, node, redis } = await cluster(hold)
    // The limit at which Redis drops a listener, lowered so that one result passes it.
    await redis?.client.config('SET', 'client-output-buffer-limit', 'pubsub 8mb 0 0')
    const [a, b] = await Promise.all([node(), node()])
    const text = 'é\n"'.repeat(1_500_000)
    const ids = [newId(), newId()]
    const feed = await b.watch('/events')
    const calls = [a, b].map((it, n) => it.call({ paperclip_id: ids[n], input: { text } }))
    await agent.attempt(1)
    await expect.poll(() => names(feed.events)).toEqual(['started', 'started'])
    const [first, second] = agent.attempts
    first!.emit('delta', { text: 'a'.repeat(500_000) })
    first!.emit('progress', { percent: 5 })
    await feed.until('progress')
    expect(names(feed.events)).toEqual(['started', 'started', 'delta', 'progress'])
    for (const attempt of [first!, second!]) attempt.complete(attempt.request.input)
    for (const { code, data } of await Promise.all(calls)) {
      expect([code, data?.text === text]).toEqual([undefined, true])
    }
    expect((await a.journal(ids[1]!)).at(-1).payload.data.text === text).toBe(true)
    expect([...a.logs, ...b.logs].filter(({ msg }) => /store is failing/.test(msg))).toEqual([])
  })
})
