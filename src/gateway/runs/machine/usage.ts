/** The rule for the tokens that a run's attempts report. */
import { addUsage } from '../../../protocol/fold.js'
import type { UsageEvent } from '../../../protocol/messages.js'
import type { Spent } from '../run.js'
import type { Builder } from './builder.js'

/** The state is written with every event, so it must stay small. Further models go unnamed. */
const MAX_MODELS = 32

export function addSpent(next: Builder, usage: UsageEvent): void {
  const { agent_id, spent = [] } = next.run
  const find = (model?: string): Spent | undefined =>
    spent.find((one) => one.agent_id === agent_id && one.model === model)
  const model = spent.length < MAX_MODELS || find(usage.model) ? usage.model : undefined
  const before = find(model)
  const others = spent.filter((one) => one !== before)
  next.update({ spent: [...others, { agent_id, model, ...addUsage(before, usage) }] })
  next.do({ type: 'report_usage', usage })
}
