import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import type { AgentRegistry } from './agents/registry.js'
import type { ByteBudget } from './budget/budget.js'
import type { Observer } from './runs/observer.js'
import type { Scheduler } from './scheduler/scheduler.js'
import type { TickObserver } from './schedules/schedule.js'
import type { Webhooks } from './webhooks/webhooks.js'

export interface Metrics extends Observer, TickObserver {
  readonly contentType: string
  /** The Prometheus exposition. */
  render(): Promise<string>
}

/** Labels come only from the configuration, so no caller or agent can multiply the series. */
export function createMetrics(
  agents: AgentRegistry,
  scheduler: Pick<Scheduler, 'load' | 'countParked'>,
  budget: ByteBudget,
  webhooks: Webhooks,
): Metrics {
  const registry = new Registry()
  const metric = (name: string, help: string, ...labels: string[]) => ({
    name: `paperclip_${name}`,
    help,
    labelNames: ['agent_id', ...labels],
    registers: [registry],
  })
  const runs = new Counter(metric('runs_total', 'Runs stored.'))
  const outcomes = new Counter(metric('runs_ended_total', 'Runs ended, by status.', 'status'))
  const retries = new Counter(metric('retries_total', 'Failed attempts that led to another.'))
  const tokens = new Counter(metric('tokens_total', 'Tokens that agents reported.', 'type'))
  const ticks = new Counter(
    metric('schedule_ticks_total', 'Ticks of schedules, by outcome.', 'schedule', 'outcome'),
  )
  const waiting = new Gauge(metric('queue_depth', 'Runs waiting for a slot or a retry.'))
  const active = new Gauge(metric('active_runs', 'Runs that an agent is working on.'))
  const up = new Gauge(metric('agent_up', '1 if the agent answered when last tried.'))
  const inFlight = new Gauge({
    ...metric('bytes_in_flight', 'Bytes of large messages that count against the budget.'),
    labelNames: [],
  })
  const parked = new Gauge({
    ...metric('parked_runs', 'Runs that wait in the store, with no attempt.'),
    labelNames: [],
  })
  const sent = new Counter({
    ...metric('webhooks_total', 'Tries that delivered a webhook or failed, and webhooks given up.'),
    labelNames: ['webhook', 'outcome'],
  })
  webhooks.onOutcome = (webhook, outcome) => sent.inc({ webhook, outcome })
  const unsent = new Gauge({
    ...metric('webhooks_pending', 'Webhooks that their receiver has not taken yet.'),
    labelNames: ['webhook'],
  })
  const handshakes = new Histogram({
    ...metric('handshake_seconds', "Time from a request's last byte to the agent's handshake."),
    buckets: [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1],
  })
  const durations = new Histogram({
    ...metric('run_duration_seconds', 'Time from storing a run to its ending.'),
    buckets: [0.01, 0.05, 0.25, 1, 5, 15, 60, 300, 1800],
  })

  return {
    contentType: registry.contentType,
    created: ({ agent_id }) => runs.inc({ agent_id }),
    handshake: (agent_id, ms) => handshakes.observe({ agent_id }, ms / 1000),
    retried: (agent_id) => retries.inc({ agent_id }),
    ticked: (agent_id, schedule, outcome) => ticks.inc({ agent_id, schedule, outcome }),
    used(agent_id, { input_tokens, output_tokens }) {
      tokens.inc({ agent_id, type: 'input' }, input_tokens)
      tokens.inc({ agent_id, type: 'output' }, output_tokens)
    },
    ended({ header: { agent_id, created_at }, state: { status, ended_at } }) {
      outcomes.inc({ agent_id, status })
      durations.observe({ agent_id }, (ended_at! - created_at) / 1000)
    },
    async render() {
      const load = await scheduler.load().catch(() => undefined)
      for (const gauge of [waiting, active, up]) gauge.reset()
      for (const [agent_id, agent] of agents.all) {
        up.set({ agent_id }, Number(agent.health === 'up'))
        if (!load) continue
        waiting.set({ agent_id }, load.get(agent_id)?.waiting ?? 0)
        active.set({ agent_id }, load.get(agent_id)?.active ?? 0)
      }
      // While the store fails, the last count stands.
      await scheduler.countParked().then(
        (count) => parked.set(count),
        () => {},
      )
      const receivers = await webhooks.status().catch(() => undefined)
      if (receivers) unsent.reset()
      for (const { name, pending } of receivers ?? []) unsent.set({ webhook: name }, pending)
      inFlight.set(budget.used)
      return registry.metrics()
    },
  }
}
