/** For an admin: listing the schedules, and firing one now. */
import { handshakeOf } from '../peer-messages.js'
import { publicBase } from './addresses.js'
import { API, sendJson, type Call, type Route } from './call.js'

async function list(call: Call): Promise<void> {
  sendJson(call, 200, { schedules: await call.site.schedules.list(call.caller) })
}

async function fire(call: Call): Promise<void> {
  const started = await call.site.schedules.fire(call.caller, call.params.name!)
  call.response.setHeader('location', `${publicBase(call)}${API}/runs/${started.id}`)
  sendJson(call, 202, handshakeOf(started))
}

export const scheduleRoutes: Route[] = [
  { method: 'GET', path: `${API}/schedules`, handle: list },
  { method: 'POST', path: `${API}/schedules/:name/runs`, handle: fire },
]
