/** Works out what a durable run says again after `retrying`: the text and tool calls that its replay will not send. */
import type { JsonObject } from '../../../protocol/messages.js'
import type { RunStore } from '../../stores/store.js'
import type { Restated, State } from '../machine/types.js'
import { readJournal } from '../views.js'

/** Pieces of text are joined into events of about this many characters. */
const JOINED_CHARS = 32 * 1024

const READ = new Set(['delta', 'paperclip_tool', 'paperclip_draft', 'progress', 'paperclip_step'])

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
  for await (const page of readJournal(runs, header, from, to)) {
    for (const { seq, event, json } of page) {
      if (!READ.has(event)) continue
      const { payload, step } = JSON.parse(json) as Said
      if (event === 'paperclip_step') ended.set(payload.name, payload.status)
      else said.push({ event, payload, step })
      if (seq <= restated_to && step !== undefined) ended.set(step, 'failed')
    }
  }
  const kept = said.filter(
    ({ step }) => step === undefined || (step !== without && ended.has(step)),
  )
  return joined(
    kept.map((one) => (ended.get(one.step) === 'failed' ? one : { ...one, step: undefined })),
  )
}

function joined(events: readonly Said[]): Restated[] {
  const all: Said[] = []
  let progress: JsonObject | undefined
  for (const said of events) {
    const last = all.at(-1)
    if (said.event === 'progress') progress = { ...progress, ...said.payload }
    else if (last && continues(last, said)) last.payload.text = textOf(last) + textOf(said)
    else all.push(said)
  }
  return progress ? [...all, { event: 'progress', payload: progress }] : all
}

const textOf = ({ payload }: Said): string => payload.text as string

const continues = (last: Said, next: Said): boolean =>
  next.event !== 'paperclip_tool' &&
  last.event === next.event &&
  last.step === next.step &&
  last.payload.channel === next.payload.channel &&
  textOf(last).length + textOf(next).length <= JOINED_CHARS
