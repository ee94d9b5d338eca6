import { expect, it } from 'vitest'
import { skippableClock } from '../support/clock.js'
import { startPair } from '../support/gateway.js'

it.each(['cancel', 'answer'] as const)(
  'an agent that takes no %s for a minute has it given up, in the log',
  async (kind) => {
    const clock = skippableClock()
    const { gateway, agent } = await startPair((attempt) => attempt.begin().ask(), {
      paperclip: { log_level: 'warn', timeout_ms: 600_000 },
    })
    agent.cancelStatus = agent.answerStatus = 503
    const id = await gateway.start()
    await gateway.reaches(id, { status: 'input_required' })
    await gateway[kind](id, 'yes')
    await expect.poll(() => agent[`${kind}s`].length).toBeGreaterThan(1)
    const givenUp = () => gateway.logs.filter(({ msg }) => msg.endsWith('given up'))
    expect(givenUp()).toEqual([])

    await clock.skip(61_000)
    await expect
      .poll(givenUp)
      .toMatchObject([
        { msg: `${kind} given up`, paperclip_id: id, cause: 'Agent "worker" did not take it.' },
      ])
  },
)
