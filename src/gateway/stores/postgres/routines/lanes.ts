/** The routines that keep the counts and the lanes, and that check a guard. They follow `scheduler/fairness.ts`. */
import { BAND } from '../../../scheduler/place.js'
import { SETTINGS } from './define.js'

const triggers = ['waiting', 'granted'].map(
  (table) => `
CREATE OR REPLACE TRIGGER added AFTER INSERT ON ${table}
  REFERENCING NEW TABLE AS changed EXECUTE FUNCTION recount();
CREATE OR REPLACE TRIGGER removed AFTER DELETE ON ${table}
  REFERENCING OLD TABLE AS changed EXECUTE FUNCTION recount();`,
)

export const laneHelpers = `
CREATE OR REPLACE FUNCTION running_of(agent text, whose text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT count(*) FROM granted WHERE agent_id = agent AND party = whose);
END $$;

CREATE OR REPLACE FUNCTION place_lanes(agent text, whose text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE kind boolean; head bigint;
BEGIN
  FOREACH kind IN ARRAY ARRAY[false, true] LOOP
    SELECT rank INTO head FROM waiting
    WHERE agent_id = agent AND party = whose AND child = kind AND ready_at IS NULL ORDER BY rank LIMIT 1;
    IF head IS NULL THEN
      DELETE FROM lanes WHERE party = whose AND (agent_id = agent AND child = kind) IS TRUE;
    ELSE
      INSERT INTO lanes VALUES (agent, whose, kind, head / ${BAND}, running_of(agent, whose), head)
      ON CONFLICT (party, agent_id, child) DO UPDATE
      SET band = excluded.band, running = excluded.running, rank = excluded.rank
      WHERE (lanes.running, lanes.rank) <> (excluded.running, excluded.rank);
    END IF;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION recount() RETURNS trigger LANGUAGE plpgsql ${SETTINGS} AS $$
DECLARE
  sign integer := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
  waits integer := (TG_TABLE_NAME = 'waiting')::integer;
  agent text; change integer; queued integer; whose text;
BEGIN
  FOR agent, change IN SELECT agent_id, sign * count(*) FROM changed GROUP BY agent_id LOOP
    INSERT INTO agents VALUES (agent, change * (1 - waits), change * waits) ON CONFLICT (agent_id)
    DO UPDATE SET active = agents.active + excluded.active, waiting = agents.waiting + excluded.waiting
    RETURNING waiting INTO queued;
    CONTINUE WHEN queued + waits = 0;
    FOR whose IN SELECT DISTINCT party FROM changed WHERE agent_id = agent LOOP
      PERFORM place_lanes(agent, whose);
    END LOOP;
  END LOOP;
  RETURN NULL;
END $$;
${triggers.join('')}

-- The first lanes that are not capped, in the fair order.
CREATE OR REPLACE FUNCTION first_lanes(agent text, cap numeric, most integer) RETURNS lanes[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT lanes FROM lanes WHERE agent_id = agent AND (cap IS NULL OR running < cap OR child OR band = 0)
    ORDER BY band, running, rank LIMIT most);
END $$;

CREATE OR REPLACE FUNCTION guard_holds(guard jsonb, run waiting) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  per_party numeric := guard ->> 'per_party';
  cap jsonb; rival jsonb; head lanes; own_running integer;
BEGIN
  FOR place IN 0 .. jsonb_array_length(guard -> 'caps') - 1 LOOP
    cap := guard -> 'caps' -> place;
    IF (cap -> 'max')::float8 < (
      SELECT coalesce(sum((SELECT active FROM agents WHERE agent_id = pair ->> 0) * (pair -> 1)::float8), 0)
      FROM jsonb_array_elements(cap -> 'weights') pair)
    THEN RETURN false; END IF;
  END LOOP;

  head := (first_lanes(run.agent_id, per_party, 1))[1];
  IF per_party IS NOT NULL OR head.rank <> run.rank THEN
    own_running := running_of(run.agent_id, run.party);
    IF own_running >= per_party AND NOT run.child AND run.rank >= ${BAND} THEN RETURN false; END IF;
    IF (head.band, head.running, head.rank) < (run.rank / ${BAND}, own_running, run.rank) THEN
      RETURN false;
    END IF;
  END IF;

  FOR place IN 0 .. jsonb_array_length(guard -> 'rivals') - 1 LOOP
    rival := guard -> 'rivals' -> place;
    head := (first_lanes(rival ->> 'agent_id', (rival ->> 'per_party')::numeric, 1))[1];
    IF head.rank < run.rank AND head.rank IS DISTINCT FROM (rival ->> 'passes')::bigint THEN
      RETURN false;
    END IF;
  END LOOP;
  RETURN true;
END $$;`
