import type { RunEvent, RunPage, RunSnapshot } from 'paperclip-protocol'
import { useLayoutEffect, useMemo, useRef, useState } from 'react'
import { href } from '../address.js'
import { clip, count, duration, tokens } from '../format.js'
import { Card, Status } from '../parts.js'
import type { AttemptNote } from '../replies.js'
import { spansOf, type Attempt, type Span } from './spans.js'
import { usePage } from './use-page.js'

const SHOWN_CHARS = 300

const KINDS = {
  attempt: ['Attempt', 'Attempts'],
  step: ['Step', 'Steps'],
  sleep: ['Sleep', 'Sleeps'],
  tool: ['Tool', 'Tool calls'],
  child: ['Child', 'Child runs'],
  question: ['Question', 'Questions'],
} as const

interface Props {
  run: RunSnapshot
  events: readonly RunEvent[]
  status: string
  notes?: AttemptNote[]
  childRuns?: RunPage
}

/** A view is `all`, `failed`, `slowest` or a kind. */
function select(spans: Span[], view: string, end: number): Span[] {
  if (view === 'all') return spans
  if (view === 'failed') return spans.filter(({ status }) => status === 'failed')
  if (view !== 'slowest') return spans.filter(({ kind }) => kind === view)
  const took = ({ from, to = end }: Span) => to - from
  return spans.filter(({ kind }) => kind !== 'attempt').sort((a, b) => took(b) - took(a))
}

/** Each attempt as a bar, above what happened during it. A long one opens at its end. */
export function Timeline({ run, events, status, notes, childRuns }: Props) {
  const [view, setView] = useState('all')
  const [text, setText] = useState('')
  const spans = useMemo(
    () => spansOf(run, events, status, childRuns?.runs.toReversed() ?? []),
    [run, events, status, childRuns],
  )
  const began = spans[0]!.from
  // The gateway's latest time is a floor, in case this machine's clock is behind.
  const latest = Date.parse(events.at(-1)?.timestamp ?? run.created_at)
  const end = spans.findLast(({ kind }) => kind === 'attempt')!.to ?? Math.max(Date.now(), latest)
  const length = Math.max(1, end - began)
  const place = (from: number, to = end) => ({
    left: `${Math.min(99.5, ((from - began) / length) * 100)}%`,
    right: `${Math.max(0, ((end - to) / length) * 100)}%`,
  })

  const sought = text.trim().toLowerCase()
  const shown = select(spans, view, end).filter(({ name }) => name.toLowerCase().includes(sought))
  const home = view === 'slowest' ? 'start' : 'end'
  const { page, pager, atHome } = usePage(shown, `${view} ${sought}`, home)
  const list = useRef<HTMLOListElement>(null)
  const top = page[0]?.key
  const bottom = atHome && home === 'end' ? page.at(-1)?.key : undefined
  const reading = useRef(false)
  useLayoutEffect(() => {
    if (!bottom) list.current?.scrollTo({ top: 0 })
    else if (!reading.current) list.current?.scrollTo({ top: list.current.scrollHeight })
  }, [top, bottom])

  const option = (value: string, name: string) => {
    const found = select(spans, value, end).length
    return (
      (found > 0 || value === view) && (
        <option key={value} value={value}>
          {name} ({count(found)})
        </option>
      )
    )
  }
  const filters = spans.length > 1 && (
    <div className="row timeline-filters">
      <input
        aria-label="Find by name"
        placeholder="Find"
        value={text}
        onChange={({ target }) => setText(target.value)}
      />
      <select aria-label="Show" value={view} onChange={({ target }) => setView(target.value)}>
        {option('all', 'Everything')}
        {option('failed', 'Failed')}
        {Object.entries(KINDS).map(([kind, [, plural]]) => option(kind, plural))}
        <option value="slowest">Slowest first</option>
      </select>
    </div>
  )

  return (
    <Card title="Timeline" aside={filters}>
      {pager}
      {page.length === 0 && <p className="lead">Nothing matches.</p>}
      <ol
        className="timeline"
        ref={list}
        tabIndex={0}
        hidden={page.length === 0}
        // One who has scrolled up is not pulled down again by the next step.
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          reading.current = !!bottom && scrollHeight - scrollTop - clientHeight > 2
        }}
      >
        {page.map((span) => {
          const { kind, from, to } = span
          const isWait = kind === 'sleep' || kind === 'question'
          const worked = span.kind === 'attempt' ? span.started : isWait ? undefined : from
          const failure = span.kind === 'attempt' ? span.failure : undefined
          const note = span.kind === 'attempt' ? noteOf(span, notes) : undefined
          return (
            <li key={span.key} className={kind === 'attempt' ? kind : 'part'}>
              <Label span={span} agent_id={run.agent_id} note={note} />
              <Status of={span.status} />
              <div className={`track ${span.status}`}>
                {worked !== from && <i className="waiting" style={place(from, worked ?? to)} />}
                {worked && <i style={place(worked, to)} />}
              </div>
              <span className="number">{duration((to ?? end) - from)}</span>
              {failure && (
                <p>
                  <code className="bad">{failure.code}</code> {clip(failure.error, SHOWN_CHARS)}{' '}
                  {note?.error_reply && <code>{clip(note.error_reply, SHOWN_CHARS)} </code>}
                  <code className="id muted">{failure.traceback_id}</code>
                </p>
              )}
            </li>
          )
        })}
      </ol>
      {childRuns?.next_cursor && (
        <footer>
          <a href={href('runs', { parent_id: run.paperclip_id })}>
            These are its latest {childRuns.runs.length} child runs. See them all
          </a>
        </footer>
      )}
    </Card>
  )
}

const noteOf = ({ last }: Attempt, notes: AttemptNote[] = []) =>
  notes.find(({ attempt }, index) => (attempt ?? index + 1) === last)

function Label({ span, agent_id, note }: { span: Span; agent_id: string; note?: AttemptNote }) {
  const name = clip(span.name, SHOWN_CHARS)
  const details = [
    note?.handshake_ms !== undefined && `handshake ${duration(note.handshake_ms)}`,
    span.usage && `tokens ${tokens(span.usage)}`,
    span.usage?.models.join(', '),
    span.note,
  ].filter(Boolean)
  return (
    <div>
      {span.kind === 'attempt' ? (
        <>
          <b>
            {span.first === span.last
              ? `Attempt ${span.first}`
              : `Attempts ${span.first}–${span.last}`}
          </b>{' '}
          {name} {span.name !== agent_id && <span className="tag warn">fallback</span>}
        </>
      ) : (
        <>
          <span className="kind">{KINDS[span.kind][0]}</span>{' '}
          {span.kind === 'child' ? <a href={href('run', { id: span.key })}>{name}</a> : name}{' '}
        </>
      )}
      {details.length > 0 && <small>{clip(details.join(' · '), SHOWN_CHARS)}</small>}
    </div>
  )
}
