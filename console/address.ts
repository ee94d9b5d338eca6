/** The console's places live in the fragment, so that the gateway serves just one page. */
import { useSyncExternalStore } from 'react'

type Query = Record<string, string | undefined>

export function href(page: 'runs' | 'run' | 'agents' | 'search', query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => !!entry[1])
  return `#/${page}${given.length ? `?${new URLSearchParams(given)}` : ''}`
}

export const go = (...to: Parameters<typeof href>): void => location.assign(href(...to))

function subscribe(changed: () => void) {
  addEventListener('hashchange', changed)
  return () => removeEventListener('hashchange', changed)
}

export function useAddress(): { page: string; query: Query } {
  const hash = useSyncExternalStore(subscribe, () => location.hash)
  const [, page, search] = /^#\/(\w+)\??(.*)/.exec(hash) ?? []
  return { page: page ?? 'runs', query: Object.fromEntries(new URLSearchParams(search)) }
}
