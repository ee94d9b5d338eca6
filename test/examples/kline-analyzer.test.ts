import { runAction } from 'paperclip-protocol/testing'
import { expect, it } from 'vitest'
import { agent } from '../../examples/kline-analyzer/agent.js'

const analyze = (start_time: string, end_time: string, symbol = 'SPX') =>
  runAction(agent, 'analyze_range', { symbol, start_time, end_time })

// The figures were computed apart, in Python, with a search of every pair of days for the drawdown.
it('gives the figures of September 2008 to March 2009', async () => {
  const { response, text } = await analyze('2008-09-01', '2009-03-31')
  expect(response.data).toMatchObject({
    trading_days: 146,
    first: { date: '2008-09-02', close: 1277.58 },
    last: { date: '2009-03-31', close: 797.87 },
    return_percent: -37.55,
    volatility_percent: 56.06,
    max_drawdown: { percent: -47.05, trough: { date: '2009-03-09', close: 676.53 } },
    largest_gains: [11.58, 10.79, 7.08].map((change_percent) => ({ change_percent })),
    largest_losses: [-9.03, -8.93, -8.81].map((change_percent) => ({ change_percent })),
    summary: text,
  })
})

it.each([
  ['2008-09', '2009-03', '^GSPC'],
  ['2008/9/1', ' 20090331 ', 's&p 500'],
  ['2008年9月1日', '2009-03-31T00:00:00.000Z', 'spx'],
])('reads %s to %s as the same range', async (start, end, symbol) => {
  const { response } = await analyze(start, end, symbol)
  expect(response.data).toMatchObject({ trading_days: 146, return_percent: -37.55 })
})

it('gives no volatility for a single move', async () => {
  const { response } = await analyze('2008-10-10', '2008-10-13')
  expect(response.data).toMatchObject({ volatility_percent: null, largest_losses: [] })
})

it.each([
  ['2008', '2009', 'AAPL', 'no prices for "AAPL"'],
  ['2009-03', '2008-09', 'SPX', 'is after the end'],
  ['2008-09-06', '2008-09-07', 'SPX', 'no trading days'],
  ['2008-09-08', '2008-09-08', 'SPX', 'only one trading day'],
  ['01/09/2008', '2009', 'SPX', 'is ambiguous'],
  ['2008-02-30', '2009', 'SPX', 'not in the calendar'],
  ['2008', '2009-13', 'SPX', 'not in the calendar'],
])('refuses %s to %s of %s', async (start, end, symbol, cause) => {
  const { response } = await analyze(start, end, symbol)
  expect(response.metadata.code).toBe('invalid_payload')
  expect(response.metadata.error).toContain(cause)
})
