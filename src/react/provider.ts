import { createContext, createElement, useContext, useMemo, useSyncExternalStore } from 'react'
import type { ReactElement, ReactNode } from 'react'
import type { Client } from '../client/client.js'
import { createClient } from '../client/create-client.js'
import { actFor } from '../client/memory.js'

/** One client, as one user uses it. A hook's state lasts as long as its scope. */
export interface Scope {
  client: Client
  user?: string | null
}

const ScopeContext = createContext<Scope | undefined>(undefined)
let sameOrigin: Scope | undefined

export function PaperclipProvider(props: {
  /** The default calls the page's own origin. */
  client?: Client
  /** When this changes, every hook below forgets what it shows. */
  user?: string | null
  children?: ReactNode
}): ReactElement {
  const { client, user, children } = props
  const value = useMemo(() => {
    // While rendering, since an effect would come after the hooks had shown the last user's runs.
    if (client) actFor(client, user)
    return { client: client ?? createClient(), user }
  }, [client, user])
  return createElement(ScopeContext.Provider, { value }, children)
}

export function useScope(): Scope {
  // npm lets any React stand beside this package.
  if (!useSyncExternalStore) throw new Error("Paperclip's hooks need React 18 or later.")
  return useContext(ScopeContext) ?? (sameOrigin ??= { client: createClient() })
}

/** The client that the hooks use. */
export const useClient = (): Client => useScope().client
