import { useAgent } from 'paperclip-protocol/react'
import { useEffect, useMemo, useState, type SubmitEvent } from 'react'
import { klineAnalyzer } from '../../kline-analyzer/contract.js'
import { explain } from '../explain.js'
import { useDraft } from '../use-draft.js'
import { frame, loadCandles, signed, within, type Candle, type Range } from './candles.js'
import { Chart } from './chart.js'
import type { Analysis } from './paint.js'

const PERIODS = [
  { name: 'Financial crisis', start_time: '2008-07-01', end_time: '2009-05-29' },
  { name: 'Dot-com bust', start_time: '2000-07-03', end_time: '2001-12-31' },
  { name: 'Covid-19', start_time: '2019-10-01', end_time: '2020-04-17' },
  { name: '2000 to 2020', start_time: '2000-01-03', end_time: '2020-04-17' },
]

interface Choice {
  /** What the chart shows. Only a period has a name. */
  zoom: Range & { name?: string }
  /** What the two fields show. */
  dates: Range
  /** Whether those dates are shaded and analysed. */
  selected: boolean
}

function period(name?: string): Choice {
  const zoom = PERIODS.find((one) => one.name === name) ?? PERIODS[0]!
  return { zoom, dates: zoom, selected: false }
}

export function PricesPage() {
  const [candles, setCandles] = useState<Candle[]>([])
  const [loadError, setLoadError] = useState<string>()
  const [{ zoom, dates, selected }, choose] = useDraft('prices', period())

  // Runs whenever the selection changes, and cancels the run that it replaces.
  const input = { symbol: 'SPX', start_time: dates.start_time, end_time: dates.end_time }
  const { state, data, retry } = useAgent(klineAnalyzer, 'analyze_range', input, {
    enabled: selected,
  })
  const error = state.status === 'failed' ? explain(state.failure) : loadError

  useEffect(() => {
    loadCandles().then(setCandles, () => setLoadError('The prices did not load. Reload the page.'))
  }, [])
  const visible = useMemo(() => within(candles, zoom), [candles, zoom])

  function submit(event: SubmitEvent) {
    event.preventDefault()
    if (state.status === 'failed') return void retry()
    // Dates with no prices between them go as they are, and the agent says what is wrong.
    choose({ zoom, dates, selected: true, ...frame(candles, dates) })
  }

  const dateField = (label: string, name: keyof Range) => (
    <label>
      {label}
      <input
        type="date"
        required
        max="9999-12-31"
        value={dates[name]}
        onChange={({ target }) =>
          choose({ zoom, dates: { ...dates, [name]: target.value }, selected: false })
        }
      />
    </label>
  )

  return (
    <>
      <h1>S&amp;P 500</h1>
      <p className="lead">
        Drag across the chart, or enter two dates. An agent analyses that range.
      </p>
      <div className="stack">
        <div className="card stack">
          <form className="row controls" onSubmit={submit}>
            <label>
              Period
              <select
                value={zoom.name ?? ''}
                onChange={({ target }) => choose(period(target.value))}
              >
                {!zoom.name && <option value="">Your dates</option>}
                {PERIODS.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
            {dateField('From', 'start_time')}
            {dateField('To', 'end_time')}
            <button className="primary">Analyse</button>
          </form>
          <Chart
            candles={visible}
            range={selected ? dates : undefined}
            analysis={data}
            onSelect={(dates) => choose({ zoom, dates, selected: true })}
          />
        </div>
        {error && <p role="alert">{error}</p>}
        {data && <Figures {...data} />}
        <p role="status" className="muted">
          {state.text}
        </p>
      </div>
    </>
  )
}

function Figures({ return_percent, volatility_percent, max_drawdown, ...rest }: Analysis) {
  const [best, worst] = [rest.largest_gains[0], rest.largest_losses[0]]
  const figures = [
    ['Return', signed(return_percent), `${rest.trading_days} trading days`],
    [
      'Volatility',
      volatility_percent === null ? '–' : `${volatility_percent.toFixed(2)}%`,
      'annualised',
    ],
    ['Deepest fall', signed(max_drawdown.percent), `to ${max_drawdown.trough.date}`],
    ['Best day', best ? signed(best.change_percent) : '–', best?.date],
    ['Worst day', worst ? signed(worst.change_percent) : '–', worst?.date],
  ]
  return (
    <dl className="card figures">
      {figures.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>
            {value} <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  )
}
