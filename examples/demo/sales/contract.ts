import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

const percent = z.number().nullable()
const money = z.string()
export const report = z.object({
  total: money,
  periods: z.array(
    z.object({
      period: z.string(),
      total: money,
      change: money.nullable(),
      change_percent: percent,
    }),
  ),
  top_movers: z.array(
    z.object({
      item: z.string(),
      before: money,
      after: money,
      change: money,
      change_percent: percent,
    }),
  ),
  notes: z.array(z.string()),
})

/** The page's types. The gateway checks runs against the Python function's own type hints. */
export const salesAnalyzer = defineContract({
  agent_id: 'sales-analyzer-v2',
  version: '1.0.0',
  actions: { analyze_report: { input: z.object({ text: z.string() }), output: report } },
})

export type Report = z.infer<typeof report>
