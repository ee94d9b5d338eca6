import { messageOf } from '../protocol/failures.js'
import { isEnding } from '../protocol/flow.js'
import { MAX_PAGE_ITEMS } from '../protocol/limits.js'
import type { Client } from './client.js'
import { ignore } from './quiet.js'
import type { Run } from './run.js'
import type { RunState } from './state.js'

/** Enough to keep a live run that was pushed off the end from coming back with its next event. */
const MAX_SEEN = 20_000

export interface FeedState {
  /** Newest first, each whole from its first event. */
  readonly runs: readonly RunState[]
  /** Why the feed has stopped, if it has. */
  readonly error?: string
}

/** The newest runs that the caller may see, followed while someone is subscribed. */
export function runFeed(client: Client, agent_id: string | undefined, limit: number) {
  const seen = new Set<string>()
  let runs: Run[] = []
  let state: FeedState | undefined
  let error: string | undefined
  /** Runs that the first list showed as ended. Only an event of theirs brings them in. */
  let past: Set<string> | undefined

  function subscribe(listener: () => void): () => void {
    const stops = new Map<Run, () => void>()
    let active = true
    const changed = () => {
      state = undefined
      listener()
    }
    const watch = (run: Run) => stops.set(run, run.subscribe(changed))

    function adopt(id: string): void {
      if (!active || seen.has(id)) return
      seen.add(id)
      if (seen.size > MAX_SEEN) seen.delete(seen.values().next().value!)
      runs = [client.run(id), ...runs]
      watch(runs[0]!)
      for (const old of runs.splice(limit)) {
        stops.get(old)!()
        stops.delete(old)
      }
      changed()
    }

    /** A feed has no replay, so the list supplies what began while it was not connected. */
    async function catchUp(): Promise<void> {
      const page = await client.runs({ agent_id, limit: Math.min(limit, MAX_PAGE_ITEMS) })
      if (!active) return
      past ??= new Set(page.runs.flatMap((run) => (isEnding(run.status) ? run.paperclip_id : [])))
      for (const { paperclip_id } of page.runs.reverse()) {
        if (!past.has(paperclip_id)) adopt(paperclip_id)
      }
    }

    error = undefined
    runs.forEach(watch)
    const stop = client.feed(
      { agent_id, onOpen: () => void catchUp().catch(ignore) },
      ({ paperclip_id }) => adopt(paperclip_id),
      (cause) => {
        error = messageOf(cause)
        changed()
      },
    )
    return () => {
      active = false
      stop()
      stops.forEach((stopOne) => stopOne())
    }
  }

  return {
    subscribe,
    get state(): FeedState {
      return (state ??= { runs: runs.map((run) => run.state), error })
    },
  }
}
