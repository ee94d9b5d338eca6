/** Pieces of SQL that the indexes and the queries share. SQLite uses an index only where they match. */

export const UNSUCCESSFUL = "status IN ('failed', 'cancelled')"
/** A parked run's `status` column, which keeps it out of `LIVE` at no cost to other runs. */
export const parkedAs = (status: string): string => `parked:${status}`
/** What follows `FROM runs`, for those that have not ended and are not parked. */
export const LIVE =
  "INDEXED BY runs_by_status WHERE status != 'completed' AND status IN ('queued', 'running', 'input_required')"

/** A run's action, as JSON. */
export const ACTION = "header -> '$.action'"
/** The code of a run that is `FAILED`, as JSON. A state that is too deep for SQLite has none. */
export const FAILURE_CODE = "iif(json_valid(state), state -> '$.failure_code', NULL)"
export const FAILED = "status = 'failed'"
/** What follows an insert into `blocks`. */
export const WIDEN_BLOCK = `ON CONFLICT DO UPDATE
  SET earliest = min(earliest, excluded.earliest), latest = max(latest, excluded.latest)`
