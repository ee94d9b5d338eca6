/** Turns a list's filter into SQL that only the right index can serve, whatever the statistics say. */
import { periodOf, type Span } from '../blocks.js'
import type { RunFilter } from '../store.js'
import { keyOf, optionalKeyOf } from './rows.js'

const COLUMNS = {
  parent_id: 'parent_id',
  conversation_id: 'conversation_id',
  session_id: 'session_id',
  user: 'user_id',
  visible_to: 'visible_to',
  agent_id: 'agent_id',
  status: 'status',
  action: 'action',
  failure_code: 'failure_code',
} as const
type Field = keyof typeof COLUMNS

/** The last field of the index that leaves the fewest rows to read. */
function indexedBy(filter: RunFilter): Field | undefined {
  const first = (...fields: Field[]) => fields.find((field) => filter[field] !== undefined)
  if (filter.traceback_id !== undefined) return undefined
  const byStatus = filter.status === 'completed' ? undefined : first('status')
  return (
    first('parent_id', 'conversation_id', 'session_id', 'failure_code') ??
    byStatus ??
    first('agent_id', 'user', 'visible_to')
  )
}

/** The query for the blocks that may have a run of the filter's period, agent and action. */
export function blocksFor(schema: string, filter: RunFilter): [text: string, values: unknown[]] {
  return [
    `SELECT coalesce(json_agg(block), '[]') AS blocks FROM ${schema}.blocks WHERE latest >= $1 AND earliest < $2
    AND agent_id = coalesce($3, agent_id) AND action = coalesce($4, action)`,
    [...periodOf(filter), optionalKeyOf(filter.agent_id), optionalKeyOf(filter.action)],
  ]
}

/**
 * What follows `FROM runs` in the query for the newest runs that fit and precede `before`. Given `from`
 * too, the span is short, and so any plan will do.
 */
export function listing(
  schema: string,
  filter: RunFilter,
  { from, before }: Span,
): [clauses: string, values: unknown[]] {
  const values: unknown[] = [before, filter.limit]
  const parameter = (name: string): string => `$${values.push(keyOf(name))}`
  const last = from === undefined ? indexedBy(filter) : undefined
  const tests = last ? [] : ['n < $1']
  if (from !== undefined) {
    const [since, until] = periodOf(filter).map((time) => `$${values.push(time)}`)
    tests.push(`n >= $${values.push(from)} AND created_at >= ${since} AND created_at < ${until}`)
  }
  for (const [field, column] of Object.entries(COLUMNS) as [Field, string][]) {
    if (filter[field] === undefined) continue
    const value = parameter(filter[field])
    // An equality would let the planner walk the primary key, in the hope of soon finding enough.
    tests.push(
      field === last
        ? `${column} >= ${value} AND (${column}, n) < (${value}, $1)`
        : `${column} = ${value}`,
    )
  }
  if (last === 'status') tests.push("status <> 'completed'")
  if (filter.traceback_id !== undefined) {
    tests.push(
      `n = ANY (ARRAY(SELECT n FROM ${schema}.tracebacks WHERE id = ${parameter(filter.traceback_id)}))`,
    )
  }
  if (filter.id_prefix !== undefined) {
    const ids = `id >= ${parameter(filter.id_prefix)} AND id < ${parameter(`${filter.id_prefix}~`)}`
    tests.push(`n = ANY (ARRAY(SELECT n FROM ${schema}.runs WHERE ${ids}))`)
  }
  const order = last ? `${COLUMNS[last]} DESC, n DESC` : 'n DESC'
  return [`WHERE ${tests.join(' AND ')} ORDER BY ${order} LIMIT $2`, values]
}
