/** The routes that read and delete runs. */
import { z } from 'zod'
import { refusal } from '../../../protocol/failures.js'
import { check } from '../../../protocol/issues.js'
import { clip, pointer } from '../../../protocol/json.js'
import { MAX_JOURNALS_PER_STREAM } from '../../../protocol/limits.js'
import { RECHECK_MS } from '../../auth/claims.js'
import type { Subscription } from '../../runs/service/subscription.js'
import { malformed } from '../caller-message.js'
import { API, sendJson, whenClosed, type Call, type Route } from './call.js'
import { EventStream, streamJournals } from './event-stream.js'

const wholeNumber = z
  .string()
  .regex(/^\d{1,15}$/, 'must be a whole number')
  .transform(Number)

/** Names that only keep a request out of a cache, such as jQuery's `_` or a bare number. */
const CACHE_BUSTER = /^(_.*|[\d.]+|t|ts|v|cb|r|rand(om)?|no[-_]?cache|cache[-_]?bust(er)?)$/i

const listQuery = z.strictObject({
  agent_id: z.string().optional(),
  status: z
    .enum(['queued', 'running', 'input_required', 'completed', 'failed', 'cancelled'])
    .optional(),
  user_id: z.string().optional(),
  session_id: z.string().optional(),
  parent_id: z.string().optional(),
  limit: wholeNumber.pipe(z.number().min(1).max(1000)).default(50),
  cursor: z.string().optional(),
})

function read<Schema extends z.ZodType>(schema: Schema, value: unknown, subject: string) {
  const checked = check(schema, value)
  if (checked.details) throw malformed(subject, checked.details)
  return checked.value
}

/** A filter that was ignored, or that hid an earlier one of its name, would give the wrong runs. */
function filtersIn(query: URLSearchParams): Record<string, string> {
  const filters = new Map<string, string>()
  for (const [name, value] of query) {
    if (value === '' || CACHE_BUSTER.test(name)) continue
    if ((filters.get(name) ?? value) !== value) {
      throw malformed('query', [
        { path: pointer([clip(name)]), message: 'may have only one value' },
      ])
    }
    filters.set(name, value)
  }
  return Object.fromEntries(filters)
}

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
  // A scope token dies with its attempt, at no set time, and a feed has no end of its own.
  if (caller.parent) call.caller = { ...caller, expires_at: Date.now() + RECHECK_MS }
  const stream = new EventStream(call).open()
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
  { method: 'GET', path: `${API}/events`, handle: events },
  { method: 'GET', path: `${API}/agents`, handle: agents },
  { method: 'DELETE', path: `${API}/runs/:id`, handle: erase },
  { method: 'DELETE', path: `${API}/runs`, handle: eraseUser },
]
