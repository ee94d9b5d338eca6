CREATE DOMAIN paperclip.key AS text COLLATE pg_catalog."C";
CREATE DOMAIN paperclip.moment AS double precision;
CREATE FUNCTION paperclip.add_counters(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  INSERT INTO counters SELECT * FROM jsonb_populate_recordset(NULL::counters, args -> 'counters')
  ON CONFLICT (until, series, name) DO UPDATE SET count = counters.count + excluded.count;
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.add_turn(args jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$
DECLARE turn turns := jsonb_populate_record(NULL::turns, args -> 'turn');
BEGIN
  INSERT INTO conversations (created_at, updated_at, turns, open_turns, user_id, conversation_id, owner, title)
  VALUES ((args -> 'created_at')::float8, (args -> 'updated_at')::float8, turn.n, 1,
    args ->> 'user_id', args ->> 'conversation_id', args ->> 'owner', args ->> 'title')
  ON CONFLICT (conversation_id, user_id) DO UPDATE
  SET updated_at = excluded.updated_at, turns = excluded.turns, open_turns = conversations.open_turns + 1
  RETURNING c INTO turn.c;
  INSERT INTO turns VALUES (turn.*);
  RETURN jsonb_build_array('conversation', args -> 'listeners', args -> 'conversation_id');
END $$;
CREATE FUNCTION paperclip.admits_turn(args jsonb) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE stored conversations := conversation_in(args); number integer := args -> 'turn' -> 'n';
BEGIN
  IF stored.c IS NULL THEN RETURN number = 1; END IF;
  RETURN stored.created_at = (args -> 'created_at')::float8 AND stored.turns = number - 1;
END $$;
CREATE FUNCTION paperclip.announce_gateway(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  INSERT INTO gateways VALUES (args ->> 'id', from_now(args -> 'ms'))
  ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until;
  DELETE FROM gateways WHERE alive_until <= now();
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.anonymize_usage(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE changed integer;
BEGIN
  UPDATE usage_records SET user_id = NULL, owner = NULL WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM usage_records WHERE user_id = args ->> 'user_id' LIMIT 500));
  GET DIAGNOSTICS changed = ROW_COUNT;
  RETURN to_jsonb(changed = 500);
END
$$;
CREATE FUNCTION paperclip.answer_run(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE run live;
BEGIN
  SELECT * INTO run FROM live WHERE n = (SELECT n FROM runs
  WHERE id = args ->> 'id' AND created_at = (args -> 'created_at')::float8);
  IF NOT FOUND THEN RETURN NULL; END IF;
  INSERT INTO answers VALUES (run.n, (args -> 'seq')::integer, args ->> 'body')
  ON CONFLICT (n) DO UPDATE SET seq = excluded.seq, body = excluded.body WHERE answers.seq < excluded.seq;
  IF NOT FOUND THEN RETURN NULL; END IF;
  UPDATE runs SET answer = args ->> 'signal' WHERE n = run.n;
  PERFORM tell(jsonb_build_array('signal', run.id));
  RETURN 'true';
END
$$;
CREATE FUNCTION paperclip.call_back(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  INSERT INTO callbacks VALUES (tell(jsonb_build_array('callback', args -> 'id', args -> 'attempt')), args ->> 'body');
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.cancel_early(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  INSERT INTO early_cancels VALUES (args ->> 'id', args ->> 'user_id', args ->> 'signal', now())
  ON CONFLICT (id, user_id) DO UPDATE SET signal = excluded.signal, at = excluded.at;
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.cancel_run(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE run live;
BEGIN
  SELECT * INTO run FROM live WHERE n = (SELECT n FROM runs
  WHERE id = args ->> 'id' AND created_at = (args -> 'created_at')::float8);
  IF NOT FOUND THEN RETURN NULL; END IF;
  UPDATE runs SET cancel = args ->> 'signal' WHERE n = run.n AND cancel IS NULL;
  PERFORM tell(jsonb_build_array('signal', run.id));
  IF run.held IS NOT NULL OR (SELECT agent_id FROM granted WHERE n = run.n) = '' THEN RETURN NULL; END IF;
  PERFORM without_slot(ARRAY[run.n], commit_id);
  RETURN to_jsonb(run.agent_id);
END
$$;
CREATE FUNCTION paperclip.claim_messages(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  UPDATE outbox SET claimed_until = from_now(args -> 'ms')
  WHERE name = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'names')));
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.commit_changes(known_format integer, commit_id text, changes jsonb) RETURNS jsonb
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE
  earlier_news bigint := lock_store(known_format);
  change jsonb;
  result jsonb;
  results jsonb[] := '{}';
  told jsonb;
  jobs jsonb;
BEGIN
  FOR place IN 0 .. jsonb_array_length(changes) - 1 LOOP
    change := changes -> place;
    CASE change ->> 0
      WHEN 'create_runs' THEN result := create_runs(change -> 1, commit_id);
      WHEN 'make_ready' THEN result := make_ready(change -> 1, commit_id);
      WHEN 'grant_slots' THEN result := grant_slots(change -> 1, commit_id);
      WHEN 'lease_due' THEN result := lease_due(change -> 1, commit_id);
      WHEN 'lease_all' THEN result := lease_all(change -> 1, commit_id);
      WHEN 'lease_parked' THEN result := lease_parked(change -> 1, commit_id);
      WHEN 'serve_agents' THEN result := serve_agents(change -> 1, commit_id);
      WHEN 'untaken_jobs' THEN result := untaken_jobs(change -> 1, commit_id);
      WHEN 'lease_runs' THEN result := lease_runs(change -> 1, commit_id);
      WHEN 'write_runs' THEN result := write_runs(change -> 1, commit_id);
      WHEN 'cancel_run' THEN result := cancel_run(change -> 1, commit_id);
      WHEN 'nudge_run' THEN result := nudge_run(change -> 1, commit_id);
      WHEN 'answer_run' THEN result := answer_run(change -> 1, commit_id);
      WHEN 'cancel_early' THEN result := cancel_early(change -> 1, commit_id);
      WHEN 'call_back' THEN result := call_back(change -> 1, commit_id);
      WHEN 'replace_turn' THEN result := replace_turn(change -> 1, commit_id);
      WHEN 'erase_conversation' THEN result := erase_conversation(change -> 1, commit_id);
      WHEN 'reserve_file' THEN result := reserve_file(change -> 1, commit_id);
      WHEN 'renew_file' THEN result := renew_file(change -> 1, commit_id);
      WHEN 'complete_file' THEN result := complete_file(change -> 1, commit_id);
      WHEN 'name_files' THEN result := name_files(change -> 1, commit_id);
      WHEN 'unname_file' THEN result := unname_file(change -> 1, commit_id);
      WHEN 'postpone_file' THEN result := postpone_file(change -> 1, commit_id);
      WHEN 'mark_file' THEN result := mark_file(change -> 1, commit_id);
      WHEN 'remove_file' THEN result := remove_file(change -> 1, commit_id);
      WHEN 'add_counters' THEN result := add_counters(change -> 1, commit_id);
      WHEN 'sweep_counters' THEN result := sweep_counters(change -> 1, commit_id);
      WHEN 'erase_runs' THEN result := erase_runs(change -> 1, commit_id);
      WHEN 'remove_erased' THEN result := remove_erased(change -> 1, commit_id);
      WHEN 'anonymize_usage' THEN result := anonymize_usage(change -> 1, commit_id);
      WHEN 'announce_gateway' THEN result := announce_gateway(change -> 1, commit_id);
      WHEN 'forget_old' THEN result := forget_old(change -> 1, commit_id);
      WHEN 'take_messages' THEN result := take_messages(change -> 1, commit_id);
      WHEN 'claim_messages' THEN result := claim_messages(change -> 1, commit_id);
      WHEN 'remove_message' THEN result := remove_message(change -> 1, commit_id);
      WHEN 'set_value' THEN result := set_value(change -> 1, commit_id);
      WHEN 'delete_value' THEN result := delete_value(change -> 1, commit_id);
      WHEN 'take_webhooks' THEN result := take_webhooks(change -> 1, commit_id);
      WHEN 'renew_webhooks' THEN result := renew_webhooks(change -> 1, commit_id);
      WHEN 'settle_webhooks' THEN result := settle_webhooks(change -> 1, commit_id);
      WHEN 'expire_webhooks' THEN result := expire_webhooks(change -> 1, commit_id);
      WHEN 'erase_webhook_responses' THEN result := erase_webhook_responses(change -> 1, commit_id);
      WHEN 'erase_user_webhooks' THEN result := erase_user_webhooks(change -> 1, commit_id);
    END CASE;
    results := array_append(results, result);
  END LOOP;

  jobs := jobs_named(commit_id);
  IF jobs IS NOT NULL THEN
    INSERT INTO handoffs SELECT commit_id, job ->> 'slot', now() FROM jsonb_array_elements(jobs) job
    ON CONFLICT DO NOTHING;
  END IF;
  SELECT jsonb_agg(jsonb_build_object('seq', seq, 'items', items) ORDER BY seq) INTO told
  FROM news WHERE seq > earlier_news;
  IF told IS NOT NULL THEN PERFORM pg_notify(current_schema(), ''); END IF;
  RETURN jsonb_build_object('results', results, 'jobs', jobs, 'news', told);
END $$;
CREATE FUNCTION paperclip.complete_file(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE stored files; size bigint := args -> 'size';
BEGIN
  SELECT * INTO stored FROM files WHERE id = args ->> 'id';
  IF NOT FOUND OR stored.status <> 'uploading' OR stored.bytes < size THEN RETURN 'false'; END IF;
  PERFORM count_bytes(stored.user_id, size - stored.bytes, 'Infinity');
  UPDATE files SET status = 'stored', bytes = size, look_at = (args -> 'look_at')::float8, version = version + 1,
    reference = args ->> 'reference' WHERE id = stored.id;
  RETURN 'true';
END
$$;
CREATE TABLE paperclip.conversations (
    c bigint NOT NULL,
    created_at paperclip.moment NOT NULL,
    updated_at paperclip.moment NOT NULL,
    ended_at paperclip.moment DEFAULT 0 NOT NULL,
    turns integer NOT NULL,
    open_turns integer NOT NULL,
    user_id paperclip.key NOT NULL,
    conversation_id paperclip.key NOT NULL,
    owner text NOT NULL,
    title text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
CREATE FUNCTION paperclip.conversation_in(args jsonb) RETURNS paperclip.conversations
    LANGUAGE plpgsql
    AS $$
DECLARE stored conversations;
BEGIN
  SELECT * INTO stored FROM conversations
    WHERE (conversation_id, user_id) >= (args ->> 'conversation_id', args ->> 'user_id')
    ORDER BY conversation_id, user_id LIMIT 1;
  IF (stored.conversation_id, stored.user_id) <> (args ->> 'conversation_id', args ->> 'user_id') THEN
    stored := NULL;
  END IF;
  RETURN stored;
END $$;
CREATE FUNCTION paperclip.count_bytes(whose text, more bigint, quota double precision) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE total bigint := more + coalesce((SELECT bytes FROM file_totals WHERE user_id = whose), 0);
BEGIN
  IF more >= 0 AND total > quota THEN RETURN false; END IF;
  IF more = 0 THEN RETURN true; END IF;
  IF total <= 0 THEN DELETE FROM file_totals WHERE user_id = whose;
  ELSE INSERT INTO file_totals VALUES (whose, total) ON CONFLICT (user_id) DO UPDATE SET bytes = total;
  END IF;
  RETURN true;
END $$;
CREATE FUNCTION paperclip.count_live() RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT coalesce(sum(active + waiting), 0) FROM agents);
END $$;
CREATE FUNCTION paperclip.create_runs(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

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
      RETURNING CASE WHEN at > from_now('-60000') THEN signal END INTO early;
    END IF;
    run.n := nextval('run_numbers');
    place := (run.n, asked.base_rank + run.n, NULL, asked.due_at, asked.child, asked.id, asked.agent_id, asked.party);
    deferred := asked.parked;
    IF asked.guard IS NOT NULL AND early IS NULL AND NOT deferred THEN
    IF cardinality(slots) > 0 THEN
      INSERT INTO granted (n, id, agent_id, party, job) SELECT n, id, agent_id, party, commit_id FROM unnest(slots);
      slots := '{}';
    END IF;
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

    IF cardinality(slots) > 0 THEN
      INSERT INTO granted (n, id, agent_id, party, job) SELECT n, id, agent_id, party, commit_id FROM unnest(slots);
      slots := '{}';
    END IF;
  INSERT INTO runs SELECT * FROM unnest(new_runs);
  INSERT INTO blocks SELECT n / 256, min(created_at), max(created_at), agent_id, action
  FROM unnest(new_runs) GROUP BY 1, 4, 5 ON CONFLICT (block, agent_id, action) DO UPDATE
  SET earliest = least(blocks.earliest, excluded.earliest), latest = greatest(blocks.latest, excluded.latest);
  INSERT INTO live SELECT * FROM unnest(new_live);
  INSERT INTO requests SELECT * FROM unnest(new_requests);
  IF cardinality(new_chunks) > 0 THEN INSERT INTO chunks SELECT * FROM unnest(new_chunks); END IF;
  PERFORM tell(VARIADIC told);
  RETURN to_jsonb(outcomes);
END
$$;
CREATE FUNCTION paperclip.delete_value(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  DELETE FROM named_values WHERE name = args ->> 'name';
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.erase_conversation(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE stored conversations := conversation_in(args);
BEGIN
  IF stored.c IS NULL THEN RETURN 'true'; END IF;
  IF stored.created_at <> (args -> 'created_at')::float8 OR stored.turns <> (args -> 'turns')::integer THEN
    RETURN 'false';
  END IF;
  PERFORM return_to_sweep(turns) FROM turns WHERE c = stored.c AND open;
  DELETE FROM conversations WHERE c = stored.c;
  INSERT INTO erased_conversations VALUES (stored.c);
  INSERT INTO erased_holders SELECT holder FROM  LATERAL (
    SELECT holder FROM file_names WHERE holder = stored.created_at::bigint || ':"' || stored.user_id || '":' || stored.conversation_id ORDER BY holder, file_id LIMIT 1) named
  ON CONFLICT DO NOTHING;
  PERFORM tell(jsonb_build_array('conversation', args -> 'listeners', args -> 'conversation_id'));
  RETURN 'true';
END
$$;
CREATE FUNCTION paperclip.erase_runs(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE numbers bigint[];
BEGIN
  IF args ? 'keys' THEN
    numbers := ARRAY(SELECT n FROM jsonb_array_elements(args -> 'keys') asked, LATERAL (
      SELECT n, created_at, ended_at FROM runs WHERE id = asked ->> 'id' OFFSET 0) run
      WHERE created_at = (asked -> 'created_at')::float8 AND ended_at IS NOT NULL);
  ELSE
    numbers := ARRAY(SELECT n FROM runs WHERE ended_at < (args -> 'before')::float8 AND NOT open_turn
      ORDER BY ended_at LIMIT 100);
  END IF;
  WITH erased AS (DELETE FROM runs WHERE n = ANY (numbers) RETURNING id, created_at)
  INSERT INTO erased_holders SELECT holder FROM erased, LATERAL (
    SELECT holder FROM file_names WHERE holder = created_at::bigint || ':' || id ORDER BY holder, file_id LIMIT 1) named
  ON CONFLICT DO NOTHING;
  DELETE FROM blocks
  WHERE block < coalesce((SELECT min(n) FROM runs) / 256, 9007199254740991);
  DELETE FROM requests WHERE n = ANY (numbers);
  DELETE FROM answers WHERE n = ANY (numbers);
  DELETE FROM tracebacks WHERE n = ANY (numbers);
  INSERT INTO erased_runs SELECT unnest(numbers) ON CONFLICT DO NOTHING;
  RETURN to_jsonb(cardinality(numbers));
END
$$;
CREATE FUNCTION paperclip.erase_user_webhooks(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  DELETE FROM webhooks WHERE name = ANY (ARRAY(
    SELECT name FROM webhooks WHERE user_id = args ->> 'user' ORDER BY run LIMIT 200));
  RETURN to_jsonb(FOUND);
END
$$;
CREATE FUNCTION paperclip.erase_webhook_responses(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  UPDATE webhooks SET response = NULL
  WHERE user_id = args ->> 'user' AND run = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'runs')));
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.expire_webhooks(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE names text[] := ARRAY(SELECT name::text FROM webhooks
  WHERE until < (args -> 'now')::float8 ORDER BY until LIMIT 200);
BEGIN
  DELETE FROM webhooks WHERE name = ANY (names COLLATE "C");
  RETURN to_jsonb(names);
END
$$;
CREATE TABLE paperclip.lanes (
    agent_id paperclip.key NOT NULL,
    party paperclip.key NOT NULL,
    child boolean NOT NULL,
    band integer NOT NULL,
    running integer NOT NULL,
    rank bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE FUNCTION paperclip.first_lanes(agent text, cap numeric, most integer) RETURNS paperclip.lanes[]
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN ARRAY(
    SELECT lanes FROM lanes WHERE agent_id = agent AND (cap IS NULL OR running < cap OR child OR band = 0)
    ORDER BY band, running, rank LIMIT most);
END $$;
CREATE FUNCTION paperclip.forget_old(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE stale bigint;
BEGIN
  SELECT max(seq) INTO stale FROM (SELECT seq, at FROM news ORDER BY seq LIMIT 2000) oldest
  WHERE at < from_now('-30000');
  DELETE FROM news WHERE seq <= stale;
  DELETE FROM callbacks WHERE seq <= stale;
  DELETE FROM early_cancels WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM early_cancels WHERE at < from_now('-60000') LIMIT 500));
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.from_now(ms jsonb) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    AS $$ SELECT now() + ms::float8 * interval '1 ms' $$;
CREATE FUNCTION paperclip.grant_slots(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE asked jsonb; run waiting; given integer := 0;
BEGIN
  FOR place IN 0 .. jsonb_array_length(args) - 1 LOOP
    asked := args -> place;
    SELECT * INTO run FROM waiting WHERE n = (asked -> 'rank')::bigint % 1099511627776;
    CONTINUE WHEN NOT FOUND OR run.ready_at IS NOT NULL OR run.rank <> (asked -> 'rank')::bigint
      OR run.id <> asked ->> 'id' OR run.agent_id <> asked ->> 'agent_id';
    CONTINUE WHEN asked ? 'guard' AND NOT guard_holds(asked -> 'guard', run);
    DELETE FROM waiting WHERE n = run.n;
    INSERT INTO granted (n, id, agent_id, party, job) VALUES (run.n, run.id, run.agent_id, run.party, commit_id);
    given := given + 1;
  END LOOP;
  RETURN to_jsonb(given);
END
$$;
CREATE TABLE paperclip.waiting (
    n bigint NOT NULL,
    rank bigint NOT NULL,
    ready_at paperclip.moment,
    due_at paperclip.moment NOT NULL,
    child boolean NOT NULL,
    id paperclip.key NOT NULL,
    agent_id paperclip.key NOT NULL,
    party paperclip.key NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE FUNCTION paperclip.guard_holds(guard jsonb, run paperclip.waiting) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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
    IF own_running >= per_party AND NOT run.child AND run.rank >= 1099511627776 THEN RETURN false; END IF;
    IF (head.band, head.running, head.rank) < (run.rank / 1099511627776, own_running, run.rank) THEN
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
END $$;
CREATE FUNCTION paperclip.jobs_named(job_id text) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT jsonb_agg(jsonb_build_object('job', job_id, 'slot', agent_id, 'ids', ids)) FROM (
    SELECT agent_id, array_agg(id::text ORDER BY place) AS ids
    FROM (SELECT * FROM granted WHERE job = job_id OFFSET 0) named GROUP BY agent_id) jobs);
END $$;
CREATE FUNCTION paperclip.lease_all(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE agent text := args ->> 'agent_id';
BEGIN
  IF (SELECT served_until FROM agents WHERE agent_id = agent) > now() THEN RETURN NULL; END IF;
  PERFORM without_slot(
    ARRAY(SELECT n FROM waiting WHERE agent_id = agent ORDER BY due_at LIMIT 500)
      || ARRAY(SELECT n FROM granted WHERE agent_id = agent LIMIT 500), commit_id);
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.lease_due(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  PERFORM without_slot(ARRAY(
    SELECT n FROM waiting WHERE agent_id = args ->> 'agent_id' AND due_at <= (args -> 'now')::float8
    ORDER BY due_at LIMIT 500), commit_id);
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.lease_parked(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE room bigint := (args -> 'max_live')::bigint - count_live(); due bigint[];
BEGIN
  IF room <= 0 THEN RETURN NULL; END IF;
  due := ARRAY(SELECT n FROM parked WHERE look_at <= (args -> 'now')::float8
    ORDER BY look_at, n LIMIT least(room, (args -> 'limit')::bigint));
  PERFORM without_slot(due, commit_id);
  IF cardinality(due) = room THEN RETURN NULL; END IF;
  RETURN (SELECT to_jsonb(look_at) FROM parked ORDER BY look_at LIMIT 1);
END
$$;
CREATE FUNCTION paperclip.lease_runs(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE
  asked record; stored record; own boolean; handed text;
  replies jsonb[] := '{}'; told jsonb[] := '{}';
BEGIN
  FOR asked IN SELECT * FROM jsonb_to_recordset(args) AS (id text, job text, count integer, own_epoch integer) LOOP
    SELECT n, header, cancel, answer, nudges, child_asked, live.state, epoch, held, job, granted.agent_id,
      (SELECT body FROM requests WHERE n = runs.n AND octet_length(body) <= 8192) AS request
    INTO stored FROM runs JOIN live USING (n) JOIN granted USING (n)
    WHERE n = (SELECT n FROM runs WHERE id = asked.id);
    IF NOT FOUND OR stored.job <> asked.job OR asked.count < stored.held THEN
      replies := replies || '"void"'::jsonb;
      CONTINUE;
    END IF;

    IF handed IS DISTINCT FROM stored.job || stored.agent_id THEN
      DELETE FROM handoffs WHERE job = stored.job AND agent_id = stored.agent_id;
      handed := stored.job || stored.agent_id;
    END IF;
    own := stored.held IS NOT NULL AND stored.epoch = asked.own_epoch;
    UPDATE live SET held = asked.count, epoch = epoch + (NOT own)::integer WHERE n = stored.n;
    IF own THEN
      replies := replies || '"yours"'::jsonb;
      CONTINUE;
    END IF;
    IF stored.held IS NOT NULL THEN told := told || jsonb_build_array('signal', asked.id); END IF;
    stored.epoch := stored.epoch + 1;
    IF stored.agent_id = '' THEN stored.request := NULL; END IF;
    replies := replies || to_jsonb(stored);
  END LOOP;
  PERFORM tell(VARIADIC told);
  RETURN to_jsonb(replies);
END
$$;
CREATE FUNCTION paperclip.lock_store(known_format integer) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE stored store;
BEGIN
  SELECT * INTO STRICT stored FROM store FOR UPDATE;
  IF stored.format <> known_format THEN
    RAISE object_not_in_prerequisite_state
    USING MESSAGE = format('it now holds format %s. Restart this gateway', stored.format);
  END IF;
  RETURN stored.news;
END $$;
CREATE FUNCTION paperclip.make_ready(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE moved waiting[];
BEGIN
  moved := ARRAY(SELECT waiting FROM waiting
    WHERE agent_id = args ->> 'agent_id' AND ready_at <= (args -> 'now')::float8
    ORDER BY ready_at LIMIT 500);
  DELETE FROM waiting WHERE n = ANY (ARRAY(SELECT n FROM unnest(moved)));
  INSERT INTO waiting SELECT n, rank, NULL, due_at, child, id, agent_id, party FROM unnest(moved);
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.mark_file(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE stored files;
BEGIN
  SELECT * INTO stored FROM files WHERE id = args ->> 'id';
  IF NOT FOUND OR stored.version <> (args -> 'version')::bigint THEN RETURN 'false'; END IF;
  PERFORM count_bytes(stored.user_id, -stored.bytes, 'Infinity');
  UPDATE files SET status = 'deleting', bytes = 0, look_at = (args -> 'look_at')::float8, version = version + 1, reference = NULL
  WHERE id = stored.id;
  RETURN 'true';
END
$$;
CREATE FUNCTION paperclip.name_files(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE ids text[] := ARRAY(SELECT jsonb_array_elements_text(args -> 'ids')); missing jsonb;
BEGIN
  SELECT jsonb_agg(place - 1) INTO missing FROM unnest(ids) WITH ORDINALITY asked (one, place)
  WHERE (SELECT status FROM files WHERE id = one) IS DISTINCT FROM 'stored';
  IF missing IS NOT NULL THEN RETURN missing; END IF;
  WITH named AS (UPDATE files SET version = version + 1 WHERE id = ANY (ids) RETURNING id)
  INSERT INTO file_names SELECT args ->> 'holder', id, (args -> 'named_at')::float8, args ->> 'whole' FROM named
  ON CONFLICT (holder, file_id) DO UPDATE SET named_at = excluded.named_at;
  RETURN '[]';
END
$$;
CREATE FUNCTION paperclip.nudge_run(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE run live;
BEGIN
  SELECT * INTO run FROM live WHERE n = (SELECT n FROM runs
  WHERE id = args ->> 'id' AND created_at = (args -> 'created_at')::float8);
  IF NOT FOUND THEN RETURN NULL; END IF;
  UPDATE runs SET nudges = coalesce(nudges, 0) + 1,
    child_asked = CASE WHEN (args -> 'child_asked')::boolean THEN coalesce(nudges, 0) + 1 ELSE child_asked END
  WHERE n = run.n;
  IF EXISTS (SELECT FROM granted WHERE n = run.n) THEN
    PERFORM tell(jsonb_build_array('signal', run.id));
    RETURN NULL;
  END IF;
  PERFORM without_slot(ARRAY[run.n], commit_id);
  RETURN to_jsonb(run.agent_id);
END
$$;
CREATE FUNCTION paperclip.place_lanes(agent text, whose text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE kind boolean; head bigint;
BEGIN
  FOREACH kind IN ARRAY ARRAY[false, true] LOOP
    SELECT rank INTO head FROM waiting
    WHERE agent_id = agent AND party = whose AND child = kind AND ready_at IS NULL ORDER BY rank LIMIT 1;
    IF head IS NULL THEN
      DELETE FROM lanes WHERE party = whose AND (agent_id = agent AND child = kind) IS TRUE;
    ELSE
      INSERT INTO lanes VALUES (agent, whose, kind, head / 1099511627776, running_of(agent, whose), head)
      ON CONFLICT (party, agent_id, child) DO UPDATE
      SET band = excluded.band, running = excluded.running, rank = excluded.rank
      WHERE (lanes.running, lanes.rank) <> (excluded.running, excluded.rank);
    END IF;
  END LOOP;
END $$;
CREATE FUNCTION paperclip.postpone_file(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  UPDATE files SET look_at = (args -> 'look_at')::float8 WHERE id = args ->> 'id' AND version = (args -> 'version')::bigint;
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.probe_store(known_format integer, was_full boolean) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
DECLARE latest bigint := lock_store(known_format);
BEGIN
  UPDATE store SET news = latest;
  IF was_full THEN
    INSERT INTO filler SELECT repeat('x', 1000) FROM generate_series(1, 1000);
    DELETE FROM filler;
  END IF;
  RETURN latest;
END $$;
CREATE FUNCTION paperclip.recount() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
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
CREATE FUNCTION paperclip.release_files() RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE gone text; ids text[]; room integer := 200;
BEGIN
  FOR gone IN SELECT holder FROM erased_holders ORDER BY holder LIMIT 200 LOOP
    WITH removed AS (
      DELETE FROM file_names WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM file_names WHERE holder = gone ORDER BY holder, file_id LIMIT room))
      RETURNING file_id)
    SELECT coalesce(array_agg(file_id::text), '{}') INTO ids FROM removed;
    UPDATE files SET look_at = 0, version = version + 1 WHERE id = ANY (ids);
    IF cardinality(ids) < room THEN DELETE FROM erased_holders WHERE holder = gone; END IF;
    room := room - cardinality(ids) - 1;
    IF room <= 0 THEN RETURN true; END IF;
  END LOOP;
  RETURN false;
END $$;
CREATE FUNCTION paperclip.release_run(number bigint, places jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE place jsonb; run live;
BEGIN
  SELECT places -> CASE
    WHEN cancel IS NOT NULL THEN 'if_cancelled'
    WHEN nudges > (places -> 'nudges_seen')::integer THEN 'if_nudged'
    ELSE 'otherwise' END
  INTO place FROM runs WHERE n = number;
  UPDATE live SET held = NULL, agent_id = places ->> 'agent' WHERE n = number RETURNING * INTO run;
  IF place ? 'parked' THEN
    INSERT INTO parked VALUES (number, (place -> 'due_at')::float8);
  ELSE
    INSERT INTO waiting VALUES (number, (place -> 'base_rank')::bigint + number,
      nullif((place -> 'ready_at')::float8, 0), (place -> 'due_at')::float8, run.child, run.id, run.agent_id, run.party);
  END IF;
END $$;
CREATE FUNCTION paperclip.remove_erased(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE numbers bigint[]; removed integer;
BEGIN
  numbers := ARRAY(SELECT n FROM erased_runs ORDER BY n LIMIT 100);
  DELETE FROM chunks WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM chunks WHERE n = ANY (numbers) LIMIT 500));
  GET DIAGNOSTICS removed = ROW_COUNT;
  IF removed = 500 THEN RETURN 'true'; END IF;
  DELETE FROM steps WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM steps WHERE n = ANY (numbers) LIMIT 500));
  GET DIAGNOSTICS removed = ROW_COUNT;
  IF removed = 500 THEN RETURN 'true'; END IF;
  DELETE FROM erased_runs WHERE n = ANY (numbers);
  numbers := ARRAY(SELECT c FROM erased_conversations ORDER BY c LIMIT 100);
  DELETE FROM turns WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM turns WHERE c = ANY (numbers) LIMIT 500));
  GET DIAGNOSTICS removed = ROW_COUNT;
  IF removed = 500 THEN RETURN 'true'; END IF;
  DELETE FROM erased_conversations WHERE c = ANY (numbers);
  RETURN to_jsonb(release_files() OR EXISTS (SELECT FROM erased_runs) OR EXISTS (SELECT FROM erased_conversations));
END
$$;
CREATE FUNCTION paperclip.remove_file(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE stored files; removed integer;
BEGIN
  SELECT * INTO stored FROM files WHERE id = args ->> 'id';
  IF NOT FOUND OR stored.status <> 'deleting' THEN RETURN 'false'; END IF;
  DELETE FROM file_names WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM file_names WHERE file_id = stored.id ORDER BY file_id, holder LIMIT 200));
  GET DIAGNOSTICS removed = ROW_COUNT;
  IF removed = 200 THEN RETURN 'true'; END IF;
  DELETE FROM files WHERE id = stored.id;
  RETURN 'false';
END
$$;
CREATE FUNCTION paperclip.remove_message(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  DELETE FROM outbox WHERE name = args ->> 'name';
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.renew_file(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE stored files; wanted bigint := args -> 'bytes';
BEGIN
  SELECT * INTO stored FROM files WHERE id = args ->> 'id';
  IF NOT FOUND OR stored.status <> 'uploading' THEN RETURN '"gone"'; END IF;
  IF wanted <> stored.bytes THEN
    IF NOT count_bytes(stored.user_id, wanted - stored.bytes, (args -> 'quota')::float8) THEN
      RETURN '"full"';
    END IF;
  END IF;
  UPDATE files SET bytes = wanted, look_at = (args -> 'look_at')::float8, version = version + 1 WHERE id = stored.id;
  RETURN '"renewed"';
END
$$;
CREATE FUNCTION paperclip.renew_webhooks(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  UPDATE webhooks SET due_at = (args -> 'now')::float8 + 5000 WHERE name = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'keys')));
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.replace_turn(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE stored conversations := conversation_in(args); blank boolean := args -> 'blank'; turn turns;
BEGIN
  SELECT * INTO turn FROM turns WHERE c = stored.c AND n = (args -> 'n')::integer;
  IF NOT FOUND OR turn.run_id <> args ->> 'run_id' OR turn.run_created_at <> (args -> 'run_created_at')::float8
    OR NOT (turn.open OR blank) THEN RETURN NULL; END IF;
  UPDATE turns SET open = false, body = args ->> 'body' WHERE c = turn.c AND n = turn.n;
  UPDATE conversations SET open_turns = open_turns - turn.open::integer,
    ended_at = greatest(ended_at, (args -> 'ended_at')::float8),
    title = CASE WHEN blank AND turn.n = 1 THEN '""' ELSE title END
  WHERE c = turn.c;
  PERFORM return_to_sweep(turn);
  IF blank THEN PERFORM tell(jsonb_build_array('conversation', args -> 'listeners', args -> 'conversation_id')); END IF;
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.reserve_file(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE added files := jsonb_populate_record(NULL::files, args);
BEGIN
  IF NOT count_bytes(added.user_id, added.bytes, (args -> 'quota')::float8) THEN RETURN 'false'; END IF;
  INSERT INTO files VALUES (added.*);
  RETURN 'true';
END
$$;
CREATE TABLE paperclip.turns (
    c bigint NOT NULL,
    run_created_at paperclip.moment NOT NULL,
    n integer NOT NULL,
    follows integer NOT NULL,
    open boolean NOT NULL,
    run_id paperclip.key NOT NULL,
    link text NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
ALTER TABLE ONLY paperclip.turns ALTER COLUMN body SET COMPRESSION lz4;
CREATE FUNCTION paperclip.return_to_sweep(turn paperclip.turns) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  UPDATE runs SET open_turn = false WHERE id = turn.run_id AND created_at = turn.run_created_at AND open_turn;
END $$;
CREATE FUNCTION paperclip.running_of(agent text, whose text) RETURNS integer
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT count(*) FROM granted WHERE agent_id = agent AND party = whose);
END $$;
CREATE FUNCTION paperclip.serve_agents(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  INSERT INTO agents (agent_id, served_until)
  SELECT jsonb_array_elements_text(args -> 'agent_ids'), from_now(args -> 'ms')
  ON CONFLICT (agent_id) DO UPDATE SET served_until = greatest(agents.served_until, excluded.served_until);
  DELETE FROM agents WHERE active + waiting = 0 AND served_until < now();
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.set_value(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  INSERT INTO named_values VALUES (args ->> 'name', args ->> 'entry')
  ON CONFLICT (name) DO UPDATE SET entry = excluded.entry
  WHERE args ->> 'existing' = 'replace' AND named_values.entry <> excluded.entry;
  RETURN (SELECT to_jsonb(entry) FROM named_values WHERE name = args ->> 'name');
END
$$;
CREATE FUNCTION paperclip.settle_webhooks(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE one jsonb;
BEGIN
  FOR one IN SELECT jsonb_array_elements(args) LOOP
    IF one ? 'again' THEN
      UPDATE webhooks SET due_at = (one #> '{again,due_at}')::float8, tries = (one #> '{again,tries}')::integer
      WHERE name = one ->> 'key';
    ELSE
      DELETE FROM webhooks WHERE name = one ->> 'key';
    END IF;
  END LOOP;
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.sweep_counters(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  DELETE FROM counters WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM counters WHERE until < (args -> 'time')::float8 LIMIT 500));
  RETURN to_jsonb(FOUND);
END
$$;
CREATE FUNCTION paperclip.take_messages(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE taken jsonb;
BEGIN
  WITH claimed AS (
    UPDATE outbox SET claimed_until = from_now(args -> 'ms')
    WHERE name = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'names')))
      AND (claimed_until <= now()) IS TRUE
    RETURNING message)
  SELECT coalesce(jsonb_agg(message), '[]') INTO taken FROM claimed;
  RETURN taken;
END
$$;
CREATE FUNCTION paperclip.take_webhooks(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE one record; bytes bigint := args -> 'bytes'; taken jsonb := '[]';
BEGIN
  FOR one IN SELECT name, tries, message, response FROM webhooks
    WHERE receiver = args ->> 'receiver' AND due_at <= (args -> 'now')::float8
    ORDER BY due_at LIMIT (args -> 'limit')::integer
  LOOP
    EXIT WHEN bytes <= 0;
    UPDATE webhooks SET due_at = (args -> 'now')::float8 + 5000 WHERE name = one.name;
    taken := taken || jsonb_build_array(jsonb_build_array(one.tries, one.message, one.response));
    bytes := bytes - coalesce(octet_length(one.response), 0);
  END LOOP;
  RETURN taken;
END
$$;
CREATE FUNCTION paperclip.tell(VARIADIC told jsonb[]) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE latest bigint;
BEGIN
  IF cardinality(told) = 0 THEN RETURN NULL; END IF;
  UPDATE store SET news = news + 1 RETURNING news INTO latest;
  INSERT INTO news VALUES (latest, now(), to_jsonb(told));
  RETURN latest;
END $$;
CREATE FUNCTION paperclip.unname_file(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  DELETE FROM file_names WHERE ctid = (
    SELECT ctid FROM file_names WHERE (file_id, holder) >= (args ->> 'id', args ->> 'holder')
    ORDER BY file_id, holder LIMIT 1)
  AND ((file_id, holder, named_at) = (args ->> 'id', args ->> 'holder', (args -> 'named_at')::float8)) IS TRUE;
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.untaken_jobs(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE late handoffs; named jsonb; jobs jsonb[] := '{}';
BEGIN
  FOR late IN SELECT * FROM handoffs WHERE named_at < from_now('-2000') LIMIT 500 LOOP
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
END
$$;
CREATE FUNCTION paperclip.view_queue(depth integer, agent_ids text[], caps jsonb) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    SET search_path TO 'paperclip'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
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
END $$;
CREATE FUNCTION paperclip.without_slot(numbers bigint[], commit_id text) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION paperclip.write_extras(number bigint, extras jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE question jsonb := extras -> 'question'; message jsonb;
BEGIN
  IF extras ? 'tracebacks' THEN
    INSERT INTO tracebacks SELECT number, jsonb_array_elements_text(extras -> 'tracebacks') ON CONFLICT DO NOTHING;
  END IF;
  FOR place IN 0 .. coalesce(jsonb_array_length(extras -> 'outbox'), 0) - 1 LOOP
    message := extras -> 'outbox' -> place;
    INSERT INTO outbox VALUES (message ->> 0, from_now(extras -> 'claim_ms'), message ->> 1)
    ON CONFLICT (name) DO UPDATE SET claimed_until = excluded.claimed_until, message = excluded.message;
  END LOOP;
  IF extras ? 'webhooks' THEN
    INSERT INTO webhooks
    SELECT name, receiver, user_id, run, until, due_at, 0, one.message,
      CASE WHEN has_response THEN extras ->> 'webhook_response' END
    FROM jsonb_to_recordset(extras -> 'webhooks') AS one (name text, receiver text, user_id text,
      run text, until float8, due_at float8, message text, has_response boolean)
    ON CONFLICT DO NOTHING;
  END IF;
  IF question IS NOT NULL THEN DELETE FROM questions WHERE n = number; END IF;
  IF question <> 'null' THEN
    INSERT INTO questions VALUES (number, (question -> 'asked_at')::float8, question ->> 'audience');
  END IF;
  -- A record that has lost its user does not get it back.
  IF extras ? 'usage' THEN
    INSERT INTO usage_records SELECT * FROM jsonb_populate_record(NULL::usage_records, extras -> 'usage')
    ON CONFLICT (created_at, id) DO UPDATE SET record = excluded.record;
  END IF;
END $$;
CREATE FUNCTION paperclip.write_runs(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

DECLARE
  asked record; mark bigint; run runs; chunk jsonb;
  stored boolean[] := '{}'; told jsonb[] := '{}'; freed bigint[] := '{}'; releases jsonb[] := '{}';
  relisted bigint[] := '{}'; listings runs[] := '{}'; new_chunks chunks[] := '{}'; new_steps steps[] := '{}';
BEGIN
  FOR asked IN SELECT * FROM jsonb_to_recordset(args) AS (
    n bigint, id text, epoch bigint, serial integer, state text, chunks jsonb, steps jsonb,
    new_status text, ended_at float8, cache_key text, failure_code text, extras jsonb, release jsonb)
  LOOP
    mark := (asked.epoch << 32) + asked.serial;
    IF asked.ended_at IS NULL THEN
      UPDATE live SET state = asked.state, wrote = mark WHERE n = asked.n AND id = asked.id AND epoch = asked.epoch AND held IS NOT NULL
        AND (wrote = mark - 1 OR asked.serial = 1 AND wrote < mark);
    ELSE
      DELETE FROM live WHERE n = asked.n AND id = asked.id AND epoch = asked.epoch AND held IS NOT NULL
        AND (wrote = mark - 1 OR asked.serial = 1 AND wrote < mark);
    END IF;
    IF NOT FOUND THEN
      stored := stored || (mark IS NOT DISTINCT FROM (
        SELECT coalesce((SELECT wrote FROM live WHERE n = asked.n), wrote) FROM runs WHERE n = asked.n));
      CONTINUE;
    END IF;
    stored := stored || true;

    FOR place IN 0 .. jsonb_array_length(asked.chunks) - 1 LOOP
      chunk := asked.chunks -> place;
      new_chunks := new_chunks || (asked.n, (chunk -> 0)::integer, chunk ->> 1)::chunks;
      told := told || jsonb_build_array('events', asked.id, asked.n, chunk -> 0);
    END LOOP;
    FOR place IN 0 .. jsonb_array_length(asked.steps) - 1 LOOP
      chunk := asked.steps -> place;
      new_steps := new_steps || (asked.n, (chunk -> 0)::integer, chunk ->> 1)::steps;
    END LOOP;
    IF asked.new_status IS NOT NULL THEN
      run := NULL;
      run.status := asked.new_status;
      IF asked.ended_at IS NOT NULL THEN
        run.ended_at := asked.ended_at; run.cache_key := asked.cache_key;
        run.failure_code := asked.failure_code; run.state := asked.state; run.wrote := mark;
      END IF;
      relisted := relisted || asked.n;
      listings := listings || run;
    END IF;
    IF asked.extras <> '{}' THEN PERFORM write_extras(asked.n, asked.extras); END IF;
    IF asked.ended_at IS NOT NULL OR asked.release IS NOT NULL THEN
      freed := freed || asked.n;
      releases := array_append(releases, asked.release);
    END IF;
  END LOOP;

  IF cardinality(new_chunks) > 0 THEN INSERT INTO chunks SELECT * FROM unnest(new_chunks); END IF;
  IF cardinality(new_steps) > 0 THEN INSERT INTO steps SELECT * FROM unnest(new_steps); END IF;
  IF cardinality(relisted) > 0 THEN
    UPDATE runs SET (status, ended_at, cache_key, failure_code, state, wrote) = (
      SELECT (listing).status, (listing).ended_at, (listing).cache_key, (listing).failure_code,
        (listing).state, (listing).wrote
      FROM (SELECT listings[array_position(relisted, runs.n)] AS listing OFFSET 0) one)
    WHERE n = ANY (relisted);
  END IF;
  IF cardinality(freed) > 0 THEN DELETE FROM granted WHERE n = ANY (freed); END IF;
  FOR place IN 1 .. cardinality(freed) LOOP
    IF releases[place] IS NOT NULL THEN PERFORM release_run(freed[place], releases[place]); END IF;
  END LOOP;
  PERFORM tell(VARIADIC told);
  RETURN to_jsonb(stored);
END
$$;
CREATE TABLE paperclip.agents (
    agent_id paperclip.key NOT NULL,
    active integer DEFAULT 0 NOT NULL,
    waiting integer DEFAULT 0 NOT NULL,
    served_until timestamp with time zone
)
WITH (fillfactor='10', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.answers (
    n bigint NOT NULL,
    seq integer NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
ALTER TABLE ONLY paperclip.answers ALTER COLUMN body SET COMPRESSION lz4;
CREATE TABLE paperclip.blocks (
    block bigint NOT NULL,
    earliest paperclip.moment NOT NULL,
    latest paperclip.moment NOT NULL,
    agent_id paperclip.key NOT NULL,
    action paperclip.key NOT NULL
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.callbacks (
    seq bigint NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
ALTER TABLE ONLY paperclip.callbacks ALTER COLUMN body SET COMPRESSION lz4;
CREATE TABLE paperclip.chunks (
    n bigint NOT NULL,
    last integer NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
ALTER TABLE ONLY paperclip.chunks ALTER COLUMN body SET COMPRESSION lz4;
ALTER TABLE paperclip.conversations ALTER COLUMN c ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME paperclip.conversations_c_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paperclip.counters (
    until paperclip.moment NOT NULL,
    count bigint NOT NULL,
    series paperclip.key NOT NULL,
    name paperclip.key NOT NULL
)
WITH (fillfactor='70', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.early_cancels (
    id paperclip.key NOT NULL,
    user_id paperclip.key NOT NULL,
    signal text NOT NULL,
    at timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.erased_conversations (
    c bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.erased_holders (
    holder paperclip.key NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.erased_runs (
    n bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.file_names (
    holder paperclip.key NOT NULL,
    file_id paperclip.key NOT NULL,
    named_at paperclip.moment NOT NULL,
    whole text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
CREATE TABLE paperclip.file_totals (
    user_id paperclip.key NOT NULL,
    bytes bigint NOT NULL
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.files (
    bytes bigint NOT NULL,
    look_at paperclip.moment NOT NULL,
    version bigint NOT NULL,
    id paperclip.key NOT NULL,
    user_id paperclip.key NOT NULL,
    status paperclip.key NOT NULL,
    owner text NOT NULL,
    saved_by text,
    reference text
)
WITH (fillfactor='90', autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
CREATE TABLE paperclip.filler (
    body text
)
WITH (autovacuum_vacuum_threshold='0');
CREATE TABLE paperclip.gateways (
    id paperclip.key NOT NULL,
    alive_until timestamp with time zone NOT NULL
)
WITH (fillfactor='10', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.granted (
    n bigint NOT NULL,
    place bigint NOT NULL,
    id paperclip.key NOT NULL,
    agent_id paperclip.key NOT NULL,
    party paperclip.key NOT NULL,
    job paperclip.key NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
ALTER TABLE paperclip.granted ALTER COLUMN place ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME paperclip.granted_place_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE paperclip.handoffs (
    job paperclip.key NOT NULL,
    agent_id paperclip.key NOT NULL,
    named_at timestamp with time zone NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.live (
    n bigint NOT NULL,
    wrote bigint DEFAULT 0 NOT NULL,
    epoch integer DEFAULT 0 NOT NULL,
    held integer,
    child boolean NOT NULL,
    id paperclip.key NOT NULL,
    agent_id paperclip.key NOT NULL,
    party paperclip.key NOT NULL,
    state text NOT NULL
)
WITH (fillfactor='40', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.named_values (
    name paperclip.key NOT NULL,
    entry text NOT NULL
);
CREATE TABLE paperclip.news (
    seq bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    items jsonb NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
ALTER TABLE ONLY paperclip.news ALTER COLUMN items SET COMPRESSION lz4;
CREATE TABLE paperclip.outbox (
    name paperclip.key NOT NULL,
    claimed_until timestamp with time zone NOT NULL,
    message text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.parked (
    n bigint NOT NULL,
    look_at paperclip.moment NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.questions (
    n bigint NOT NULL,
    asked_at paperclip.moment NOT NULL,
    audience paperclip.key NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.requests (
    n bigint NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
ALTER TABLE ONLY paperclip.requests ALTER COLUMN body SET COMPRESSION lz4;
CREATE SEQUENCE paperclip.run_numbers
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE paperclip.runs (
    n bigint NOT NULL,
    created_at paperclip.moment NOT NULL,
    ended_at paperclip.moment,
    wrote bigint,
    nudges integer,
    child_asked integer,
    open_turn boolean DEFAULT false NOT NULL,
    id paperclip.key NOT NULL,
    user_id paperclip.key NOT NULL,
    agent_id paperclip.key NOT NULL,
    action paperclip.key NOT NULL,
    conversation_id paperclip.key,
    session_id paperclip.key,
    parent_id paperclip.key,
    visible_to paperclip.key,
    cache_key paperclip.key,
    failure_code paperclip.key,
    status paperclip.key NOT NULL,
    header text NOT NULL,
    state text,
    cancel text,
    answer text
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
CREATE TABLE paperclip.steps (
    n bigint NOT NULL,
    last integer NOT NULL,
    body text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
ALTER TABLE ONLY paperclip.steps ALTER COLUMN body SET COMPRESSION lz4;
CREATE TABLE paperclip.store (
    format integer NOT NULL,
    routines text NOT NULL,
    news bigint NOT NULL
)
WITH (fillfactor='10', autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE paperclip.tracebacks (
    n bigint NOT NULL,
    id paperclip.key NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
CREATE TABLE paperclip.usage_records (
    created_at paperclip.moment NOT NULL,
    id paperclip.key NOT NULL,
    user_id paperclip.key,
    visible_to paperclip.key,
    owner text,
    record text NOT NULL
)
WITH (fillfactor='90', autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
CREATE TABLE paperclip.webhooks (
    name paperclip.key NOT NULL,
    receiver paperclip.key NOT NULL,
    user_id paperclip.key NOT NULL,
    run paperclip.key NOT NULL,
    until paperclip.moment NOT NULL,
    due_at paperclip.moment NOT NULL,
    tries integer NOT NULL,
    message text NOT NULL,
    response text
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
INSERT INTO paperclip.agents (agent_id, active, waiting, served_until) VALUES ('helper', 0, 0, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.agents (agent_id, active, waiting, served_until) VALUES ('worker', 0, 0, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.blocks (block, earliest, latest, agent_id, action) VALUES (0, 1798691581743, 1798691582104, 'worker', 'work') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.chunks (n, last, body) VALUES (1, 3, '{"paperclip_id":"pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7","event":"started","payload":{},"timestamp":"2026-12-31T04:33:01.988Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T04:33:01.990Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7","event":"queued","payload":{"wake_at":"2026-12-31T04:43:01.728Z"},"timestamp":"2026-12-31T04:33:01.994Z","seq":3,"attempt":1}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.chunks (n, last, body) VALUES (2, 3, '{"paperclip_id":"pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4","event":"started","payload":{},"timestamp":"2026-12-31T04:33:02.204Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T04:33:02.205Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4","event":"input_required","payload":{"question_id":"q1","question":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","scope":"refunds"},"timestamp":"2026-12-31T04:33:02.205Z","seq":3,"attempt":1}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 1, 'added', '{"name": "run", "jobId": "8a0fe393-8ca4-46d2-a49a-4ba9195388ce"}', 1798691581786) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 2, 'waiting', '{"jobId": "8a0fe393-8ca4-46d2-a49a-4ba9195388ce"}', 1798691581792) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 3, 'active', '{"prev": "waiting", "jobId": "8a0fe393-8ca4-46d2-a49a-4ba9195388ce"}', 1798691581799) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 4, 'completed', '{"prev": "active", "jobId": "8a0fe393-8ca4-46d2-a49a-4ba9195388ce", "returnvalue": "null"}', 1798691582041) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 5, 'drained', '{}', 1798691582043) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 6, 'added', '{"name": "run", "jobId": "f039a235-abc5-4dc5-a6a3-9b397152cced"}', 1798691582113) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 7, 'waiting', '{"jobId": "f039a235-abc5-4dc5-a6a3-9b397152cced"}', 1798691582113) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 8, 'active', '{"prev": "waiting", "jobId": "f039a235-abc5-4dc5-a6a3-9b397152cced"}', 1798691582118) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 9, 'completed', '{"prev": "active", "jobId": "f039a235-abc5-4dc5-a6a3-9b397152cced", "returnvalue": "null"}', 1798691582246) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.event (queue, id, event, data, created_at_ms) VALUES ('agent-worker', 10, 'drained', '{}', 1798691582247) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.file_names (holder, file_id, named_at, whole) VALUES ('1798691581743:pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7', 'pcf-9ebf1cb55896ce9882309f08715efb8a', 1798691581972, '1798691581743:pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.file_names (holder, file_id, named_at, whole) VALUES ('1798691582104:pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4', 'pcf-6ddc51915e31105fabf49a46f33ccaff', 1798691582199, '1798691582104:pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.file_totals (user_id, bytes) VALUES ('ada', 14) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.files (bytes, look_at, version, id, user_id, status, owner, saved_by, reference) VALUES (7, 1798777981967, 2, 'pcf-9ebf1cb55896ce9882309f08715efb8a', 'ada', 'stored', '"ada"', '{"id":"pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7","created_at":1798691581743}', '{"file_id":"pcf-9ebf1cb55896ce9882309f08715efb8a","name":"合同.txt","type":"text/plain","size":7,"sha256":"8986ee1cb0b8e1b53311c7d2f5c0a34170f18dc43c76dcbe2fd611483128dd75"}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.files (bytes, look_at, version, id, user_id, status, owner, saved_by, reference) VALUES (7, 1798777982191, 2, 'pcf-6ddc51915e31105fabf49a46f33ccaff', 'ada', 'stored', '"ada"', '{"id":"pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4","created_at":1798691582104}', '{"file_id":"pcf-6ddc51915e31105fabf49a46f33ccaff","name":"合同.txt","type":"text/plain","size":7,"sha256":"8986ee1cb0b8e1b53311c7d2f5c0a34170f18dc43c76dcbe2fd611483128dd75"}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.gateways (id, alive_until) VALUES ('9beff208-1f8b-4b0b-9111-077ed25e1f18', 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.live (n, wrote, epoch, held, child, id, agent_id, party, state) VALUES (2, 4294967300, 1, NULL, false, 'pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4', 'worker', 'cgrhHqSmghEB0BI5IOMOLZ', '{"status":"input_required","last_seq":3,"journal_bytes":619,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695182139,"question":{"question_id":"q1","seq":3,"asked_at":1798691582205,"scope":"refunds","durable":true},"steps":{"records":1,"bytes":132,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":3,"restated_to":0},"begun":true},"parked":{"look_at":1798777982205,"question":true},"clock_at":1798691582240}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.live (n, wrote, epoch, held, child, id, agent_id, party, state) VALUES (1, 4294967300, 1, NULL, false, 'pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7', 'worker', 'cgrhHqSmghEB0BI5IOMOLZ', '{"status":"queued","last_seq":3,"journal_bytes":536,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695181770,"steps":{"records":2,"bytes":205,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":2,"restated_to":0},"begun":true},"parked":{"look_at":1798692181728,"wake_at":1798692181728},"sleep":{"from":1798691581994},"clock_at":1798691582021,"pauses":[[1798691581994,1798691581994]]}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.meta (queue, field, value) VALUES ('agent-worker', 'opts.maxLenEvents', '100') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.meta (queue, field, value) VALUES ('agent-worker', 'version', 'bullmq:6.9.0') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.meta (queue, field, value) VALUES ('no-slot', 'stalled-check', '1798691582162') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.meta (queue, field, value) VALUES ('agent-helper', 'stalled-check', '1798691582164') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.meta (queue, field, value) VALUES ('agent-worker', 'stalled-check', '1798691582164') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (1, '0001_schema', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (2, '0002_functions', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (3, '0003_dedup_stale_key', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (4, '0004_relay', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (5, '0005_flow_parent_release', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (6, '0006_dedup_reschedule', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (7, '0007_obliterate_dedup_lock_order', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (8, '0008_bulk_dedup_lock_order', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (9, '0009_obliterate_bounded_dedup_locks', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (10, '0010_obliterate_finalization_lock', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (11, '0011_obliterate_producer_lock', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (12, '0012_move_active_to_wait_lock_check', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.migration (version, name, min_client_version, applied_at) VALUES (13, '0013_get_range_ascending', 6, 'epoch') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('scope_key', '["scope_key","zw2VWWwEy45oocOKI9FXtnguIVoGTbZA8FCddsrl9vg"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('id_key', '["id_key","1FbWQeKyeLx6LlFr27EaqHFbE_OfLULcPEWLmopao9w"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('address:7dYsB8_cWu9kcnM7ipCtkD', '["address:7dYsB8_cWu9kcnM7ipCtkD","[\"http://127.0.0.1:39963\",\"RBNvo1WzZ4oRRq0W9-hknp\"]"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('address:4up7wFsaoi-UPwWLJcuj7p', '["address:4up7wFsaoi-UPwWLJcuj7p","[\"http://127.0.0.1:38477\",\"RBNvo1WzZ4oRRq0W9-hknp\"]"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('contract:M2iZda2ZlN9nhYD5gb591x', '["contract:M2iZda2ZlN9nhYD5gb591x","{\"agent_id\":\"worker\",\"version\":\"1.0.0\",\"resumable\":true,\"actions\":{\"work\":{\"durable\":true}}}"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('contract:238Fhxp4nLYEw6zE15fFCg', '["contract:238Fhxp4nLYEw6zE15fFCg","{\"agent_id\":\"helper\",\"version\":\"1.0.0\",\"actions\":{\"work\":{\"idempotent\":true,\"input\":{\"properties\":{\"n\":{\"type\":\"number\"}}}}}}"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('agent:worker', '["agent:worker","M2iZda2ZlN9nhYD5gb591x"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('agent:helper', '["agent:helper","238Fhxp4nLYEw6zE15fFCg"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.named_values (name, entry) VALUES ('uploads_marker', '["uploads_marker","paperclip-944373ef-4c4d-4362-86d4-c5746570a3b0"]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.news (seq, at, items) VALUES (1, 'epoch', '[["events", "pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7", 1, 3]]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.news (seq, at, items) VALUES (2, 'epoch', '[["events", "pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4", 2, 3]]') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.parked (n, look_at) VALUES (1, 1798692181728) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.parked (n, look_at) VALUES (2, 1798777982205) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.questions (n, asked_at, audience) VALUES (2, 1798691582205, 'scope:\"refunds\"') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.requests (n, body) VALUES (1, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-89985bcff91a41ca8d546fe86af8e1a9-b07660dbe8d804a6-01","gateway_url":"http://127.0.0.1:37487/api/paperclip","user_id":"ada","claims":{}}}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.requests (n, body) VALUES (2, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-00cb274353e14a688548e3cb7335bc97-a12a9bdb8aec2883-01","gateway_url":"http://127.0.0.1:37487/api/paperclip","user_id":"ada","claims":{}}}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.runs (n, created_at, ended_at, wrote, nudges, child_asked, open_turn, id, user_id, agent_id, action, conversation_id, session_id, parent_id, visible_to, cache_key, failure_code, status, header, state, cancel, answer) VALUES (1, 1798691581743, NULL, NULL, NULL, NULL, false, 'pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7', 'ada', 'worker', 'work', NULL, NULL, NULL, NULL, NULL, NULL, 'queued', '{"id":"pc-01a2ca5f-6f2f-7a2d-9349-74f3886a07b7","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691581743}', NULL, NULL, NULL) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.runs (n, created_at, ended_at, wrote, nudges, child_asked, open_turn, id, user_id, agent_id, action, conversation_id, session_id, parent_id, visible_to, cache_key, failure_code, status, header, state, cancel, answer) VALUES (2, 1798691582104, NULL, NULL, NULL, NULL, false, 'pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4', 'ada', 'worker', 'work', NULL, NULL, NULL, NULL, NULL, NULL, 'input_required', '{"id":"pc-01a2ca5f-7098-77fb-81b1-7de63be80ff4","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691582104}', NULL, NULL, NULL) ON CONFLICT DO NOTHING;
INSERT INTO paperclip.steps (n, last, body) VALUES (1, 2, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}
{"kind":"sleep","name":"rest","status":"started","wake_at":1798692181728}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.steps (n, last, body) VALUES (2, 1, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}') ON CONFLICT DO NOTHING;
INSERT INTO paperclip.store (format, routines, news) VALUES (3, 'K3KbFOJb0vo8peYbzZpJBOwXQKZIw7Za17PIBjVU0j0', 2) ON CONFLICT DO NOTHING;
SELECT pg_catalog.setval('paperclip.conversations_c_seq', 1, false);
SELECT pg_catalog.setval('paperclip.event_seq', 10, true);
SELECT pg_catalog.setval('paperclip.granted_place_seq', 2, true);
SELECT pg_catalog.setval('paperclip.job_seq', 2, true);
SELECT pg_catalog.setval('paperclip.run_numbers', 2, true);
ALTER TABLE ONLY paperclip.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (agent_id);
ALTER TABLE ONLY paperclip.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.blocks
    ADD CONSTRAINT blocks_pkey PRIMARY KEY (block, agent_id, action);
ALTER TABLE ONLY paperclip.callbacks
    ADD CONSTRAINT callbacks_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY paperclip.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (n, last);
ALTER TABLE ONLY paperclip.conversations
    ADD CONSTRAINT conversations_conversation_id_user_id_key UNIQUE (conversation_id, user_id);
ALTER TABLE ONLY paperclip.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (c);
ALTER TABLE ONLY paperclip.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (until, series, name);
ALTER TABLE ONLY paperclip.early_cancels
    ADD CONSTRAINT early_cancels_pkey PRIMARY KEY (id, user_id);
ALTER TABLE ONLY paperclip.erased_conversations
    ADD CONSTRAINT erased_conversations_pkey PRIMARY KEY (c);
ALTER TABLE ONLY paperclip.erased_holders
    ADD CONSTRAINT erased_holders_pkey PRIMARY KEY (holder);
ALTER TABLE ONLY paperclip.erased_runs
    ADD CONSTRAINT erased_runs_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.file_names
    ADD CONSTRAINT file_names_pkey PRIMARY KEY (holder, file_id);
ALTER TABLE ONLY paperclip.file_totals
    ADD CONSTRAINT file_totals_pkey PRIMARY KEY (user_id);
ALTER TABLE ONLY paperclip.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paperclip.gateways
    ADD CONSTRAINT gateways_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paperclip.granted
    ADD CONSTRAINT granted_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.handoffs
    ADD CONSTRAINT handoffs_pkey PRIMARY KEY (job, agent_id);
ALTER TABLE ONLY paperclip.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (party, agent_id, child);
ALTER TABLE ONLY paperclip.live
    ADD CONSTRAINT live_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.named_values
    ADD CONSTRAINT named_values_pkey PRIMARY KEY (name);
ALTER TABLE ONLY paperclip.news
    ADD CONSTRAINT news_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY paperclip.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (name);
ALTER TABLE ONLY paperclip.parked
    ADD CONSTRAINT parked_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);
ALTER TABLE ONLY paperclip.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.steps
    ADD CONSTRAINT steps_pkey PRIMARY KEY (n, last);
ALTER TABLE ONLY paperclip.tracebacks
    ADD CONSTRAINT tracebacks_pkey PRIMARY KEY (n, id);
ALTER TABLE ONLY paperclip.turns
    ADD CONSTRAINT turns_pkey PRIMARY KEY (c, n);
ALTER TABLE ONLY paperclip.usage_records
    ADD CONSTRAINT usage_records_pkey PRIMARY KEY (created_at, id);
ALTER TABLE ONLY paperclip.waiting
    ADD CONSTRAINT waiting_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (name);
CREATE INDEX conversations_by_ending ON paperclip.conversations USING btree (ended_at) WHERE (open_turns = 0);
CREATE INDEX conversations_by_user ON paperclip.conversations USING btree (user_id, updated_at, conversation_id);
CREATE INDEX early_cancels_by_time ON paperclip.early_cancels USING btree (at);
CREATE INDEX file_names_by_file ON paperclip.file_names USING btree (file_id, holder);
CREATE INDEX files_by_look ON paperclip.files USING btree (look_at);
CREATE INDEX files_by_user ON paperclip.files USING btree (user_id, id);
CREATE INDEX granted_by_job ON paperclip.granted USING btree (job);
CREATE INDEX granted_by_party ON paperclip.granted USING btree (agent_id, party);
CREATE INDEX lanes_in_order ON paperclip.lanes USING btree (agent_id, band, running, rank);
CREATE INDEX outbox_by_claim ON paperclip.outbox USING btree (claimed_until);
CREATE INDEX parked_by_time ON paperclip.parked USING btree (look_at, n);
CREATE INDEX questions_by_audience ON paperclip.questions USING btree (audience, asked_at, n);
CREATE INDEX questions_by_time ON paperclip.questions USING btree (asked_at, n);
CREATE INDEX runs_by_agent ON paperclip.runs USING btree (agent_id, n);
CREATE INDEX runs_by_agent_and_code ON paperclip.runs USING btree (agent_id, failure_code, n) WHERE (failure_code IS NOT NULL);
CREATE INDEX runs_by_agent_and_status ON paperclip.runs USING btree (agent_id, status, n) WHERE ((status)::text <> 'completed'::text);
CREATE INDEX runs_by_cache_key ON paperclip.runs USING btree (cache_key, ended_at) WHERE (cache_key IS NOT NULL);
CREATE INDEX runs_by_code ON paperclip.runs USING btree (failure_code, n) WHERE (failure_code IS NOT NULL);
CREATE INDEX runs_by_conversation ON paperclip.runs USING btree (conversation_id, n) WHERE (conversation_id IS NOT NULL);
CREATE INDEX runs_by_ending ON paperclip.runs USING btree (ended_at) WHERE ((ended_at IS NOT NULL) AND (NOT open_turn));
CREATE INDEX runs_by_parent ON paperclip.runs USING btree (parent_id, n) WHERE (parent_id IS NOT NULL);
CREATE INDEX runs_by_scope ON paperclip.runs USING btree (visible_to, n) WHERE (visible_to IS NOT NULL);
CREATE INDEX runs_by_scope_and_agent ON paperclip.runs USING btree (visible_to, agent_id, n) WHERE (visible_to IS NOT NULL);
CREATE INDEX runs_by_scope_and_status ON paperclip.runs USING btree (visible_to, status, n) WHERE ((visible_to IS NOT NULL) AND ((status)::text <> 'completed'::text));
CREATE INDEX runs_by_session ON paperclip.runs USING btree (session_id, n) WHERE (session_id IS NOT NULL);
CREATE INDEX runs_by_status ON paperclip.runs USING btree (status, n) WHERE ((status)::text <> 'completed'::text);
CREATE INDEX runs_by_user ON paperclip.runs USING btree (user_id, n);
CREATE INDEX runs_by_user_and_agent ON paperclip.runs USING btree (user_id, agent_id, n);
CREATE INDEX runs_by_user_and_code ON paperclip.runs USING btree (user_id, failure_code, n) WHERE (failure_code IS NOT NULL);
CREATE INDEX runs_by_user_and_conversation ON paperclip.runs USING btree (user_id, conversation_id, n) WHERE (conversation_id IS NOT NULL);
CREATE INDEX runs_by_user_and_status ON paperclip.runs USING btree (user_id, status, n) WHERE ((status)::text <> 'completed'::text);
CREATE INDEX tracebacks_by_id ON paperclip.tracebacks USING btree (id);
CREATE INDEX turns_by_run ON paperclip.turns USING btree (run_id, c);
CREATE INDEX turns_that_are_open ON paperclip.turns USING btree (c, n) WHERE open;
CREATE INDEX usage_by_scope ON paperclip.usage_records USING btree (visible_to, created_at, id) WHERE (visible_to IS NOT NULL);
CREATE INDEX usage_by_user ON paperclip.usage_records USING btree (user_id, created_at, id) WHERE (user_id IS NOT NULL);
CREATE INDEX waiting_by_due_time ON paperclip.waiting USING btree (agent_id, due_at);
CREATE INDEX waiting_by_lane ON paperclip.waiting USING btree (agent_id, party, child, rank) WHERE (ready_at IS NULL);
CREATE INDEX waiting_by_readiness ON paperclip.waiting USING btree (agent_id, ready_at) WHERE (ready_at IS NOT NULL);
CREATE INDEX webhooks_by_due ON paperclip.webhooks USING btree (receiver, due_at);
CREATE INDEX webhooks_by_until ON paperclip.webhooks USING btree (until);
CREATE INDEX webhooks_by_user ON paperclip.webhooks USING btree (user_id, run);
CREATE TRIGGER added AFTER INSERT ON paperclip.granted REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
CREATE TRIGGER added AFTER INSERT ON paperclip.waiting REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
CREATE TRIGGER removed AFTER DELETE ON paperclip.granted REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
CREATE TRIGGER removed AFTER DELETE ON paperclip.waiting REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
