import type { RunEvent } from 'paperclip-protocol'
import { useMemo, useState } from 'react'
import { clip, count, duration, moment, tokens } from '../format.js'
import { Card, Disclosure, Json } from '../parts.js'
import { usePage } from './use-page.js'

const GIST_CHARS = 160

function gist({ event, payload }: RunEvent): string {
  switch (event) {
    case 'delta':
    case 'paperclip_draft':
      return payload.text
    case 'paperclip_tool':
      return `${payload.name} ${payload.status}`
    case 'paperclip_usage':
      return [tokens(payload), payload.model].join(' ')
    case 'progress':
      return [
        payload.percent === undefined ? '' : `${Math.round(payload.percent)}%`,
        payload.message,
      ].join(' ')
    case 'input_required':
      return payload.question
    case 'answered':
      return JSON.stringify(payload.value) ?? ''
    case 'queued':
      return payload.wake_at ? `Sleeps until ${moment(payload.wake_at)}` : ''
    case 'paperclip_step':
      return `${payload.name} ${payload.status} in ${duration(payload.duration_ms)}`
    case 'paperclip_question_closed':
      return payload.reason
    case 'retrying':
      return `Attempt ${payload.attempt} goes to ${payload.agent_id} in ${duration(payload.delay_ms)}`
    case 'completed':
      return payload.status
    case 'failed':
      return payload.error
    case 'cancelled':
      return payload.reason ?? ''
    default:
      return Object.keys(payload).length > 0 ? JSON.stringify(payload) : ''
  }
}

/** One page of the journal, so that the page stays small however long the run. It follows the end. */
export function Events({ events, began }: { events: readonly RunEvent[]; began: number }) {
  const [name, setName] = useState('')
  const names = useMemo(() => [...new Set(events.map(({ event }) => event))], [events])
  const shown = useMemo(
    () => (name ? events.filter(({ event }) => event === name) : events),
    [events, name],
  )
  const { page, pager } = usePage(shown, name, 'end')

  const filter = (
    <select aria-label="Event" value={name} onChange={({ target }) => setName(target.value)}>
      <option value="">All {count(events.length)}</option>
      {names.map((one) => (
        <option key={one}>{one}</option>
      ))}
    </select>
  )
  return (
    <Card title="Events" aside={filter}>
      {pager}
      {events.length === 0 && <p className="lead">No events yet.</p>}
      <div className="events">
        {page.map((event) => (
          <Disclosure
            key={event.seq}
            summary={
              <>
                <span className="number muted">
                  +{duration(Date.parse(event.timestamp) - began)}
                </span>
                <code data-event={event.event}>{event.event}</code>
                <span className="muted">{clip(gist(event), GIST_CHARS)}</span>
              </>
            }
          >
            <Json value={event} />
          </Disclosure>
        ))}
      </div>
    </Card>
  )
}
