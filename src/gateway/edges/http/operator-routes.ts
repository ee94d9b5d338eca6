import { refusal } from '../../../protocol/failures.js'
import { sendJson, type Route } from './call.js'

/** At the root of a gateway that listens by itself, and under the API's path in a mounted one. */
export const operatorRoutes: Route[] = [
  {
    method: 'GET',
    path: '/healthz',
    access: 'anyone',
    handle: ({ response }) => sendJson(response, 200, { status: 'ok' }),
  },
  {
    method: 'GET',
    path: '/readyz',
    access: 'anyone',
    handle({ site, response }) {
      const reason = site.unready()
      if (reason) throw refusal('overloaded', `The gateway is not ready: ${reason}.`)
      sendJson(response, 200, { status: 'ready' })
    },
  },
  {
    method: 'GET',
    path: '/metrics',
    access: 'operator',
    async handle({ site: { metrics }, response }) {
      const text = await metrics.render()
      response.writeHead(200, { 'content-type': metrics.contentType }).end(text)
    },
  },
]
