/** What goes wrong, and how often. */
import { GRACE_MS } from '../../src/protocol/limits.js'
import type { Gateway } from './gateway.js'
import type { Simulation } from './simulation.js'

export interface Fault {
  /** It strikes once for each this many runs that callers start. */
  every: number
  strike(sim: Simulation, gateway: Gateway): void
}

export const FAULTS: Record<string, Fault> = {
  crash: {
    every: 100,
    strike(sim) {
      const { random, history } = sim
      history.count('gateway crashes')
      // Now and then for so long that questions expire, or that agents give up.
      sim.restart(
        random.between(0, random.chance(0.8) ? 300 : random.pick([4_000, 4_000, 2 * GRACE_MS])),
      )
    },
  },
  sigterm: {
    every: 500,
    strike(sim, gateway) {
      gateway.stop(sim.random.between(0, 300), () => {
        sim.history.count('gateway stops')
        sim.restart(sim.random.between(0, 300))
      })
      const now = sim.clock.now()
      sim.history.outages.push([now, now + 320])
    },
  },
  lost_lease: {
    every: 15,
    strike({ random }, { queue }) {
      const held = [...queue.live.values()].filter(({ lease }) => lease)
      if (held.length > 0) queue.revoke(random.pick(held))
    },
  },
  failing_store: {
    every: 200,
    strike: ({ store, random }) => store.fail(random.between(1, random.pick([300, 300, 2_500]))),
  },
  cut_connection: {
    every: 20,
    strike({ random, history }, { holders }) {
      const connections = [...holders].flatMap(({ connection }) => connection ?? [])
      if (connections.length === 0) return
      history.count('cut connections')
      random.pick(connections).cut()
    },
  },
  killed_agent: {
    every: 150,
    strike: ({ random, agents }) =>
      random.pick([...agents.values()]).kill(random.between(0, 1_000)),
  },
}
