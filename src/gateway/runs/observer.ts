import type { Usage } from '../../protocol/messages.js'
import type { Log } from '../log.js'
import type { Run, RunHeader } from './run.js'

/** Is told what happens to runs, and changes nothing. */
export interface Observer {
  created(header: RunHeader): void
  handshake(agentId: string, ms: number): void
  retried(agentId: string): void
  used(agentId: string, usage: Usage): void
  ended(run: Pick<Run, 'header' | 'state'>): void
}

/** Adds the log's line for each run that ends. */
export const withLog = (observer: Observer, log: Log): Observer => ({
  ...observer,
  ended(run) {
    observer.ended(run)
    const { id: paperclip_id, agent_id, action, created_at } = run.header
    const { status, attempt, ended_at, past } = run.state
    const duration_ms = ended_at! - created_at
    const traceback_id = past?.at(-1)?.traceback_id
    log.info(
      { paperclip_id, agent_id, action, status, attempt, duration_ms, traceback_id },
      'run ended',
    )
  },
})
