/** The console's places live in the fragment, so that the gateway serves just one page. */
import { useLayoutEffect, useSyncExternalStore } from 'react'

export type Query = Record<string, string | undefined>

export type Place =
  | 'runs'
  | 'run'
  | 'questions'
  | 'conversations'
  | 'conversation'
  | 'usage'
  | 'agents'
  | 'schedules'
  | 'webhooks'
  | 'search'

export function href(page: Place, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1])
  return `#/${page}${given.length ? `?${new URLSearchParams(given)}` : ''}`
}

export const go = (...to: Parameters<typeof href>): void => location.assign(href(...to))

function subscribe(changed: () => void) {
  addEventListener('hashchange', changed)
  return () => removeEventListener('hashchange', changed)
}

const useHash = () => useSyncExternalStore(subscribe, () => location.hash)

export function useAddress(): { page: string; query: Query } {
  const [, page, search] = /^#\/(\w+)\??(.*)/.exec(useHash()) ?? []
  return { page: page ?? 'runs', query: Object.fromEntries(new URLSearchParams(search)) }
}

/** How far each entry of the tab's history was scrolled. */
const positions = new Map<number, number>()

/** A new page begins at its top, and Back returns to where the reader was. */
export function useScrollMemory(): void {
  const hash = useHash()
  useLayoutEffect(() => {
    // The browser would scroll before the page that it returns to has been drawn.
    history.scrollRestoration = 'manual'
    if (history.state === null) history.replaceState(Math.random(), '')
    const entry = history.state as number
    scrollTo(0, positions.get(entry) ?? 0)
    const note = () => history.state === entry && positions.set(entry, scrollY)
    addEventListener('scroll', note)
    return () => removeEventListener('scroll', note)
  }, [hash])
}
