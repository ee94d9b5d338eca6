/** A question is named by its place in a journal, as a later attempt may use its id again. */
import { closesQuestion } from '../../protocol/fold.js'
import type { Question, RunEvent } from '../../protocol/messages.js'
import type { Call } from './http/call.js'

export interface Place {
  paperclip_id: string
  seq: number
}

/** The question at a place, if one is there, and the event that has closed it, if one has. */
export async function questionAt(
  { site: { service }, caller }: Call,
  { paperclip_id, seq }: Place,
): Promise<{ question: Question; closedBy?: RunEvent } | undefined> {
  const { last_seq } = await service.summary(caller, paperclip_id)
  if (last_seq < seq) return undefined
  let asked: RunEvent | undefined
  for await (const entries of (await service.watch(caller, paperclip_id, seq - 1)) ?? []) {
    asked ??= JSON.parse(entries[0]!.json) as RunEvent
    if (asked.event !== 'input_required') break
    const question = asked.payload
    const closing = entries.find(closesQuestion)
    if (closing) return { question, closedBy: JSON.parse(closing.json) as RunEvent }
    if (entries.at(-1)!.seq >= last_seq) return { question }
  }
  return undefined
}
