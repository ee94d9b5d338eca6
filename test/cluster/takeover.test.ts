import { Queue } from 'bullmq'
import { describe, expect, it } from 'vitest'
import { onPostgres } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import { echo, echoOrHold, hold, holdAndResume } from '../support/raw-agent.js'
import { cluster, missing, TAKEOVER_MS } from './rig.js'

const store = { takeover_ms: TAKEOVER_MS }

/** A resumable run that has said "a", held by a process, with another gateway standing by. */
async function midAnswer() {
  const { agent, node, spawn } = await cluster(holdAndResume, { store, resumable: true })
  const holder = await spawn()
  const id = await holder.start()
  const first = (await agent.attempt()).emit('delta', { text: 'a' }, { seq: 2 })
  await holder.reaches(id, { last_seq: 2 })
  return { agent, holder, other: await node(), id, first }
}

describe.skipIf(missing)('when a gateway is killed', () => {
  it('another reattaches to its run, and a watcher notices nothing', async () => {
    const { agent, holder, other, id } = await midAnswer()
    const watcher = await other.watch(`/runs/${id}/events`)
    await holder.stop('SIGKILL')
    const second = await agent.attempt(1)
    expect(second.request).toMatchObject({ attempt: 1, resume_after: 2 })
    second.emit('delta', { text: 'b' }, { seq: 3 }).complete()
    expect(names(await watcher.all())).toEqual(['started', 'delta', 'delta', 'completed'])
    expect(agent.cancels).toEqual([])
  })

  it('a run that cannot be reattached is interrupted, and its slot is free', async () => {
    const worker = { max_concurrent: 1 }
    const { agent, node, spawn } = await cluster(echoOrHold, { store, worker })
    const holder = await spawn()
    const id = await holder.start({ input: { hold: true } })
    await holder.reaches(id, { status: 'running' })
    const next = await holder.start()
    await holder.stop('SIGKILL')
    const other = await node()
    expect((await other.journal(id)).at(-1).payload.code).toBe('interrupted')
    expect(names(await other.journal(next))).toEqual(['queued', 'started', 'completed'])
    expect(agent.attempts).toHaveLength(2)
  })

  it('the cancel that it owed is delivered, and so is one that comes too late for it', async () => {
    const { agent, node, spawn } = await cluster(hold, { store })
    const holder = await spawn()
    const ids = [await holder.start(), await holder.start()]
    for (const id of ids) await holder.reaches(id, { status: 'running' })
    agent.cancelStatus = 503
    await holder.cancel(ids[0]!)
    // It is up beforehand, since the cancel must be stored before the run is taken over.
    const other = await node()
    await holder.stop('SIGKILL')
    expect((await other.cancel(ids[1]!)).body.status).toBe('cancelled')
    Object.assign(agent, { cancelStatus: 204, cancels: [] })
    await expect.poll(() => agent.cancels.map((it) => it.paperclip_id).sort()).toEqual(ids.sort())
  })

  it.skipIf(onPostgres)(
    'between granting a run its slot and adding its job, the run still starts',
    async () => {
      const { agent, node, redis } = await cluster(echo, { store })
      const gateway = await node()
      const queue = new Queue('agent-worker', {
        connection: redis.client,
        prefix: 'paperclip:bull',
      })
      await queue.pause()
      const id = await gateway.start()
      expect(await queue.remove((await redis.client.hget(`paperclip:run:${id}`, 'job'))!)).toBe(1)
      await queue.resume()
      await queue.close()
      expect(names(await gateway.journal(id))).toEqual(['started', 'completed'])
      expect(agent.attempts).toHaveLength(1)
    },
  )
})

describe.skipIf(missing)('a gateway that is alive', () => {
  it('cannot write to a run that it lost while paused, and its watchers get it all', async () => {
    const { agent, holder, other, id, first } = await midAnswer()
    const watcher = await holder.watch(`/runs/${id}/events`)
    await watcher.until('delta')
    holder.child.kill('SIGSTOP')
    first.emit('delta', { text: 'stale' }, { seq: 3 }).complete('stale')
    const second = (await agent.attempt(1)).emit('delta', { text: 'b' }, { seq: 3 })
    await other.reaches(id, { last_seq: 3 })
    holder.child.kill('SIGCONT')
    await expect.poll(() => textOf(watcher.events)).toBe('ab')
    await holder.reaches(id, { status: 'running' })
    second.emit('delta', { text: 'c' }, { seq: 4 }).complete('fresh')

    const events = await other.journal(id)
    expect([textOf(events), events.at(-1).payload.data]).toEqual(['abc', 'fresh'])
    expect(await watcher.all()).toEqual(events)
    expect([agent.attempts.length, agent.cancels]).toEqual([2, []])
    await other.instance.close()
    agent.script = echo
    expect((await holder.call()).status).toBe(200)
  })

  it('keeps a silent run while that of a dead gateway is taken over, twice', async () => {
    const { agent, node, spawn, redis } = await cluster(hold, { store, work: { idempotent: true } })
    const alive = await node()
    const silent = await alive.start()
    const attempt = await agent.attempt()
    await alive.reaches(silent, { status: 'running' })

    // Each of these runs begins after the silent one, at an agent that only its holder has.
    for (const name of ['first', 'second']) {
      const doomed = await spawn({ [name]: agent.config })
      const id = await doomed.start({ agent_id: name })
      await doomed.reaches(id, { status: 'running' })
      await doomed.stop('SIGKILL')
      expect((await alive.journal(id)).at(-1).event).toBe('failed')
    }
    if (!onPostgres)
      expect(await redis.client.hmget(`paperclip:run:${silent}`, 'epoch', 'held')).toEqual([
        '1',
        '1',
      ])
    attempt.complete()
    expect(names(await alive.journal(silent))).toEqual(['started', 'completed'])
    expect(agent.attempts.filter(({ request }) => request.paperclip_id === silent)).toHaveLength(1)
  })
})
