import type { IncomingMessage, ServerResponse } from 'node:http'
import createRouter, { type HTTPMethod } from 'find-my-way'
import { failure, PaperclipError } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import { envelope, type ErrorPayload } from '../../../protocol/messages.js'
import type { Caller } from '../../runs/caller.js'
import { toReply } from '../flat/messages.js'
import { FLAT_API, flatRoutes } from '../flat/routes.js'
import { toErrorPayload } from '../refusals.js'
import { drain, peekVersion } from './body.js'
import { API, sendJson, sendOutcome, type Call, type Route, type Site } from './call.js'
import { consoleRoutes } from './console-routes.js'
import { conversationRoutes } from './conversation-routes.js'
import { fileRoutes } from './file-routes.js'
import { messagesRoute } from './messages-route.js'
import { operatorRoutes } from './operator-routes.js'
import { answerPreflight, checkOrigin, requireLocal } from './origins.js'
import { questionsRoute } from './questions-route.js'
import { runRoutes } from './run-routes.js'
import { scheduleRoutes } from './schedule-routes.js'
import { usageRoute } from './usage-route.js'
import { webhooksRoute } from './webhooks-route.js'

/** A `node:http` request listener, and Express middleware. */
export type Handler = (
  request: IncomingMessage,
  response: ServerResponse,
  next?: (error?: unknown) => void,
) => void

const ROOTS = [API, FLAT_API]
const NO_QUERY = new URLSearchParams()

/** The caller until one is established: no run is theirs. */
const NOBODY: Caller = { user: '', scopes: [], admin: false }

export function routesOf(mounted: boolean): Route[] {
  const under = mounted ? API : ''
  const forOperators = operatorRoutes.map((route) => ({ ...route, path: under + route.path }))
  return [
    messagesRoute,
    ...runRoutes,
    questionsRoute,
    ...conversationRoutes,
    ...fileRoutes,
    usageRoute,
    ...scheduleRoutes,
    webhooksRoute,
    ...flatRoutes,
    ...consoleRoutes,
    ...forOperators,
  ]
}

export function createHandler(site: Site, mounted: boolean): Handler {
  const router = createRouter({
    ignoreTrailingSlash: true,
    // Left to the routes, which name what is wrong with a long id.
    maxParamLength: Infinity,
    querystringParser: () => undefined,
  })
  const routes = [...routesOf(mounted), ...site.edges.flatMap((edge) => edge.routes ?? [])]
  for (const route of routes) router.on(route.method, route.path, () => {}, route)

  const { public_url, internal_url } = site.config.server
  const prefixes = [public_url, internal_url].flatMap((url) => (url ? new URL(url).pathname : []))

  return (request, response, next) => {
    const { prefix, path, search } = locate(request, prefixes)
    const method =
      request.method === 'HEAD' && !/(events|stream)\/?$/.test(path) ? 'GET' : request.method
    const found = router.find(method as HTTPMethod, path)
    // The app may have routes of its own beside the flat ones.
    const ours =
      isUnder(API, path) || flatRoutes.some((route) => route.path === path.replace(/\/$/, ''))
    if (!found && next && !ours) return next()

    const call: Call = {
      site,
      routes,
      request,
      response,
      params: found?.params ?? {},
      query: search ? new URLSearchParams(search) : NO_QUERY,
      prefix,
      caller: NOBODY,
      version: '1.2',
    }
    serve(call, found?.store as Route | undefined, path).catch((error) => refuse(call, path, error))
  }
}

const isUnder = (root: string, path: string): boolean => `${path}/`.startsWith(`${root}/`)

/** Splits off the path under which the gateway is mounted, or which a proxy has left in place. */
function locate(request: IncomingMessage, prefixes: readonly string[]) {
  const [url = '/', baseUrl] = [request.url, (request as { baseUrl?: string }).baseUrl]
  const mark = url.includes('?') ? url.indexOf('?') : url.length
  const [path, search] = [url.slice(0, mark), url.slice(mark + 1)]
  const root = ROOTS.find((one) => baseUrl?.endsWith(one))
  if (root) return { prefix: baseUrl!.slice(0, -root.length), path: root + path, search }
  const kept = ROOTS.some((one) => isUnder(one, path))
    ? undefined
    : prefixes.find((one) => path.startsWith(`${one}/`))
  return { prefix: (baseUrl ?? '') + (kept ?? ''), path: path.slice(kept?.length), search }
}

async function serve(call: Call, route: Route | undefined, path: string): Promise<void> {
  const { site, request, response } = call
  try {
    await letIn(call, route)
  } catch (error) {
    if (route !== messagesRoute) throw error
    site.service.countRefusal(error)
    call.version = await peekVersion(request)
    throw error
  }
  if (request.method === 'OPTIONS') return answerPreflight(request, response)
  try {
    if (route) return await route.handle(call)
  } finally {
    call.upload?.release()
  }

  const message = `There is no route ${request.method} ${clip(path)}. ${adviceFor(path)}`
  const payload = toErrorPayload(site.log, new PaperclipError(failure('invalid_request', message)))
  sendJson(call, 404, errorBody(call, path, payload))
}

function adviceFor(path: string): string {
  return path.indexOf(API) > 0
    ? 'A path prefix must be part of server.public_url.'
    : `Requests go to POST ${API}.`
}

function errorBody({ version }: Call, path: string, payload: ErrorPayload): object {
  return isUnder(FLAT_API, path) ? toReply(payload) : envelope('response', payload, version)
}

/** Comes before the body is read, so that a stranger cannot make the gateway hold one. */
async function letIn(call: Call, route: Route | undefined): Promise<void> {
  const { site, request, response } = call
  if (site.auth.localOnly) requireLocal(request)
  checkOrigin(request, response, site.config.server)
  if (!route || route.access === 'anyone') return
  const { authorization, cookie } = request.headers
  const credentials = { authorization, cookie, request }
  if (route.access === 'operator') await site.auth.requireOperator(credentials)
  else call.caller = await site.auth.identify(credentials)
}

async function refuse(call: Call, path: string, error: unknown): Promise<void> {
  const { site, request, response } = call
  const payload = toErrorPayload(site.log, error, call.paperclip_id)
  // A stream has no way to say so. Its reader sees it break, and resumes.
  if (response.headersSent) return void response.destroy()
  const drained = drain(request)
  // Node would close this connection with the reply, while the sender is still writing.
  if (!response.shouldKeepAlive) await drained
  sendOutcome(call, payload, errorBody(call, path, payload))
}
