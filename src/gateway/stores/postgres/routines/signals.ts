/** The routines that leave something for a run's holder. */
import { RUN_IN_ARGS } from './define.js'

/** Leaves the routine unless the run is there, and has not ended. */
const FIND = `
  SELECT * INTO run FROM live WHERE n = ${RUN_IN_ARGS};
  IF NOT FOUND THEN RETURN NULL; END IF;`

export const signalChanges = {
  // Gives the run's agent, if it had no holder.
  cancel_run: `
DECLARE run live;
BEGIN${FIND}
  UPDATE runs SET cancel = args ->> 'signal' WHERE n = run.n AND cancel IS NULL;
  PERFORM tell(jsonb_build_array('signal', run.id));
  IF run.held IS NOT NULL OR (SELECT agent_id FROM granted WHERE n = run.n) = '' THEN RETURN NULL; END IF;
  PERFORM without_slot(ARRAY[run.n], commit_id);
  RETURN to_jsonb(run.agent_id);
END`,

  // Gives the same. Whoever takes a job that is already named finds the nudge with the lease.
  nudge_run: `
DECLARE run live;
BEGIN${FIND}
  UPDATE runs SET nudges = coalesce(nudges, 0) + 1,
    child_asked = CASE WHEN (args -> 'child_asked')::boolean THEN coalesce(nudges, 0) + 1 ELSE child_asked END
  WHERE n = run.n;
  IF EXISTS (SELECT FROM granted WHERE n = run.n) THEN
    PERFORM tell(jsonb_build_array('signal', run.id));
    RETURN NULL;
  END IF;
  PERFORM without_slot(ARRAY[run.n], commit_id);
  RETURN to_jsonb(run.agent_id);
END`,

  answer_run: `
DECLARE run live;
BEGIN${FIND}
  INSERT INTO answers VALUES (run.n, (args -> 'seq')::integer, args ->> 'body')
  ON CONFLICT (n) DO UPDATE SET seq = excluded.seq, body = excluded.body WHERE answers.seq < excluded.seq;
  IF NOT FOUND THEN RETURN NULL; END IF;
  UPDATE runs SET answer = args ->> 'signal' WHERE n = run.n;
  PERFORM tell(jsonb_build_array('signal', run.id));
  RETURN 'true';
END`,

  cancel_early: `
BEGIN
  INSERT INTO early_cancels VALUES (args ->> 'id', args ->> 'user_id', args ->> 'signal', now())
  ON CONFLICT (id, user_id) DO UPDATE SET signal = excluded.signal, at = excluded.at;
  RETURN NULL;
END`,

  call_back: `
BEGIN
  INSERT INTO callbacks VALUES (tell(jsonb_build_array('callback', args -> 'id', args -> 'attempt')), args ->> 'body');
  RETURN NULL;
END`,
}
