import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { nginx } from '../support/nginx.js'
import { findProgram } from '../support/programs.js'
import { ps } from './agents.js'
import { PLAIN } from './chaos.js'
import { check } from './check.js'
import { cluster, postgresCluster } from './cluster.js'
import { checkEffects, effectFigures } from './effects/check.js'
import { figures } from './figures.js'
import { oneGateway } from './one-gateway.js'
import { plan } from './plan.js'
import { chaosInTest } from './in-test.js'
import type { StartSystem } from './system.js'

const timeout = 300_000

const chaos = (runs: number, faults: Record<string, number>, startSystem = oneGateway) =>
  chaosInTest(PLAIN, { runs, faults, startSystem })

function expectUnharmed(history: Awaited<ReturnType<typeof chaos>>) {
  expect([...check(history), ...checkEffects(history)]).toEqual([])
  for (const count of Object.values(effectFigures(history))) expect(count).toBeGreaterThan(0)
}

it.skipIf(!ps)('keeps every guarantee through kills, stops and cuts', { timeout }, async () => {
  const history = await chaos(400, {
    kill_gateway: 3,
    stop_gateway: 1,
    kill_resumable: 1,
    kill_plain: 1,
    kill_stdio: 1,
    cut_callers: 2,
    cut_agents: 2,
    receiver_outage: 1,
  })
  expectUnharmed(history)

  const { runs, child_runs, completed, failed, cancelled, answers } = figures(history)
  expect(runs).toBeGreaterThanOrEqual(400)
  for (const count of [child_runs, completed, failed, cancelled, answers]) {
    expect(count).toBeGreaterThan(0)
  }
})

describe.skipIf(!ps || !nginx || !findProgram('redis-server'))('a cluster', { timeout }, () => {
  it('keeps every guarantee through kills, pauses and a restart of Redis', async () => {
    const faults = { kill_node: 2, short_pause: 1, long_pause: 1, kill_redis: 1, cut_agents: 1 }
    const history = await chaos(300, faults, cluster)
    expectUnharmed(history)

    const { child_runs, completed, failed, cancelled, answers, retries } = figures(history)
    for (const count of [child_runs, completed, failed, cancelled, answers, retries]) {
      expect(count).toBeGreaterThan(0)
    }
  })

  it('fails and retries no run of a resumable agent in a rolling restart', async () => {
    const history = await chaos(400, { stop_next_node: 3 }, (config, folder) => {
      // The default, which leaves an attempt that has just been sent time for its handshake.
      delete config.paperclip.shutdown_grace_ms
      return cluster(config, folder)
    })
    expectUnharmed(history)

    const runs = history.runs.filter(({ request }) => request.agent_id === 'resumable')
    const { completed, failed, retries } = figures({ ...history, runs })
    expect({ failed, retries }).toEqual({ failed: 0, retries: 0 })
    expect(completed).toBeGreaterThan(150)
  })
})

describe.skipIf(!ps || !nginx || !findProgram('initdb'))('a cluster', { timeout }, () => {
  it('keeps every guarantee while PostgreSQL crashes and is cut off', async () => {
    const faults = { kill_node: 1, crash_postgres: 1, cut_postgres: 1, silence_postgres: 1 }
    const history = await chaos(200, faults, postgresCluster)
    expectUnharmed(history)

    const { child_runs, completed, cancelled, answers } = figures(history)
    for (const count of [child_runs, completed, cancelled, answers]) {
      expect(count).toBeGreaterThan(0)
    }
  })
})

it('plans the same work for the same seed, and other work for another', () => {
  const planFor = (seed: number) => plan({ seed, runs: 50, faults: { one: 2, other: 3 } })
  expect(planFor(1)).toEqual(planFor(1))
  expect(planFor(1)).not.toEqual(planFor(2))
})

describe.skipIf(!ps)('a system that is broken on purpose', { timeout }, () => {
  const brokenRules = async (fault: string, startSystem: StartSystem) =>
    check(await chaos(4, { [fault]: 1 }, startSystem)).map(({ rule }) => rule)

  it('is caught when the gateway is wrongly told that an agent is idempotent', async () => {
    const rules = await brokenRules('cut_agents', (config, folder) => {
      config.agents.plain.idempotent = true
      return oneGateway(config, folder)
    })
    expect(new Set(rules)).toEqual(new Set(['started_twice']))
  })

  it('is caught when the gateway is not told that an agent is resumable', async () => {
    const rules = await brokenRules('cut_agents', (config, folder) => {
      const actions = { read: { idempotent: true }, charge: {} }
      const contract = { agent_id: 'resumable', version: '1.0.0', actions }
      writeFileSync(join(folder, 'contract.json'), JSON.stringify(contract))
      config.agents.resumable.contract = 'contract.json'
      return oneGateway(config, folder)
    })
    expect(new Set(rules)).toEqual(new Set(['not_resumed']))
  })

  it('is caught when each tick has two schedules, and questions are not told', async () => {
    const history = await chaos(4, { cut_callers: 1 }, (config, folder) => {
      config.schedules.again = config.schedules.second
      config.webhooks.chaos.events = ['completed', 'failed', 'cancelled']
      return oneGateway(config, folder)
    })
    const rules = checkEffects(history).map(({ rule }) => rule)
    expect(new Set(rules)).toEqual(new Set(['tick_twice', 'webhook_lost']))
  })

  it('is caught when the store does not outlive the gateway', async () => {
    const rules = await brokenRules('lose_store', async (config, folder) => {
      const system = await oneGateway(config, folder)
      const lose_store = (pick: number) => {
        for (const end of ['', '-wal', '-shm']) rmSync(join(folder, `runs.db${end}`))
        return system.faults.kill_gateway(pick)
      }
      return { ...system, faults: { lose_store } }
    })
    expect(rules).toContain('lost')
  })
})
