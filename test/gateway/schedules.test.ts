/** One run for a tick, on each store. The other tests of schedules are in test/schedules. */
import { expect, it, vi } from 'vitest'
import { TickRecords } from '../../src/gateway/schedules/tick-records.js'
import { job, scene, ticksIn } from '../schedules/rig.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { onSharedStore, startGateway } from '../support/gateway.js'
import { echo, rawAgent } from '../support/raw-agent.js'
import { watchStores } from '../support/store.js'

/** A gateway that gets no further than its next run, as if it were killed before or after storing that. */
async function stuckGateway(when: 'before' | 'after', base?: object) {
  const latestStore = watchStores()
  const staged = await scene('2027-01-01T09:59:50Z', base)
  const gateway = await staged.boot({ job: job() })
  const { queue } = await latestStore()
  const create = queue.create.bind(queue)
  const creating = vi.spyOn(queue, 'create').mockImplementation(async (...args) => {
    if (when === 'after') await create(...args)
    return new Promise(() => {})
  })
  await staged.jump('2027-01-01T10:00Z')
  await expect.poll(() => creating.mock.calls).toHaveLength(1)
  return { ...staged, gateway, id: creating.mock.calls[0]![0].header.id }
}

it('takes over the tick of a gateway that died before it had stored the run', async () => {
  const { gateway, boot, jump, ticks, id } = await stuckGateway('before')
  await gateway.instance.close()
  const successor = await boot({ job: job() })
  await successor.get('/schedules')
  await jump('2027-01-01T10:00:20Z')
  expect(await successor.ran('2027-01-01T10:00')).toBe(id)
  expect(ticks()).toHaveLength(1)
})

it.each(['deleted', 'swept'])(
  'does not repeat the tick of a gateway that died just after storing the run, once that is %s',
  async (how) => {
    const paperclip = how === 'swept' ? { retention_ms: 0, cleanup_interval_ms: 50 } : {}
    const { gateway, boot, jump, ticks, id } = await stuckGateway('after', { paperclip })
    await expect.poll(ticks).toHaveLength(1)
    if (how === 'deleted') await gateway.delete(`/runs/${id}`)
    await expect.poll(async () => (await gateway.get(`/runs/${id}`)).status).toBe(404)
    await gateway.instance.close()

    const successor = await boot({ job: job() })
    for (const time of ['10:00:20', '10:00:40', '11:00']) {
      await successor.list()
      await jump(`2027-01-01T${time}Z`)
    }
    await expect.poll(ticks).toEqual(['2027-01-01T10:00', '2027-01-01T11:00'])
  },
)

it('lets one writer change each version of a record, however late the others come', async () => {
  const latestStore = watchStores()
  await startGateway({})
  const store = await latestStore()
  const [one, other] = [new TickRecords(store), new TickRecords(store)]
  const first = { version: 0, agent_id: 'elsewhere', done_until: 1 }
  const both = await Promise.all([one.replace('job', first), other.replace('job', first)])
  expect(both.filter(Boolean)).toHaveLength(1)
  await one.replace('job', { ...first, version: 1, done_until: 2 })
  expect(await other.replace('job', first)).toBeUndefined()
  expect(await other.settle('job')).toMatchObject({ version: 2, done_until: 2 })
  const keys = await store.values.keys()
  expect(keys.filter((key) => key.startsWith('schedule:'))).toEqual(['schedule:job:2'])
})

it.runIf(onSharedStore)(
  'starts one run for a tick among gateways whose clocks differ, while runs are deleted and one is killed',
  async () => {
    const agent = await rawAgent(echo)
    const config = { agents: { worker: agent.config } }
    const scheduled = { ...config, schedules: { job: job({ cron: '* * * * * *' }) } }
    const folder = tempFolder()
    const behind = (ms: number) => {
      const shift = `const{now}=Date;Date.now=()=>now()-${ms}`
      const launcher = ['env', `NODE_OPTIONS=--import=data:text/javascript,${shift}`]
      return spawnGateway(scheduled, folder, launcher)
    }
    const slow = await behind(1_500)
    const peers = await Promise.all([behind(0), behind(0)])
    agent.script = (attempt) => {
      echo(attempt)
      const { paperclip_id } = attempt.request
      void slow.delete(`/runs/${paperclip_id}`).catch(() => {})
    }
    const moreTicks = async (count: number) => {
      const wanted = agent.attempts.length + count
      await expect.poll(() => agent.attempts.length).toBeGreaterThanOrEqual(wanted)
    }
    await moreTicks(4)
    await Promise.all(peers.map((peer) => peer.stop('SIGKILL')))
    await moreTicks(2)
    const ticks = ticksIn(agent)
    expect(ticks).toEqual([...new Set(ticks)].sort())
  },
)
