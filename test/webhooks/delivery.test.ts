import { expect, it, onTestFinished, vi } from 'vitest'
import { OutgoingHttp } from '../../src/gateway/outgoing-http/index.js'
import { MAX_IN_FLIGHT } from '../../src/gateway/webhooks/pace.js'
import { postWebhook } from '../../src/gateway/webhooks/request.js'
import { asAgent } from '../auth/rig.js'
import { envelope } from '../support/caller.js'
import { startPair, withTestDefaults } from '../support/gateway.js'
import { echo, echoOrHold, hold, rawAgent } from '../support/raw-agent.js'
import { reservePort } from '../support/servers.js'
import { HOOK_SECRET, webhookReceiver, type Try } from '../support/webhook-receiver.js'

const times = (count: number, work: () => Promise<unknown>) =>
  Promise.all(Array.from({ length: count }, work))
const summaries = (tries: Try[]) => tries.map(({ body }) => `${body.data.agent_id} ${body.type}`)
const metricsOf = async ({ url }: { url: string }) => (await fetch(`${url}/metrics`)).text()
const pendingAt = async (gateway: any) =>
  (await gateway.get('/webhooks')).body.webhooks.map(({ pending }: any) => pending)

function skipAhead(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
}

it("sends only the chosen events and agents, and a child's question as the top run's", async () => {
  const [all, some, helper] = [
    await webhookReceiver(),
    await webhookReceiver(),
    await rawAgent(hold),
  ]
  const { agent, gateway } = await startPair(hold, {
    worker: { may_call: ['helper'] },
    agents: { helper: helper.config },
    webhooks: {
      all: all.config,
      some: { ...some.config, events: ['cancelled'], agents: ['helper'] },
    },
  })
  const top = await gateway.start()
  const parent = await agent.attempt()
  const called = gateway.call({ agent_id: 'helper' }, asAgent(parent))
  const child = (await helper.attempt()).ask()
  await all.has(1)
  const { paperclip_id } = child.request
  await gateway.post(envelope('cancel', { paperclip_id }))
  await called
  await gateway.cancel(top)
  await all.has(2)
  await gateway.cancel(await gateway.start({ agent_id: 'helper' }))
  await expect.poll(() => pendingAt(gateway)).toEqual([0, 0])
  expect(summaries(all.tries)).toEqual([
    'worker run.input_required',
    'worker run.cancelled',
    'helper run.cancelled',
  ])
  expect(summaries(some.tries)).toEqual(['helper run.cancelled'])
})

it('signs each try anew, and keeps the snapshot as it was at the event', async () => {
  const receiver = await webhookReceiver(500)
  const webhooks = { billing: { ...receiver.config, events: ['input_required'] } }
  const { gateway } = await startPair((attempt) => attempt.begin().ask(), { webhooks })
  const id = await gateway.start()
  const [first] = await receiver.has(1, 'tries')
  await gateway.cancel(id)
  // Far past the five minutes for which the library takes a signature.
  skipAhead(23 * 3600_000)
  receiver.status = 204
  const [taken] = await receiver.has(1)
  expect(taken).toMatchObject({ id: first!.id, body: { data: { status: 'input_required' } } })
})

it('lets a receiver that hangs hold a few sockets, and delay no run, no other receiver and no stop', async () => {
  const [slow, quick] = [await webhookReceiver('hold'), await webhookReceiver()]
  const { gateway } = await startPair(echo, {
    webhooks: { slow: slow.config, quick: quick.config },
  })
  await times(40, () => gateway.call())
  await quick.has(40)
  await expect.poll(() => pendingAt(gateway)).toEqual([40, 0])
  await gateway.instance.close()
  expect(slow.tries).toHaveLength(MAX_IN_FLIGHT)
  await expect.poll(() => slow.tries.every(({ response }) => response.closed)).toBe(true)
  // Had the stop waited for them, they would have timed out.
  expect(gateway.logs.filter(({ msg }) => msg === 'webhook failed')).toEqual([])
})

it('has few large results in flight at once', async () => {
  const [slow, quick] = [await webhookReceiver('hold'), await webhookReceiver()]
  const { gateway } = await startPair(echo, {
    webhooks: { slow: slow.config, quick: quick.config },
  })
  await times(4, () => gateway.call({ input: { text: 'x'.repeat(2_200_000) } }))
  await quick.has(4)
  expect(await slow.has(2, 'tries')).toHaveLength(2)
})

