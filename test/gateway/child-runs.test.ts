import { SignJWT, decodeJwt } from 'jose'
import { describe, expect, it } from 'vitest'
import { caller, newId } from '../support/caller.js'
import { skippableClock } from '../support/clock.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway, startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import {
  contractWith,
  echoOrHold,
  hold,
  holdAndResume,
  rawAgent,
  resumableContract,
  type Attempt,
} from '../support/raw-agent.js'

const SECRET = 'a-secret-of-at-least-thirty-two-bytes'
const sign = (claims: object, secret = SECRET) =>
  new SignJWT({ ...claims }).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(secret))

/** Calls the gateway as the agent of that attempt would. */
function callerIn({ request: { context } }: Attempt) {
  return caller(context.gateway_url.replace(/\/api\/paperclip$/, ''), context.scope_token)
}

/** `worker` may call `helper`, which may call itself. Nobody may call `other`. */
async function family({ resumable = false, worker = {}, helper = {} } = {}) {
  const contract = resumable ? resumableContract() : contractWith()
  const [above, below] = [
    await rawAgent(holdAndResume, contract),
    await rawAgent(holdAndResume, contract),
  ]
  const agents = {
    worker: { ...above.config, may_call: ['helper'], ...worker },
    helper: { ...below.config, may_call: ['helper'], ...helper },
    other: below.config,
  }
  /** Starts a run, its child and its grandchild. */
  async function startLine(gateway: ReturnType<typeof caller>, fields?: object) {
    const id = await gateway.start(fields)
    const parent = await above.attempt()
    const childId = await callerIn(parent).start({ agent_id: 'helper' })
    const child = await below.attempt()
    const grandchildId = await callerIn(child).start({ agent_id: 'helper' })
    const ids = [id, childId, grandchildId] as const
    for (const one of ids) await gateway.reaches(one, { status: 'running' })
    return { ids, parent, child, grandchild: await below.attempt(1) }
  }
  return { above, below, config: { agents }, startLine }
}

const cancelled = ({ cancels }) => new Set(cancels.map(({ paperclip_id }) => paperclip_id))

