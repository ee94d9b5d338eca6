import { useState } from 'react'
import { count } from '../format.js'

const PAGE = 100

/**
 * One page of a long list, and the buttons that turn it. It opens at the list's `home`, and again
 * for each new `view`. At the end, it follows a list that grows.
 */
export function usePage<Item>(items: readonly Item[], view: string, home: 'start' | 'end') {
  const [pinned, setPinned] = useState<{ view: string; first: number }>()
  const latest = Math.max(0, items.length - PAGE)
  const wanted = pinned?.view === view ? pinned.first : home === 'end' ? Infinity : 0
  const first = Math.min(wanted, latest)
  const page = items.slice(first, first + PAGE)
  const turn = (name: string, to: number) => (
    <button
      disabled={to < first ? first === 0 : to === first || first === latest}
      onClick={() => setPinned({ view, first: to >= latest ? Infinity : Math.max(0, to) })}
    >
      {name}
    </button>
  )
  const pager = latest > 0 && (
    <div className="row pager">
      <span className="muted">
        {count(first + 1)}–{count(first + page.length)} of {count(items.length)}
      </span>
      {turn('First', 0)}
      {turn('Previous', first - PAGE)}
      {turn('Next', first + PAGE)}
      {turn('Last', latest)}
    </div>
  )
  return { page, pager, atHome: first === (home === 'end' ? latest : 0) }
}
