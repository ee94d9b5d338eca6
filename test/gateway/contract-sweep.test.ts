import { expect, it } from 'vitest'
import { skippableClock } from '../support/clock.js'
import { startPair, withTestDefaults } from '../support/gateway.js'
import { contractWith, echoOrHold } from '../support/raw-agent.js'
import { watchStores } from '../support/store.js'

it("sweeps contracts, but not an agent's latest or one that a live run began with", async () => {
  const clock = skippableClock()
  const latestStore = watchStores()
  const paperclip = { timeout_ms: 86_400_000 }
  const { gateway, agent } = await startPair(echoOrHold, { paperclip })
  const { values } = await latestStore()
  async function storedVersions() {
    const keys = (await values.keys()).filter((key) => key.startsWith('contract:'))
    const texts = await Promise.all(keys.map((key) => values.get(key)))
    return texts.flatMap((text) => (text ? [JSON.parse(text).version] : [])).sort()
  }
  const afterSweeps = () => expect.poll(() => clock.skip(60_000).then(storedVersions))
  async function publish(version: string) {
    agent.contract = contractWith({}, version)
    const config = { paperclip, agents: { worker: agent.config } }
    await gateway.instance.reload(withTestDefaults(config, gateway.folder))
  }

  const id = await gateway.start({ input: { hold: true } })
  await gateway.reaches(id, { status: 'running' })
  await publish('2.0.0')
  await publish('3.0.0')
  expect(await storedVersions()).toEqual(['1.0.0', '2.0.0', '3.0.0'])
  await afterSweeps().toEqual(['1.0.0', '3.0.0'])

  agent.attempts[0]!.complete()
  await gateway.reaches(id, { status: 'completed' })
  await afterSweeps().toEqual(['3.0.0'])
  expect((await gateway.call()).metadata.agent_version).toBe('3.0.0')
})