describe('a child run', () => {
  it('is linked to its parent, and has its user, claims and session', async () => {
    const { above, below, config } = await family()
    const gateway = await startGateway({
      ...config,
      auth: { jwt: { secret: SECRET }, claims: ['role'] },
    })
    const ada = caller(gateway.url, await sign({ sub: 'ada', role: 'editor', exp: Date.now() }))
    const id = await ada.start({ context: { session_id: 's1' } })
    const context = { user_id: 'eve', claims: { role: 'root' } }
    const reply = callerIn(await above.attempt()).call({ agent_id: 'helper', context })
    const child = await below.attempt()
    expect(child.request.context).toMatchObject({ user_id: 'ada', claims: { role: 'editor' } })
    child.complete({ sum: 3 })
    expect((await reply).data).toEqual({ sum: 3 })
    const childId = child.request.paperclip_id
    expect(await ada.snapshot(childId)).toMatchObject({
      parent_id: id,
      user_id: 'ada',
      session_id: 's1',
    })
    expect(await ada.list(`parent_id=${id}`)).toEqual([childId])
  })

  it('is cancelled by Stop on its ancestor, and so is the agent behind it', async () => {
    const { above, below, config, startLine } = await family()
    const gateway = await startGateway(config)
    const { ids } = await startLine(gateway)
    await gateway.cancel(ids[0])
    for (const id of ids) expect(names(await gateway.journal(id))).toEqual(['started', 'cancelled'])
    await expect
      .poll(() => [cancelled(above), cancelled(below)])
      .toEqual([new Set([ids[0]]), new Set(ids.slice(1))])
  })

  it.each(['complete', 'fail', 'cut'] as const)(
    "is cancelled when its parent's attempt ends by %s, as is the token",
    async (how) => {
      const { config, startLine } = await family({ worker: { idempotent: true } })
      const gateway = await startGateway(config)
      const { ids, parent } = await startLine(gateway)
      parent[how]()
      for (const id of ids.slice(1)) await gateway.reaches(id, { status: 'cancelled' })
      expect(await callerIn(parent).call({ agent_id: 'helper' })).toMatchObject({
        status: 401,
        code: 'unauthorized',
      })
    },
  )

  it('is erased with its parent', async () => {
    const { config, startLine } = await family()
    const gateway = await startGateway(config)
    const { ids } = await startLine(gateway)
    expect((await gateway.delete(`/runs/${ids[0]}`)).status).toBe(204)
    expect(await gateway.list()).toEqual([])
  })

  it('has the time that its parent has left, or less if it asks', async () => {
    const clock = skippableClock()
    const { above, below, config } = await family()
    const gateway = await startGateway(config)
    const id = await gateway.start({ meta: { timeout_ms: 200_000 } })
    await gateway.reaches(id, { status: 'running' })
    const parent = callerIn(await above.attempt())
    await clock.skip(100_000)
    for (const [index, [timeout_ms, given]] of [
      [undefined, 100_000],
      [900_000, 100_000],
      [50_000, 50_000],
    ].entries()) {
      await parent.start({ agent_id: 'helper', meta: { timeout_ms } })
      const left = (await below.attempt(index)).request.meta.timeout_ms
      expect(left).toBeLessThanOrEqual(given!)
      expect(left).toBeGreaterThan(given! - 20_000)
    }
  })

  it("stops its ancestors' clocks while it waits for an answer", async () => {
    const clock = skippableClock()
    const { config, startLine } = await family()
    const gateway = await startGateway(config)
    const { ids, grandchild } = await startLine(gateway, { meta: { timeout_ms: 100_000 } })
    grandchild.ask()
    // Its ancestors show the question, and stop showing it, a moment after it does.
    await gateway.reaches(ids[0], { status: 'input_required' })
    await clock.skip(250_000)
    await gateway.answer(ids[2], true)
    grandchild.complete()
    await gateway.journal(ids[2])
    await gateway.reaches(ids[0], { status: 'running' })
    await clock.skip(80_000)
    expect(await gateway.list('status=running')).toEqual([ids[1], ids[0]])
    await clock.skip(20_000)
    await gateway.reaches(ids[0], { response: { metadata: { code: 'timeout' } } })
  })

  it.each([0, 40])(
    "gets back the time of a sibling's question, among %i others",
    async (others) => {
      const clock = skippableClock()
      const { agent, gateway } = await startPair(echoOrHold, { worker: { may_call: ['worker'] } })
      const top = await gateway.start({ input: { hold: true }, meta: { timeout_ms: 100_000 } })
      await gateway.reaches(top, { status: 'running' })
      const parent = callerIn(await agent.attempt())
      for (let n = 0; n < others; n++) await parent.call()
      const id = await parent.start({ input: { hold: true } })
      ;(await agent.attempt(others + 1)).ask()
      await gateway.reaches(id, { status: 'input_required' })
      await clock.skip(70_000)
      await gateway.answer(id, true)
      await parent.call()
      expect(agent.attempts.at(-1)!.request.meta.timeout_ms).toBeGreaterThan(70_000)
    },
  )

  it('may be nested 8 deep, and no deeper', async () => {
    const { agent, gateway } = await startPair(hold, { worker: { may_call: ['worker'] } })
    await gateway.start()
    for (let depth = 0; depth < 8; depth++) await callerIn(await agent.attempt(depth)).start()
    const { code, metadata } = await callerIn(await agent.attempt(8)).call()
    expect([code, metadata.error]).toEqual(['invalid_request', expect.stringContaining('8 deep')])
  })

  it("needs its agent's requires_scope in the user's token", async () => {
    const { above, config } = await family({ helper: { requires_scope: 'pay' } })
    const { url } = await startGateway({ ...config, auth: { jwt: { secret: SECRET } } })
    for (const [index, [scope, status]] of [
      ['read', 403],
      ['read pay', 202],
    ].entries()) {
      await caller(url, await sign({ sub: 'ada', scope, exp: Date.now() })).start()
      const reply = await callerIn(await above.attempt(index)).call(
        { agent_id: 'helper' },
        { prefer: 'respond-async' },
      )
      expect(reply.status).toBe(status)
    }
  })
})

