import { createAgent } from 'paperclip-protocol/agent'
import { klineAnalyzer } from './contract.js'
import { closesBetween } from './prices.js'
import { analyze } from './statistics.js'

// Twenty years are about 5,000 closes: too little work to need a pause for a cancel.
export const agent = createAgent(klineAnalyzer, {
  async analyze_range({ symbol, start_time, end_time }, run) {
    const closes = closesBetween(symbol, start_time, end_time)
    const [from, to] = [closes[0]!.date, closes.at(-1)!.date]
    run.emit('range_loaded', { from, to, trading_days: closes.length })

    run.progress(50, `Analysing ${closes.length} trading days`)
    const figures = analyze(closes)
    const { return_percent, volatility_percent, max_drawdown } = figures
    const { percent, peak, trough } = max_drawdown
    const sentences = [
      `From ${from} to ${to} the S&P 500 ${return_percent < 0 ? 'fell' : 'rose'} ${Math.abs(return_percent)}%.`,
      volatility_percent === null ? '' : ` Annualised volatility was ${volatility_percent}%.`,
      percent === 0
        ? ''
        : ` Its deepest fall was ${-percent}%, from ${peak.date} to ${trough.date}.`,
    ].filter(Boolean)
    for (const sentence of sentences) run.delta(sentence)

    return { symbol: 'SPX', ...figures, summary: sentences.join('') }
  },
})
