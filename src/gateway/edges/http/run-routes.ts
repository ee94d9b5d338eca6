/** The routes that read, rerun and delete runs. */
import { z } from 'zod'
import { actionName, conversationId } from '../../../protocol/schemas.js'
import { refusal } from '../../../protocol/failures.js'
import { clip, pointer } from '../../../protocol/json.js'
import { MAX_JOURNALS_PER_STREAM } from '../../../protocol/limits.js'
import type { Subscription } from '../../runs/service/subscription.js'
import { malformed } from '../caller-message.js'
import { handshakeOf } from '../peer-messages.js'
import { publicBase } from './addresses.js'
import { API, sendJson, whenClosed, type Call, type Route } from './call.js'
import { EventStream, openFeed, streamJournals } from './event-stream.js'
import { originOf } from './messages-route.js'
import { filtersIn, instant, paging, read, wholeNumber } from './query.js'

const listQuery = z.strictObject({
  agent_id: z.string().optional(),
  status: z
    .enum(['queued', 'running', 'input_required', 'completed', 'failed', 'cancelled'])
    .optional(),
  user_id: z.string().optional(),
  session_id: z.string().optional(),
  parent_id: z.string().optional(),
  action: actionName.optional(),
  conversation_id: conversationId.optional(),
  failure_code: z.string().max(128).optional(),
  id_prefix: z
    .string()
    .regex(
      /^pc-[\da-fA-F]{8}[\da-fA-F-]{0,28}$/,
      'must be "pc-" and at least the next 8 characters of an id',
    )
    .optional(),
  since: instant.optional(),
  until: instant.optional(),
  ...paging(50),
})

const stepsQuery = z.strictObject(paging(1000))

async function list(call: Call): Promise<void> {
  const { site, caller, query } = call
  const { user_id: user, ...filter } = read(listQuery, filtersIn(query), 'query')
  sendJson(call, 200, await site.service.list(caller, { ...filter, user }))
}

async function snapshot(call: Call): Promise<void> {
  const { site, caller, params, query } = call
  const withInput = query.getAll('include').join().split(',').includes('input')
  sendJson(call, 200, await site.service.snapshot(caller, params.id!, withInput))
}

async function steps(call: Call): Promise<void> {
  const { site, caller, params, query } = call
  const page = read(stepsQuery, filtersIn(query), 'query')
  sendJson(call, 200, await site.service.steps(caller, params.id!, page))
}

async function rerun(call: Call): Promise<void> {
  const { site, caller, params, response } = call
  const started = await site.service.rerun(caller, params.id!, originOf(call))
  const about = { paperclip_id: started.id, rerun_of: params.id, user_id: caller.user }
  if (!started.joined) site.log.info(about, 'run rerun by hand')
  response.setHeader('location', `${publicBase(call)}${API}/runs/${started.id}`)
  sendJson(call, 202, handshakeOf(started))
}

async function journal(call: Call): Promise<void> {
  const header = call.request.headers['last-event-id']
  const after = header
    ? read(wholeNumber, header, 'Last-Event-ID')
    : read(wholeNumber, call.query.get('after') || '0', 'after')
  await watch(call, new Map([[call.params.id!, after]]), true)
}

async function events(call: Call): Promise<void> {
  const runs = call.query.getAll('run')
  if (runs.length === 0) return feed(call)
  if (runs.length > MAX_JOURNALS_PER_STREAM) {
    const message = `One stream carries at most ${MAX_JOURNALS_PER_STREAM} runs. Open another.`
    throw refusal('invalid_request', message)
  }
  const places = runs.map((run) => {
    const [id, after = '0'] = run.split(':')
    return [id!, read(wholeNumber, after, 'The number in run={id}:{after}')] as const
  })
  await watch(call, new Map(places), false)
}

async function watch(call: Call, places: Map<string, number>, withIds: boolean): Promise<void> {
  const subscriptions: Subscription[] = []
  try {
    for (const [id, after] of places) {
      const subscription = await call.site.service.watch(call.caller, id, after)
      if (subscription) subscriptions.push(subscription)
    }
  } catch (error) {
    for (const subscription of subscriptions) subscription.close()
    throw error
  }
  if (subscriptions.length === 0)
    call.response.writeHead(204, { 'cache-control': 'no-store' }).end()
  else await streamJournals(call, new EventStream(call).open(), subscriptions, withIds)
}

function feed(call: Call): void {
  const { site, caller, query, response } = call
  // Only a list's filters are refused here, since an EventSource may carry a login in its address.
  const { agent_id: agentId, ...others } = filtersIn(query)
  const filter = Object.keys(others).find(
    (name) => Object.hasOwn(listQuery.shape, name) || /^agent/i.test(name),
  )
  if (filter) {
    const message = 'is not a filter of this stream, which takes only agent_id'
    throw malformed('query', [{ path: pointer([clip(filter)]), message }])
  }
  const stream = openFeed(call)
  whenClosed(
    response,
    site.service.feed(caller, agentId, (entries) => stream.push(entries)),
  )
}

async function erase({ site, caller, params, response }: Call): Promise<void> {
  await site.service.erase(caller, params.id!)
  response.writeHead(204).end()
}

async function eraseUser({ site, caller, query, response }: Call): Promise<void> {
  const user = query.get('user_id')
  // A filter that was ignored here would erase more than the caller meant.
  if (!user || query.size > 1) {
    throw refusal('invalid_request', 'Say whose runs to delete with ?user_id=, and nothing else.')
  }
  await site.service.eraseUser(caller, user)
  response.writeHead(204).end()
}

function agents(call: Call): void {
  const { site, caller } = call
  sendJson(call, 200, { agents: site.service.contracts(caller) })
}

export const runRoutes: Route[] = [
  { method: 'GET', path: `${API}/runs`, handle: list },
  { method: 'GET', path: `${API}/runs/:id`, handle: snapshot },
  { method: 'GET', path: `${API}/runs/:id/events`, handle: journal },
  { method: 'GET', path: `${API}/runs/:id/steps`, handle: steps },
  { method: 'POST', path: `${API}/runs/:id/rerun`, handle: rerun },
  { method: 'GET', path: `${API}/events`, handle: events },
  { method: 'GET', path: `${API}/agents`, handle: agents },
  { method: 'DELETE', path: `${API}/runs/:id`, handle: erase },
  { method: 'DELETE', path: `${API}/runs`, handle: eraseUser },
]
