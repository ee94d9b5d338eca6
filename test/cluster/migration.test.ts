import { readFileSync } from 'node:fs'
import { Redis } from 'ioredis'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { createLog } from '../../src/gateway/log.js'
import { migrate } from '../../src/gateway/stores/redis/migrations.js'
import { dumpRedis, restoreRedis } from '../compat/dumps.js'
import { end, idOf, newRun, open } from '../stores/rig.js'
import { startGateway } from '../support/gateway.js'
import { missing, ownRedis } from './rig.js'

const sample = (name: string) =>
  readFileSync(new URL(`../compat/format-1/${name}`, import.meta.url), 'utf8')
const { runs: scene } = JSON.parse(sample('redis.json'))
const asking: string = scene.asking.snapshot.paperclip_id
const signal = { seq: 2, attempt: 1, question_id: 'q1' }
const value = { list: [], big: 12345678901234.5, text: 'é\0\ud800' }
const debt = { id: 'pc-1', attempt: 1, agent_id: 'worker', action: 'work', user: 'ada' }

/** The sample, with an answer that no holder has seen and a cancel that is still owed. */
async function format1() {
  const { url, client } = await ownRedis(['--appendonly', 'no'])
  async function restore() {
    await client.flushall()
    await restoreRedis(url, sample('redis.jsonl'))
    const answer = JSON.stringify({ ...signal, value })
    await client.hset(`paperclip:run:${asking}`, { answer, answered: 2 })
    const owed = { ...debt, cancel: { reason: 'stop' }, children: true, until: 9e12 }
    await client.zadd('paperclip:debts', 9e12, JSON.stringify(owed))
  }
  await restore()
  const settings = { type: 'redis', url, prefix: 'paperclip', takeover_ms: 2_000 } as const
  /** Without the order of a hash's fields or a set's members, which means nothing. */
  const contents = async () =>
    (await dumpRedis(url))
      .trim()
      .split('\n')
      .map((line) => (line.startsWith('["SADD"') ? JSON.parse(line).sort().join() : line))
      .sort()
  const upgrade = () => migrate(settings, createLog('silent'))
  return { url, client, settings, restore, contents, upgrade }
}

