import { MAX_WAIT_MS } from '../../../protocol/limits.js'
import { badPayload } from './bad-fields.js'

/** The time until which a new run is parked, if that is still to come. Refuses one too far ahead. */
export function startTimeOf(timestamp: string, now: number): number | undefined {
  const time = Date.parse(timestamp)
  if (time - now <= MAX_WAIT_MS) return time > now ? time : undefined
  throw badPayload('/meta/start_at', 'must be at most a year ahead')
}
