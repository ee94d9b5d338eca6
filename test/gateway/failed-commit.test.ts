import { expect, it } from 'vitest'
import { startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { hold } from '../support/raw-agent.js'
import { breakableStore } from '../support/store.js'

it.each(['during', 'after'])(
  'a waiting caller gets the real result of a handler that ends %s a store failure',
  async (when) => {
    const { store, refuseWrites } = await breakableStore()
    const { gateway, agent } = await startPair(hold, { store })
    const reply = gateway.call()
    const attempt = await agent.attempt()
    const id = attempt.request.paperclip_id
    await gateway.reaches(id, { status: 'running' })

    const mend = await refuseWrites()
    attempt.emit('progress', { percent: 50 })
    if (when === 'during') attempt.complete({ paid: true })
    await expect.poll(async () => (await fetch(`${gateway.url}/readyz`)).status).toBe(503)
    expect((await gateway.call()).code).toBe('overloaded')
    await mend()
    if (when === 'after') attempt.complete({ paid: true })

    expect(await reply).toMatchObject({ status: 200, data: { paid: true } })
    expect(names(await gateway.journal(id))).toEqual(['started', 'progress', 'completed'])
    expect([agent.attempts.length, agent.cancels.length]).toEqual([1, 0])
  },
)
