/** Turns a list's filter into SQL. It names the index, since the planner has no statistics. */
import { isEnding } from '../../../protocol/flow.js'
import type { Span } from '../blocks.js'
import type { RunFilter } from '../store.js'
import { ACTION, FAILED, FAILURE_CODE, parkedAs, UNSUCCESSFUL } from './expressions.js'
import type { Value } from './statements.js'

/** Users' strings are indexed as JSON, which keeps NUL and lone surrogates distinct. */
export const indexed = (text: string | undefined): string | null =>
  text === undefined ? null : JSON.stringify(text)

type Query = [clauses: string, values: Value[]]

/** What follows `FROM` in the queries that together find the newest runs of a span that fit. */
export function listings(filter: RunFilter, span: Span): Query[] {
  const queries = [listing(filter, span, false)]
  const mayBeParked = filter.status && !isEnding(filter.status) && !filter.failure_code
  if (mayBeParked) queries.push(listing(filter, span, true))
  return queries
}

function listing(filter: RunFilter, span: Span, parked: boolean): Query {
  const index = parked && parkedIndexFor(filter)
  const table = index ? 'parked' : 'runs'
  const prefix = filter.id_prefix
  const tests: [test: string, value: Value | Value[] | undefined][] = [
    ['n < ?', span.before],
    ['n >= ?', span.from],
    ['n IN (SELECT n FROM tracebacks WHERE id = ?)', filter.traceback_id],
    ['n IN (SELECT n FROM runs WHERE id >= ? AND id < ?)', prefix && [prefix, `${prefix}~`]],
    [`${FAILURE_CODE} = ?`, indexed(filter.failure_code)],
    ['parent_id = ?', filter.parent_id],
    ['conversation_id = ?', filter.conversation_id],
    ['created_at >= ?', filter.since],
    ['created_at < ?', filter.until],
    ['session_id = ?', indexed(filter.session_id)],
    [`${table}.visible_to = ?`, indexed(filter.visible_to)],
    [`${table}.status = ?`, parked && !index ? parkedAs(filter.status!) : filter.status],
    [`${table}.user = ?`, indexed(filter.user)],
    [`${table}.agent_id = ?`, filter.agent_id],
    [`${ACTION} = ?`, indexed(filter.action)],
  ]
  const given = tests.filter(([, value]) => value !== undefined && value !== null)
  const where = given.map(([test]) => test).join(' AND ')
  const from = index
    ? `parked INDEXED BY parked_by_${index} CROSS JOIN runs USING (n) WHERE`
    : `runs ${accessFor(filter)}`
  return [
    `${from} ${where} ORDER BY n DESC LIMIT ?`,
    [...given.flatMap(([, value]) => value!), filter.limit],
  ]
}

/** Unlike live runs, the parked runs of one status may be too many to read through. */
function parkedIndexFor(filter: RunFilter): string | undefined {
  const { traceback_id, id_prefix, parent_id, conversation_id, session_id } = filter
  if ((traceback_id ?? id_prefix ?? parent_id ?? conversation_id ?? session_id) !== undefined)
    return undefined
  return (['user', 'visible_to', 'agent_id'] as const).find((name) => filter[name] !== undefined)
}

/** The index that leaves the fewest rows to read. A partial one needs its condition repeated. */
function accessFor(filter: RunFilter): string {
  const has = (name: keyof RunFilter): boolean => filter[name] !== undefined
  const by = (name: string, condition?: string): string =>
    `INDEXED BY runs_by_${name} WHERE${condition ? ` ${condition} AND` : ''}`
  const unsuccessful = filter.status === 'failed' || filter.status === 'cancelled'

  // Leaves the planner only the primary key, and so the few rows that the id names.
  if (has('traceback_id') || has('id_prefix')) return 'NOT INDEXED WHERE'
  if (has('parent_id')) return by('parent')
  if (has('conversation_id')) return by(has('user') ? 'conversation_and_user' : 'conversation')
  if (has('session_id')) return by('session')
  if (has('failure_code')) {
    if (has('user')) return by('user_and_code', FAILED)
    return by(has('agent_id') ? 'agent_and_code' : 'code', FAILED)
  }
  if (unsuccessful && has('user')) return by('user_and_status', UNSUCCESSFUL)
  if (unsuccessful && has('agent_id')) return by('agent_and_status', UNSUCCESSFUL)
  if (unsuccessful && has('visible_to')) return by('scope_and_status', UNSUCCESSFUL)
  if (has('status') && filter.status !== 'completed') return by('status', "status != 'completed'")
  if (has('user')) return by(has('agent_id') ? 'user_and_agent' : 'user')
  if (has('visible_to')) return by(has('agent_id') ? 'scope_and_agent' : 'scope')
  return has('agent_id') ? by('agent') : 'NOT INDEXED WHERE'
}
