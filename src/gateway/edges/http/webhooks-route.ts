/** `GET /api/paperclip/webhooks`: how each receiver fares. */
import { refusal } from '../../../protocol/failures.js'
import { API, sendJson, type Route } from './call.js'

export const webhooksRoute: Route = {
  method: 'GET',
  path: `${API}/webhooks`,
  async handle(call) {
    if (!call.caller.admin) throw refusal('forbidden', 'Only an admin may see the webhooks.')
    sendJson(call, 200, { webhooks: await call.site.webhooks.status() })
  },
}
