/** `POST /ag-ui/{agent_id}/{action}`: starts, joins or resumes a run, and streams it. */
import type { AGUIEvent, RunAgentInput } from '@ag-ui/core'
import { PaperclipError, refusal } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import { MAX_DETAILS } from '../../../protocol/issues.js'
import {
  envelope,
  type Detail,
  type RequestPayload,
  type RunEvent,
} from '../../../protocol/messages.js'
import { readCallerMessage } from '../caller-message.js'
import { runIdOf } from '../flat/messages.js'
import { readJson } from '../http/body.js'
import { whenClosed, type Call, type Route } from '../http/call.js'
import { cancelOnDisconnect, originOf } from '../http/messages-route.js'
import { custom, finished, translate } from './events.js'
import { readInput, toRequest, type OnOmitted } from './input.js'
import { abandon, answer, findResume, readQuestion, toInterrupt, type Place } from './interrupts.js'
import { RunStream } from './stream.js'
import { Transcript } from './transcript.js'

export const route: Route = {
  method: 'POST',
  path: '/ag-ui/:agent_id/:action',
  async handle(call) {
    const { site, request } = call
    const details: Detail[] = []
    let count = 0
    const omit: OnOmitted = (detail) => {
      if (++count <= MAX_DETAILS) details.push(detail)
    }
    const body = await readJson(request, site.config.paperclip.max_message_bytes)
    const input = readInput(body, omit)
    const place = await enter(call, input, omit)
    call.paperclip_id = place?.id
    if (place) cancelOnDisconnect(call, place.id)

    const stream = new RunStream(call, input)
    try {
      if (count > 0) await stream.emit([custom('paperclip_omitted', { count, details })])
      if (place) await follow(call, input, place, stream)
      else stream.finish([finished(input, { outcome: { type: 'cancelled' } })])
    } catch (error) {
      stream.fail(error)
    }
  },
}

/** Does what the input asks, and gives the place after which there is news for the client. */
async function enter(
  call: Call,
  input: RunAgentInput,
  omit: OnOmitted,
): Promise<Place | undefined> {
  const resume = findResume(input, omit)
  if (resume?.entry.status === 'resolved') {
    await answer(call, resume, omit)
    return resume
  }
  if (resume) {
    const found = await abandon(call, resume)
    if (!resume.movedOn) return found ? resume : undefined
  }

  const { site, caller, params } = call
  const id = runIdOf(caller, `ag-ui ${JSON.stringify(input.runId)}`)
  const { agent_id, action } = params
  const request = { agent_id, action, paperclip_id: id, ...toRequest(input, id, omit) }
  const { payload } = readCallerMessage(envelope('request', request), caller)
  try {
    await site.coordinator.start(caller, payload as RequestPayload, originOf(call))
  } catch (error) {
    if (!(error instanceof PaperclipError && error.failure.code === 'conflict')) throw error
    throw refusal('conflict', 'This runId belongs to a different request. Use a new runId.')
  }
  return { id, seq: 0 }
}

/** Reads the journal from its start, since a retry may withdraw what was said before `after`. */
async function follow(
  call: Call,
  input: RunAgentInput,
  { id, seq: after }: Place,
  stream: RunStream,
): Promise<void> {
  const cursor = (await call.site.coordinator.watch(call.caller, id, 0))!
  whenClosed(call.response, () => cursor.close())
  const transcript = new Transcript(id, input.messages)
  for await (const entries of cursor) {
    const events: AGUIEvent[] = []
    for (const { seq, json } of entries) {
      const event = JSON.parse(json) as RunEvent
      if (seq === after + 1) events.push(...transcript.rewind())
      const translated = translate(input, transcript, event)
      if (seq <= after) continue
      events.push(...translated)
      if (isEnding(event.event)) return stream.finish(events)
      if (event.event === 'input_required' && !(await readQuestion(call, { id, seq })).closedBy) {
        const interrupts = [toInterrupt(input, { id, seq }, event.payload)]
        events.push(finished(input, { outcome: { type: 'interrupt', interrupts } }))
        return stream.finish(events)
      }
    }
    await stream.emit(events)
    if (stream.over) return
  }
  throw refusal('unknown_run', `Run ${id} has been deleted.`)
}
