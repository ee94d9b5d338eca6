import { expect, it } from 'vitest'
import { jwt, login } from '../auth/rig.js'
import { spawnGateway, writeConfig } from '../support/gateway-process.js'
import { startGateway, startPair, withTestDefaults } from '../support/gateway.js'
import { names } from '../support/journal.js'
import {
  echoOrHold,
  hold,
  holdAndResume,
  rawAgent,
  resumableContract,
} from '../support/raw-agent.js'
import { isRunning, ps, stdioAgent } from '../support/raw-stdio-agent.js'
import { breakableStore } from '../support/store.js'

const reload = (gateway, agents: object) =>
  gateway.instance.reload(withTestDefaults({ agents }, gateway.folder))

it('SIGHUP adds and removes agents without touching a live run', async () => {
  const [old, added] = [await rawAgent(hold), await rawAgent()]
  const gateway = await spawnGateway({ agents: { worker: old.config } })
  const live = await gateway.stream()
  await live.until('started')

  writeConfig({ agents: { added: added.config } }, gateway.folder)
  gateway.child.kill('SIGHUP')
  await expect.poll(async () => (await gateway.call({ agent_id: 'added' })).status).toBe(200)
  expect((await gateway.call()).code).toBe('tool_unavailable')
  old.attempts[0].complete()
  expect(names(await live.all())).toEqual(['started', 'completed'])
})

it('SIGHUP with a broken file logs the cause and changes nothing', async () => {
  const { config } = await rawAgent()
  const gateway = await spawnGateway({ agents: { worker: config } })
  writeConfig({ agents: { worker: { ...config, max_concurent: 1 } } }, gateway.folder)
  gateway.child.kill('SIGHUP')
  await expect.poll(() => JSON.stringify(gateway.logs)).toContain('max_concurent')
  expect((await gateway.call()).status).toBe(200)
})

it('a reload that fails on a later agent changes nothing of an earlier one', async () => {
  const { store, refuseWrites } = await breakableStore()
  const auth = { jwt }
  const { gateway, agent } = await startPair(undefined, {
    store,
    auth,
    worker: { requires_scope: 'pay' },
  })
  // Its contract comes from the configuration, so the reload has to store it.
  const later = { type: 'rest', actions: { work: { url: agent.config.url } } }
  const next = withTestDefaults({ store, auth, agents: { worker: agent.config, later } }, '')
  const ada = await login()

  const mend = await refuseWrites()
  await expect(gateway.instance.reload(next)).rejects.toMatchObject({ code: 'overloaded' })
  await mend()
  await expect.poll(async () => (await fetch(`${gateway.url}/readyz`)).status).toBe(200)
  expect((await gateway.call({}, ada)).code).toBe('forbidden')
  expect((await gateway.call({ agent_id: 'later' }, ada)).code).toBe('tool_unavailable')

  await gateway.instance.reload(next)
  expect((await gateway.call({}, ada)).status).toBe(200)
})

it("a run stays at its agent's old url through a reload and a restart", async () => {
  const old = await rawAgent(holdAndResume, resumableContract())
  const moved = await rawAgent(undefined, resumableContract())
  const gateway = await startGateway({ agents: { worker: old.config } })
  const id = await gateway.start()
  ;(await old.attempt()).ask()
  await gateway.reaches(id, { status: 'input_required' })
  const agents = { worker: moved.config }
  await reload(gateway, agents)
  await gateway.instance.close()

  const next = await startGateway({ agents }, gateway.folder)
  const resumed = await old.attempt(1)
  expect(resumed.request).toMatchObject({ paperclip_id: id, attempt: 1, resume_after: 2 })
  await next.answer(id, true)
  await expect.poll(() => old.answers).toMatchObject([{ paperclip_id: id, value: true }])
  resumed.complete()
  const events = await next.journal(id)
  expect(names(events)).toEqual(['started', 'input_required', 'answered', 'completed'])
  expect((await next.call()).status).toBe(200)
  expect([old.attempts.length, moved.attempts.length]).toEqual([2, 1])
})

it('a higher max_concurrent starts the runs that were waiting', async () => {
  const { gateway, agent } = await startPair(echoOrHold, { worker: { max_concurrent: 1 } })
  await gateway.start({ input: { hold: true } })
  const queued = await gateway.stream()
  await reload(gateway, { worker: { ...agent.config, max_concurrent: 2 } })
  await queued.until('completed')
})

it.skipIf(!ps)('keeps an unchanged child, and ends a replaced one after its last run', async () => {
  const gateway = await startGateway({ agents: { worker: stdioAgent() } })
  const inspect = async () => (await gateway.call({ action: 'inspect' })).data
  const { pid } = await inspect()
  await reload(gateway, { worker: stdioAgent() })
  expect((await inspect()).pid).toBe(pid)

  const live = await gateway.stream({ action: 'hold' })
  const { paperclip_id } = await live.until('started')
  await reload(gateway, { worker: stdioAgent({ env: { MODEL: 'large' } }) })
  expect((await inspect()).env.MODEL).toBe('large')
  expect(isRunning(pid)).toBe(true)
  await gateway.cancel(paperclip_id)
  expect(names(await live.all())).toEqual(['started', 'cancelled'])
  await expect.poll(() => isRunning(pid)).toBe(false)
})
