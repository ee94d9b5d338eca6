import type { Client } from '../client.js'
import { withStorage } from '../memory.js'

const inPage = new WeakMap<Client, Map<string, string>>()

/**
 * The id of the reply that a chat may have to resume. The SDK does not say which messages a chat
 * has, so a reply that it has read is not offered after a reload: the user may have deleted it.
 */
export function unreadReply(client: Client, key: string) {
  const ids = inPage.get(client) ?? new Map<string, string>()
  inPage.set(client, ids)
  const stored = () => withStorage(key, (storage, name) => storage.getItem(name))
  const store = (id: string) => withStorage(key, (storage, name) => storage.setItem(name, id))

  /** Only storage forgets the id. The chat that read the ending may be unmounted, and the next must resume. */
  function markRead(id: string): void {
    if (stored() !== id) return
    ids.set(key, id)
    store('')
  }

  return {
    get: () => stored() || ids.get(key),
    set(id: string): void {
      ids.set(key, id)
      store(id)
    },
    markRead,
    forget(id = ids.get(key) ?? stored()): void {
      if (id) markRead(id)
      if (ids.get(key) === id) ids.delete(key)
    },
  }
}
