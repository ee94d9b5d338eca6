import type { RunEvent, RunPage, RunSnapshot } from 'paperclip-protocol'
import { Fragment } from 'react'
import { href } from '../address.js'
import { clip, duration } from '../format.js'
import type { AttemptNote } from '../gateway.js'
import { Card, Status } from '../parts.js'
import { attemptsOf } from './attempts.js'

interface Props {
  run: RunSnapshot
  events: readonly RunEvent[]
  status: string
  notes?: AttemptNote[]
  childRuns?: RunPage
}

/** Each attempt as a bar, above the child runs that began during it. */
export function Timeline({ run, events, status, notes, childRuns }: Props) {
  const attempts = attemptsOf(run, events, status)
  const children = (childRuns?.runs ?? []).toReversed().map((child) => ({
    ...child,
    from: Date.parse(child.created_at),
    to: child.ended_at ? Date.parse(child.ended_at) : undefined,
  }))
  const began = attempts[0]!.from
  // The gateway's latest time is a floor, in case this machine's clock is behind.
  const latest = Date.parse(events.at(-1)?.timestamp ?? run.created_at)
  const end = attempts.at(-1)!.to ?? Math.max(Date.now(), latest)
  const span = Math.max(1, end - began)
  const place = (from: number, to = end) => ({
    left: `${Math.min(99.5, ((from - began) / span) * 100)}%`,
    right: `${Math.max(0, ((end - to) / span) * 100)}%`,
  })

  return (
    <Card
      title="Timeline"
      aside={<span className="muted">{duration(span)} · thin bars are waiting</span>}
    >
      <ol className="timeline">
        {attempts.map(({ agent_id, first, last, from, started, to, status, failure }, at) => {
          const note = notes?.find(({ attempt }, index) => (attempt ?? index + 1) === last)
          const handshake_ms = note?.handshake_ms
          const next = attempts[at + 1]?.from ?? Infinity
          return (
            <Fragment key={at}>
              <li>
                <div>
                  <b>{first === last ? `Attempt ${first}` : `Attempts ${first}–${last}`}</b>{' '}
                  {agent_id}{' '}
                  {agent_id !== run.agent_id && <span className="tag warn">fallback</span>}
                  {handshake_ms !== undefined && <small>handshake {duration(handshake_ms)}</small>}
                </div>
                <Status of={status} />
                <div className={`track ${status}`}>
                  <i className="waiting" style={place(from, started ?? to)} />
                  {started && <i style={place(started, to)} />}
                </div>
                <span className="number">{duration((to ?? end) - from)}</span>
                {failure && (
                  <p>
                    <code className="bad">{failure.code}</code> {clip(failure.error, 300)}{' '}
                    <code className="id muted">{failure.traceback_id}</code>
                  </p>
                )}
              </li>
              {children
                .filter((child) => child.from >= from && child.from < next)
                .map((child) => (
                  <li key={child.paperclip_id} className="child">
                    <div>
                      <a href={href('run', { id: child.paperclip_id })}>
                        {child.agent_id} / {child.action}
                      </a>
                    </div>
                    <Status of={child.status} />
                    <div className={`track ${child.status}`}>
                      <i style={place(child.from, child.to)} />
                    </div>
                    <span className="number">{duration((child.to ?? end) - child.from)}</span>
                  </li>
                ))}
            </Fragment>
          )
        })}
      </ol>
      {childRuns?.next_cursor && (
        <footer>
          <a href={href('runs', { parent_id: run.paperclip_id })}>
            These are its latest {children.length} child runs. See them all
          </a>
        </footer>
      )}
    </Card>
  )
}
