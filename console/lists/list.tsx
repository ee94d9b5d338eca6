import type { ReactNode } from 'react'
import { Alert, Pending } from '../parts.js'
import type { Polled } from '../use-poll.js'

/** A card for what is read from the gateway. What it had stays in view if a later read fails. */
export function List<Value>(props: {
  name: string
  of: Polled<Value>
  children: (value: Value) => ReactNode
}) {
  const { value, problem } = props.of
  return (
    <>
      {problem && <Alert>{problem.message}</Alert>}
      {(value !== undefined || !problem) && (
        <section className="card list" aria-label={props.name}>
          {value === undefined ? <Pending /> : props.children(value)}
        </section>
      )}
    </>
  )
}

interface PagerProps {
  cursor: string | undefined
  next: string | null
  turn: (cursor: string | undefined) => void
}

export function Pager({ cursor, next, turn }: PagerProps) {
  if (!cursor && !next) return null
  return (
    <footer>
      <button disabled={!cursor} onClick={() => turn(undefined)}>
        Newest
      </button>
      <button disabled={!next} onClick={() => turn(next!)}>
        Older
      </button>
    </footer>
  )
}
