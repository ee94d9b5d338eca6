import { expect, it } from 'vitest'
import { jwt, login } from '../auth/rig.js'
import { contractWith } from '../support/raw-agent.js'
import { fire, job, scene } from './rig.js'

it.each([
  ['forward', '2027-03-27T12:00Z', '2027-03-28T01:00', '2027-03-28T01:30Z', '2027-03-29T00:30'],
  ['back', '2027-10-30T12:00Z', '2027-10-31T00:30', '2027-10-31T01:30Z', '2027-11-01T01:30'],
])(
  'runs a 02:30 job once on the night that the clocks go %s',
  async (_, eve, tick, anHourOn, next) => {
    const { boot, jump, ticks } = await scene(eve)
    const schedules = { job: job({ cron: '30 2 * * *', timezone: 'Europe/Berlin' }) }
    const first = await boot(schedules)
    await jump(`${tick}Z`)
    await first.ran(tick)
    await jump(anHourOn)
    await first.instance.close()
    const second = await boot(schedules)
    expect((await second.get('/schedules')).body.schedules[0].next_tick).toBe(`${next}:00.000Z`)
    await jump(`${next}Z`)
    await second.ran(next)
    expect(ticks()).toEqual([tick, next])
  },
)

it('skips the ticks that come while the last run is live, and says so', async () => {
  const { agent, boot, jump, ticks } = await scene('2027-01-01T09:30Z')
  const gateway = await boot({ job: job({ input: { hold: true } }) })
  await jump('2027-01-01T10:00Z')
  const held = await agent.attempt()
  const { paperclip_id } = held.request
  await expect.poll(() => gateway.logged(/tick started/)).toHaveLength(1)
  await jump('2027-01-01T11:00Z')
  await expect
    .poll(() => gateway.logged(/tick skipped/))
    .toMatchObject([{ schedule: 'job', tick: '2027-01-01T11:00:00.000Z', paperclip_id }])
  held.complete()
  await gateway.ran('2027-01-01T10:00')
  await jump('2027-01-01T12:00Z')
  await expect.poll(ticks).toEqual(['2027-01-01T10:00', '2027-01-01T12:00'])
  await expect.poll(gateway.metrics).toContain('schedule="job",outcome="started"} 2')
  expect(await gateway.metrics()).toContain('schedule="job",outcome="skipped"} 1')
})

it('runs only the latest of a week of missed ticks, and nothing twice if the clock is set back', async () => {
  const { boot, setTime, jump, ticks } = await scene('2027-01-01T09:30Z')
  await (await boot({ job: job() })).instance.close()
  setTime('2027-01-08T09:30Z')
  const gateway = await boot({ job: job() })
  await gateway.delete(`/runs/${await gateway.ran('2027-01-08T09:00')}`)
  await jump('2027-01-08T08:00Z')
  await jump('2027-01-08T09:00Z')
  await jump('2027-01-08T10:00Z')
  await gateway.ran('2027-01-08T10:00')
  expect(ticks()).toEqual(['2027-01-08T09:00', '2027-01-08T10:00'])
})

it.each([
  ['changed', [{ job: job({ cron: '0 9 * * *' }) }]],
  ['new', [{}]],
  ['removed and put back', [{ job: job() }, {}]],
])('fires nothing for the past of a schedule that is %s', async (_, earlier) => {
  const { boot, setTime, jump, ticks } = await scene('2027-01-01T09:30Z')
  for (const schedules of earlier) await (await boot(schedules)).instance.close()
  setTime('2027-01-08T09:30Z')
  const gateway = await boot({ job: job() })
  expect(await gateway.list()).toEqual([])
  await jump('2027-01-08T10:00Z')
  await gateway.ran('2027-01-08T10:00')
  expect(ticks()).toEqual(['2027-01-08T10:00'])
})

