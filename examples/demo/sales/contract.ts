import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

const money = z.string()
const change = z.object({ change: money.nullable(), change_percent: z.number().nullable() })
export const report = z.object({
  total: money,
  columns: z.array(z.string()),
  periods: z.array(change.extend({ period: z.string(), total: money })),
  top_movers: z.array(change.extend({ item: z.string(), before: money, after: money })),
  notes: z.array(z.string()),
})

/** The page's types. The gateway checks runs against the Python function's own type hints. */
export const salesAnalyzer = defineContract({
  agent_id: 'sales-analyzer-v2',
  version: '1.0.0',
  actions: { analyze_report: { input: z.object({ text: z.string() }), output: report } },
})

export type Report = z.infer<typeof report>
