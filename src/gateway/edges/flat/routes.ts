/** The flat dialect, for front ends that name only an action. Each call is an ordinary run. */
import { setTimeout as sleep } from 'node:timers/promises'
import { refusal } from '../../../protocol/failures.js'
import { fold, initialSummary } from '../../../protocol/fold.js'
import type { ResponsePayload, RunEvent, RunSnapshot } from '../../../protocol/messages.js'
import type { Entry } from '../../runs/run.js'
import type { Started } from '../../runs/service/admission.js'
import { journalOf, runIfAny } from '../dialect.js'
import { readMessage } from '../http/body.js'
import { sendJson, sendOutcome, type Call, type Route } from '../http/call.js'
import { EventStream } from '../http/event-stream.js'
import { cancelOnDisconnect, originOf } from '../http/messages-route.js'
import { toErrorPayload } from '../refusals.js'
import { runIdOf } from '../run-ids.js'
import { readRequest, readStreamQuery, toReply } from './messages.js'

export const FLAT_API = '/api/agent'

const WAIT_FOR_POST_MS = 5_000
/** The POST may reach another gateway, so the store is the only place to look for it. */
const LOOK_EVERY_MS = 50
/** The SSE id of a stream's reply. An EventSource that comes back with it is told to stop. */
const END = 'end'
/** Only progress is needed of a run's state, so its reply is not collected. */
const REPLY_EVENTS = new Set(['delta', 'paperclip_tool', 'paperclip_draft'])

export const flatRoutes: Route[] = [
  { method: 'POST', path: `${FLAT_API}/execute`, handle: execute },
  { method: 'GET', path: `${FLAT_API}/stream`, handle: stream },
]

async function execute(call: Call): Promise<void> {
  const { started, requestId, stream } = await start(call)
  call.upload?.release()
  if (stream) return sendJson(call, 202, { status: 'accepted', requestId })
  cancelOnDisconnect(call, started.id)
  const outcome = await call.site.service.response(started, call.response)
  if (outcome) sendOutcome(call, outcome, toReply(outcome))
}

/** Apart from `execute`, so that the request is not kept while the run lasts. */
async function start(
  call: Call,
): Promise<{ started: Started; requestId: string; stream?: boolean }> {
  const { site, caller } = call
  const { service } = site
  const body = await readMessage(call)
  const { requestId, action, payload, meta = {}, stream } = readRequest(body, caller)
  const id = (call.paperclip_id = await runIdOf(call, 'flat', requestId))
  // A repeat joins its run, even if the action would now go to another agent.
  const agent_id = (await runIfAny(call, id))?.agent_id ?? (await service.agentFor(caller, action))
  const started = await service.start(
    caller,
    {
      agent_id,
      action,
      input: payload,
      context: meta.userId === undefined ? {} : { user_id: meta.userId },
      paperclip_id: id,
      meta: { timeout_ms: meta.timeoutMs, priority: meta.priority },
    },
    originOf(call),
  )
  return { started, requestId, stream }
}

async function stream(call: Call): Promise<void> {
  const { site, request, response, caller } = call
  const { requestId, action } = readStreamQuery(call.query)
  const last = request.headers['last-event-id']
  if (last === END) return void response.writeHead(204, { 'cache-control': 'no-store' }).end()

  const id = (call.paperclip_id = await runIdOf(call, 'flat', requestId))
  // Opened at once, as a page may send its POST only when the stream is open.
  const events = new EventStream(call).open()
  cancelOnDisconnect(call, id)
  let outcome: ResponsePayload | undefined
  try {
    const run = await awaitPost(call, id, requestId)
    if (action !== undefined && action !== run.action) {
      throw refusal('conflict', `${requestId} is a request for "${run.action}", not that action.`)
    }
    const key = await site.service.keyOf(caller, id)
    await relay(call, events, id, Number(last) || 0)
    if (!isOver(call)) outcome = await site.service.response(key, response)
  } catch (error) {
    if (!isOver(call)) outcome = toErrorPayload(site.log, error, id)
  }
  if (outcome) {
    const name = outcome.status === 'error' ? 'error' : 'openclaw-result'
    await events.send(message(name, toReply(outcome), END))
  }
  events.end()
}

async function awaitPost(call: Call, id: string, requestId: string): Promise<RunSnapshot> {
  const until = Date.now() + WAIT_FOR_POST_MS
  for (; ; await sleep(LOOK_EVERY_MS)) {
    const run = await runIfAny(call, id)
    if (run) return run
    if (Date.now() >= until || isOver(call)) break
  }
  const advice = `Send it to POST ${FLAT_API}/execute, and see whether that refuses it.`
  throw refusal('unknown_run', `${requestId} did not arrive within 5 s. ${advice}`)
}

/** Reads from the start even for a reader that resumes, to know the progress so far. */
async function relay(call: Call, events: EventStream, id: string, after: number): Promise<void> {
  let summary = initialSummary(id)
  function send(entries: readonly Entry[]): Promise<void> {
    let text = ''
    for (const { json, seq } of entries) {
      const said = JSON.parse(json) as RunEvent
      if (!REPLY_EVENTS.has(said.event)) summary = fold(summary, said)
      const progress = summary.status === 'completed' ? 100 : (summary.progress.percent ?? 0)
      const data = { event: said.event, payload: said.payload, progress }
      if (seq > after && said.event !== 'paperclip_step')
        text += message('openclaw-progress', data, seq)
    }
    return events.send(text)
  }
  for await (const entries of journalOf(call, id, 0)) await send(entries)
}

const message = (name: string, data: object, id: number | string): string =>
  `event: ${name}\ndata: ${JSON.stringify(data)}\nid: ${id}\n\n`

const isOver = ({ response }: Call): boolean => response.closed || response.writableEnded
