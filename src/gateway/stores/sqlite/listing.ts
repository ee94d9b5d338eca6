/** Turns a list's filter into SQL. It names the index, since the planner has no statistics. */
import type { RunFilter } from '../store.js'
import { UNSUCCESSFUL } from './migrations.js'
import type { Value } from './statements.js'

/** Users' strings are indexed as JSON, which keeps NUL and lone surrogates distinct. */
export const indexed = (text: string | undefined): string | null =>
  text === undefined ? null : JSON.stringify(text)

/** What follows `FROM runs`, for the newest runs that fit the filter and precede `before`. */
export function listing(filter: RunFilter, before: number): [clauses: string, values: Value[]] {
  const tests: [test: string, value: Value | undefined][] = [
    ['n < ?', before],
    ['n IN (SELECT n FROM tracebacks WHERE id = ?)', filter.traceback_id],
    ['parent_id = ?', filter.parent_id],
    ['session_id = ?', indexed(filter.session_id)],
    ['visible_to = ?', indexed(filter.visible_to)],
    ['status = ?', filter.status],
    ['user = ?', indexed(filter.user)],
    ['agent_id = ?', filter.agent_id],
  ]
  const given = tests.filter(([, value]) => value !== undefined && value !== null)
  const where = given.map(([test]) => test).join(' AND ')
  return [
    `${accessFor(filter)} ${where} ORDER BY n DESC LIMIT ?`,
    [...given.map(([, value]) => value!), filter.limit],
  ]
}

/** The index that leaves the fewest rows to read. A partial one needs its condition repeated. */
function accessFor(filter: RunFilter): string {
  const has = (name: keyof RunFilter): boolean => filter[name] !== undefined
  const by = (name: string, condition?: string): string =>
    `INDEXED BY runs_by_${name} WHERE${condition ? ` ${condition} AND` : ''}`
  const unsuccessful = filter.status === 'failed' || filter.status === 'cancelled'

  // Leaves the planner only the primary key, and so the few rows that the id names.
  if (has('traceback_id')) return 'NOT INDEXED WHERE'
  if (has('parent_id')) return by('parent')
  if (has('session_id')) return by('session')
  if (unsuccessful && has('user')) return by('user_and_status', UNSUCCESSFUL)
  if (unsuccessful && has('agent_id')) return by('agent_and_status', UNSUCCESSFUL)
  if (unsuccessful && has('visible_to')) return by('scope_and_status', UNSUCCESSFUL)
  if (has('status') && filter.status !== 'completed') return by('status', "status != 'completed'")
  if (has('user')) return by(has('agent_id') ? 'user_and_agent' : 'user')
  if (has('visible_to')) return by(has('agent_id') ? 'scope_and_agent' : 'scope')
  return has('agent_id') ? by('agent') : 'NOT INDEXED WHERE'
}
