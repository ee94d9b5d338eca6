import type { Close } from './contract.js'

const TRADING_DAYS_A_YEAR = 252

const round = (value: number) => Math.round(value * 100) / 100 + 0
const change = (from: Close, to: Close) => (to.close / from.close - 1) * 100
const rounded = ({ date, close }: Close): Close => ({ date, close: round(close) })

/** Needs at least two closes. Figures are rounded to two decimals, and only at the end. */
export function analyze(closes: Close[]) {
  const first = closes[0]!
  const last = closes.at(-1)!
  const moves = closes
    .slice(1)
    .map((day, index) => ({ day, percent: change(closes[index]!, day) }))
    .sort((a, b) => b.percent - a.percent)
  const largest = (some: typeof moves) =>
    some
      .slice(0, 3)
      .map(({ day, percent }) => ({ ...rounded(day), change_percent: round(percent) }))

  return {
    trading_days: closes.length,
    first: rounded(first),
    last: rounded(last),
    return_percent: round(change(first, last)),
    volatility_percent: volatility(moves.map(({ percent }) => Math.log1p(percent / 100))),
    max_drawdown: maxDrawdown(closes),
    largest_gains: largest(moves.filter(({ percent }) => percent > 0)),
    largest_losses: largest(moves.filter(({ percent }) => percent < 0).reverse()),
  }
}

function volatility(returns: number[]): number | null {
  if (returns.length < 2) return null
  const mean = returns.reduce((sum, value) => sum + value) / returns.length
  const squares = returns.reduce((sum, value) => sum + (value - mean) ** 2, 0)
  return round(Math.sqrt((squares / (returns.length - 1)) * TRADING_DAYS_A_YEAR) * 100)
}

/** The deepest fall from a close to any later one. */
function maxDrawdown(closes: Close[]) {
  let high = closes[0]!
  let [peak, trough] = [high, high]
  for (const day of closes) {
    if (day.close > high.close) high = day
    if (change(high, day) < change(peak, trough)) [peak, trough] = [high, day]
  }
  return { percent: round(change(peak, trough)), peak: rounded(peak), trough: rounded(trough) }
}
