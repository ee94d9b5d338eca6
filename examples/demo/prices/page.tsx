import { useAgent } from 'paperclip-protocol/react'
import { useEffect, useMemo, useRef, useState, type SubmitEvent } from 'react'
import { klineAnalyzer } from '../../kline-analyzer/contract.js'
import { loadCandles, signed, type Candle, type Range } from './candles.js'
import { Chart } from './chart.js'
import type { Analysis } from './paint.js'

const ALL = { name: '2000 to 2020', start_time: '2000-01-03', end_time: '2020-04-17' }
const VIEWS = [
  { name: 'Financial crisis', start_time: '2008-07-01', end_time: '2009-05-29' },
  { name: 'Dot-com bust', start_time: '2000-07-03', end_time: '2001-12-31' },
  { name: 'Covid-19', start_time: '2019-10-01', end_time: '2020-04-17' },
  ALL,
]

export function PricesPage() {
  const [candles, setCandles] = useState<Candle[]>([])
  const [loadError, setLoadError] = useState<string>()
  const [view, setView] = useState(VIEWS[0]!)
  const [range, setRange] = useState<Range>()
  const { start_time, end_time } = range ?? view

  // Runs whenever the range changes, and cancels the run that it replaces.
  const input = { symbol: 'SPX', start_time, end_time }
  const enabled = Boolean(range)
  const { state, data, error, retry } = useAgent(klineAnalyzer, 'analyze_range', input, { enabled })

  useEffect(() => {
    loadCandles().then(setCandles, () => setLoadError('The prices did not load. Reload the page.'))
  }, [])
  const visible = useMemo(
    () => candles.filter(({ date }) => date >= view.start_time && date <= view.end_time),
    [candles, view],
  )

  function show(name: string) {
    setView(VIEWS.find((one) => one.name === name)!)
    setRange(undefined)
  }

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault()
    const typed = Object.fromEntries(new FormData(event.currentTarget)) as unknown as Range
    const holds = (one: Range) =>
      one.start_time <= typed.start_time && typed.end_time <= one.end_time
    setView([view, ...VIEWS].find(holds) ?? ALL)
    setRange(typed)
    if (error && typed.start_time === start_time && typed.end_time === end_time) void retry()
  }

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
              <select value={view.name} onChange={({ target }) => show(target.value)}>
                {VIEWS.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
            <DateField label="From" name="start_time" value={start_time} />
            <DateField label="To" name="end_time" value={end_time} />
            <button className="primary">Analyse</button>
          </form>
          <Chart candles={visible} range={range} analysis={data} onSelect={setRange} />
        </div>
        {(loadError ?? error) && <p role="alert">{loadError ?? error}</p>}
        {data && <Figures {...data} />}
        <p role="status" className="muted">
          {state.text}
        </p>
      </div>
    </>
  )
}

/** Follows `value`, such as a dragged range, but may be typed over until the form is sent. */
function DateField({ label, name, value }: { label: string; name: string; value: string }) {
  const field = useRef<HTMLInputElement>(null)
  useEffect(() => void (field.current!.value = value), [value])
  return (
    <label>
      {label}
      <input ref={field} type="date" name={name} required />
    </label>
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
