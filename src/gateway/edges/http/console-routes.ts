/** What the console shows beyond the protocol. Private to it: the two ship together. */
import { API, sendJson, type Call, type Route } from './call.js'

async function overview(call: Call): Promise<void> {
  const { site, caller } = call
  const all = await site.service.health(caller)
  // An admin looks after every agent, even one that they may not call.
  const agents = all.filter(({ missing_scope }) => caller.admin || missing_scope === undefined)
  sendJson(call, 200, { user_id: caller.user, admin: caller.admin, agents })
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
  { method: 'GET', path: `${API}/console/attempts/:id`, handle: attempts },
  { method: 'GET', path: `${API}/console/tracebacks/:id`, handle: traceback },
]
