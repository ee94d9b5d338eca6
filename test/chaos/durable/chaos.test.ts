import { fileURLToPath } from 'node:url'
import { describe, expect, it } from 'vitest'
import { missing } from '../../python/python.js'
import { nginx } from '../../support/nginx.js'
import { findProgram } from '../../support/programs.js'
import { ps } from '../agents.js'
import { cluster, postgresCluster } from '../cluster.js'
import { checkEffects } from '../effects/check.js'
import { chaosInTest } from '../in-test.js'
import { oneGateway } from '../one-gateway.js'
import type { StartSystem } from '../system.js'
import { check } from './check.js'
import { figures } from './figures.js'
import type { Part } from './plan.js'
import { DURABLE } from './workload.js'

const KILLS = { kill_ts_http: 1, kill_ts_stdio: 1, kill_py_http: 1, kill_py_stdio: 1 }
const DEPLOYS = { deploy_ts_http: 1, deploy_py_stdio: 1 }

describe.skipIf(!ps || missing)('durable runs', { timeout: 300_000 }, () => {
  async function expectUnharmed(runs: number, faults: object, startSystem: StartSystem) {
    const history: any = await chaosInTest(DURABLE, {
      runs,
      faults: { ...KILLS, ...faults },
      startSystem,
    })
    expect([...check(history), ...checkEffects(history)]).toEqual([])

    const { child_runs, answers, retries, wakes, once_bodies } = figures(history)
    for (const count of [child_runs, answers, retries, wakes, once_bodies]) {
      expect(count).toBeGreaterThan(0)
    }
  }

  it('outlive kills and deploys of their agents and their gateway', () =>
    expectUnharmed(160, { ...DEPLOYS, kill_gateway: 1 }, oneGateway))

  it.skipIf(!nginx || !findProgram('redis-server'))('outlive kills in a cluster', () =>
    expectUnharmed(100, { kill_node: 1 }, cluster),
  )

  it.skipIf(!nginx || !findProgram('initdb'))('outlive a crash of PostgreSQL', () =>
    expectUnharmed(100, { crash_postgres: 1 }, postgresCluster),
  )

  /** Plays each script once on the TypeScript stdio agent, and gives the rules that each broke. */
  async function brokenRules(scripts: Part[][], fault: string, change: (agent: any) => void) {
    const jobs = scripts.map((parts, key) => ({
      request: { agent_id: 'ts_stdio', action: 'play', input: { key: `${key}`, parts } },
      streams: true,
      thinksMs: 0,
    }))
    const plan = () => [{ held: [], jobs, fault, strikeAt: 2, pick: 0 }]
    const startSystem: StartSystem = (config, folder) => {
      change(config.agents.ts_stdio)
      return oneGateway(config, folder)
    }
    const history: any = await chaosInTest(
      { ...DURABLE, plan },
      { runs: 0, faults: {}, startSystem },
    )
    const violations = check(history)
    return history.runs.map((run: any) =>
      violations.flatMap(({ id, rule }) => (id === run.id ? rule : [])),
    )
  }

  it('are found broken when a replay is not given their records', async () => {
    const parks: Part = { kind: 'sleep', ms: 2_000 }
    const firsts: Part[] = [
      { kind: 'step', ms: 0 },
      { kind: 'once', ms: 0 },
      { kind: 'ask' },
      { kind: 'text' },
    ]
    const forgetful = fileURLToPath(new URL('forgetful.js', import.meta.url))
    const [step, once, ask, text] = await brokenRules(
      firsts.map((first) => [first, parks]),
      'cut_agents',
      (agent) => agent.command.unshift(process.execPath, forgetful),
    )
    expect(step).toContain('step_repeated')
    expect(once).toContain('once_twice')
    expect(ask).toContain('answer_lost')
    expect(text).toEqual(['broken_text'])
  })

  it('are found broken when the gateway does not retry them', async () => {
    const rules = await brokenRules([[{ kind: 'step', ms: 600_000 }]], 'kill_ts_stdio', (agent) => {
      agent.retry.max_attempts = 1
    })
    expect(rules).toEqual([['interrupted']])
  })
})
