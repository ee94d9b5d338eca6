/** What the console shows beyond the protocol. Private to it: the two ship together. */
import { z } from 'zod'
import { AGENT_ID, AGENT_ID_RULE } from '../../../protocol/names.js'
import { PERIOD_NAMES } from '../../activity/series.js'
import { API, sendJson, type Call, type Route } from './call.js'
import { filtersIn, read } from './query.js'

const activityQuery = z.strictObject({
  period: z.enum(PERIOD_NAMES).default('hour'),
  agent_id: z.string().regex(AGENT_ID, AGENT_ID_RULE).optional(),
})

async function overview(call: Call): Promise<void> {
  const { site, caller } = call
  const all = await site.service.health(caller)
  // An admin looks after every agent, even one that they may not call.
  const agents = all.filter(({ missing_scope }) => caller.admin || missing_scope === undefined)
  sendJson(call, 200, { user_id: caller.user, admin: caller.admin, agents })
}

async function activity(call: Call): Promise<void> {
  const { period, agent_id } = read(activityQuery, filtersIn(call.query), 'query')
  sendJson(call, 200, await call.site.service.activity(call.caller, period, agent_id))
}

async function attempts(call: Call): Promise<void> {
  const { site, caller, params } = call
  sendJson(call, 200, { attempts: await site.service.attempts(caller, params.id!) })
}

async function traceback(call: Call): Promise<void> {
  const { site, caller, params } = call
  const filter = { traceback_id: params.id!, limit: 1 }
  sendJson(call, 200, { run: (await site.service.list(caller, filter)).runs[0] })
}

export const consoleRoutes: Route[] = [
  { method: 'GET', path: `${API}/console/overview`, handle: overview },
  { method: 'GET', path: `${API}/console/activity`, handle: activity },
  { method: 'GET', path: `${API}/console/attempts/:id`, handle: attempts },
  { method: 'GET', path: `${API}/console/tracebacks/:id`, handle: traceback },
]
