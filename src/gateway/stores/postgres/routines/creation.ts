/** The routine that stores new runs. Each is judged in turn, and then all are inserted together. */
import { GRACE_MS } from '../../../../protocol/limits.js'
import { BLOCK_RUNS } from '../../blocks.js'

/** Notes new runs in their blocks. `from` gives them as rows of `runs`. */
export const addToBlocks = (from: string): string => `
  INSERT INTO blocks SELECT n / ${BLOCK_RUNS}, min(created_at), max(created_at), agent_id, action
  FROM ${from} GROUP BY 1, 4, 5 ON CONFLICT (block, agent_id, action) DO UPDATE
  SET earliest = least(blocks.earliest, excluded.earliest), latest = greatest(blocks.latest, excluded.latest)`

/** Adds the slots that have been given so far. */
const GRANT = `
    IF cardinality(slots) > 0 THEN
      INSERT INTO granted (n, id, agent_id, party, job) SELECT n, id, agent_id, party, commit_id FROM unnest(slots);
      slots := '{}';
    END IF;`

export const creationChanges = {
  create_runs: `
DECLARE
  live_runs bigint := count_live();
  asked record; run runs; early text; deferred boolean; place waiting;
  ids text[] := '{}'; outcomes text[] := '{}'; told jsonb[] := '{}'; slots waiting[] := '{}';
  new_runs runs[] := '{}'; new_live live[] := '{}'; new_requests requests[] := '{}'; new_chunks chunks[] := '{}';
BEGIN
  FOR asked IN SELECT * FROM jsonb_to_recordset(args) AS (
    id text, created_at float8, user_id text, agent_id text, session_id text, parent_id text,
    visible_to text, party text, child boolean, header text, request text, state text, fresh boolean,
    max_live bigint, guard jsonb, parked boolean, base_rank bigint, due_at float8, queued_event text,
    queued_state text, turn jsonb, action text, conversation_id text)
  LOOP
    early := NULL;
    IF NOT asked.fresh THEN
      IF asked.id = ANY (ids) OR EXISTS (SELECT FROM runs WHERE id = asked.id) THEN
        outcomes := outcomes || 'exists'::text;
        CONTINUE;
      END IF;
    END IF;
    IF asked.turn IS NOT NULL AND NOT admits_turn(asked.turn) THEN
      outcomes := outcomes || 'moved'::text;
      CONTINUE;
    ELSIF NOT asked.parked AND live_runs >= asked.max_live THEN
      outcomes := outcomes || 'full'::text;
      CONTINUE;
    END IF;

    IF NOT asked.fresh THEN
      DELETE FROM early_cancels WHERE id = asked.id AND user_id = asked.user_id
      RETURNING CASE WHEN at > from_now('-${GRACE_MS}') THEN signal END INTO early;
    END IF;
    run.n := nextval('run_numbers');
    place := (run.n, asked.base_rank + run.n, NULL, asked.due_at, asked.child, asked.id, asked.agent_id, asked.party);
    deferred := asked.parked;
    IF asked.guard IS NOT NULL AND early IS NULL AND NOT deferred THEN${GRANT}
      deferred := NOT guard_holds(asked.guard, place);
    END IF;

    IF early IS NOT NULL THEN place.agent_id := ''; END IF;
    IF early IS NOT NULL OR NOT deferred THEN slots := slots || place;
    ELSIF asked.parked THEN INSERT INTO parked VALUES (run.n, asked.due_at);
    ELSE INSERT INTO waiting VALUES (place.*);
    END IF;
    IF early IS NOT NULL OR NOT asked.parked THEN live_runs := live_runs + 1; END IF;
    IF asked.turn IS NOT NULL THEN told := told || add_turn(asked.turn); END IF;
    IF deferred THEN
      new_chunks := new_chunks || (run.n, 1, asked.queued_event)::chunks;
      told := told || jsonb_build_array('events', asked.id, run.n, 1);
    END IF;

    run.id := asked.id; run.created_at := asked.created_at; run.header := asked.header;
    run.user_id := asked.user_id; run.agent_id := asked.agent_id; run.session_id := asked.session_id;
    run.parent_id := asked.parent_id; run.visible_to := asked.visible_to;
    run.action := asked.action; run.conversation_id := asked.conversation_id;
    run.status := 'queued'; run.cancel := early; run.open_turn := asked.turn IS NOT NULL;
    new_runs := new_runs || run;
    new_requests := new_requests || (run.n, asked.request)::requests;
    new_live := new_live || (run.n, 0, 0, NULL, asked.child, asked.id, asked.agent_id, asked.party,
      CASE WHEN deferred THEN asked.queued_state ELSE asked.state END)::live;
    ids := ids || asked.id;
    outcomes := outcomes || CASE WHEN deferred THEN 'deferred' ELSE 'accepted' END;
  END LOOP;
${GRANT}
  INSERT INTO runs SELECT * FROM unnest(new_runs);${addToBlocks('unnest(new_runs)')};
  INSERT INTO live SELECT * FROM unnest(new_live);
  INSERT INTO requests SELECT * FROM unnest(new_requests);
  IF cardinality(new_chunks) > 0 THEN INSERT INTO chunks SELECT * FROM unnest(new_chunks); END IF;
  PERFORM tell(VARIADIC told);
  RETURN to_jsonb(outcomes);
END`,
}
