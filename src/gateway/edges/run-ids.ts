/** Any gateway finds the same run from a sender's own key, so none has to remember it. */
import { createHash } from 'node:crypto'
import type { Caller } from '../runs/caller.js'

type Key = (string | number)[]

/** Keys are apart for each edge and user, and for each run that calls on a user's behalf. */
export const runIdOf = ({ user, parent }: Caller, edge: string, ...key: Key): string =>
  derivedRunId(edge, user, parent?.id ?? '', ...key)

/** For a key that no sender can choose. */
export function derivedRunId(edge: string, ...key: Key): string {
  const hex = createHash('sha256')
    .update(JSON.stringify([edge, ...key]))
    .digest('hex')
  // A UUID of version 8, which leaves its bits to the application.
  return hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, 'pc-$1-$2-8$3-8$4-$5')
}
