/** What a runner remembers of earlier runs. Only ids are kept, so the gateway still checks who may read them. */
import { forgetRuns } from './client-over.js'
import type { Client } from './client.js'

const MAX_CACHED = 100

/** For each client: the run that last succeeded with a request, and when. */
const caches = new WeakMap<Client, Map<string, [id: string, at: number]>>()

export function cachedRun(client: Client, key: string, maxAgeMs = 0): string | undefined {
  const [id, at = 0] = caches.get(client)?.get(key) ?? []
  return Date.now() - at < maxAgeMs ? id : undefined
}

export function cacheRun(client: Client, key: string, id: string): void {
  const cache = caches.get(client) ?? new Map<string, [string, number]>()
  caches.set(client, cache)
  // Reading a cached result does not extend its age limit.
  if (cache.get(key)?.[0] === id) return
  cache.delete(key)
  cache.set(key, [id, Date.now()])
  if (cache.size > MAX_CACHED) cache.delete(cache.keys().next().value!)
}

const users = new WeakMap<Client, string | null | undefined>()

/** Says whom the client acts for now. It forgets the results and the runs of anyone before. */
export function actFor(client: Client, user: string | null | undefined): void {
  if (users.has(client) && users.get(client) !== user) {
    caches.delete(client)
    forgetRuns(client)
  }
  users.set(client, user)
}

/** Works on the tab's storage. A page that has none, or may not use it, does without. */
export function withStorage<Value>(
  key: string | undefined,
  use: (storage: Storage, name: string) => Value,
): Value | undefined {
  try {
    return key === undefined ? undefined : use(sessionStorage, `paperclip:${key}`)
  } catch {
    return undefined
  }
}
