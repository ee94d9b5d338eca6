/** The routines that erase. Each does a step that is too small to hold up other commits. */
import { BLOCK_RUNS } from '../../blocks.js'
import { STEP } from './define.js'
import { eraseHolder } from './files.js'

/** How many runs one step erases. */
export const RUNS_A_STEP = 100

/** Removes some rows of erased things, and leaves the routine if there may be more. */
const removeSome = (table: string, column: string): string => `
  DELETE FROM ${table} WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM ${table} WHERE ${column} = ANY (numbers) LIMIT ${STEP}));
  GET DIAGNOSTICS removed = ROW_COUNT;
  IF removed = ${STEP} THEN RETURN 'true'; END IF;`

export const erasureChanges = {
  // Erases the runs with these `keys`, or some that ended `before` a time. Counts them.
  erase_runs: `
DECLARE numbers bigint[];
BEGIN
  IF args ? 'keys' THEN
    numbers := ARRAY(SELECT n FROM jsonb_array_elements(args -> 'keys') asked, LATERAL (
      SELECT n, created_at, ended_at FROM runs WHERE id = asked ->> 'id' OFFSET 0) run
      WHERE created_at = (asked -> 'created_at')::float8 AND ended_at IS NOT NULL);
  ELSE
    numbers := ARRAY(SELECT n FROM runs WHERE ended_at < (args -> 'before')::float8 AND NOT open_turn
      ORDER BY ended_at LIMIT ${RUNS_A_STEP});
  END IF;
  WITH erased AS (DELETE FROM runs WHERE n = ANY (numbers) RETURNING id, created_at)${eraseHolder("created_at::bigint || ':' || id", 'erased,')}
  DELETE FROM blocks
  WHERE block < coalesce((SELECT min(n) FROM runs) / ${BLOCK_RUNS}, ${Number.MAX_SAFE_INTEGER});
  DELETE FROM requests WHERE n = ANY (numbers);
  DELETE FROM answers WHERE n = ANY (numbers);
  DELETE FROM tracebacks WHERE n = ANY (numbers);
  INSERT INTO erased_runs SELECT unnest(numbers) ON CONFLICT DO NOTHING;
  RETURN to_jsonb(cardinality(numbers));
END`,

  // Gives whether more may be left.
  remove_erased: `
DECLARE numbers bigint[]; removed integer;
BEGIN
  numbers := ARRAY(SELECT n FROM erased_runs ORDER BY n LIMIT ${RUNS_A_STEP});${removeSome('chunks', 'n')}${removeSome('steps', 'n')}
  DELETE FROM erased_runs WHERE n = ANY (numbers);
  numbers := ARRAY(SELECT c FROM erased_conversations ORDER BY c LIMIT ${RUNS_A_STEP});${removeSome('turns', 'c')}
  DELETE FROM erased_conversations WHERE c = ANY (numbers);
  RETURN to_jsonb(release_files() OR EXISTS (SELECT FROM erased_runs) OR EXISTS (SELECT FROM erased_conversations));
END`,

  // Gives the same.
  anonymize_usage: `
DECLARE changed integer;
BEGIN
  UPDATE usage_records SET user_id = NULL, owner = NULL WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM usage_records WHERE user_id = args ->> 'user_id' LIMIT ${STEP}));
  GET DIAGNOSTICS changed = ROW_COUNT;
  RETURN to_jsonb(changed = ${STEP});
END`,
}
