/** What the console shows beyond the protocol. Private to it: the two ship together. */
import { API, sendJson, type Call, type Route } from './call.js'

async function overview({ site, caller, response }: Call): Promise<void> {
  const agents = await site.service.health(caller)
  sendJson(response, 200, { user_id: caller.user, admin: caller.admin, agents })
}

async function attempts({ site, caller, params, response }: Call): Promise<void> {
  sendJson(response, 200, { attempts: await site.service.attempts(caller, params.id!) })
}

async function traceback({ site, caller, params, response }: Call): Promise<void> {
  const filter = { traceback_id: params.id!, limit: 1 }
  sendJson(response, 200, { run: (await site.service.list(caller, filter)).runs[0] })
}

export const consoleRoutes: Route[] = [
  { method: 'GET', path: `${API}/console/overview`, handle: overview },
  { method: 'GET', path: `${API}/console/attempts/:id`, handle: attempts },
  { method: 'GET', path: `${API}/console/tracebacks/:id`, handle: traceback },
]
