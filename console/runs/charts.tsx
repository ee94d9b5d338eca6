import { go, type Query } from '../address.js'
import { count, duration, moment } from '../format.js'
import { Choice } from '../lists/filters.js'
import { periodOptions, PERIODS } from '../lists/period.js'
import { useLive } from '../lists/use-live.js'
import { Alert, Disclosure, Pending } from '../parts.js'
import type { Activity, Totals } from '../replies.js'
import { activity, ended, rateNow } from './activity.js'

const rounded = (value: number) => count(Number(value.toPrecision(value < 100 ? 2 : 3)))

const periodOf = ({ charts = '' }: Query) => (PERIODS.has(charts) ? charts : 'hour')

export function ChartPeriod({ query }: { query: Query }) {
  return (
    <Choice
      label={`Charts of ${query.agent_id ?? 'all agents'}, for all users`}
      value={periodOf(query)}
      change={(charts) => go('runs', { ...query, charts })}
      options={periodOptions}
    />
  )
}

export function Charts({ query }: { query: Query }) {
  const { value, problem } = useLive(activity, {
    period: periodOf(query),
    agent_id: query.agent_id,
  })
  return (
    <>
      {problem && <Alert>{problem.message}</Alert>}
      {value ? (
        <Figures of={value} />
      ) : (
        !problem && (
          <div className="card chart">
            <Pending />
          </div>
        )
      )}
      {value && value.refusals.length > 0 && <Refusals of={value} />}
    </>
  )
}

function Figures({ of }: { of: Activity }) {
  const { buckets, total } = of
  const { failed, partial, refused, p50_ms, p95_ms } = total
  const runs = ended(total)
  return (
    <div className="charts">
      <Chart
        buckets={buckets}
        title="Runs ended"
        figure={count(runs)}
        note={`${rounded(rateNow(of))} a minute now`}
        measure={ended}
      />
      <Chart
        buckets={buckets}
        title="Failed"
        tone="failed"
        figure={runs ? `${rounded((failed / runs) * 100)}%` : '–'}
        note={`${count(failed)} of ${count(runs)}${partial ? `, ${count(partial)} partial` : ''}`}
        measure={(counts) => counts.failed}
      />
      <Chart
        buckets={buckets}
        title="Median time"
        figure={p50_ms === null ? '–' : duration(p50_ms)}
        note={p95_ms === null ? '' : `p95: ${duration(p95_ms)}, without waits`}
        measure={(counts) => counts.p50_ms ?? 0}
        format={duration}
      />
      <Chart
        buckets={buckets}
        title="Refused"
        tone="warn"
        figure={count(refused)}
        note="before a run began"
        measure={(counts) => counts.refused}
      />
    </div>
  )
}

interface ChartProps {
  title: string
  figure: string
  note: string
  buckets: Activity['buckets']
  measure: (counts: Totals) => number
  format?: (value: number) => string
  tone?: 'failed' | 'warn'
}

function Chart({ title, figure, note, buckets, measure, format = count, tone }: ChartProps) {
  const most = Math.max(1, ...buckets.map(measure))
  return (
    <section className={`card chart ${tone ?? 'running'}`} aria-label={title}>
      <h2>{title}</h2>
      <p>
        <strong>{figure}</strong> <span className="muted">{note}</span>
      </p>
      <svg viewBox={`0 0 ${buckets.length} 1`} preserveAspectRatio="none" aria-hidden>
        {buckets.map((bucket, at) => {
          const value = measure(bucket)
          const height = value && Math.max(0.05, value / most)
          return (
            <rect key={bucket.at} x={at + 0.12} y={1 - height} width={0.76} height={height}>
              <title>{`${moment(bucket.at)}: ${format(value)}`}</title>
            </rect>
          )
        })}
      </svg>
      <div className="axis">
        <span>{moment(buckets[0]!.at).replace(/:00$/, '')}</span>
        <span>now</span>
      </div>
    </section>
  )
}

function Refusals({ of }: { of: Activity }) {
  return (
    <section className="card" aria-label="Refused calls">
      <Disclosure summary="Refused calls, by agent and cause">
        <table>
          <thead>
            <tr>
              <th>Agent</th>
              <th>Cause</th>
              <th className="number">Calls</th>
            </tr>
          </thead>
          <tbody>
            {of.refusals.map(({ agent_id, code, count: calls }) => (
              <tr key={`${agent_id}/${code}`}>
                <td className="name">
                  {agent_id ?? <span className="muted">No known agent</span>}
                </td>
                <td>
                  <code>{code}</code>
                </td>
                <td className="number">{count(calls)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </Disclosure>
    </section>
  )
}
