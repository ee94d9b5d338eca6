import { expect } from 'vitest'
import { skippableClock } from '../support/clock.js'
import { tempFolder } from '../support/folder.js'
import { startGateway, withTestDefaults, type Config } from '../support/gateway.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'

export const job = (fields?: object) => ({
  cron: '0 * * * *',
  agent_id: 'worker',
  action: 'work',
  ...fields,
})

export const ticksIn = ({ attempts }: Awaited<ReturnType<typeof rawAgent>>): string[] =>
  attempts.map(({ request }) => request.context.scheduled_at)

export const fire = (url: string, name = 'job', headers?: Record<string, string>) =>
  fetch(`${url}/api/paperclip/schedules/${name}/runs`, { method: 'POST', headers })

/** An agent, and gateways on one store, on a false clock that begins at `time`. */
export async function scene(time: string, base: Config = {}) {
  const clock = skippableClock()
  clock.setTime(time)
  const agent = await rawAgent(echoOrHold)
  const folder = tempFolder()
  const { worker, ...rest } = base
  const configOf = (schedules: object): Config => ({
    ...rest,
    agents: { worker: { ...agent.config, timeout_ms: 86_400_000, ...worker } },
    schedules,
  })
  const ticks = () => ticksIn(agent).map((tick) => tick.replace(':00.000Z', ''))
  return {
    agent,
    ticks,
    setTime: clock.setTime,
    skip: clock.skip,
    /** Sets the clock, and lets each schedule notice that. */
    async jump(to: string) {
      clock.setTime(to)
      await clock.skip(1_000)
    },
    async boot(schedules: object) {
      const gateway = await startGateway(configOf(schedules), folder)
      const lastRun = async () => (await gateway.get('/schedules')).body.schedules[0].last_run
      return {
        ...gateway,
        reload: (next: object) => gateway.instance.reload(withTestDefaults(configOf(next), folder)),
        metrics: async () => (await fetch(`${gateway.url}/metrics`)).text(),
        logged: (msg: RegExp) => gateway.logs.filter((entry) => msg.test(entry.msg)),
        /** Waits for the run of this tick to be the latest, and to have completed. */
        async ran(tick: string): Promise<string> {
          await expect.poll(() => ticks().at(-1)).toBe(tick)
          const { paperclip_id } = agent.attempts.at(-1)!.request
          await expect.poll(lastRun).toMatchObject({ paperclip_id, status: 'completed' })
          return paperclip_id
        },
      }
    },
  }
}