describe.skipIf(missing)('the upgrade from format 1', () => {
  it('carries over answers, debts and values, and leaves no old key', async () => {
    const { client, settings } = await format1()
    const { runs, store, messages } = await open({ settings })
    const { header, signals } = (await runs.get(asking))!
    expect(signals.answer).toEqual(signal)
    expect(await runs.answerValue(header, 2)).toEqual({ value })
    expect(messages.filter(({ body }) => body.id === debt.id)).toMatchObject([
      { kind: 'cancel', body: { ...debt, reason: 'stop' } },
      { kind: 'cancel_children', body: debt },
    ])
    expect(await store.values.keys()).toEqual(expect.arrayContaining(['scope_key', 'agent:worker']))
    const completed = Object.values<any>(scene).filter((it) => it.snapshot.status === 'completed')
    const listed = await runs.list({ status: 'completed', limit: 99 })
    expect(listed.runs).toHaveLength(completed.length)
    const old = /^paperclip:(jobs|lane:\w+$|ready|wants|deferred|debts|migration)/
    expect((await client.keys('*')).filter((key) => old.test(key))).toEqual([])
    expect(await client.get('paperclip:format')).toBe('3')
  })

  it('ends the same after a stop at any step, and is closed to format 1 from the first', async () => {
    const { client, restore, contents, upgrade } = await format1()
    const real = Redis.prototype.eval
    const steps = vi.spyOn(Redis.prototype, 'eval')
    onTestFinished(() => steps.mockRestore())
    await upgrade()
    const [whole, count] = [await contents(), steps.mock.calls.length]
    expect(count).toBeGreaterThan(6)
    // Each upgrade begins with the same script, which stamps it.
    const scripts = steps.mock.calls.map(([script]) => script)
    const stampOf3 = scripts.indexOf(scripts[0]!, 1)

    for (let allowed = 1; allowed < count; allowed++) {
      await restore()
      let left = allowed
      steps.mockImplementation(function (this: Redis, ...args: any[]) {
        return left-- > 0 ? real.apply(this, args as never) : Promise.reject(new Error('killed'))
      })
      await expect(upgrade()).rejects.toThrow('killed')
      expect(await client.get('paperclip:format')).toBe(allowed <= stampOf3 ? '2' : '3')
      left = Infinity
      await upgrade()
      expect(await contents()).toEqual(whole)
    }
  })

  it('ends the same when gateways start together', async () => {
    const { restore, contents, upgrade } = await format1()
    await upgrade()
    const whole = await contents()
    await restore()
    await Promise.all([upgrade(), upgrade(), upgrade(), upgrade()])
    expect(await contents()).toEqual(whole)
  })

  it('takes no step once another gateway has finished it', async () => {
    const { client, contents, upgrade } = await format1()
    const real = Redis.prototype.eval
    const steps = vi.spyOn(Redis.prototype, 'eval')
    onTestFinished(() => steps.mockRestore())
    let later: string[] | undefined
    steps.mockImplementation(async function (this: Redis, ...args: any[]) {
      if (String(args.at(-1)).includes('paperclip:due:')) {
        steps.mockRestore()
        await upgrade()
        await client.del('paperclip:due:worker')
        later = await contents()
      }
      return real.apply(this, args as never)
    })
    await upgrade()
    expect(await contents()).toEqual(later)
  })

  it('is refused, and changes nothing, while an older gateway is connected', async () => {
    const { url, settings, contents } = await format1()
    const older = new Redis(url)
    onTestFinished(() => older.disconnect())
    await older.subscribe('paperclip:news:0')
    const before = await contents()
    await expect(startGateway({ store: settings })).rejects.toThrow(
      /format 1.*older release is connected.*Stop them all/,
    )
    expect(await contents()).toEqual(before)
  })
})

it.skipIf(missing)('keeps the order and the slots of runs that format 2 left waiting', async () => {
  const { url, client } = await ownRedis(['--appendonly', 'no'])
  const writes = client.multi().set('paperclip:format', 2).set('paperclip:count', 999)
  writes.sadd('paperclip:agents', 'a')
  // The first has a slot, and the rest are more than one step of the upgrade moves.
  for (let n = 1; n <= 151; n++) {
    const { header, state, request } = newRun({ id: `r${n}`, user: n === 151 ? 'bob' : 'ada' })
    const [key, rank] = [`paperclip:run:r${n}`, 2 * 2 ** 40 + n]
    for (const [field, value] of Object.entries({ header, state, request }))
      writes.hset(key, field, JSON.stringify(value))
    writes
      .hset(key, { n, agent: 'a', status: 'queued' })
      .zadd('paperclip:live', n > 1 ? 'inf' : 0, `r${n}`)
    if (n === 1) writes.hset(key, { job: 'its-job', slot: 'a' }).sadd('paperclip:active:a', 'r1')
    else
      writes
        .hset(key, { rank })
        .zadd('paperclip:ready:a', rank, `r${n}`)
        .zadd('paperclip:due:a', state.due_at, `r${n}`)
  }
  await writes.exec()
  // A busy machine must not lose a lock, which would lease its run once more.
  const settings = { type: 'redis', url, takeover_ms: 120_000 }
  const { leaseOn, leases, setLimits } = await open({ settings, limits: { a: { slots: 1 } } })
  await leaseOn('r1')
  await setLimits({ a: { slots: 2 } })
  for (const id of ['r151', 'r2', 'r3']) await end(await leaseOn(id))
  expect(leases.slice(0, 4).map(idOf)).toEqual(['r1', 'r151', 'r2', 'r3'])

  await setLimits({ a: { slots: Infinity } })
  await expect.poll(() => leases.length).toBe(151)
  await Promise.all([leases[0]!, ...leases.slice(4)].map((lease) => end(lease)))
  expect((await client.keys('*')).filter((key) => /:(ready|lanes?|running):/.test(key))).toEqual([])
})