it('stops trying a receiver that is down, and catches up once it is back', async () => {
  const receiver = await webhookReceiver(503)
  receiver.headers = { 'retry-after': '300' }
  const { gateway } = await startPair(echo, { webhooks: { billing: receiver.config } })
  await times(60, () => gateway.call())
  // A refusal that was read after the skip would begin the pause anew.
  const allHaveFailed = async () =>
    (await metricsOf(gateway)).includes(`outcome="failed"} ${receiver.tries.length}\n`)
  await receiver.has(1, 'tries')
  await expect.poll(allHaveFailed).toBe(true)
  expect(receiver.tries.length).toBeLessThanOrEqual(MAX_IN_FLIGHT)
  receiver.status = 204
  skipAhead(300_000)
  await expect.poll(() => pendingAt(gateway)).toEqual([0])
  expect(new Set(receiver.taken.map(({ id }) => id)).size).toBe(60)
})

it('times a request out', async () => {
  const [receiver, http] = [await webhookReceiver('hold'), new OutgoingHttp()]
  onTestFinished(() => http.close())
  const timers = vi.spyOn(globalThis, 'setTimeout')
  const settings = { ...receiver.config, secret: HOOK_SECRET.slice(6), events: [] }
  const message: any = { key: 'k', body: { summary: '{}' } }
  const posted = postWebhook(http, settings, message, new AbortController())
  const [timeIsUp] = timers.mock.calls.find(([, ms]) => ms === 15_000)!
  timers.mockRestore()
  const [{ response }] = (await receiver.has(1, 'tries')) as [Try]
  ;(timeIsUp as () => void)()
  expect(await posted).toEqual({ cause: 'no reply within 15 s' })
  await expect.poll(() => response.closed).toBe(true)
})

it('follows no redirect, shows failures without credentials, and gives up after a day', async () => {
  const [moved, target, dead] = [
    await webhookReceiver(307),
    await webhookReceiver(),
    await reservePort(),
  ]
  moved.headers = { location: target.config.url }
  const withLogin = (url: string) =>
    `${url.replace('//', '//app:pass%40word@')}/path-token?key=url-token`
  const { gateway } = await startPair(echo, {
    webhooks: {
      moved: { url: withLogin(moved.config.url), secret: HOOK_SECRET },
      dead: { url: withLogin(dead.url), secret: HOOK_SECRET },
    },
    paperclip: { cleanup_interval_ms: 20, log_level: 'trace' },
  })
  const { id: paperclip_id } = await gateway.run()
  const [{ id: webhook_id, url, headers }] = (await moved.has(1, 'tries')) as [Try]
  expect([url, headers.authorization]).toEqual([
    '/path-token?key=url-token',
    `Basic ${btoa('app:pass@word')}`,
  ])
  const logged = (fields: object) =>
    expect
      .poll(() => gateway.logs)
      .toContainEqual(expect.objectContaining({ paperclip_id, ...fields }))
  const cause = 'HTTP 307, and redirects are not followed. Give the final url'
  await logged({ level: 'warn', msg: 'webhook failed', webhook: 'moved', webhook_id, cause })
  await logged({ webhook: 'dead', cause: expect.stringContaining('ECONNREFUSED') })
  expect(await metricsOf(gateway)).toContain('paperclip_webhooks_pending{webhook="dead"} 1')

  skipAhead(24 * 3600_000)
  await logged({ level: 'error', msg: 'webhook given up', webhook: 'moved', webhook_id })
  await logged({ msg: 'webhook given up', webhook: 'dead' })
  const metrics = await metricsOf(gateway)
  expect(metrics).toContain('paperclip_webhooks_total{webhook="moved",outcome="given_up"} 1')
  expect(metrics).toContain('paperclip_webhooks_pending{webhook="moved"} 0')
  expect(target.tries).toEqual([])
  const shown = JSON.stringify(gateway.logs) + metrics + (await gateway.get('/webhooks')).text
  for (const text of ['pass%40', 'pass@', '-token', HOOK_SECRET.slice(6)])
    expect(shown).not.toContain(text)
})

it('follows a reload, with what is pending too, and ignores a faulty one', async () => {
  const { agent, gateway } = await startPair(echoOrHold)
  const reload = (webhooks: object) =>
    gateway.instance.reload(
      withTestDefaults({ agents: { worker: agent.config }, webhooks }, gateway.folder),
    )
  const [old, mended] = [
    await webhookReceiver(500),
    await webhookReceiver(204, btoa('x'.repeat(24))),
  ]
  await gateway.run()
  const id = await gateway.start({ input: { hold: true } })
  await reload({ billing: old.config })
  await gateway.cancel(id)
  const [failed] = await old.has(1, 'tries')

  await expect(reload({ billing: { ...mended.config, secret: '?' } })).rejects.toThrow(
    'webhooks.billing.secret',
  )
  expect(await pendingAt(gateway)).toEqual([1])
  await reload({})
  await gateway.run()
  expect(await pendingAt(gateway)).toEqual([])
  await reload({ billing: mended.config })
  await expect.poll(() => pendingAt(gateway)).toEqual([0])
  expect(mended.tries).toMatchObject([{ id: failed!.id, body: { data: { paperclip_id: id } } }])
})
