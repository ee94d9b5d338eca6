/** The routines that show the queue, and that take runs out of it. A commit's id is that of its jobs. */
import { BAND } from '../../../scheduler/place.js'
import { ADD_JOB_MS } from '../../shared/limits.js'
import { SETTINGS, STEP } from './define.js'

export const queueHelpers = `
CREATE OR REPLACE FUNCTION count_live() RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT coalesce(sum(active + waiting), 0) FROM agents);
END $$;

-- A job for each agent, with the runs that still name it.
CREATE OR REPLACE FUNCTION jobs_named(job_id text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT jsonb_agg(jsonb_build_object('job', job_id, 'slot', agent_id, 'ids', ids)) FROM (
    SELECT agent_id, array_agg(id::text ORDER BY place) AS ids
    FROM (SELECT * FROM granted WHERE job = job_id OFFSET 0) named GROUP BY agent_id) jobs);
END $$;

-- Takes runs from wherever they are, and puts them in a job without a slot.
CREATE OR REPLACE FUNCTION without_slot(numbers bigint[], commit_id text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE told jsonb[];
BEGIN
  IF cardinality(numbers) = 0 THEN RETURN; END IF;
  DELETE FROM waiting WHERE n = ANY (numbers);
  DELETE FROM parked WHERE n = ANY (numbers);
  -- Their earlier jobs are looked at again, since nothing may need them now.
  WITH void AS (DELETE FROM granted WHERE n = ANY (numbers) RETURNING job, agent_id)
  INSERT INTO handoffs SELECT job, agent_id, now() FROM void ON CONFLICT DO NOTHING;
  INSERT INTO granted (n, id, agent_id, party, job)
  SELECT n, id, '', party, commit_id FROM live WHERE n = ANY (numbers) ORDER BY array_position(numbers, n);
  WITH lost AS (
    UPDATE live SET held = NULL, epoch = epoch + 1 WHERE n = ANY (numbers) AND held IS NOT NULL
    RETURNING id)
  SELECT ARRAY(SELECT jsonb_build_array('signal', id) FROM lost) INTO told;
  PERFORM tell(VARIADIC told);
END $$;

CREATE OR REPLACE FUNCTION view_queue(depth integer, agent_ids text[], caps jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE ${SETTINGS} AS $$
DECLARE agent agents; shown lanes[]; one jsonb; described jsonb[] := '{}';
BEGIN
  FOR agent IN SELECT * FROM agents
    WHERE active + waiting > 0 AND agent_id <> '' AND (agent_ids IS NULL OR agent_id = ANY (agent_ids))
  LOOP
    one := jsonb_build_object('agent_id', agent.agent_id, 'active', agent.active,
      'waiting', agent.waiting, 'served', agent.served_until > now(), 'lanes', '[]'::jsonb);
    IF agent.waiting > 0 THEN
      shown := first_lanes(agent.agent_id, (caps ->> agent.agent_id)::numeric, depth);
      one := one || jsonb_build_object(
        'ready_at', (SELECT ready_at FROM waiting
          WHERE agent_id = agent.agent_id AND ready_at IS NOT NULL ORDER BY ready_at LIMIT 1),
        'due_at', (SELECT due_at FROM waiting WHERE agent_id = agent.agent_id ORDER BY due_at LIMIT 1),
        'lanes', ARRAY(
          SELECT jsonb_build_object('party', party, 'child', child, 'running', running, 'runs', ARRAY(
            SELECT jsonb_build_object('id', id, 'rank', rank) FROM waiting
            WHERE agent_id = lane.agent_id AND party = lane.party AND child = lane.child AND ready_at IS NULL
            ORDER BY rank LIMIT ceil(depth::float8 / greatest(cardinality(shown), 1))))
          FROM unnest(shown) lane));
    END IF;
    described := described || one;
  END LOOP;
  RETURN to_jsonb(described);
END $$;`

