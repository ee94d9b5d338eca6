/** The small pieces that every page is made of. */
import { useMemo, useState, type ReactNode } from 'react'
import { count } from './format.js'

const SHOWN_CHARS = 20_000

export const statusName = (status: string): string =>
  status === 'input_required' ? 'Needs an answer' : status.charAt(0).toUpperCase() + status.slice(1)

/** A run that completed with only a part of its result is not shown as a success. */
export function Status({ of, partial }: { of: string; partial?: boolean }) {
  const status = partial && of === 'completed' ? 'partial' : of
  return <span className={`status ${status}`}>{statusName(status)}</span>
}

export function Card(props: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="card" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  )
}

export function Empty({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  )
}

export function Alert({ children }: { children: ReactNode }) {
  return (
    <p className="alert" role="alert">
      {children}
    </p>
  )
}

/** Stands in for what has not arrived. */
export function Pending({ problem }: { problem?: Error }) {
  if (problem) return <Alert>{problem.message}</Alert>
  return (
    <div className="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  )
}

export function Text({ text, prose }: { text: string; prose?: boolean }) {
  const [whole, setWhole] = useState(false)
  const cut = !whole && text.length > SHOWN_CHARS
  return (
    <>
      <pre className={prose ? 'prose' : undefined} tabIndex={0}>
        {cut ? `${text.slice(0, SHOWN_CHARS)}…` : text}
      </pre>
      {cut && (
        <footer>
          <button onClick={() => setWhole(true)}>Show all {count(text.length)} characters</button>
        </footer>
      )}
    </>
  )
}

export function Json({ value }: { value: unknown }) {
  return <Text text={useMemo(() => JSON.stringify(value ?? null, null, 2), [value])} />
}

/** Its content is rendered only while it is open. */
export function Disclosure({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false)
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  )
}