it('follows a reload, and stays as it was after a faulty one', async () => {
  const { agent, boot, jump, ticks } = await scene('2027-01-01T09:30Z')
  const gateway = await boot({})
  await gateway.reload({ job: job({ input: { n: 1 } }) })
  await expect(gateway.reload({ job: job({ action: 'wrk' }) })).rejects.toThrow(/job\.action/)
  await jump('2027-01-01T10:00Z')
  await gateway.ran('2027-01-01T10:00')
  await gateway.reload({ job: job({ cron: '15 * * * *', input: { n: 2 } }) })
  await jump('2027-01-01T10:15Z')
  await gateway.ran('2027-01-01T10:15')
  await gateway.reload({ other: job({ cron: '20 * * * *', input: { n: 3 } }) })
  await jump('2027-01-01T11:16Z')
  await gateway.ran('2027-01-01T10:20')
  expect(ticks()).toHaveLength(3)
  expect(agent.attempts.map(({ request }) => request.input.n)).toEqual([1, 2, 3])
})

it('logs and counts a tick that the contract has come to refuse, and goes on', async () => {
  const { agent, boot, jump, ticks } = await scene('2027-01-01T09:30Z')
  const gateway = await boot({ job: job() })
  async function deploy(version: string, work?: object) {
    agent.contract = contractWith(work, version)
    await gateway.get('/console/overview')
    await expect.poll(async () => (await gateway.get('/agents')).text).toContain(version)
  }
  await jump('2027-01-01T09:40Z')
  await deploy('2.0.0', { input: { type: 'object', required: ['day'] } })
  await jump('2027-01-01T10:00Z')
  await expect
    .poll(() => gateway.logged(/tick refused/))
    .toMatchObject([{ schedule: 'job', cause: expect.stringContaining('day') }])
  expect(await gateway.metrics()).toContain('schedule="job",outcome="refused"} 1')
  await jump('2027-01-01T10:40Z')
  await deploy('3.0.0')
  await jump('2027-01-01T11:00Z')
  await gateway.ran('2027-01-01T11:00')
  expect(ticks()).toHaveLength(1)
})

it('tries a tick again while the gateway is full', async () => {
  const { boot, jump } = await scene('2027-01-01T09:30Z', { paperclip: { max_live_runs: 1 } })
  const gateway = await boot({ job: job() })
  const blocker = await gateway.start({ input: { hold: true }, context: { scheduled_at: '' } })
  await gateway.reaches(blocker, { status: 'running' })
  await jump('2027-01-01T10:00Z')
  await expect.poll(gateway.metrics).toContain('outcome="delayed"} 1')
  await gateway.cancel(blocker)
  await jump('2027-01-01T10:01Z')
  await gateway.ran('2027-01-01T10:00')
})

it("runs as its user, with the agent's scope, and is for an admin to list and fire", async () => {
  const base = { auth: { jwt }, worker: { requires_scope: 'reports' } }
  const { agent, boot } = await scene(new Date().toISOString(), base)
  const settings = {
    cron: '0 0 29 2 *',
    timezone: 'Asia/Tokyo',
    user: 'ada',
    input: { hold: true },
  }
  const gateway = await boot({ job: job(settings) })
  const [ada, admin] = [await login(), await login({ sub: 'root', scope: 'paperclip:admin' })]
  expect((await fire(gateway.url)).status).toBe(401)
  expect((await fire(gateway.url, 'job', ada)).status).toBe(403)
  expect((await gateway.get('/schedules', ada)).status).toBe(403)
  expect(await (await fire(gateway.url, 'jbo', admin)).text()).toMatch(/no schedule.*jbo/)

  const twice = await Promise.all([1, 2].map(() => fire(gateway.url, 'job', admin)))
  expect(twice.map(({ status }) => status).sort()).toEqual([202, 409])
  const { paperclip_id, context } = (await agent.attempt()).request
  expect(context).toMatchObject({ user_id: 'ada', schedule: 'job', timezone: 'Asia/Tokyo' })
  expect(await (await fire(gateway.url, 'job', admin)).text()).toContain(
    `${paperclip_id}, is still live`,
  )
  expect((await gateway.get(`/runs/${paperclip_id}`, ada)).body.schedule).toBe('job')
  expect((await gateway.get('/schedules', admin)).body.schedules).toMatchObject([
    {
      name: 'job',
      cron: '0 0 29 2 *',
      timezone: 'Asia/Tokyo',
      next_tick: expect.stringMatching(/-02-28T15:00:00.000Z$/),
      last_run: { paperclip_id, user_id: 'ada' },
    },
  ])
})
