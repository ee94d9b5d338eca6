import { useSyncExternalStore } from 'react'

function onHashChange(listener: () => void) {
  addEventListener('hashchange', listener)
  return () => removeEventListener('hashchange', listener)
}

export const useHash = () => useSyncExternalStore(onHashChange, () => location.hash)
