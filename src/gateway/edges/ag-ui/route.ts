/** `POST /ag-ui/{agent_id}/{action}`: starts, joins or resumes a run, and streams it. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { AGUIEvent, RunAgentInput } from '@ag-ui/core'
import { refusal } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import { MAX_DETAILS } from '../../../protocol/issues.js'
import type { Detail, RunEvent } from '../../../protocol/messages.js'
import { inputSchemaOf, isSlowToParse, journalOf, startRun } from '../dialect.js'
import { readMessage } from '../http/body.js'
import type { Call, Route } from '../http/call.js'
import { cancelOnDisconnect } from '../http/messages-route.js'
import type { Place } from '../questions.js'
import { runIdOf } from '../run-ids.js'
import { custom, finished, translate } from './events.js'
import { readInput, toRequest, type OnOmitted } from './input.js'
import { abandon, answer, findResume, readQuestion, toInterrupt } from './interrupts.js'
import { RunStream } from './stream.js'
import { messageSupportOf } from './message-support.js'
import { Transcript } from './transcript.js'

export const route: Route = {
  method: 'POST',
  path: '/ag-ui/:agent_id/:action',
  async handle(call) {
    const details: Detail[] = []
    let count = 0
    const omit: OnOmitted = (detail) => {
      if (++count <= MAX_DETAILS) details.push(detail)
    }
    const body = await readMessage(call)
    const input = readInput(body, omit)
    const place = await enter(call, input, omit)
    call.paperclip_id = place?.paperclip_id
    if (place) cancelOnDisconnect(call, place.paperclip_id)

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

/** Does what the input asks, and gives the place in the journal from which the client needs events. */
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

  const paperclip_id = await runIdOf(call, 'ag-ui', input.runId)
  const { agent_id, action } = call.params
  const takes = messageSupportOf(inputSchemaOf(call.site, call.caller, agent_id!, action!))
  const request = toRequest(input, paperclip_id, takes, omit)
  await startRun(call, { agent_id, action, paperclip_id, ...request }, 'runId')
  return { paperclip_id, seq: 0 }
}

/** Reads the journal from its start, since a retry may withdraw what was said before `after`. */
async function follow(
  call: Call,
  input: RunAgentInput,
  { paperclip_id, seq: after }: Place,
  stream: RunStream,
): Promise<void> {
  const transcript = new Transcript(paperclip_id, input.messages)
  for await (const entries of journalOf(call, paperclip_id, 0)) {
    const events: AGUIEvent[] = []
    for (const entry of entries) {
      const { seq } = entry
      const event = JSON.parse(entry.json) as RunEvent
      if (isSlowToParse(entry)) await nextTurn()
      if (seq === after + 1) events.push(...transcript.rewind())
      const translated = translate(input, transcript, event)
      if (seq <= after) continue
      if (event.event === 'paperclip_usage') stream.count(event.payload)
      events.push(...translated)
      if (isEnding(event.event)) return stream.finish(events)
      const place = { paperclip_id, seq }
      const asksUser = event.event === 'input_required' && !event.payload.scope
      if (asksUser && !(await readQuestion(call, place)).closedBy) {
        const interrupts = [toInterrupt(input, place, event.payload)]
        events.push(finished(input, { outcome: { type: 'interrupt', interrupts } }))
        return stream.finish(events)
      }
    }
    await stream.emit(events)
    if (stream.over) return
  }
  throw refusal('unknown_run', `Run ${paperclip_id} has been deleted.`)
}
