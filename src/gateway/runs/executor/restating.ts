/** Works out what a durable run says again after `retrying`: the text that its replay will not send. */
import type { JsonObject } from '../../../protocol/messages.js'
import type { RunStore } from '../../stores/store.js'
import type { Restated, State } from '../machine/types.js'

/** Pieces of text are joined into events of about this many characters. */
const JOINED_CHARS = 32 * 1024

interface Said {
  event: string
  payload: JsonObject
  step?: string
}

/**
 * Leaves out the text of steps that will run again: those that had not ended, and `without`. The text
 * of a step that failed keeps the step's name, since a later retry may run that one again.
 */
export async function textToRestate(
  runs: RunStore,
  { header, run }: State,
  without?: string,
): Promise<Restated[]> {
  const { from, to, restated_to } = run.steps!.text
  const said: Said[] = []
  const ended = new Map<unknown, unknown>()
  for (let after = from; after < to;) {
    const page = await runs.read(header, after)
    for (const { seq, event, json } of page) {
      if (seq > to || !['delta', 'progress', 'paperclip_step'].includes(event)) continue
      const { payload, step } = JSON.parse(json) as Said
      if (event === 'paperclip_step') ended.set(payload.name, payload.status)
      else said.push({ event, payload, step })
      if (seq <= restated_to && step !== undefined) ended.set(step, 'failed')
    }
    after = page.at(-1)?.seq ?? to
  }
  const kept = said.filter(
    ({ step }) => step === undefined || (step !== without && ended.has(step)),
  )
  return joined(
    kept.map((one) => (ended.get(one.step) === 'failed' ? one : { ...one, step: undefined })),
  )
}

function joined(events: readonly Said[]): Restated[] {
  const deltas: { text: string; channel: unknown; step?: string }[] = []
  let progress: JsonObject | undefined
  for (const { event, payload, step } of events) {
    const { text, channel } = payload as { text: string; channel: unknown }
    const last = deltas.at(-1)
    if (event === 'progress') progress = { ...progress, ...payload }
    else if (
      last &&
      last.channel === channel &&
      last.step === step &&
      last.text.length + text.length <= JOINED_CHARS
    )
      last.text += text
    else deltas.push({ text, channel, step })
  }
  return [
    ...deltas.map(({ step, ...payload }) => ({ event: 'delta', payload, step })),
    ...(progress ? [{ event: 'progress', payload: progress }] : []),
  ]
}
