/** The PL/pgSQL of one kind of change. It is given `args` and `commit_id`. */
export type Routine = string

/**
 * For each function that is called from outside. A plan is kept for a session, while a table of the
 * queue may go from empty to large in seconds. So statements look up one table at a time, and the
 * planner is left no choice but its index.
 */
export const SETTINGS = `SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
  SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off`

/** The most rows that one change moves or removes. */
export const STEP = 500

/** The number of the run whose key is in `args`. */
export const RUN_IN_ARGS = `(SELECT n FROM runs
  WHERE id = args ->> 'id' AND created_at = (args -> 'created_at')::float8)`
