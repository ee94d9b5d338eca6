import { describe, expect, it, onTestFinished } from 'vitest'
import { envelope, request } from '../support/caller.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { missing, overStdio, underUvicorn } from './python.js'

const patiently = { timeout: 30_000 }

async function start<Agent extends { config: object }>(agent: Agent, settings: object = {}) {
  const worker = { ...agent.config, may_call: ['helper'], ...settings }
  return { agent, gateway: await startGateway({ agents: { worker, helper: overStdio().config } }) }
}

type Gateway = Awaited<ReturnType<typeof startGateway>>

async function asked(gateway: Gateway, action: string) {
  const id = await gateway.start({ action })
  await expect
    .poll(async () => (await gateway.snapshot(id)).status, patiently)
    .toBe('input_required')
  return id
}

describe.skipIf(missing).each([
  ['over stdio', async () => overStdio()],
  ['in FastAPI', () => underUvicorn()],
])('a Python agent %s', (_, serve) => {
  it('gives results, partial ones and retries, whatever it prints', async () => {
    const { gateway } = await start(await serve())
    const add = (numbers: number[]) => gateway.run({ action: 'add', input: { numbers } })
    expect((await add([1, 2])).data).toEqual({ total: 3 })
    expect((await add([])).body.payload).toMatchObject({
      status: 'partial',
      metadata: { reason: 'No numbers.' },
    })
    const flaky = await gateway.run({ action: 'flaky' })
    expect(names(flaky.events)).toEqual(['started', 'retrying', 'started', 'completed'])
    expect(flaky.data).toBe(2)
  })

  it('asks and calls, from plain and async functions', async () => {
    const { gateway } = await start(await serve())
    for (const action of ['confirm', 'confirm_async']) {
      const id = await asked(gateway, action)
      expect((await gateway.answer(id, 'two', 'q-1-1')).code).toBe('invalid_payload')
      await gateway.answer(id, 2, 'q-1-1')
      expect((await gateway.journal(id)).at(-1).payload.data).toBe(3)
      expect(await gateway.list(`parent_id=${id}`)).toHaveLength(1)
    }
    expect((await gateway.call({ action: 'trespass' })).data).toBe('forbidden')
  })

  it('serves others while 50 functions block, and cancels an async one', async () => {
    const { agent, gateway } = await start(await serve())
    for (let n = 0; n < 50; n++) await gateway.start({ input: { behaviour: 'hang' } })
    const id = await gateway.start({ action: 'sleep' })
    await expect.poll(agent.counts, patiently).toEqual({ begun: 51, stopped: 0 })
    expect((await gateway.call({ action: 'add', input: { numbers: [4] } })).data.total).toBe(4)
    await gateway.cancel(id)
    await expect.poll(agent.counts, patiently).toEqual({ begun: 51, stopped: 1 })
  })
})

it.skipIf(missing)('a Python call that loses its reply joins the same child', async () => {
  const target = new URL('http://127.0.0.1')
  const proxy = await cuttingProxy(target)
  onTestFinished(() => proxy.close())
  const gateway = await startGateway({
    server: { internal_url: proxy.url },
    agents: { worker: { ...overStdio().config, may_call: ['helper'] }, helper: overStdio().config },
  })
  target.port = new URL(gateway.url).port
  const id = await asked(gateway, 'confirm')
  proxy.loseReplies(2)
  await gateway.answer(id, 1, 'q-1-1')
  expect((await gateway.journal(id)).at(-1).payload.data).toBe(2)
  expect(proxy.requests).toHaveLength(3)
  expect(await gateway.list(`parent_id=${id}`)).toHaveLength(1)
})

describe.skipIf(missing)('a Python agent in FastAPI', () => {
  it('is reattached after a break, and runs once', async () => {
    const { agent, gateway } = await start(await underUvicorn())
    const id = await asked(gateway, 'confirm')
    agent.proxy.cut()
    await gateway.answer(id, 4, 'q-1-1')
    const events = await gateway.journal(id)
    expect(names(events).join()).toBe('started,delta,input_required,answered,delta,completed')
    expect(events.at(-1).payload.data).toBe(5)
  })

  it('speaks 1.0, retries included', async () => {
    const { gateway } = await start(await underUvicorn(), { protocol: '1.0' })
    const add = (numbers: unknown) => gateway.call({ action: 'add', input: { numbers } })
    expect((await add([1, 2])).data).toEqual({ total: 3 })
    expect((await add('1')).code).toBe('invalid_payload')
    expect((await gateway.call({ action: 'flaky' })).data).toBe(2)
  })

  it('refuses what is not from its gateway', async () => {
    const { url, counts } = await underUvicorn()
    async function post(body: unknown, headers?: object) {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' ? body : JSON.stringify(body),
      })
      const { payload } = (await response.json()) as any
      return [response.status, (payload.failure ?? payload.metadata).code]
    }
    const input = { behaviour: 'succeed' }
    expect(await post(request({ input }))).toEqual([200, 'unauthorized'])
    expect(await post(request({ input }, '1.0'))).toEqual([401, 'unauthorized'])
    expect(await post(envelope('cancel', { paperclip_id: 'pc-1' }))).toEqual([401, 'unauthorized'])
    expect(await post(request(), { origin: 'http://example.com' })).toEqual([403, 'forbidden'])
    expect(await post('{}', { 'content-type': 'text/plain' })).toEqual([
      415,
      'unsupported_media_type',
    ])
    expect(await post('{')).toEqual([400, 'invalid_request'])
    expect(await post(' '.repeat(11 * 2 ** 20))).toEqual([413, 'too_large'])
    expect(counts().begun).toBe(0)
  })
})
