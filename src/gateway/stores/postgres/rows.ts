/** Between what PostgreSQL holds and what the gateway works with. */
import { createHash } from 'node:crypto'
import type { RunHeader, RunState, Signals } from '../../runs/run.js'
import { partyDigestOf } from '../../scheduler/fairness.js'
import type { Numbered } from '../paging.js'

/** Two names of this length, at three bytes a character, fit in one entry of an index. */
const LONGEST_KEY = 256

export const digestOf = (name: string): string =>
  createHash('sha256').update(JSON.stringify(name)).digest('base64url')

/**
 * A name as the tables hold and index it: with JSON's escapes, since text can hold neither U+0000 nor
 * half a surrogate pair, or as a digest if it is long. The id of a run, an agent or a conversation is
 * its own key.
 */
export function keyOf(name: string): string {
  const escaped = JSON.stringify(name).slice(1, -1)
  return escaped.length > LONGEST_KEY ? `\\#${digestOf(name)}` : escaped
}

export const optionalKeyOf = (name: string | undefined): string | undefined =>
  name === undefined ? undefined : keyOf(name)

/** JSON, in which changes travel, has no Infinity. */
const NEVER = Number.MAX_SAFE_INTEGER
export const toMoment = (time: number): number => Math.max(Math.min(time, NEVER), -NEVER)
export const fromMoment = (time?: number | null): number =>
  time === undefined || time === null || time >= NEVER ? Infinity : time

/** The columns of `runs` and `live` that follow from a run's header. */
export const headerColumns = (header: RunHeader) => ({
  id: keyOf(header.id),
  created_at: header.created_at,
  user_id: keyOf(header.user),
  agent_id: keyOf(header.agent_id),
  action: keyOf(header.action),
  conversation_id: optionalKeyOf(header.turn?.conversation_id),
  session_id: optionalKeyOf(header.session_id),
  parent_id: optionalKeyOf(header.parent?.id),
  visible_to: optionalKeyOf(header.visible_to),
  party: partyDigestOf(header),
  child: header.parent !== undefined,
  header: JSON.stringify(header),
})

export interface Row {
  n: number
  header: string
  state: string
  cancel: string | null
  answer: string | null
  nudges: number | null
  child_asked: number | null
}

/** What a query selects from `runs` to get a `Row`. */
export const rowColumns = (schema: string): string =>
  `runs.n, header, cancel, answer, nudges, child_asked,
  coalesce(state, (SELECT state FROM ${schema}.live WHERE live.n = runs.n)) AS state`

export const toSignals = ({ cancel, answer, nudges, child_asked }: Row): Signals => ({
  cancel: cancel ? (JSON.parse(cancel) as Signals['cancel']) : undefined,
  answer: answer ? (JSON.parse(answer) as Signals['answer']) : undefined,
  nudges: nudges ?? undefined,
  child_asked: child_asked ?? undefined,
})

export const toRun = (row: Row): Numbered => ({
  n: row.n,
  header: JSON.parse(row.header) as RunHeader,
  state: JSON.parse(row.state) as RunState,
  signals: toSignals(row),
})
