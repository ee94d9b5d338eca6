import { ActivityCounts } from './activity/counts.js'
import type { AgentSpec } from './agents/agent.js'
import { AgentRegistry, type VetContracts } from './agents/registry.js'
import { agentSweeper } from './agents/sweep.js'
import type { ByteBudget } from './budget/budget.js'
import type { FileCollector } from './files/collector.js'
import type { Log } from './log.js'
import { Outbox } from './outbox/outbox.js'
import { deliverers, type Replier } from './runs/deliverers.js'
import { Executors, LAST_WRITES_MS } from './runs/executor/executors.js'
import { withLog, type Observer } from './runs/observer.js'
import { ScopeTokens } from './runs/scope-tokens.js'
import { Admission } from './runs/service/admission.js'
import { DerivedIds } from './runs/service/derived-ids.js'
import { Eraser } from './runs/service/eraser.js'
import { RunService } from './runs/service/service.js'
import type { RunSettings } from './runs/settings.js'
import { Overload } from './scheduler/overload.js'
import { Scheduler } from './scheduler/scheduler.js'
import { TickRecords } from './schedules/tick-records.js'
import type { Store } from './stores/store.js'
import { Webhooks } from './webhooks/webhooks.js'
import { within } from './within.js'

interface EngineOptions<Watcher extends Observer> {
  store: Store
  files: Pick<FileCollector, 'collect' | 'eraseUser'>
  budget: ByteBudget
  specs: readonly AgentSpec[]
  vet?: VetContracts
  settings: RunSettings
  log: Log
  observe(agents: AgentRegistry, scheduler: Scheduler, webhooks: Webhooks): Watcher
  /** Where agents reach this gateway, once that is known. */
  gatewayUrl: () => string | undefined
}

interface Engine<Watcher extends Observer> {
  service: RunService
  agents: AgentRegistry
  webhooks: Webhooks
  observer: Watcher
  ticks: TickRecords
  /** Starts working on runs, beginning with those that an earlier gateway left. */
  start(): Promise<void>
  /** Erases the runs and conversations that are past retention, and the files, contracts and counters that nothing needs. */
  sweep(retentionMs: number, conversationRetentionMs?: number): Promise<void>
  /** Stops working, and closes the agents and the store. */
  stop(): Promise<void>
}

/** Puts the middle of the gateway together over a store and some agents. It owns the store from here on. */
export async function createEngine<Watcher extends Observer>(
  options: EngineOptions<Watcher>,
): Promise<Engine<Watcher>> {
  const { store, budget, settings, log, gatewayUrl } = options
  const { runs, conversations, values, files } = store
  const scheduler = new Scheduler(store.queue, undefined, settings.max_live_runs)
  const agents = new AgentRegistry(values, scheduler, log)
  const overload = new Overload(log)
  const webhooks = new Webhooks(store, log)
  const activity = new ActivityCounts(store, log)
  const close = async (): Promise<void> => {
    overload.stop()
    await agents.close()
    await store.close()
  }

  try {
    const [tokens, ids] = await Promise.all([ScopeTokens.open(values), DerivedIds.open(store)])
    await agents.configure(options.specs, options.vet)
    const watcher = options.observe(agents, scheduler, webhooks)
    const logged = withLog(watcher, log)
    const observer: Observer = {
      ...logged,
      ended(run) {
        logged.ended(run)
        activity.ended(run)
      },
    }
    const repliers = new Map<string, Replier>()
    const outbox = new Outbox(
      store.outbox,
      deliverers({ runs, conversations, scheduler, agents, tokens, repliers }),
      log,
    )
    const admission = new Admission({
      runs,
      files,
      conversations,
      budget,
      scheduler,
      overload,
      agents,
      settings,
      observer,
    })
    const executors = new Executors({
      runs,
      files,
      conversations,
      budget,
      agents,
      tokens,
      settings,
      log,
      observer,
      webhooks,
      gatewayUrl,
      sendUnstored: (message) => void outbox.send(message),
    })
    const ticks = new TickRecords(store)
    const eraser = new Eraser(store, scheduler, options.files, ticks)
    const sweepAgents = agentSweeper(store, agents)

    async function start(): Promise<void> {
      webhooks.start()
      await Promise.all([outbox.start(), scheduler.start((lease) => executors.take(lease))])
    }
    async function stop(): Promise<void> {
      admission.closed = true
      await scheduler.pause()
      await executors.stop()
      const lastWrites = Promise.all([outbox.tried(), activity.stop()])
      await Promise.all([within(LAST_WRITES_MS, lastWrites), webhooks.stop()])
      outbox.stop()
    }

    let started: Promise<void> | undefined
    return {
      service: new RunService({
        store,
        budget,
        scheduler,
        admission,
        eraser,
        agents,
        tokens,
        ids,
        activity,
        repliers,
      }),
      agents,
      webhooks,
      observer: watcher,
      ticks,
      start: () => (started ??= start()),
      async sweep(retentionMs, conversationRetentionMs) {
        if (conversationRetentionMs !== undefined)
          await eraser.sweepConversations(Date.now() - conversationRetentionMs)
        const endedBefore = Date.now() - retentionMs
        await ticks.settleAll()
        await runs.sweep(endedBefore)
        await options.files.collect(Date.now())
        await sweepAgents(Date.now())
        await webhooks.sweep(Date.now())
        await store.counters.sweep(Date.now())
      },
      stop: () => stop().finally(close),
    }
  } catch (error) {
    await close()
    throw error
  }
}
