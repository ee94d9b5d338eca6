/** Both stores keep a journal as chunks: events a line each, under the `seq` of the last one. */
import type { Entry, RunState } from '../runs/run.js'

const CHUNK_CHARS = 64 * 1024
/** One reading of a journal stops at whichever of these it reaches first. */
export const PAGE_BYTES = 256 * 1024
export const PAGE_CHUNKS = 256

export type Chunk = [last: number, body: string]

export function toChunks(entries: readonly Entry[]): Chunk[] {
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

/** The name is an event's second field, so it can be read without parsing the payload. */
function nameIn(json: string): string {
  const start = json.indexOf('"event":"') + 9
  return json.slice(start, json.indexOf('"', start))
}

/** Whether these events, and the state after them, follow `before` with no gap. */
export function follows(before: RunState, entries: readonly Entry[], after: RunState): boolean {
  const next = before.last_seq + 1
  const inOrder = entries.every(({ seq }, index) => seq === next + index)
  return inOrder && after.last_seq === before.last_seq + entries.length
}
