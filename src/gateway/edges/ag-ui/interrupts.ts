/** A question is an interrupt. Its id holds all that any gateway needs to take the answer. */
import type { Interrupt, ResumeEntry, RunAgentInput } from '@ag-ui/core'
import { refusal } from '../../../protocol/failures.js'
import { canonicalJson, isObject } from '../../../protocol/json.js'
import type { Question } from '../../../protocol/messages.js'
import { PAPERCLIP_ID } from '../../../protocol/names.js'
import { checkedAnswer, hasCode } from '../dialect.js'
import type { Call } from '../http/call.js'
import { questionAt, type Place } from '../questions.js'
import type { OnOmitted } from './input.js'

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
    id: `${at.paperclip_id}:${at.seq}:${turnsOf(input)}`,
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
    else
      found = {
        paperclip_id: id,
        seq: Number(seq),
        entry,
        path,
        movedOn: turnsOf(input) > Number(turns),
      }
  }
  return found
}

export async function readQuestion(call: Call, place: Place) {
  const found = await questionAt(call, place)
  if (found) return found
  const message = `Run ${place.paperclip_id} has no such question. It may have been deleted.`
  throw refusal('unknown_run', message)
}

export async function answer(call: Call, resume: Resume, omit: OnOmitted): Promise<void> {
  const { site, caller } = call
  const { question, closedBy } = await readQuestion(call, resume)
  const value: unknown = resume.entry.payload ?? null
  const sent = { paperclip_id: resume.paperclip_id, question_id: question.question_id, value }
  const payload = checkedAnswer(call, sent)
  if (resume.movedOn) {
    omit({
      path: '/messages',
      message: 'has grown since the question, which takes only its answer',
    })
  }
  if (!closedBy) await site.service.answer(caller, payload)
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
    if (hasCode(error, 'unknown_run')) return false
    throw error
  }
  const reason = 'its question was abandoned'
  await call.site.service.cancel(call.caller, { paperclip_id: resume.paperclip_id, reason })
  return true
}
