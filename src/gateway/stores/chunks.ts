/**
 * Every store keeps a journal as chunks: events a line each, under the `seq` of the last one. Step
 * records are kept in the same way, and numbered from 1.
 */
import type { Entry, RunState } from '../runs/run.js'

const CHUNK_CHARS = 64 * 1024
/** One reading of a journal stops at whichever of these it reaches first. */
export const PAGE_BYTES = 256 * 1024
export const PAGE_CHUNKS = 256

export type Chunk = [last: number, body: string]

export function toChunks(entries: readonly Omit<Entry, 'event'>[]): Chunk[] {
  const chunks: Chunk[] = []
  let body = ''
  for (const [index, { seq, json }] of entries.entries()) {
    body += body ? `\n${json}` : json
    if (body.length < CHUNK_CHARS && index < entries.length - 1) continue
    chunks.push([seq, body])
    body = ''
  }
  return chunks
}

/** A chunk's events, without those up to `after`. */
export function fromChunk([last, body]: Chunk, after = 0): Entry[] {
  const lines = body.split('\n')
  const first = last - lines.length + 1
  const entries = lines.map((json, index) => ({ seq: first + index, event: nameIn(json), json }))
  return first > after ? entries : entries.slice(after - first + 1)
}

/** `records` are the last of those that a run has in this state. */
export function toStepChunks(records: readonly string[], state: RunState): Chunk[] {
  const first = state.steps!.records - records.length + 1
  return toChunks(records.map((json, index) => ({ seq: first + index, json })))
}

/** A chunk's step records, without the run's first `after`. */
export function fromStepChunk([last, body]: Chunk, after: number): string[] {
  return body.split('\n').slice(after - last)
}

/** The name is an event's second field, so it can be read without parsing the payload. */
function nameIn(json: string): string {
  const start = json.indexOf('"event":"') + 9
  return json.slice(start, json.indexOf('"', start))
}

/** Says what is wrong, unless these events and records, and the state after them, follow `before`. */
export function gapAfter(
  before: RunState,
  entries: readonly Entry[],
  after: RunState,
  steps?: readonly string[],
): string | undefined {
  const next = before.last_seq + 1
  const inOrder = entries.every(({ seq }, index) => seq === next + index)
  if (!inOrder || after.last_seq !== before.last_seq + entries.length)
    return `the next seq is ${next}`
  const records = before.steps?.records ?? 0
  if ((after.steps?.records ?? 0) === records + (steps?.length ?? 0)) return undefined
  return `the next step record is number ${records + 1}`
}