describe('a scope token', () => {
  it('reaches the agents in may_call and its own children, and nothing else', async () => {
    const { config, startLine } = await family()
    const gateway = await startGateway(config)
    const { ids, parent } = await startLine(gateway)
    const agent = callerIn(parent)
    expect(await agent.call({ agent_id: 'other' })).toMatchObject({
      status: 403,
      code: 'forbidden',
    })
    expect((await agent.get('/agents')).body.agents).toMatchObject([{ agent_id: 'helper' }])
    const stranger = await gateway.start({ agent_id: 'helper' })
    expect(await agent.list()).toEqual([ids[1]])
    for (const id of [ids[0], ids[2], stranger]) {
      const path = `/runs/${id}`
      const tries = [
        agent.get(path),
        agent.get(`${path}/events`),
        agent.cancel(id),
        agent.answer(id, 1),
        agent.delete(path),
      ]
      for (const { code } of await Promise.all(tries)) expect(code).toBe('unknown_run')
    }
    expect((await agent.call({ agent_id: 'helper', paperclip_id: stranger })).code).toBe('conflict')
    expect((await agent.cancel(ids[1])).body.status).toBe('cancelled')
  })

  it('holds whatever its exp, and its user is never taken from it', async () => {
    const { above, config } = await family({ worker: { scope_secret: SECRET } })
    const gateway = await startGateway(config)
    await gateway.start()
    const claims = {
      ...decodeJwt((await above.attempt()).request.context.scope_token),
      exp: 1,
      user_id: 'eve',
    }
    const id = await caller(gateway.url, await sign(claims)).start({ agent_id: 'helper' })
    expect((await gateway.snapshot(id)).user_id).toBe('local')
    const wronglySigned = caller(gateway.url, await sign(claims, `another ${SECRET}`))
    expect((await wronglySigned.call({ agent_id: 'helper' })).code).toBe('unauthorized')
  })
})

describe('after SIGKILL', () => {
  it('a resumable parent joins its child again by id, and Stop still reaches it', async () => {
    const { above, below, config, startLine } = await family({ resumable: true })
    const gateway = await spawnGateway(config)
    const { ids, parent } = await startLine(gateway)
    const next = await gateway.crashAndRestart()
    expect((await above.attempt(1)).request.context.gateway_url).toBe(`${next.url}/api/paperclip`)
    const withOldToken = caller(next.url, parent.request.context.scope_token)
    await withOldToken.start({ agent_id: 'helper', paperclip_id: ids[1] })
    await below.attempt(3)
    expect(below.attempts.map(({ request }) => request.resume_after)).toEqual([
      undefined,
      undefined,
      1,
      1,
    ])
    await next.cancel(ids[0])
    await expect.poll(() => cancelled(below)).toEqual(new Set(ids.slice(1)))
  })

  it('the children of an interrupted parent are cancelled, and one in line never starts', async () => {
    const { above, below, config } = await family({ helper: { max_concurrent: 1, may_call: [] } })
    below.contract = resumableContract()
    const gateway = await spawnGateway(config)
    await gateway.start()
    const parent = callerIn(await above.attempt())
    const ids = [newId(), newId()]
    for (const paperclip_id of ids) await parent.start({ agent_id: 'helper', paperclip_id })
    await gateway.reaches(ids[0]!, { status: 'running' })
    const next = await gateway.crashAndRestart()
    for (const id of ids) await next.reaches(id, { status: 'cancelled' })
    await expect.poll(() => cancelled(below)).toEqual(new Set([ids[0]]))
    expect(below.attempts.map(({ request }) => request.paperclip_id)).not.toContain(ids[1])
  })
})
