/** `GET /api/paperclip/usage`: tokens by user, tenant, agent or model. */
import { z } from 'zod'
import { API, sendJson, type Route } from './call.js'
import { filtersIn, instant, read } from './query.js'

const usageQuery = z.strictObject({
  by: z.enum(['user', 'tenant', 'agent', 'model']).default('user'),
  since: instant.optional(),
  until: instant.optional(),
})

export const usageRoute: Route = {
  method: 'GET',
  path: `${API}/usage`,
  async handle(call) {
    const query = read(usageQuery, filtersIn(call.query), 'query')
    sendJson(call, 200, await call.site.service.usage(call.caller, query))
  },
}
