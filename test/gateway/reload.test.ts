import { expect, it } from 'vitest'
import { spawnGateway, writeConfig } from '../support/gateway-process.js'
import { startGateway, startPair, withTestDefaults } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { echoOrHold, hold, rawAgent } from '../support/raw-agent.js'
import { isRunning, ps, stdioAgent } from '../support/raw-stdio-agent.js'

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
