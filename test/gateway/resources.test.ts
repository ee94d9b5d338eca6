import { describe, expect, it } from 'vitest'
import { request } from '../support/caller.js'
import { buildGateway, startGateway, withTestDefaults } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { hold, rawAgent, type Script } from '../support/raw-agent.js'

const resources = { gpu: { memory_mb: 10 } }

/** One process serves every agent, so that its attempts are in the order of dispatch. */
async function start(settings: Record<string, object>, pools: object = resources, script = hold) {
  const agent = await rawAgent(script)
  const entries = Object.entries(settings).map(([id, own]) => [id, { ...agent.config, ...own }])
  const config = { resources: pools, agents: Object.fromEntries(entries) }
  const gateway = await startGateway(config)
  /** Starts a run, and checks what its handshake says. */
  async function begin(agent_id: string, status: string, meta?: object) {
    const { body } = await gateway.post(request({ agent_id, meta }), { prefer: 'respond-async' })
    expect(body.payload.status).toBe(status)
    const id: string = body.payload.paperclip_id
    if (status === 'accepted') await running(id)
    return id
  }
  const running = (id: string) => gateway.reaches(id, { status: 'running' })
  const attemptOf = (id: string) =>
    agent.attempts.findLast(({ request }) => request.paperclip_id === id)!
  return { gateway, config, begin, running, attemptOf }
}

const big = { memory_per_agent_mb: 6 }
const small = { memory_per_agent_mb: 2 }

describe('a pool of memory', () => {
  it('defers what does not fit, across its agents, until there is room', async () => {
    const { gateway, begin, running, attemptOf } = await start({ big, other: big, small, free: {} })
    const first = await begin('big', 'accepted')
    await begin('small', 'accepted')
    await begin('small', 'accepted')
    const waiting = await begin('other', 'deferred')
    await begin('free', 'accepted')
    expect(attemptOf(waiting)).toBeUndefined()
    attemptOf(first).complete()
    await running(waiting)
    attemptOf(waiting).complete()
    expect(names(await gateway.journal(waiting))).toEqual(['queued', 'started', 'completed'])
  })

  it('is apart from other pools', async () => {
    const agents = { a: { ...big, resource: 'gpu' }, b: { ...big, resource: 'spare' } }
    const { begin } = await start(agents, { ...resources, spare: { memory_mb: 6 } })
    await begin('a', 'accepted')
    await begin('b', 'accepted')
    await begin('b', 'deferred')
  })

  it('lets a small run pass a large one only by priority', async () => {
    const { gateway, begin, running } = await start({ big, small })
    await begin('big', 'accepted')
    const large = await begin('big', 'deferred')
    const behind = await begin('small', 'deferred')
    await begin('small', 'accepted', { priority: 'high' })
    await gateway.cancel(large)
    await running(behind)
  })

  it('moves on when the run at the front times out', async () => {
    const { gateway, begin, running } = await start({ big, small })
    await begin('big', 'accepted')
    const large = await begin('big', 'deferred', { timeout_ms: 300 })
    await running(await gateway.start({ agent_id: 'small' }))
    expect((await gateway.journal(large)).at(-1).payload.code).toBe('timeout')
  })

  it('is not held up by a run that waits for max_concurrent', async () => {
    const { begin } = await start({ one: { ...small, max_concurrent: 1 }, small })
    await begin('one', 'accepted')
    await begin('one', 'deferred')
    await begin('small', 'accepted')
  })

  it.each<[string, (gateway, attempt, id: string) => unknown]>([
    ['fails', (_, attempt) => attempt.fail()],
    ['is cut', (_, attempt) => attempt.cut()],
    ['is cancelled', (gateway, _, id) => gateway.cancel(id)],
    ['is deleted', (gateway, _, id) => gateway.delete(`/runs/${id}`)],
    ['pauses before a retry', (_, attempt) => attempt.fail(retryAfter(20_000))],
  ])('gets back the memory of a run that %s', async (_, end) => {
    const { gateway, begin, running, attemptOf } = await start({ big, other: big })
    const [first, second] = [await begin('big', 'accepted'), await begin('other', 'deferred')]
    await end(gateway, attemptOf(first), first)
    await running(second)
  })

  it('starts a retry that fits ahead of a younger run that does not', async () => {
    const { gateway, begin, attemptOf } = await start({ big, small })
    await begin('big', 'accepted')
    const older = await begin('small', 'accepted')
    await begin('big', 'deferred')
    attemptOf(older).fail(retryAfter(20))
    await gateway.reaches(older, { status: 'running', attempt: 2 })
  })

  it("counts a fallback at the backup's size", async () => {
    const { gateway, begin, running, attemptOf } = await start({
      big,
      small: { ...small, fallback: ['big'] },
    })
    const [holder, failing] = [await begin('big', 'accepted'), await begin('small', 'accepted')]
    attemptOf(failing).fail()
    await gateway.reaches(failing, { status: 'queued', attempt: 2 })
    await begin('small', 'deferred')
    attemptOf(holder).complete()
    await running(failing)
  })

  it('takes a new size on a reload', async () => {
    const { gateway, config, begin, running } = await start({ big })
    await begin('big', 'accepted')
    const waiting = await begin('big', 'deferred')
    const larger = { ...config, resources: { gpu: { memory_mb: 12 } } }
    await gateway.instance.reload(withTestDefaults(larger, gateway.folder))
    await running(waiting)
    await begin('big', 'deferred')
  })

  it('holds under a burst', async () => {
    let [used, most] = [0, 0]
    const script: Script = (attempt) => {
      const { need } = attempt.begin().request.input
      most = Math.max(most, (used += need))
      setTimeout(() => {
        used -= need
        attempt.complete()
      }, 10)
    }
    const { gateway } = await start({ big, small }, resources, script)
    const replies = await Promise.all(
      Array.from({ length: 40 }, (_, n) =>
        gateway.call({ agent_id: n % 3 ? 'small' : 'big', input: { need: n % 3 ? 2 : 6 } }),
      ),
    )
    expect(replies.filter(({ status }) => status !== 200)).toEqual([])
    expect(most).toBeLessThanOrEqual(10)
  })

  it.each([
    [big, {}, /needs a pool/],
    [big, { ...resources, spare: { memory_mb: 6 } }, /needs a pool.*named by resource/],
    [{ ...big, resource: 'gpo' }, resources, /the nearest is "gpu"/],
    [{ resource: 'gpu' }, resources, /needs memory_per_agent_mb/],
    [{ memory_per_agent_mb: 11 }, resources, /more than all 10 MB of "gpu"/],
    [{ ...big, may_call: ['a'] }, resources, /would deadlock/],
  ])('refuses %j with %j at start-up', async (settings, resources, message) => {
    const agents = { a: { ...(await rawAgent()).config, ...settings } }
    await expect(buildGateway({ resources, agents })).rejects.toThrow(message)
  })
})

function retryAfter(base_delay_ms: number) {
  return { retry_strategy: { type: 'exponential_backoff', base_delay_ms } }
}
