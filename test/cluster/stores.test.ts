/** What only a store that gateways share has to get right. The rest is in test/stores. */
import { describe, expect, it } from 'vitest'
import { end, idOf, message, newRun, open, UNLIMITED, write } from '../stores/rig.js'
import { addTurn, blanked, closed, KEY, newTurn, spending, usageIn } from '../stores/turns.js'
import { missing, ownRedis, TAKEOVER_MS } from './rig.js'

async function shared() {
  const redis = await ownRedis()
  const settings = { type: 'redis', url: redis.url, takeover_ms: TAKEOVER_MS }
  return { client: redis.client, node: (limits?: any) => open({ settings, limits }) }
}

describe.skipIf(missing)('a shared store', () => {
  it('refuses the write of a holder that has not yet heard that it lost the run', async () => {
    const { client, node } = await shared()
    const { add, runs, messages, leaseOn } = await node()
    const lease = await add()
    let lost = 0
    lease.onLost = () => lost++
    await client.hincrby(`paperclip:run:${idOf(lease)}`, 'epoch', 1)
    await expect(write(lease, 1, {}, [message('stale')])).rejects.toThrow('has lost the run')
    expect([lost, messages, await runs.read(lease.run.header, 0)]).toEqual([1, [], []])
    await end(await leaseOn(idOf(lease), 1))
  })

  it("gives a turn's place to one gateway, and tells the others, of an outage too", async () => {
    const { client, node } = await shared()
    const [first, second] = [await node(), await node()]
    const heard: string[] = []
    const listener = { changed: (id: string) => heard.push(id), trouble: () => heard.push('?') }
    second.store.conversations.subscribe('ada', listener)
    const created = await Promise.all([first, second].map((it) => it.scheduler.submit(newTurn(1))))
    expect(created.sort()).toEqual(['accepted', 'moved'])
    await addTurn(first, 1, { conversation_id: 'c2' })
    await expect.poll(() => heard).toEqual(['c1', 'c2'])
    await client.call('CLIENT', 'KILL', 'TYPE', 'pubsub')
    await expect.poll(() => heard).toEqual(['c1', 'c2', '?'])
  })

  it('erases turns, conversations and names while Redis is full', async () => {
    const { client, node } = await shared()
    const rig = await node()
    const { conversations, usage } = rig.store
    await end(await rig.add(), { spent: spending(1) })
    const run = await addTurn(rig, 1)
    await client.config('SET', 'maxmemory', 1)
    await expect(conversations.close(KEY, closed(run))).rejects.toMatchObject({
      code: 'overloaded',
    })
    expect(await conversations.open(KEY)).toEqual([run.link])
    await conversations.blank(KEY, blanked(run))
    expect(await conversations.branch(KEY, 1, 1)).toEqual([blanked(run)])
    expect(await conversations.erase(run.turn.conversation)).toBe(true)
    await usage.anonymize('ada')
    expect(await usageIn(rig.store)).toEqual([
      { id: expect.any(String), created_at: 1, spent: spending(1) },
    ])
    expect(await client.keys('paperclip:conversation*')).toEqual([])
  })

  it('logs a write that keeps failing, and stores it once it can', async () => {
    const { client, node } = await shared()
    const { add, runs, logs } = await node()
    const lease = await add()
    await client.call('ACL', 'SETUSER', 'default', '-xadd')
    const written = end(lease)
    const line = { level: 'warn', paperclip_id: idOf(lease), cause: expect.any(String) }
    await expect.poll(() => logs).toContainEqual(expect.objectContaining(line))
    await client.call('ACL', 'SETUSER', 'default', '+xadd')
    await written
    expect(await runs.read(lease.run.header, 0)).toHaveLength(1)
  })

  it('leaves a message with the gateway that is sending it, until it releases it', async () => {
    const { client, node } = await shared()
    const first = await node()
    const [kept, released] = [message('kept'), message('released')]
    await write(await first.add(), 1, {}, [kept, released])
    const second = await node()
    const claim = async () => Number(await client.zscore('paperclip:outbox:claims', 'kept'))
    await expect.poll(claim).toBeGreaterThan((await claim()) + TAKEOVER_MS)
    expect(second.messages).toEqual([])
    first.store.outbox.release(released)
    await expect.poll(() => second.messages).toEqual([released])
    expect(first.messages).toEqual([kept, released])
  })

  it("leaves an agent's runs alone while any gateway has the agent", async () => {
    const { client, node } = await shared()
    const [having, lacking] = [await node({ a: { slots: 1 } }), await node({ b: UNLIMITED })]
    const held = await having.add()
    const waiting = await having.submit('deferred')
    const served = async () => Number(await client.zscore('paperclip:served', 'a'))
    await expect.poll(served).toBeGreaterThan((await served()) + TAKEOVER_MS * 1.5)
    expect([having.leases.length, lacking.leases.length]).toEqual([1, 0])
    await having.store.close()
    for (const id of [idOf(held), waiting.id]) expect((await lacking.leaseOn(id)).slot).toBe(false)
    await expect.poll(() => client.keys('paperclip:bull:agent-a:0*')).toEqual([])
  })

  it('reads no run that does not have the status asked for', async () => {
    const { client, node } = await shared()
    const { add, runs, store } = await node()
    const mine = { user: 'ada', agent_id: 'a', visible_to: 'support' }
    const theirs = { user: 'bob', agent_id: 'b', visible_to: 'audit' }
    await end(await add(mine))
    for (let n = 0; n < 20; n++) {
      await end(await add(mine), { status: 'failed' })
      await end(await add(theirs), { status: n ? 'cancelled' : 'failed' })
    }
    // BullMQ's workers call HMGET too, each time that they look for a job.
    await store.queue.close()
    const filters: any[] = [{ status: 'completed' }]
    for (const name of ['user', 'agent_id', 'visible_to']) {
      filters.push({ status: 'completed', [name]: mine[name] })
      filters.push({ status: 'failed', [name]: theirs[name] })
    }
    for (const filter of filters) {
      await client.config('RESETSTAT')
      expect((await runs.list({ ...filter, limit: 10 })).runs).toHaveLength(1)
      expect(await client.info('commandstats')).toContain('cmdstat_hmget:calls=1,')
    }
  })

  it('tells holders and listeners when Redis loses its keys, and keeps its limits', async () => {
    const { client, node } = await shared()
    const limits = { a: { slots: 1 } }
    const first = await node(limits)
    const lease = await first.add()
    await first.store.values.set('secret', 's', 'keep')
    const second = await node(limits)
    const heard: string[] = []
    lease.onLost = () => heard.push('lost')
    for (const { runs } of [first, second]) {
      runs.subscribe(idOf(lease), { entries() {}, trouble: () => heard.push('trouble') })
    }

    await client.flushall()
    const created = await Promise.all(
      [second, first, second, first].map(({ scheduler }) => scheduler.submit(newRun())),
    )
    expect(created.sort()).toEqual(['accepted', 'deferred', 'deferred', 'deferred'])
    await expect.poll(() => heard.sort()).toEqual(['lost', 'trouble', 'trouble'])
    await expect.poll(() => second.store.values.get('secret')).toBe('s')
    expect(await second.store.values.keys()).toEqual(['secret'])
    expect(await client.get('paperclip:format')).toBe('3')
    await expect.poll(() => first.leases.length + second.leases.length).toBe(2)
  })

  it('is given up by a gateway that finds its format changed', async () => {
    const { client, node } = await shared()
    const { store, scheduler, logs } = await node()
    await client.set('paperclip:format', 999)
    await expect.poll(() => store.healthy).toBe(false)
    await expect(scheduler.submit(newRun())).rejects.toMatchObject({ code: 'overloaded' })
    expect(JSON.stringify(logs)).toContain('it now holds format 999')
  })
})
