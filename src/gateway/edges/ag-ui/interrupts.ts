/** A question is an interrupt. Its id holds all that any gateway needs to take the answer. */
import type { Interrupt, ResumeEntry, RunAgentInput } from '@ag-ui/core'
import { PaperclipError, refusal } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import { canonicalJson, isObject } from '../../../protocol/json.js'
import {
  envelope,
  type AnswerPayload,
  type Question,
  type RunEvent,
} from '../../../protocol/messages.js'
import { PAPERCLIP_ID } from '../../../protocol/names.js'
import { readCallerMessage } from '../caller-message.js'
import type { Call } from '../http/call.js'
import type { OnOmitted } from './input.js'

/** A place in a run's journal. */
export interface Place {
  id: string
  seq: number
}

export interface Resume extends Place {
  entry: ResumeEntry
  path: string
  /** The user has written again since the question. */
  movedOn: boolean
}

const turnsOf = ({ messages }: RunAgentInput): number =>
  messages.filter(({ role }) => role === 'user').length

export function toInterrupt(input: RunAgentInput, at: Place, asked: Question): Interrupt {
  return {
    id: `${at.id}:${at.seq}:${turnsOf(input)}`,
    reason: 'input_required',
    message: asked.question,
    ...(isObject(asked.schema) && { responseSchema: asked.schema }),
  }
}

/** The entry that concerns a question of ours. A run has only one open at a time. */
export function findResume(input: RunAgentInput, omit: OnOmitted): Resume | undefined {
  let found: Resume | undefined
  for (const [index, entry] of (input.resume ?? []).entries()) {
    const path = `/resume/${index}`
    const [, id = '', seq, turns] = /^(.{39}):([1-9]\d{0,8}):(\d+)$/.exec(entry.interruptId) ?? []
    if (found || !PAPERCLIP_ID.test(id)) omit({ path, message: 'answers no open question' })
    else found = { id, seq: Number(seq), entry, path, movedOn: turnsOf(input) > Number(turns) }
  }
  return found
}

/** The question at a place, and the event that has closed it, if one has. */
export async function readQuestion({ site, caller }: Call, { id, seq }: Place) {
  const { last_seq } = await site.coordinator.snapshot(caller, id)
  const cursor = seq <= last_seq && (await site.coordinator.watch(caller, id, seq - 1))
  let question: Question | undefined
  for await (const entries of cursor || []) {
    for (const entry of entries) {
      const event = JSON.parse(entry.json) as RunEvent
      if (event.seq === seq && event.event === 'input_required') question = event.payload
      if (!question) break
      const closes = ['answered', 'retrying'].includes(event.event) || isEnding(event.event)
      if (closes) return { question, closedBy: event }
    }
    if (!question) break
    if (entries.at(-1)!.seq >= last_seq) return { question }
  }
  throw refusal('unknown_run', `Run ${id} has no such question. It may have been deleted.`)
}

export async function answer(call: Call, resume: Resume, omit: OnOmitted): Promise<void> {
  const { site, caller } = call
  // The next attempt may ask something else under the same question_id.
  const { question, closedBy } = await readQuestion(call, resume)
  const value: unknown = resume.entry.payload ?? null
  const sent = { paperclip_id: resume.id, question_id: question.question_id, value }
  const payload = readCallerMessage(envelope('answer', sent), caller).payload as AnswerPayload
  if (resume.movedOn) {
    omit({
      path: '/messages',
      message: 'has grown since the question, which takes only its answer',
    })
  }
  if (!closedBy) await site.coordinator.answer(caller, payload)
  else if (closedBy.event !== 'answered') {
    omit({ path: resume.path, message: 'came after its question was withdrawn' })
  } else if (canonicalJson(closedBy.payload.value) !== canonicalJson(payload.value)) {
    omit({ path: resume.path, message: 'came after a different answer' })
  }
}

/** Cancels the run that asked. Gives false if it is gone, which must not hold up its thread. */
export async function abandon(call: Call, resume: Resume): Promise<boolean> {
  try {
    await readQuestion(call, resume)
  } catch (error) {
    if (error instanceof PaperclipError && error.failure.code === 'unknown_run') return false
    throw error
  }
  const reason = 'its question was abandoned'
  await call.site.coordinator.cancel(call.caller, { paperclip_id: resume.id, reason })
  return true
}
