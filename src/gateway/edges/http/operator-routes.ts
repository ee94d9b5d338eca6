import { errorPayload, failure } from '../../../protocol/failures.js'
import { envelope } from '../../../protocol/messages.js'
import { builtPage } from './built-page.js'
import { sendJson, sendOutcome, type Route } from './call.js'
import { openApiDocument } from './openapi/document.js'

/** At the root of a gateway that listens by itself, and under the API's path in a mounted one. */
export const operatorRoutes: Route[] = [
  {
    method: 'GET',
    path: '/healthz',
    access: 'anyone',
    handle: (call) => sendJson(call, 200, { status: 'ok' }),
  },
  {
    method: 'GET',
    path: '/readyz',
    access: 'anyone',
    handle(call) {
      const reason = call.site.unready()
      if (!reason) return sendJson(call, 200, { status: 'ready' })
      // Not thrown, since that logs a warning, and a probe that comes early is no fault.
      const unready = errorPayload(failure('overloaded', `The gateway is not ready: ${reason}.`))
      sendOutcome(call, unready, envelope('response', unready))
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
  {
    // It holds the contracts, so it is for whoever may read those.
    method: 'GET',
    path: '/openapi.json',
    handle: (call) => sendJson(call, 200, openApiDocument(call)),
  },
  { method: 'GET', path: '/docs', access: 'anyone', handle: builtPage('docs') },
  { method: 'GET', path: '/console', access: 'anyone', handle: builtPage('console') },
]