export const queueChanges = {
  // Puts an agent's runs whose delay is over in their lanes.
  make_ready: `
DECLARE moved waiting[];
BEGIN
  moved := ARRAY(SELECT waiting FROM waiting
    WHERE agent_id = args ->> 'agent_id' AND ready_at <= (args -> 'now')::float8
    ORDER BY ready_at LIMIT ${STEP});
  DELETE FROM waiting WHERE n = ANY (ARRAY(SELECT n FROM unnest(moved)));
  INSERT INTO waiting SELECT n, rank, NULL, due_at, child, id, agent_id, party FROM unnest(moved);
  RETURN NULL;
END`,

  grant_slots: `
DECLARE asked jsonb; run waiting; given integer := 0;
BEGIN
  FOR place IN 0 .. jsonb_array_length(args) - 1 LOOP
    asked := args -> place;
    SELECT * INTO run FROM waiting WHERE n = (asked -> 'rank')::bigint % ${BAND};
    CONTINUE WHEN NOT FOUND OR run.ready_at IS NOT NULL OR run.rank <> (asked -> 'rank')::bigint
      OR run.id <> asked ->> 'id' OR run.agent_id <> asked ->> 'agent_id';
    CONTINUE WHEN asked ? 'guard' AND NOT guard_holds(asked -> 'guard', run);
    DELETE FROM waiting WHERE n = run.n;
    INSERT INTO granted (n, id, agent_id, party, job) VALUES (run.n, run.id, run.agent_id, run.party, commit_id);
    given := given + 1;
  END LOOP;
  RETURN to_jsonb(given);
END`,

  lease_due: `
BEGIN
  PERFORM without_slot(ARRAY(
    SELECT n FROM waiting WHERE agent_id = args ->> 'agent_id' AND due_at <= (args -> 'now')::float8
    ORDER BY due_at LIMIT ${STEP}), commit_id);
  RETURN NULL;
END`,

  // A gateway may have come up with the agent since the caller's view.
  lease_all: `
DECLARE agent text := args ->> 'agent_id';
BEGIN
  IF (SELECT served_until FROM agents WHERE agent_id = agent) > now() THEN RETURN NULL; END IF;
  PERFORM without_slot(
    ARRAY(SELECT n FROM waiting WHERE agent_id = agent ORDER BY due_at LIMIT ${STEP})
      || ARRAY(SELECT n FROM granted WHERE agent_id = agent LIMIT ${STEP}), commit_id);
  RETURN NULL;
END`,

  // Gives the time of the next one, if there is room for it.
  lease_parked: `
DECLARE room bigint := (args -> 'max_live')::bigint - count_live(); due bigint[];
BEGIN
  IF room <= 0 THEN RETURN NULL; END IF;
  due := ARRAY(SELECT n FROM parked WHERE look_at <= (args -> 'now')::float8
    ORDER BY look_at, n LIMIT least(room, (args -> 'limit')::bigint));
  PERFORM without_slot(due, commit_id);
  IF cardinality(due) = room THEN RETURN NULL; END IF;
  RETURN (SELECT to_jsonb(look_at) FROM parked ORDER BY look_at LIMIT 1);
END`,

  // Tells the other gateways that these agents' runs are being seen to.
  serve_agents: `
BEGIN
  INSERT INTO agents (agent_id, served_until)
  SELECT jsonb_array_elements_text(args -> 'agent_ids'), from_now(args -> 'ms')
  ON CONFLICT (agent_id) DO UPDATE SET served_until = greatest(agents.served_until, excluded.served_until);
  DELETE FROM agents WHERE active + waiting = 0 AND served_until < now();
  RETURN NULL;
END`,

  // Whoever named a job may have died before adding it. One that no run names comes with no ids.
  untaken_jobs: `
DECLARE late handoffs; named jsonb; jobs jsonb[] := '{}';
BEGIN
  FOR late IN SELECT * FROM handoffs WHERE named_at < from_now('-${ADD_JOB_MS}') LIMIT ${STEP} LOOP
    SELECT job INTO named FROM jsonb_array_elements(jobs_named(late.job)) job
    WHERE job ->> 'slot' = late.agent_id;
    IF FOUND THEN
      UPDATE handoffs SET named_at = now() WHERE job = late.job AND agent_id = late.agent_id;
    ELSE
      DELETE FROM handoffs WHERE job = late.job AND agent_id = late.agent_id;
    END IF;
    jobs := jobs || coalesce(named, jsonb_build_object('job', late.job, 'slot', late.agent_id, 'ids', '[]'::jsonb));
  END LOOP;
  RETURN to_jsonb(jobs);
END`,
}
