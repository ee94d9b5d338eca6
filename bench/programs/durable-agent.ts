/** A durable agent whose steps do no work, so that what is measured is storing and replaying them. */
import { createAgent, httpHandler } from 'paperclip-protocol/agent'
import { z } from 'zod'
import { durableContract, TEN_STEPS, WINDOW } from '../contract.js'
import { median } from '../report.js'
import { listen } from './proxy.js'

const NAP_MS = 600
const MONTH_MS = 30 * 24 * 60 * 60 * 1000

const agent = createAgent(
  durableContract,
  {
    echo: async ({ text }) => ({ text }),
    async ten_steps({ text }, run) {
      for (const name of TEN_STEPS) text = await run.step(name, () => text)
      return { text }
    },
    async long({ steps, wakes }, run) {
      const times: number[] = []
      for (let index = 0; index < steps; index++) {
        const start = performance.now()
        if ((await run.step(`step ${index}`, () => index)) !== index)
          throw new Error('Wrong result')
        times.push(performance.now() - start)
      }
      const step_ms = await run.step('times', () => ({
        early: median(times.slice(0, WINDOW)),
        late: median(times.slice(-WINDOW)),
      }))
      const wake_ms: number[] = []
      for (let wake = 0; wake < wakes; wake++) {
        const due = await run.step(`due ${wake}`, () => Date.now() + NAP_MS)
        await run.sleep(`nap ${wake}`, new Date(due))
        wake_ms.push(await run.step(`woke ${wake}`, () => Date.now() - due))
      }
      return { step_ms, wake_ms, attempts: run.attempt }
    },
    async wait({ on }, run) {
      if (on === 'sleep') await run.sleep('month', MONTH_MS)
      else await run.ask('Go on?', z.boolean(), { timeout_ms: MONTH_MS })
      return { attempts: run.attempt }
    },
  },
  { park_after_ms: 20 },
)

const [idleMs] = process.argv.slice(2).map(Number)
listen(httpHandler(agent), idleMs)
