import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

const time = z
  .string()
  .max(40)
  .describe('A day, month or year, year first: 2008-09-15, 2008-09, 2008')
const close = z.object({ date: z.iso.date(), close: z.number() })
const move = close.extend({ change_percent: z.number() })

export const klineAnalyzer = defineContract({
  agent_id: 'kline-analyzer',
  version: '1.0.0',
  description: 'Analyses daily S&P 500 prices from January 2000 to April 2020.',
  actions: {
    analyze_range: {
      description: 'Return, volatility, drawdown and the largest moves, from closing prices.',
      input: z.object({
        symbol: z.string().max(40).describe('SPX, the S&P 500'),
        start_time: time,
        end_time: time,
      }),
      output: z.object({
        symbol: z.string(),
        trading_days: z.int(),
        first: close,
        last: close,
        return_percent: z.number().describe('From the first close to the last'),
        volatility_percent: z
          .number()
          .nullable()
          .describe('Sample deviation of daily log returns, times √252. Null under three days.'),
        max_drawdown: z.object({ percent: z.number(), peak: close, trough: close }),
        largest_gains: z.array(move),
        largest_losses: z.array(move),
        summary: z.string(),
      }),
      events: {
        range_loaded: z.object({ from: z.iso.date(), to: z.iso.date(), trading_days: z.int() }),
      },
      idempotent: true,
    },
  },
})

export type Close = z.infer<typeof close>
