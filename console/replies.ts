/* eslint-disable no-restricted-imports -- The page and the gateway ship together, and these are only types. */
/** What the gateway replies on the routes that the client has no method for. */
import type { AttemptNote as StoredNote } from '../src/gateway/runs/run.js'
import type { AgentHealth } from '../src/gateway/runs/service/directory.js'

export type { Activity, Totals } from '../src/gateway/activity/report.js'
export type { ScheduleSummary } from '../src/gateway/schedules/schedule.js'
export type { ReceiverStatus } from '../src/gateway/webhooks/webhooks.js'
export type { AgentHealth }

export interface Overview {
  user_id: string
  admin: boolean
  agents: AgentHealth[]
}

export interface AttemptNote extends StoredNote {
  /** What a REST service said, for an admin. */
  error_reply?: string
}
