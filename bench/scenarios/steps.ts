import { Client } from 'undici'
import type { z } from 'zod'
import { call } from '../calls.js'
import { ratios } from '../contest.js'
import type { longOutput } from '../contract.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Scenario } from '../rig.js'
import { serve } from '../sides/paperclip.js'

const [FEW, MANY] = [1_000, 10_000]
const [ROUNDS, WAKES] = [3, 3]
const [TARGET_STEP_RATIO, TARGET_WAKE_RATIO] = [1.5, 12]

export const steps: Scenario = async (rig) => {
  const agent = await rig.startProgram('durable-agent')
  const gateway = await serve(rig, agent, { paperclip: { timeout_ms: 240_000 } })
  const connection = new Client(new URL(gateway.url).origin)

  async function measure(steps: number) {
    const input = { steps, wakes: WAKES }
    const output = await call<z.infer<typeof longOutput>>(connection, 'long', input)
    if (output.attempts !== WAKES + 1) throw new Error('A run did not park once for each sleep.')
    return { ...output.step_ms, wake: median(output.wake_ms) }
  }

  await measure(MANY / 2)
  const rounds = []
  for (let round = 0; round < ROUNDS; round++) {
    const early = round % 2 ? await measure(MANY) : undefined
    rounds.push({ few: await measure(FEW), many: early ?? (await measure(MANY)) })
  }
  await connection.close()

  const rows = [
    {
      name: 'Step 10, and step 10,000',
      small: rounds.map(({ many }) => many.early),
      large: rounds.map(({ many }) => many.late),
      most: TARGET_STEP_RATIO,
    },
    {
      name: 'Waking with 1,000 steps, and with 10,000',
      small: rounds.map(({ few }) => few.wake),
      large: rounds.map(({ many }) => many.wake),
      most: TARGET_WAKE_RATIO,
    },
  ]
  printTable(
    `By the length of a run: median (lowest–highest) of ${ROUNDS} rounds`,
    rows.map(({ name, small, large }) => ({
      What: name,
      Small: `${median(small).toFixed(2)} ms`,
      Large: `${median(large).toFixed(2)} ms`,
      Ratio: withSpread(ratios(large, small), 2),
    })),
  )
  for (const { name, small, large, most } of rows) {
    printTarget(`${name}: at most ${most} times as long`, median(ratios(large, small)) <= most)
  }
  return { errors: 0 }
}
