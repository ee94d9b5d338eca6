/** A question is named by its place in a journal, as a later attempt may use its id again. */
import { closesQuestion, isRestated } from '../../protocol/fold.js'
import type { Question, RunEvent } from '../../protocol/messages.js'
import type { Entry } from '../runs/run.js'
import type { Call } from './http/call.js'

export interface Place {
  paperclip_id: string
  seq: number
}

/** What a bridge says in the place of a question with a scope, which is not its user's to answer. */
export const FOR_A_SUPERVISOR = 'Waiting for a supervisor.'

export const sleepingUntil = (wake_at: string): string => `Sleeping until ${wake_at}.`

const parse = ({ json }: Entry) => JSON.parse(json) as RunEvent

/**
 * The question at a place, if one is there, and the event that has closed it, if one has. `retrying`
 * does not close a question that is restated with it.
 */
export async function questionAt(
  { site: { service }, caller }: Call,
  { paperclip_id, seq }: Place,
): Promise<{ question: Question; closedBy?: RunEvent } | undefined> {
  const { last_seq } = await service.summary(caller, paperclip_id)
  if (last_seq < seq) return undefined
  let question: Question | undefined
  let closedBy: RunEvent | undefined
  for await (const entries of (await service.watch(caller, paperclip_id, seq - 1)) ?? []) {
    for (const entry of entries) {
      if (!question) {
        const asked = parse(entry)
        if (asked.event !== 'input_required') return undefined
        question = asked.payload
      } else if (closedBy) {
        if (closedBy.event !== 'retrying' || !isRestated(entry)) return { question, closedBy }
        if (entry.event === 'input_required') closedBy = undefined
      } else if (closesQuestion(entry)) closedBy = parse(entry)
      if (entry.seq >= last_seq) return { question, closedBy }
    }
  }
  return undefined
}
