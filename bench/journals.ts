/** Reads runs' streams. A stream is taken whole and parsed later, so that a timer sees only the server. */
import type { Dispatcher } from 'undici'
import { post } from './calls.js'

export interface StreamedEvent {
  event: string
  seq: number
  payload: { text?: string; data?: { text?: string } }
}

/** Returns the body of a route under `/api/paperclip`. Throws unless its status is 200. */
export async function get(connections: Dispatcher, path: string): Promise<string> {
  const reply = await connections.request({ path: `/api/paperclip${path}`, method: 'GET' })
  const text = await reply.body.text()
  if (reply.statusCode !== 200) throw new Error(`HTTP ${reply.statusCode} for ${path}: ${text}`)
  return text
}

/** Starts a run of the benchmark's agent, and returns its whole stream. */
export async function streamRun(connections: Dispatcher, request: object): Promise<string> {
  const payload = { agent_id: 'bench', ...request }
  return (await post(connections, 'request', payload, 'text/event-stream')).text()
}

/** The events of a stream. Throws unless they follow `after` with no gap, and number `count`. */
export function eventsIn(stream: string, count: number, after = 0): StreamedEvent[] {
  const events = stream
    .split('\n')
    .filter((line) => line.startsWith('data:'))
    .map((line) => JSON.parse(line.slice(5)) as { type: string; payload: StreamedEvent })
    .flatMap(({ type, payload }) => (type === 'event' ? [payload] : []))
  if (events.length === count && events.every(({ seq }, at) => seq === after + at + 1)) {
    return events
  }
  throw new Error(`Expected ${count} events after ${after}, in order: …${stream.slice(-500)}`)
}
