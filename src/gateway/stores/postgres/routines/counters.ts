/** The routines for the counters of the console's charts. */
import { COUNTERS_A_STEP } from '../../counter-store.js'

export const counterChanges = {
  add_counters: `
BEGIN
  INSERT INTO counters SELECT * FROM jsonb_populate_recordset(NULL::counters, args -> 'counters')
  ON CONFLICT (until, series, name) DO UPDATE SET count = counters.count + excluded.count;
  RETURN NULL;
END`,

  // Gives whether it removed any.
  sweep_counters: `
BEGIN
  DELETE FROM counters WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM counters WHERE until < (args -> 'time')::float8 LIMIT ${COUNTERS_A_STEP}));
  RETURN to_jsonb(FOUND);
END`,
}
