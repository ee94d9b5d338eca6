import type { RunFilter } from 'paperclip-protocol/client'
import { useCallback } from 'react'
import { count, duration, moment } from '../format.js'
import { client } from '../gateway.js'
import { usePoll } from '../use-poll.js'
import { measure } from './figures.js'

const SAMPLE = 500

const rounded = (value: number) => count(Number(value.toPrecision(3)))

export function Charts({ agent_id, user_id, session_id, parent_id }: RunFilter) {
  const load = useCallback(async () => {
    const page = await client.runs({ agent_id, user_id, session_id, parent_id, limit: SAMPLE })
    return page.runs.length > 0 && measure(page.runs, page.next_cursor ? 'latest' : 'all')
  }, [agent_id, user_id, session_id, parent_id])
  const { value } = usePoll(load, 3000)
  if (!value) return null

  const { from, to, bars, runs, failed, median_ms, p95_ms } = value
  const shared = { from, to }
  return (
    <div className="charts">
      <Chart
        {...shared}
        title="Runs a minute"
        figure={rounded(value.per_minute)}
        note={`latest ${runs}`}
        values={bars.map((bar) => bar.runs)}
      />
      <Chart
        {...shared}
        title="Failed"
        tone="failed"
        figure={`${rounded((failed / runs) * 100)}%`}
        note={`${failed} of ${runs}`}
        values={bars.map((bar) => bar.failed)}
      />
      <Chart
        {...shared}
        title="Median time"
        figure={median_ms === undefined ? '–' : duration(median_ms)}
        note={p95_ms === undefined ? 'none completed' : `p95 ${duration(p95_ms)}`}
        values={bars.map((bar) => bar.median_ms ?? 0)}
      />
    </div>
  )
}

interface ChartProps {
  title: string
  figure: string
  note: string
  values: number[]
  from: number
  to: number
  tone?: 'failed'
}

function Chart({ title, figure, note, values, from, to, tone }: ChartProps) {
  const most = Math.max(1, ...values)
  return (
    <section className={`card chart ${tone ?? 'running'}`} aria-label={title}>
      <h2>{title}</h2>
      <p>
        <strong>{figure}</strong> <span className="muted">{note}</span>
      </p>
      <svg viewBox={`0 0 ${values.length} 1`} preserveAspectRatio="none" aria-hidden>
        {values.map((value, at) => {
          const height = value && Math.max(0.05, value / most)
          return <rect key={at} x={at + 0.15} y={1 - height} width={0.7} height={height} />
        })}
      </svg>
      <div className="axis wide">
        <span>{moment(from)}</span>
        <span>{moment(to)}</span>
      </div>
    </section>
  )
}
