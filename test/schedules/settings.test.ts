import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { loadConfig } from '../../src/gateway/config/load.js'
import { tempFolder } from '../support/folder.js'
import { buildGateway, startGateway, startPair } from '../support/gateway.js'
import { contractWith, downAgent, rawAgent } from '../support/raw-agent.js'
import { stdioAgent } from '../support/raw-stdio-agent.js'
import { job } from './rig.js'

const agents = { worker: { type: 'http', url: 'http://127.0.0.1:9000' } } as const
const needsDay = { input: { type: 'object', properties: { day: { type: 'integer' } } } }

it.each([
  [{ cron: '30 2 * *' }, /job\.cron must have five fields/],
  [{ cron: '0 30 2 * * * 2030' }, /job\.cron must have five fields/],
  [{ cron: '30 25 * * *' }, /job\.cron is not a cron line: .*hour: 25/],
  [{ cron: 'Jan 1 2090 10:00 GMT' }, /job\.cron is not a cron line/],
  [{ cron: '0 0 30 2 *' }, /job\.cron names a day that never comes/],
  [{ timezone: 'Europe/Berlim' }, /job\.timezone must be .*nearest is "Europe\/Berlin"/],
  [{ timezone: 'BST' }, /job\.timezone must be/],
  [{ timezone: '+02:00' }, /job\.timezone must be/],
  [{ timezone: '' }, /job\.timezone must be/],
  [{ agent_id: 'workr' }, /job\.agent_id names "workr", which is not an agent/],
  [{ input: [1] }, /job\.input must be/],
  [{ input: { n: Infinity } }, /job\.input\.n /],
  [{ user: '' }, /job\.user must be/],
  [{ time_zone: 'UTC' }, /job\.time_zone is not a known field/],
])('refuses %o by its key', (fields, message) => {
  expect(() => loadConfig({ agents, schedules: { job: job(fields) } })).toThrow(message)
})

it('says that a cron line which begins with * needs quotes', () => {
  const file = join(tempFolder(), 'paperclip.yaml')
  writeFileSync(file, 'schedules:\n  job:\n    cron: */5 * * * *\n')
  expect(() => loadConfig(file)).toThrow(/line 3: has a cron line .* Put it in quotes/)
})

it('does not start with an action or input that the contract refuses', async () => {
  const schedules = { a: job({ action: 'wrk' }), b: job({ input: { day: 'Monday' } }) }
  const message = /schedules\.a\.action .*no action "wrk".*\n.*schedules\.b\.input\.day must be/
  await expect(startPair(undefined, { work: needsDay, schedules })).rejects.toThrow(message)
  const worker = { ...(await downAgent()).config, contract: contractWith(needsDay) }
  await expect(buildGateway({ agents: { worker }, schedules })).rejects.toThrow(message)
})

it('goes by the contract that the agent has now, and not by the stored one', async () => {
  const agent = await rawAgent(undefined, contractWith(needsDay))
  const config = { agents: { worker: agent.config } }
  const first = await startGateway(config)
  await first.instance.close()
  agent.contract = contractWith()
  const schedules = { job: job({ input: { day: 'Monday' } }) }
  const second = await startGateway({ ...config, schedules }, first.folder)
  expect((await second.get('/schedules')).body.schedules).toHaveLength(1)
})

it('asks an agent that a reload adds, before the reload takes effect', async () => {
  const { instance, get } = await startGateway({})
  const reload = (action: string) =>
    instance.reload({
      agents: { worker: stdioAgent() },
      schedules: { job: job({ action }) },
    } as never)
  await expect(reload('wrk')).rejects.toThrow(/schedules\.job\.action/)
  expect((await get('/agents')).body.agents).toEqual([])
  await reload('work')
  expect((await get('/schedules')).body.schedules).toMatchObject([{ name: 'job' }])
})

it('starts with a warning while the agent is away', async () => {
  const { config } = await downAgent()
  const { logs } = await startGateway({ agents: { worker: config }, schedules: { job: job() } })
  expect(logs.filter(({ msg }) => msg.includes('unchecked'))).toMatchObject([{ schedule: 'job' }])
})
