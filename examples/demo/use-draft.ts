import { useSyncExternalStore } from 'react'

const drafts = new Map<string, unknown>()
const changes = new EventTarget()

function subscribe(listener: () => void) {
  changes.addEventListener('change', listener)
  return () => changes.removeEventListener('change', listener)
}

function read(name: string, initial: unknown) {
  if (!drafts.has(name)) {
    const stored = sessionStorage.getItem(`draft:${name}`)
    drafts.set(name, stored ? JSON.parse(stored) : initial)
  }
  return drafts.get(name)
}

function write(name: string, value: unknown) {
  drafts.set(name, value)
  changes.dispatchEvent(new Event('change'))
  sessionStorage.removeItem(`draft:${name}`)
  if (value === undefined || [value].flat().some((one) => one instanceof File)) return
  try {
    sessionStorage.setItem(`draft:${name}`, JSON.stringify(value))
  } catch {
    // It is too large to store, so it lasts until a reload, as a file does.
  }
}

/** As `useState`, for what a user enters. It outlasts a visit to another page, and a reload. */
export function useDraft<Value>(name: string, initial: Value) {
  const value = useSyncExternalStore(subscribe, () => read(name, initial) as Value)
  const set = (next: Value | ((now: Value) => Value)) =>
    write(name, next instanceof Function ? next(read(name, initial) as Value) : next)
  return [value, set] as const
}
