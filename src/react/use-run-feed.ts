import { useMemo } from 'react'
import { runFeed, type FeedState } from '../client/run-feed.js'
import { useScope } from './provider.js'
import { useConnected, type Connected } from './use-connected.js'
import { useStore } from './use-store.js'

const EMPTY: FeedState = { runs: [] }

/** Follows the runs that this user may see, whoever starts them: those live now, and all to come. */
export function useRunFeed(
  options: { agent_id?: string; limit?: number } = {},
): FeedState & Connected {
  const { agent_id, limit = 50 } = options
  const scope = useScope()
  const feed = useMemo(() => runFeed(scope.client, agent_id, limit), [scope, agent_id, limit])
  const state = useStore(feed, EMPTY)
  const { connected } = useConnected()
  return useMemo(() => ({ ...state, connected }), [state, connected])
}
