SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA paperclip;
CREATE TYPE paperclip.dep_status AS ENUM (
    'pending',
    'processed',
    'ignored',
    'failed'
);
CREATE TYPE paperclip.job_state AS ENUM (
    'waiting',
    'active',
    'completed',
    'failed',
    'delayed',
    'waiting-children'
);
CREATE DOMAIN paperclip.key AS text COLLATE pg_catalog."C";
CREATE DOMAIN paperclip.moment AS double precision;
CREATE FUNCTION paperclip.add_flow(p_entries jsonb) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  PERFORM lock_producer_queues(p_entries);
  RETURN QUERY SELECT * FROM add_flow_unlocked(p_entries);
END;
$$;
CREATE FUNCTION paperclip.add_flow_unlocked(p_entries jsonb) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  e              jsonb;
  v_id           text;
  v_seq          bigint;
  v_state        job_state;
  v_process_at   bigint;
  v_queue        text;
  v_delay        bigint;
  v_timestamp    bigint;
  v_lifo         boolean;
  v_parent_queue text;
  v_parent_id    text;
  v_awc          boolean;
  v_dedup_id     text;
  v_dedup        jsonb;
  v_winner       text;
  v_inserted     boolean;
  v_code         integer;
  v_lock_key     integer;
  v_ev_queue     text[]  := '{}';
  v_ev_event     text[]  := '{}';
  v_ev_data      jsonb[] := '{}';
  v_notify_jobs  text[]  := '{}';
  v_max          integer;
  v_parents_q    text[]  := '{}';
  v_parents_id   text[]  := '{}';
  v_failed_parents_q  text[] := '{}';
  v_failed_parents_id text[] := '{}';
  v_pq           text;
  v_pid          text;
  v_remaining    integer;
  v_now          bigint;
BEGIN
  -- Finish-and-fetch holds its dedup advisory lock while promoting delayed
  -- jobs. Take all batch locks before any job/sequence mutation, ordered by
  -- the actual lock key so reversed batches and hash collisions agree.
  FOR v_lock_key IN
    SELECT DISTINCT hashtext(
      'bullmq:dedup:' || (value ->> 'queue') || ':' || (value ->> 'dedupId'))
      FROM jsonb_array_elements(p_entries)
     WHERE value ->> 'dedupId' IS NOT NULL AND value ->> 'dedupId' <> ''
     ORDER BY 1
  LOOP
    PERFORM pg_advisory_xact_lock(v_lock_key);
  END LOOP;
  FOR e IN SELECT value FROM jsonb_array_elements(p_entries)
  LOOP
    v_queue        := e ->> 'queue';
    v_id           := COALESCE(e ->> 'id', '');
    v_delay        := COALESCE((e ->> 'delay')::bigint, 0);
    v_timestamp    := COALESCE((e ->> 'timestamp')::bigint, 0);
    v_lifo         := COALESCE((e ->> 'lifo')::boolean, false);
    v_parent_queue := e ->> 'parentQueue';
    v_parent_id    := e ->> 'parentId';
    v_awc          := COALESCE((e ->> 'addToWaitingChildren')::boolean, false);
    v_dedup_id     := e ->> 'dedupId';
    IF v_id IS NULL OR v_id = '' THEN
      v_id := next_job_id(v_queue);
    END IF;
    IF v_dedup_id IS NOT NULL AND v_dedup_id <> '' THEN
      v_dedup := COALESCE(e -> 'opts' -> 'deduplication',
                          e -> 'opts' -> 'debounce',
                          jsonb_build_object('id', v_dedup_id));
      v_winner := deduplicate_job(v_queue, v_dedup, v_id, v_timestamp,
        e ->> 'name', COALESCE((e ->> 'data')::jsonb, '{}'::jsonb),
        COALESCE(e -> 'opts', '{}'::jsonb));
      IF v_winner IS NOT NULL THEN
        RETURN NEXT v_winner;
        CONTINUE;
      END IF;
    END IF;
    IF v_parent_id IS NOT NULL AND v_parent_queue IS NOT NULL
       AND NOT EXISTS (
         SELECT 1 FROM job
          WHERE queue = v_parent_queue AND id = v_parent_id
       ) THEN
      RETURN NEXT '-5';
      CONTINUE;
    END IF;
    v_seq := nextval('job_seq');
    IF v_lifo THEN
      v_seq := -v_seq;
    END IF;
    IF v_awc THEN
      v_state := 'waiting-children';
      v_process_at := NULL;
    ELSIF v_delay > 0 THEN
      v_state := 'delayed';
      v_process_at := v_timestamp + v_delay;
    ELSE
      v_state := 'waiting';
      v_process_at := NULL;
    END IF;
    INSERT INTO job (
      queue, id, seq, name, state,
      data, opts, priority, delay_ms, max_attempts,
      added_at_ms, process_at_ms,
      dedup_id, scheduler_id,
      parent_queue, parent_id, parent_key, pending_deps
    ) VALUES (
      v_queue, v_id, v_seq, e ->> 'name', v_state,
      COALESCE((e ->> 'data')::jsonb, '{}'::jsonb),
      COALESCE(e -> 'opts', '{}'::jsonb),
      COALESCE((e ->> 'priority')::integer, 0), v_delay,
      COALESCE((e ->> 'attempts')::integer, 1),
      v_timestamp, v_process_at,
      e ->> 'dedupId', e ->> 'schedulerId',
      v_parent_queue, v_parent_id, e ->> 'parentKey', 0
    )
    ON CONFLICT (queue, id) DO NOTHING;
    GET DIAGNOSTICS v_inserted = ROW_COUNT;
    IF v_parent_id IS NOT NULL AND v_parent_queue IS NOT NULL THEN
      v_parents_q  := array_append(v_parents_q, v_parent_queue);
      v_parents_id := array_append(v_parents_id, v_parent_id);
      IF v_inserted THEN
        INSERT INTO job_dependency (
          parent_queue, parent_id, child_queue, child_id, child_key, status
        ) VALUES (
          v_parent_queue, v_parent_id, v_queue, v_id,
          v_queue || ':' || v_id, 'pending'
        )
        ON CONFLICT (parent_queue, parent_id, child_key) DO NOTHING;
        UPDATE job
           SET pending_deps = pending_deps + 1
         WHERE queue = v_parent_queue AND id = v_parent_id;
      ELSE
        v_code := handle_duplicated_job(v_queue, v_id,
          v_parent_queue, v_parent_id, e ->> 'parentKey', v_timestamp, true);
        IF v_code = -7 THEN
          v_failed_parents_q  := array_append(v_failed_parents_q, v_parent_queue);
          v_failed_parents_id := array_append(v_failed_parents_id, v_parent_id);
          RETURN NEXT '-7';
          CONTINUE;
        END IF;
      END IF;
    END IF;
    IF v_inserted THEN
      v_ev_queue := array_append(v_ev_queue, v_queue);
      v_ev_event := array_append(v_ev_event, 'added');
      v_ev_data  := array_append(v_ev_data,
        jsonb_build_object('jobId', v_id, 'name', e ->> 'name'));
      IF v_state = 'waiting' THEN
        v_ev_queue    := array_append(v_ev_queue, v_queue);
        v_ev_event    := array_append(v_ev_event, 'waiting');
        v_ev_data     := array_append(v_ev_data,
          jsonb_build_object('jobId', v_id));
        v_notify_jobs := array_append(v_notify_jobs, v_queue);
      ELSIF v_state = 'delayed' THEN
        v_ev_queue    := array_append(v_ev_queue, v_queue);
        v_ev_event    := array_append(v_ev_event, 'delayed');
        v_ev_data     := array_append(v_ev_data,
          jsonb_build_object('jobId', v_id, 'delay', v_process_at));
        v_notify_jobs := array_append(v_notify_jobs, v_queue);
      ELSIF v_state = 'waiting-children' THEN
        v_ev_queue := array_append(v_ev_queue, v_queue);
        v_ev_event := array_append(v_ev_event, 'waiting-children');
        v_ev_data  := array_append(v_ev_data,
          jsonb_build_object('jobId', v_id));
      END IF;
    END IF;
    RETURN NEXT v_id;
  END LOOP;
  IF array_length(v_ev_queue, 1) > 0 THEN
    INSERT INTO event (queue, event, data, created_at_ms)
    SELECT q, ev, dat, (extract(epoch FROM clock_timestamp()) * 1000)::bigint
      FROM unnest(v_ev_queue, v_ev_event, v_ev_data)
             WITH ORDINALITY AS t(q, ev, dat, ord)
     ORDER BY ord;
    FOR v_queue IN SELECT DISTINCT q FROM unnest(v_ev_queue) AS q LOOP
      PERFORM pg_notify('bullmq_events', v_queue);
      SELECT value::integer INTO v_max
        FROM meta
       WHERE queue = v_queue AND field = 'opts.maxLenEvents';
      IF v_max IS NULL THEN
        v_max := 10000;
      END IF;
      IF v_max > 0
         AND pg_try_advisory_xact_lock(hashtext('bullmq:evtrim:' || v_queue))
      THEN
        DELETE FROM event
         WHERE queue = v_queue
           AND id <= (SELECT max(id) FROM event WHERE queue = v_queue)
                     - v_max;
      END IF;
    END LOOP;
    FOR v_queue IN SELECT DISTINCT q FROM unnest(v_notify_jobs) AS q LOOP
      PERFORM pg_notify('bullmq_jobs', v_queue);
    END LOOP;
  END IF;
  IF array_length(v_parents_q, 1) > 0 THEN
    v_now := (extract(epoch FROM clock_timestamp()) * 1000)::bigint;
    FOR v_pq, v_pid IN
      SELECT DISTINCT pq, pid
        FROM unnest(v_parents_q, v_parents_id) AS t(pq, pid)
       WHERE NOT EXISTS (
         SELECT 1
           FROM unnest(v_failed_parents_q, v_failed_parents_id) AS f(pq, pid)
          WHERE f.pq = t.pq AND f.pid = t.pid
       )
    LOOP
      SELECT pending_deps INTO v_remaining
        FROM job WHERE queue = v_pq AND id = v_pid;
      IF COALESCE(v_remaining, 0) = 0 THEN
        PERFORM move_parent_to_wait(v_pq, v_pid, v_now);
      END IF;
    END LOOP;
  END IF;
END;
$$;
CREATE FUNCTION paperclip.add_job(p_queue text, p_id text, p_name text, p_data jsonb, p_opts jsonb, p_priority integer, p_delay bigint, p_timestamp bigint, p_max_attempts integer, p_parent_queue text, p_parent_id text, p_parent_key text, p_dedup_id text, p_scheduler_id text, p_lifo boolean) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  PERFORM lock_producer_queues(jsonb_build_array(jsonb_build_object(
    'queue', p_queue, 'parentQueue', p_parent_queue)));
  RETURN add_job_unlocked(
    p_queue, p_id, p_name, p_data, p_opts, p_priority, p_delay, p_timestamp,
    p_max_attempts, p_parent_queue, p_parent_id, p_parent_key, p_dedup_id,
    p_scheduler_id, p_lifo);
END;
$$;
CREATE FUNCTION paperclip.add_job_scheduler(p_queue text, p_scheduler_id text, p_next_millis bigint, p_template_data jsonb, p_template_opts jsonb, p_opts jsonb, p_delayed_opts jsonb, p_now bigint, p_producer_id text) RETURNS TABLE(job_id text, delay bigint)
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_name    text    := p_opts ->> 'name';
  v_tz      text    := p_opts ->> 'tz';
  v_pattern text    := p_opts ->> 'pattern';
  v_every   bigint  := (p_opts ->> 'every')::bigint;
  v_offset  bigint  := COALESCE((p_opts ->> 'offset')::bigint,
                                (p_delayed_opts #>> '{repeat,offset}')::bigint, 0);
  v_offset_provided boolean := (p_opts ->> 'offset') IS NOT NULL
                            OR (p_delayed_opts #>> '{repeat,offset}') IS NOT NULL;
  v_start   bigint  := (p_opts ->> 'startDate')::bigint;
  v_end     bigint  := (p_opts ->> 'endDate')::bigint;
  v_limit   integer := (p_opts ->> 'limit')::integer;
  v_prev    bigint;
  v_millis  bigint;
  v_prev_every bigint;
  v_existing_offset bigint;
  v_ic      integer;
  v_next    bigint  := p_next_millis;
  v_updated_every boolean := false;
  v_removed boolean := false;
  v_collision boolean := false;
  v_new_offset bigint := v_offset;
  v_em      bigint[];
  v_jobid   text;
  v_delay   bigint;
  v_state   job_state;
  v_seq     bigint;
BEGIN
  SELECT next_run_ms, every_ms, iteration_count, offset_ms
    INTO v_prev, v_prev_every, v_ic, v_existing_offset
    FROM scheduler WHERE queue = p_queue AND scheduler_id = p_scheduler_id;
  -- `v_prev` is the previous iteration (used for removal); `v_millis` seeds the
  -- `every` formula and is reset to NULL when the interval itself changed.
  v_millis := v_prev;
  IF v_every IS NOT NULL THEN
    IF v_prev IS NOT NULL AND v_prev_every IS DISTINCT FROM v_every THEN
      v_millis := NULL;
      v_updated_every := true;
    END IF;
    v_em := scheduler_every_next_millis(v_millis, v_every, p_now, v_offset, v_start);
    v_next := v_em[1];
    v_new_offset := v_em[2];
    -- Preserve the offset established at scheduler creation. On re-upsert of an
    -- existing scheduler without an explicit offset, keep the stored offset
    -- instead of recomputing it against the (possibly changed) `every`. Mirrors
    -- Redis storeJobScheduler, which writes a freshly-computed offset only on
    -- first creation and otherwise preserves the existing hash field.
    IF NOT v_offset_provided AND v_existing_offset IS NOT NULL THEN
      v_new_offset := v_existing_offset;
    END IF;
  END IF;
  -- Remove the previous iteration's (still-pending) job, if any.
  IF v_prev IS NOT NULL THEN
    DELETE FROM job
     WHERE queue = p_queue
       AND id = 'repeat:' || p_scheduler_id || ':' || v_prev
       AND state IN ('delayed', 'waiting');
    IF FOUND THEN
      v_removed := true;
    END IF;
  END IF;
  IF v_removed AND v_every IS NOT NULL AND NOT v_updated_every THEN
    v_next := v_prev;
  END IF;
  -- Collision: a job with the next id already exists in a non-replaceable state
  -- (e.g. it is active). For `every` we try the following slot; for `pattern`
  -- we fail — unless we just removed the previous job (override replaces it).
  v_jobid := 'repeat:' || p_scheduler_id || ':' || v_next;
  IF EXISTS (SELECT 1 FROM job WHERE queue = p_queue AND id = v_jobid) THEN
    IF v_every IS NOT NULL THEN
      v_next := v_next + v_every;
      v_jobid := 'repeat:' || p_scheduler_id || ':' || v_next;
      IF EXISTS (SELECT 1 FROM job WHERE queue = p_queue AND id = v_jobid) THEN
        RAISE EXCEPTION 'scheduler job slots busy'
          USING ERRCODE = 'BM001', DETAIL = '-11';
      END IF;
    ELSIF NOT v_removed THEN
      RAISE EXCEPTION 'scheduler job id collision'
        USING ERRCODE = 'BM001', DETAIL = '-10';
    ELSE
      v_collision := true;
    END IF;
  END IF;
  v_delay := GREATEST(v_next - p_now, 0);
  -- Upsert the scheduler row (iteration count preserved, or 1 the first time).
  INSERT INTO scheduler (
    queue, scheduler_id, name, next_run_ms, pattern, every_ms, tz,
    start_date_ms, end_date_ms, limit_count, iteration_count, offset_ms,
    template_data, template_opts, producer_id
  ) VALUES (
    p_queue, p_scheduler_id, v_name, v_next, v_pattern, v_every, v_tz,
    v_start, v_end, v_limit, COALESCE(v_ic, 1), v_new_offset,
    p_template_data, p_template_opts, p_producer_id
  )
  ON CONFLICT (queue, scheduler_id) DO UPDATE SET
    name = EXCLUDED.name,
    next_run_ms = EXCLUDED.next_run_ms,
    pattern = EXCLUDED.pattern,
    every_ms = EXCLUDED.every_ms,
    tz = EXCLUDED.tz,
    start_date_ms = EXCLUDED.start_date_ms,
    end_date_ms = EXCLUDED.end_date_ms,
    limit_count = EXCLUDED.limit_count,
    offset_ms = EXCLUDED.offset_ms,
    template_data = EXCLUDED.template_data,
    template_opts = EXCLUDED.template_opts,
    producer_id = EXCLUDED.producer_id;
  -- Create the next delayed (or immediately-ready) job. When `v_collision` we
  -- are replacing an existing (removed-prev) row, so fully reset it.
  v_seq := nextval('job_seq');
  IF v_delay > 0 THEN
    v_state := 'delayed';
  ELSE
    v_state := 'waiting';
  END IF;
  INSERT INTO job (
    queue, id, seq, name, state, data, opts, priority, delay_ms, max_attempts,
    added_at_ms, process_at_ms, scheduler_id
  ) VALUES (
    p_queue, v_jobid, v_seq, v_name, v_state,
    COALESCE(p_template_data, '{}'::jsonb),
    COALESCE(p_delayed_opts, '{}'::jsonb)
      || jsonb_build_object('delay', v_delay, 'jobId', v_jobid),
    COALESCE((p_delayed_opts ->> 'priority')::integer, 0), v_delay,
    COALESCE((p_delayed_opts ->> 'attempts')::integer, 1),
    COALESCE((p_delayed_opts ->> 'timestamp')::bigint, p_now),
    CASE WHEN v_delay > 0 THEN v_next ELSE NULL END, p_scheduler_id
  )
  ON CONFLICT (queue, id) DO UPDATE SET
    seq = EXCLUDED.seq,
    name = EXCLUDED.name,
    state = EXCLUDED.state,
    data = EXCLUDED.data,
    opts = EXCLUDED.opts,
    priority = EXCLUDED.priority,
    delay_ms = EXCLUDED.delay_ms,
    max_attempts = EXCLUDED.max_attempts,
    attempts_made = 0,
    attempts_started = 0,
    added_at_ms = EXCLUDED.added_at_ms,
    process_at_ms = EXCLUDED.process_at_ms,
    processed_at_ms = NULL,
    finished_at_ms = NULL,
    return_value = NULL,
    failed_reason = NULL,
    stacktrace = NULL,
    lock_token = NULL,
    locked_until_ms = NULL,
    stalled_count = 0,
    processed_by = NULL,
    scheduler_id = EXCLUDED.scheduler_id;
  PERFORM pg_notify('bullmq_jobs', p_queue);
  job_id := v_jobid;
  delay := v_delay;
  RETURN NEXT;
END;
$$;
CREATE FUNCTION paperclip.add_job_unlocked(p_queue text, p_id text, p_name text, p_data jsonb, p_opts jsonb, p_priority integer, p_delay bigint, p_timestamp bigint, p_max_attempts integer, p_parent_queue text, p_parent_id text, p_parent_key text, p_dedup_id text, p_scheduler_id text, p_lifo boolean) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_id    text := p_id;
  v_seq   bigint;
  v_state job_state;
  v_process_at bigint;
  v_inserted boolean;
  v_dedup    jsonb;
  v_existing text;
BEGIN
  -- Serialize all dedup operations for this id (mirrors Redis's single-threaded
  -- atomicity: two READ COMMITTED adds could otherwise both read "no live key"
  -- and both insert). Acquired FIRST — before the id-counter INCR below — so the
  -- add and finish paths always take the locks in the same order (advisory then
  -- the id-counter row), which rules out a deadlock with requeue's own INCR.
  -- Transaction-scoped: released when this add commits.
  IF p_dedup_id IS NOT NULL AND p_dedup_id <> '' THEN
    PERFORM pg_advisory_xact_lock(
      hashtext('bullmq:dedup:' || p_queue || ':' || p_dedup_id));
  END IF;
  IF v_id IS NULL OR v_id = '' THEN
    v_id := next_job_id(p_queue);
  END IF;
  -- Deduplication: if a live key wins, skip the insert and return its id.
  IF p_dedup_id IS NOT NULL AND p_dedup_id <> '' THEN
    v_dedup := COALESCE(p_opts->'deduplication', p_opts->'debounce',
                        jsonb_build_object('id', p_dedup_id));
    v_existing := deduplicate_job(p_queue, v_dedup, v_id, p_timestamp,
      p_name, COALESCE(p_data, '{}'::jsonb), COALESCE(p_opts, '{}'::jsonb));
    IF v_existing IS NOT NULL THEN
      RETURN v_existing;
    END IF;
  END IF;
  -- Verify the parent exists before inserting (atomic: a failure rolls back).
  IF p_parent_id IS NOT NULL AND p_parent_queue IS NOT NULL THEN
    IF NOT EXISTS (
      SELECT 1 FROM job WHERE queue = p_parent_queue AND id = p_parent_id
    ) THEN
      RAISE EXCEPTION 'bullmq: missing parent %', p_parent_key
        USING ERRCODE = 'BM001', DETAIL = '-5';
    END IF;
  END IF;
  v_seq := nextval('job_seq');
  IF p_lifo THEN
    v_seq := -v_seq;
  END IF;
  IF p_delay > 0 THEN
    v_state := 'delayed';
    v_process_at := p_timestamp + p_delay;
  ELSE
    v_state := 'waiting';
    v_process_at := NULL;
  END IF;
  INSERT INTO job (
    queue, id, seq, name, state,
    data, opts, priority, delay_ms, max_attempts,
    added_at_ms, process_at_ms,
    dedup_id, scheduler_id,
    parent_queue, parent_id, parent_key
  ) VALUES (
    p_queue, v_id, v_seq, p_name, v_state,
    COALESCE(p_data, '{}'::jsonb), COALESCE(p_opts, '{}'::jsonb),
    COALESCE(p_priority, 0), COALESCE(p_delay, 0), COALESCE(p_max_attempts, 1),
    p_timestamp, v_process_at,
    p_dedup_id, p_scheduler_id,
    p_parent_queue, p_parent_id, p_parent_key
  )
  ON CONFLICT (queue, id) DO NOTHING;
  GET DIAGNOSTICS v_inserted = ROW_COUNT;
  IF v_inserted AND p_parent_id IS NOT NULL AND p_parent_queue IS NOT NULL THEN
    INSERT INTO job_dependency (
      parent_queue, parent_id, child_queue, child_id, child_key, status
    ) VALUES (
      p_parent_queue, p_parent_id, p_queue, v_id,
      p_queue || ':' || v_id, 'pending'
    )
    ON CONFLICT (parent_queue, parent_id, child_key) DO NOTHING;
    UPDATE job
       SET pending_deps = pending_deps + 1
     WHERE queue = p_parent_queue AND id = p_parent_id;
  END IF;
  -- The job already existed: re-attach it to the new parent (or, with no
  -- parent, just announce the duplicate). -7 = it already has a different one.
  IF NOT v_inserted THEN
    IF handle_duplicated_job(p_queue, v_id, p_parent_queue,
         p_parent_id, p_parent_key, p_timestamp) = -7 THEN
      RAISE EXCEPTION 'bullmq: parent cannot be replaced'
        USING ERRCODE = 'BM001', DETAIL = '-7';
    END IF;
  END IF;
  IF v_inserted THEN
    PERFORM pg_notify('bullmq_jobs', p_queue);
    -- Every stored job announces itself (mirrors storeJob.lua's 'added').
    PERFORM publish_event(p_queue, 'added',
      jsonb_build_object('jobId', v_id, 'name', p_name));
    IF v_state = 'delayed' THEN
      PERFORM publish_event(p_queue, 'delayed',
        jsonb_build_object('jobId', v_id, 'delay', v_process_at));
    ELSE
      PERFORM publish_event(p_queue, 'waiting',
        jsonb_build_object('jobId', v_id));
    END IF;
  END IF;
  RETURN v_id;
END;
$$;
CREATE FUNCTION paperclip.add_jobs_bulk(p_queue text, p_entries jsonb) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  PERFORM lock_producer_queues(jsonb_build_array(
    jsonb_build_object('queue', p_queue)));
  RETURN QUERY SELECT * FROM add_jobs_bulk_unlocked(p_queue, p_entries);
END;
$$;
CREATE FUNCTION paperclip.add_jobs_bulk_unlocked(p_queue text, p_entries jsonb) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_seq_name text := job_id_seq_name(p_queue);
BEGIN
  -- Ensure the per-queue id sequence exists (mirrors next_job_id).
  IF to_regclass(v_seq_name) IS NULL THEN
    PERFORM pg_advisory_xact_lock(hashtext('bullmq:jidseq:' || p_queue));
    EXECUTE format('CREATE SEQUENCE IF NOT EXISTS %I', v_seq_name);
  END IF;
  DROP TABLE IF EXISTS pg_temp._bulk_inserted;
  DROP TABLE IF EXISTS pg_temp._bulk_result;
  CREATE TEMP TABLE _bulk_result ON COMMIT DROP AS
  WITH elems AS (
    SELECT value AS j, ord
      FROM jsonb_array_elements(p_entries) WITH ORDINALITY AS e(value, ord)
  ),
  prepared AS (
    SELECT
      ord,
      COALESCE(NULLIF(j->>'id', ''), nextval(v_seq_name::regclass)::text) AS id,
      j->>'name'                                        AS name,
      COALESCE((j->>'data')::jsonb, '{}'::jsonb)        AS data,
      COALESCE(j->'opts', '{}'::jsonb)                  AS opts,
      COALESCE((j->>'priority')::integer, 0)            AS priority,
      COALESCE((j->>'delay')::bigint, 0)                AS delay,
      COALESCE((j->>'timestamp')::bigint, 0)            AS ts,
      COALESCE((j->>'attempts')::integer, 1)            AS attempts,
      j->>'schedulerId'                                 AS scheduler_id,
      COALESCE((j->>'lifo')::boolean, false)            AS lifo
      FROM elems
  ),
  -- Reserve one global FIFO seq per row and pair the ord-th smallest reserved
  -- value with the ord-th entry, so seq is strictly monotonic in input order
  -- regardless of evaluation order.
  reserved AS (
    SELECT ord, nextval('job_seq') AS s FROM prepared
  ),
  rr AS (SELECT s, row_number() OVER (ORDER BY s) AS rn FROM reserved),
  rp AS (SELECT prepared.*, row_number() OVER (ORDER BY ord) AS rn FROM prepared),
  final AS (
    SELECT rp.ord, rp.id, rp.name, rp.data, rp.opts, rp.priority, rp.delay,
           rp.ts, rp.attempts, rp.scheduler_id,
           CASE WHEN rp.lifo THEN -rr.s ELSE rr.s END AS seq,
           CASE WHEN rp.delay > 0 THEN 'delayed'::job_state
                ELSE 'waiting'::job_state END   AS state,
           CASE WHEN rp.delay > 0 THEN rp.ts + rp.delay ELSE NULL END AS process_at
      FROM rp JOIN rr ON rp.rn = rr.rn
  )
  SELECT * FROM final ORDER BY ord;
  -- Insert the batch, capturing ONLY the rows actually inserted: ON CONFLICT
  -- skips ids that already exist and in-batch duplicate ids. Events and the
  -- wakeup are driven from this set, so a batch that repeats or reuses an id
  -- does not emit spurious added/waiting/delayed events or a bogus NOTIFY —
  -- mirroring add_flow's per-row `IF v_inserted` gating.
  CREATE TEMP TABLE _bulk_inserted ON COMMIT DROP AS
  WITH ins AS (
    INSERT INTO job (
      queue, id, seq, name, state, data, opts, priority, delay_ms, max_attempts,
      added_at_ms, process_at_ms, scheduler_id, pending_deps
    )
    SELECT p_queue, id, seq, name, state, data, opts, priority, delay, attempts,
           ts, process_at, scheduler_id, 0
      FROM _bulk_result
    ON CONFLICT (queue, id) DO NOTHING
    RETURNING id, seq, name, state, process_at_ms
  )
  SELECT * FROM ins;
  -- One set-based event flush ('added' then the state event per inserted job),
  -- ordered by each inserted job's first input ordinality so stream ordering
  -- matches caller payload order even when seq is negated by LIFO.
  INSERT INTO event (queue, event, data, created_at_ms)
  WITH inserted AS (
    SELECT i.id, i.name, i.state, i.process_at_ms, MIN(r.ord) AS ord
      FROM _bulk_inserted i
      JOIN _bulk_result r USING (id)
     GROUP BY i.id, i.name, i.state, i.process_at_ms
  )
  SELECT p_queue, ev, dat, (extract(epoch FROM clock_timestamp()) * 1000)::bigint
    FROM (
      SELECT ord * 2       AS o, 'added' AS ev,
             jsonb_build_object('jobId', id, 'name', name) AS dat
        FROM inserted
      UNION ALL
      SELECT ord * 2 + 1,
             CASE WHEN state = 'waiting' THEN 'waiting' ELSE 'delayed' END,
             CASE WHEN state = 'waiting'
                  THEN jsonb_build_object('jobId', id)
                  ELSE jsonb_build_object('jobId', id, 'delay', process_at_ms) END
        FROM inserted
    ) q
   ORDER BY o;
  IF EXISTS (SELECT 1 FROM _bulk_inserted) THEN
    PERFORM pg_notify('bullmq_jobs', p_queue);
  END IF;
  RETURN QUERY SELECT id FROM _bulk_result ORDER BY ord;
END;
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
CREATE FUNCTION paperclip.apply_retention(p_queue text, p_id text, p_state paperclip.job_state, p_now bigint, p_remove_all boolean, p_keep_age bigint, p_keep_count integer) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_pq        text;
  v_pid       text;
  v_remaining integer;
BEGIN
  IF p_remove_all THEN
    -- If this job is a still-pending child (e.g. a default-failed child with
    -- removeOnFail), detach it and release its parent when it was the last
    -- pending dependency (mirrors removeParentDependencyKey on removal). A
    -- processed/failed dependency is left untouched so the parent keeps it.
    SELECT parent_queue, parent_id INTO v_pq, v_pid
      FROM job WHERE queue = p_queue AND id = p_id;
    IF v_pq IS NOT NULL AND v_pid IS NOT NULL THEN
      DELETE FROM job_dependency
       WHERE parent_queue = v_pq AND parent_id = v_pid
         AND child_key = p_queue || ':' || p_id
         AND status = 'pending';
      IF FOUND THEN
        UPDATE job SET pending_deps = GREATEST(pending_deps - 1, 0)
         WHERE queue = v_pq AND id = v_pid
        RETURNING pending_deps INTO v_remaining;
        IF v_remaining = 0 THEN
          PERFORM move_parent_to_wait(v_pq, v_pid, p_now);
        END IF;
      END IF;
    END IF;
    DELETE FROM job WHERE queue = p_queue AND id = p_id;
    RETURN;
  END IF;
  IF p_keep_age IS NOT NULL AND p_keep_age >= 0 THEN
    DELETE FROM job
     WHERE queue = p_queue
       AND state = p_state
       AND finished_at_ms <= p_now - p_keep_age * 1000;
  END IF;
  -- A negative keep-count is the "keep everything" sentinel (mirrors Redis,
  -- where -1 disables count-based trimming); skip it — a negative SQL LIMIT is
  -- a hard error.
  IF p_keep_count IS NOT NULL AND p_keep_count >= 0 THEN
    DELETE FROM job
     WHERE queue = p_queue
       AND state = p_state
       AND id NOT IN (
         SELECT id FROM job
          WHERE queue = p_queue AND state = p_state
          ORDER BY finished_at_ms DESC, seq DESC
          LIMIT p_keep_count
       );
  END IF;
END;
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
CREATE FUNCTION paperclip.change_delay(p_queue text, p_id text, p_delay bigint, p_now bigint) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
BEGIN
  SELECT state INTO v_state FROM job WHERE queue = p_queue AND id = p_id;
  IF NOT FOUND THEN
    RETURN -1;
  END IF;
  IF v_state <> 'delayed' THEN
    RETURN -3;
  END IF;
  UPDATE job
     SET delay_ms = p_delay,
         process_at_ms = p_now + p_delay
   WHERE queue = p_queue AND id = p_id;
  -- Wake any worker blocked on an older (longer) delay so it recomputes.
  PERFORM pg_notify('bullmq_jobs', p_queue);
  RETURN 0;
END;
$$;
CREATE FUNCTION paperclip.change_priority(p_queue text, p_id text, p_priority integer, p_lifo boolean) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
BEGIN
  SELECT state INTO v_state FROM job WHERE queue = p_queue AND id = p_id;
  IF NOT FOUND THEN
    RETURN -1;
  END IF;
  IF v_state = 'waiting' THEN
    -- Reposition: lifo → head (negative seq), otherwise → tail (new seq).
    UPDATE job
       SET priority = p_priority,
           seq = CASE WHEN p_lifo
                      THEN -nextval('job_seq')
                      ELSE nextval('job_seq') END
     WHERE queue = p_queue AND id = p_id;
  ELSE
    UPDATE job
       SET priority = p_priority
     WHERE queue = p_queue AND id = p_id;
  END IF;
  RETURN 0;
END;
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
CREATE FUNCTION paperclip.clean(p_queue text, p_type text, p_ts bigint, p_limit integer) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_where             text;
  v_scheduler_filter  text := 'AND scheduler_id IS NULL';
  v_ids               text[];
  v_pq                text[];
  v_pid               text[];
  i                   integer;
BEGIN
  IF p_type IN ('completed', 'failed') THEN
    v_where := format('state = %L AND finished_at_ms <= %s', p_type, p_ts);
    -- Finished jobs are cleaned regardless of scheduler origin (mirrors
    -- cleanJobsInSet-3.lua omitting the repeat key for finished states).
    v_scheduler_filter := '';
  ELSIF p_type = 'delayed' THEN
    v_where := format('state = ''delayed'' AND added_at_ms <= %s', p_ts);
  ELSIF p_type = 'prioritized' THEN
    v_where := format('state = ''waiting'' AND priority > 0 AND added_at_ms <= %s', p_ts);
  ELSIF p_type IN ('wait', 'waiting', 'paused') THEN
    v_where := format('state = ''waiting'' AND priority = 0 AND added_at_ms <= %s', p_ts);
  ELSIF p_type = 'active' THEN
    v_where := format('state = ''active'' AND added_at_ms <= %s', p_ts);
  ELSE
    RETURN;
  END IF;
  -- Collect the ids to clean (respecting FIFO order + limit).
  EXECUTE format(
    'SELECT array_agg(id) FROM (SELECT id FROM job '
    || 'WHERE queue = %L AND %s %s ORDER BY seq %s) s',
    p_queue, v_where, v_scheduler_filter,
    CASE WHEN p_limit > 0 THEN 'LIMIT ' || p_limit ELSE '' END
  ) INTO v_ids;
  IF v_ids IS NULL THEN
    RETURN;
  END IF;
  -- Distinct parents of the cleaned jobs, for flow-aware release.
  SELECT array_agg(pq), array_agg(pid) INTO v_pq, v_pid FROM (
    SELECT DISTINCT parent_queue AS pq, parent_id AS pid
      FROM job
     WHERE queue = p_queue AND id = ANY(v_ids)
       AND parent_queue IS NOT NULL AND parent_id IS NOT NULL
  ) s;
  -- Break the cleaned jobs' dependency links, then delete the jobs.
  DELETE FROM job_dependency
   WHERE child_queue = p_queue AND child_id = ANY(v_ids);
  DELETE FROM job WHERE queue = p_queue AND id = ANY(v_ids);
  -- Release affected parents: a parent with no remaining pending dependencies
  -- is removed when it lives in the cleaned queue, else moved to wait.
  IF v_pq IS NOT NULL THEN
    FOR i IN 1 .. array_length(v_pq, 1) LOOP
      UPDATE job p SET pending_deps = (
        SELECT count(*) FROM job_dependency d
         WHERE d.parent_queue = v_pq[i] AND d.parent_id = v_pid[i]
           AND d.status = 'pending'
      ) WHERE p.queue = v_pq[i] AND p.id = v_pid[i];
      PERFORM 1 FROM job p
       WHERE p.queue = v_pq[i] AND p.id = v_pid[i]
         AND p.state = 'waiting-children' AND p.pending_deps = 0;
      IF FOUND THEN
        IF v_pq[i] = p_queue THEN
          DELETE FROM job WHERE queue = v_pq[i] AND id = v_pid[i];
        ELSE
          UPDATE job
             SET state = 'waiting', seq = nextval('job_seq')
           WHERE queue = v_pq[i] AND id = v_pid[i];
          PERFORM pg_notify('bullmq_jobs', v_pq[i]);
          PERFORM publish_event(v_pq[i], 'waiting',
            jsonb_build_object('jobId', v_pid[i], 'prev', 'waiting-children'));
        END IF;
      END IF;
    END LOOP;
  END IF;
  -- Announce how many jobs were cleaned (mirrors cleanJobsInSet-3.lua's
  -- `cleaned` event; count is a string, as on the Redis stream).
  PERFORM publish_event(p_queue, 'cleaned',
    jsonb_build_object('count', array_length(v_ids, 1)::text));
  RETURN QUERY SELECT unnest(v_ids);
END;
$$;
CREATE FUNCTION paperclip.collect_metrics(p_queue text, p_kind text, p_max integer, p_ts bigint) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_count      bigint;
  v_prev_ts    bigint;
  v_prev_count bigint;
  v_data       bigint[];
  v_n          bigint;
  v_delta      bigint;
BEGIN
  -- Increment the cumulative count; v_count is the value BEFORE this job
  -- (matches Lua's `HINCRBY count 1) - 1`).
  INSERT INTO metrics (queue, kind, count, prev_ts, prev_count, data)
    VALUES (p_queue, p_kind, 1, NULL, 0, '{}')
  ON CONFLICT (queue, kind) DO UPDATE SET count = metrics.count + 1
  RETURNING count - 1, prev_ts, prev_count, data
    INTO v_count, v_prev_ts, v_prev_count, v_data;
  -- First data point only establishes the baseline.
  IF v_prev_ts IS NULL THEN
    UPDATE metrics SET prev_ts = p_ts, prev_count = 0
     WHERE queue = p_queue AND kind = p_kind;
    RETURN;
  END IF;
  -- Number of one-minute buckets elapsed since the last data point, capped.
  v_n := LEAST(p_ts / 60000 - v_prev_ts / 60000, p_max);
  IF v_n > 0 THEN
    v_delta := v_count - v_prev_count;
    -- Prepend N-1 zeros for the skipped (empty) minutes, then the delta for the
    -- minute of the previous data point. Mirrors Redis collectMetrics, which
    -- LPUSHes the delta first and then the zeros, leaving the zeros newest and
    -- the delta oldest within this chunk (data is newest-first).
    IF v_n > 1 THEN
      v_data := array_fill(0::bigint, ARRAY[(v_n - 1)::int])
                || ARRAY[v_delta]
                || v_data;
    ELSE
      v_data := ARRAY[v_delta] || v_data;
    END IF;
    -- Trim to the max number of data points.
    v_data := v_data[1 : p_max];
    UPDATE metrics
       SET data = v_data, prev_count = v_count, prev_ts = p_ts
     WHERE queue = p_queue AND kind = p_kind;
  END IF;
END;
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
SET default_tablespace = '';
SET default_table_access_method = heap;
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
    queued_state text, turn jsonb)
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
  INSERT INTO live SELECT * FROM unnest(new_live);
  INSERT INTO requests SELECT * FROM unnest(new_requests);
  IF cardinality(new_chunks) > 0 THEN INSERT INTO chunks SELECT * FROM unnest(new_chunks); END IF;
  PERFORM tell(VARIADIC told);
  RETURN to_jsonb(outcomes);
END
$$;
CREATE FUNCTION paperclip.dedup_finalize(p_queue text, p_dedup_id text, p_job_id text, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_cur text;
  v_exp bigint;
BEGIN
  IF p_dedup_id IS NULL OR p_dedup_id = '' THEN
    RETURN;
  END IF;
  SELECT job_id, expire_at_ms INTO v_cur, v_exp
    FROM dedup WHERE queue = p_queue AND dedup_id = p_dedup_id;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  IF v_exp IS NULL THEN
    -- No expiry: only the current winner clears its own key.
    IF v_cur = p_job_id THEN
      DELETE FROM dedup WHERE queue = p_queue AND dedup_id = p_dedup_id;
    END IF;
  ELSIF v_exp <= p_now THEN
    -- Already expired: reap it.
    DELETE FROM dedup WHERE queue = p_queue AND dedup_id = p_dedup_id;
  END IF;
END;
$$;
CREATE FUNCTION paperclip.dedup_on_removal(p_queue text, p_job_id text, p_dedup_id text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  IF p_dedup_id IS NULL OR p_dedup_id = '' THEN
    RETURN;
  END IF;
  DELETE FROM dedup
   WHERE queue = p_queue AND dedup_id = p_dedup_id AND job_id = p_job_id;
END;
$$;
CREATE FUNCTION paperclip.dedup_store_next(p_queue text, p_dedup_id text, p_winner text, p_job_id text, p_keeplast boolean, p_name text, p_data jsonb, p_opts jsonb) RETURNS boolean
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  IF NOT p_keeplast OR p_winner IS NULL THEN
    RETURN false;
  END IF;
  IF NOT EXISTS (
    SELECT 1 FROM job
     WHERE queue = p_queue AND id = p_winner AND state = 'active'
  ) THEN
    RETURN false;
  END IF;
  INSERT INTO dedup_next (queue, dedup_id, payload)
    VALUES (p_queue, p_dedup_id, jsonb_build_object(
      'name', p_name, 'data', p_data, 'opts', p_opts, 'jobId', p_job_id))
  ON CONFLICT (queue, dedup_id) DO UPDATE SET payload = EXCLUDED.payload;
  -- Persist the dedup key so it outlives the active job's duration.
  UPDATE dedup SET expire_at_ms = NULL
   WHERE queue = p_queue AND dedup_id = p_dedup_id;
  RETURN true;
END;
$$;
CREATE FUNCTION paperclip.deduplicate_job(p_queue text, p_dedup jsonb, p_job_id text, p_now bigint, p_name text, p_data jsonb, p_opts jsonb) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_id       text    := p_dedup->>'id';
  v_ttl      bigint  := NULLIF(p_dedup->>'ttl', '')::bigint;
  v_extend   boolean := COALESCE((p_dedup->>'extend')::boolean, false);
  v_replace  boolean := COALESCE((p_dedup->>'replace')::boolean, false);
  v_keeplast boolean := COALESCE((p_dedup->>'keepLastIfActive')::boolean, false);
  v_delay    bigint;
  v_cur      text;
  v_exp      bigint;
  v_state    job_state;
BEGIN
  IF v_id IS NULL OR v_id = '' THEN
    RETURN NULL;
  END IF;
  -- Lock the dedup row before touching the winner job row, matching the
  -- dedup -> job lock order used by removal (dedup_on_removal, then DELETE job).
  SELECT job_id, expire_at_ms INTO v_cur, v_exp
    FROM dedup WHERE queue = p_queue AND dedup_id = v_id
    FOR UPDATE;
  IF v_cur IS NULL OR (v_exp IS NOT NULL AND v_exp <= p_now) THEN
    v_cur := NULL;
  ELSIF v_exp IS NULL AND NOT EXISTS (
    SELECT 1 FROM job WHERE queue = p_queue AND id = v_cur
  ) THEN
    DELETE FROM dedup WHERE queue = p_queue AND dedup_id = v_id;
    DELETE FROM dedup_next WHERE queue = p_queue AND dedup_id = v_id;
    v_cur := NULL;
  END IF;
  IF v_replace THEN
    IF v_cur IS NOT NULL THEN
      SELECT state INTO v_state
        FROM job WHERE queue = p_queue AND id = v_cur;
      IF v_state = 'delayed' THEN
        DELETE FROM job WHERE queue = p_queue AND id = v_cur;
        PERFORM publish_event(p_queue, 'removed',
          jsonb_build_object('jobId', v_cur, 'prev', 'delayed'));
        PERFORM publish_event(p_queue, 'deduplicated',
          jsonb_build_object('jobId', p_job_id, 'deduplicationId', v_id,
            'deduplicatedJobId', v_cur));
        DELETE FROM dedup_next WHERE queue = p_queue AND dedup_id = v_id;
        IF v_keeplast THEN
          UPDATE dedup SET job_id = p_job_id, expire_at_ms = NULL
           WHERE queue = p_queue AND dedup_id = v_id;
        ELSIF NOT v_extend AND COALESCE(v_ttl, 0) > 0 THEN
          UPDATE dedup SET job_id = p_job_id
           WHERE queue = p_queue AND dedup_id = v_id;
        ELSE
          UPDATE dedup
             SET job_id = p_job_id,
                 expire_at_ms = CASE WHEN COALESCE(v_ttl, 0) > 0
                                     THEN p_now + v_ttl ELSE NULL END
           WHERE queue = p_queue AND dedup_id = v_id;
        END IF;
        RETURN NULL;
      ELSE
        PERFORM dedup_store_next(p_queue, v_id, v_cur, p_job_id,
          v_keeplast, p_name, p_data, p_opts);
        RETURN v_cur;
      END IF;
    ELSE
      INSERT INTO dedup (queue, dedup_id, job_id, expire_at_ms)
        VALUES (p_queue, v_id, p_job_id,
          CASE WHEN NOT v_keeplast AND COALESCE(v_ttl, 0) > 0
               THEN p_now + v_ttl ELSE NULL END)
      ON CONFLICT (queue, dedup_id) DO UPDATE
        SET job_id = EXCLUDED.job_id, expire_at_ms = EXCLUDED.expire_at_ms;
      RETURN NULL;
    END IF;
  END IF;
  IF v_cur IS NOT NULL AND COALESCE((p_dedup->>'reschedule')::boolean, false) THEN
    v_delay := COALESCE((p_opts->>'delay')::bigint, 0);
    UPDATE job SET delay_ms = v_delay,
                   process_at_ms = p_now + GREATEST(v_delay, 0)
     WHERE queue = p_queue AND id = v_cur AND state = 'delayed';
    IF FOUND THEN
      PERFORM publish_event(p_queue, 'delayed',
        jsonb_build_object('jobId', v_cur, 'delay', p_now + GREATEST(v_delay, 0)));
      PERFORM pg_notify('bullmq_jobs', p_queue);
    END IF;
  END IF;
  IF COALESCE(v_ttl, 0) > 0 AND v_extend THEN
    IF v_cur IS NOT NULL THEN
      IF NOT dedup_store_next(p_queue, v_id, v_cur, p_job_id,
               v_keeplast, p_name, p_data, p_opts) THEN
        UPDATE dedup
           SET expire_at_ms = CASE WHEN v_keeplast THEN NULL ELSE p_now + v_ttl END
         WHERE queue = p_queue AND dedup_id = v_id;
      END IF;
      PERFORM publish_event(p_queue, 'deduplicated',
        jsonb_build_object('jobId', v_cur, 'deduplicationId', v_id,
          'deduplicatedJobId', p_job_id));
      RETURN v_cur;
    END IF;
    INSERT INTO dedup (queue, dedup_id, job_id, expire_at_ms)
      VALUES (p_queue, v_id, p_job_id,
        CASE WHEN v_keeplast THEN NULL ELSE p_now + v_ttl END)
    ON CONFLICT (queue, dedup_id) DO UPDATE
      SET job_id = EXCLUDED.job_id, expire_at_ms = EXCLUDED.expire_at_ms;
    RETURN NULL;
  END IF;
  IF v_cur IS NOT NULL THEN
    PERFORM dedup_store_next(p_queue, v_id, v_cur, p_job_id,
      v_keeplast, p_name, p_data, p_opts);
    PERFORM publish_event(p_queue, 'deduplicated',
      jsonb_build_object('jobId', v_cur, 'deduplicationId', v_id,
        'deduplicatedJobId', p_job_id));
    RETURN v_cur;
  END IF;
  INSERT INTO dedup (queue, dedup_id, job_id, expire_at_ms)
    VALUES (p_queue, v_id, p_job_id,
      CASE WHEN NOT v_keeplast AND COALESCE(v_ttl, 0) > 0
           THEN p_now + v_ttl ELSE NULL END)
  ON CONFLICT (queue, dedup_id) DO UPDATE
    SET job_id = EXCLUDED.job_id, expire_at_ms = EXCLUDED.expire_at_ms;
  RETURN NULL;
END;
$$;
CREATE FUNCTION paperclip.delete_value(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  DELETE FROM named_values WHERE name = args ->> 'name';
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.drain(p_queue text, p_delayed boolean) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_pq  text[];
  v_pid text[];
  i     integer;
BEGIN
  SELECT array_agg(parent_queue), array_agg(parent_id)
    INTO v_pq, v_pid
  FROM (
    SELECT DISTINCT parent_queue, parent_id
      FROM job
     WHERE queue = p_queue
       AND parent_id IS NOT NULL
       AND scheduler_id IS NULL
       AND (state = 'waiting' OR (p_delayed AND state = 'delayed'))
  ) s;
  DELETE FROM job_dependency d
   USING job j
   WHERE j.queue = p_queue
     AND (j.state = 'waiting' OR (p_delayed AND j.state = 'delayed'))
     AND j.parent_id IS NOT NULL
     AND j.scheduler_id IS NULL
     AND d.parent_queue = j.parent_queue
     AND d.parent_id = j.parent_id
     AND d.child_queue = j.queue
     AND d.child_id = j.id;
  DELETE FROM job
   WHERE queue = p_queue
     AND scheduler_id IS NULL
     AND (state = 'waiting' OR (p_delayed AND state = 'delayed'));
  IF v_pq IS NOT NULL THEN
    FOR i IN 1 .. array_length(v_pq, 1) LOOP
      UPDATE job p
         SET pending_deps = (
           SELECT count(*) FROM job_dependency d
            WHERE d.parent_queue = v_pq[i]
              AND d.parent_id = v_pid[i]
              AND d.status = 'pending'
         )
       WHERE p.queue = v_pq[i] AND p.id = v_pid[i];
      PERFORM 1 FROM job p
       WHERE p.queue = v_pq[i] AND p.id = v_pid[i]
         AND p.state = 'waiting-children'
         AND p.pending_deps = 0;
      IF FOUND THEN
        IF v_pq[i] = p_queue THEN
          DELETE FROM job WHERE queue = v_pq[i] AND id = v_pid[i];
        ELSE
          UPDATE job
             SET state = 'waiting', seq = nextval('job_seq')
           WHERE queue = v_pq[i] AND id = v_pid[i];
          PERFORM pg_notify('bullmq_jobs', v_pq[i]);
          PERFORM publish_event(v_pq[i], 'waiting',
            jsonb_build_object('jobId', v_pid[i], 'prev', 'waiting-children'));
        END IF;
      END IF;
    END LOOP;
  END IF;
END;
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
  DELETE FROM runs WHERE n = ANY (numbers);
  DELETE FROM requests WHERE n = ANY (numbers);
  DELETE FROM answers WHERE n = ANY (numbers);
  DELETE FROM tracebacks WHERE n = ANY (numbers);
  INSERT INTO erased_runs SELECT unnest(numbers) ON CONFLICT DO NOTHING;
  RETURN to_jsonb(cardinality(numbers));
END
$$;
CREATE FUNCTION paperclip.extend_lock(p_queue text, p_id text, p_token text, p_lock_ms bigint, p_now bigint) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_updated integer;
BEGIN
  UPDATE job
     SET locked_until_ms = p_now + p_lock_ms
   WHERE queue = p_queue
     AND id = p_id
     AND state = 'active'
     AND lock_token = p_token;
  GET DIAGNOSTICS v_updated = ROW_COUNT;
  RETURN v_updated;
END;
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
CREATE FUNCTION paperclip.get_range(p_queue text, p_type text, p_start integer, p_end integer, p_asc boolean) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_where  text;
  v_order  text;
  v_dir    text := CASE WHEN p_asc THEN 'ASC' ELSE 'DESC' END;
  v_offset integer := GREATEST(COALESCE(p_start, 0), 0);
  v_limit  text;
  v_list   boolean := false;
BEGIN
  IF p_type IN ('wait', 'waiting') THEN
    v_where := 'state = ''waiting'' AND priority = 0'; v_order := 'seq'; v_list := true;
  ELSIF p_type = 'prioritized' THEN
    v_where := 'state = ''waiting'' AND priority > 0'; v_order := 'priority, seq';
  ELSIF p_type = 'active' THEN
    v_where := 'state = ''active'''; v_order := 'seq'; v_list := true;
  ELSIF p_type = 'delayed' THEN
    v_where := 'state = ''delayed'''; v_order := 'process_at_ms';
  ELSIF p_type IN ('completed', 'failed') THEN
    v_where := format('state = %L', p_type); v_order := 'finished_at_ms';
  ELSIF p_type = 'waiting-children' THEN
    v_where := 'state = ''waiting-children'''; v_order := 'seq'; v_dir := 'ASC';
  ELSE
    RETURN; -- paused/repeat/unknown
  END IF;
  IF p_end IS NULL OR p_end < 0 THEN
    v_limit := 'ALL';
  ELSE
    IF (p_end - v_offset + 1) <= 0 THEN
      RETURN;
    END IF;
    v_limit := (p_end - v_offset + 1)::text;
  END IF;
  IF v_list THEN
    -- Slice in the requested direction, return newest first (see above).
    RETURN QUERY EXECUTE format(
      'SELECT id FROM (SELECT id, seq FROM job WHERE queue = %L AND %s ORDER BY seq %s OFFSET %s LIMIT %s) page ORDER BY seq DESC',
      p_queue, v_where, v_dir, v_offset, v_limit
    );
    RETURN;
  END IF;
  RETURN QUERY EXECUTE format(
    'SELECT id FROM job WHERE queue = %L AND %s ORDER BY %s %s OFFSET %s LIMIT %s',
    p_queue, v_where, v_order, v_dir, v_offset, v_limit
  );
END;
$$;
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
CREATE FUNCTION paperclip.handle_child_failure(p_queue text, p_id text, p_reason text, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_pq        text;
  v_pid       text;
  v_opts      jsonb;
  v_child_key text;
  v_remaining integer;
BEGIN
  SELECT parent_queue, parent_id, opts INTO v_pq, v_pid, v_opts
    FROM job WHERE queue = p_queue AND id = p_id;
  IF v_pid IS NULL OR v_pq IS NULL THEN
    RETURN;
  END IF;
  v_child_key := p_queue || ':' || p_id;
  -- Serialize this child→parent mutation with any sibling resolving concurrently
  -- (completion or failure). Mirrors the single-threaded atomicity Redis relies
  -- on and prevents the `pending_deps` UPDATE from deadlocking against a
  -- sibling's decrement (SQLSTATE 40P01). Taken on the direct parent only, so it
  -- never nests and auto-releases at commit (see move_to_completed).
  PERFORM pg_advisory_xact_lock(
    hashtext('bullmq:parent:' || v_pq || ':' || v_pid));
  IF COALESCE((v_opts->>'failParentOnFailure')::boolean, false) THEN
    UPDATE job_dependency
       SET status = 'failed', value = to_jsonb(p_reason)
     WHERE parent_queue = v_pq AND parent_id = v_pid
       AND child_key = v_child_key AND status = 'pending';
    IF FOUND THEN
      UPDATE job SET pending_deps = GREATEST(pending_deps - 1, 0)
       WHERE queue = v_pq AND id = v_pid;
      -- Defer the failure onto the parent; when a worker activates it the
      -- deferred failure fails it immediately (worker checks job.deferredFailure).
      UPDATE job
         SET deferred_failure = 'child ' || v_child_key || ' failed'
       WHERE queue = v_pq AND id = v_pid;
      PERFORM move_parent_to_wait(v_pq, v_pid, p_now);
    END IF;
  ELSIF COALESCE((v_opts->>'continueParentOnFailure')::boolean, false) THEN
    UPDATE job_dependency
       SET status = 'ignored', value = to_jsonb(p_reason)
     WHERE parent_queue = v_pq AND parent_id = v_pid
       AND child_key = v_child_key AND status = 'pending';
    IF FOUND THEN
      UPDATE job SET pending_deps = GREATEST(pending_deps - 1, 0)
       WHERE queue = v_pq AND id = v_pid;
      PERFORM move_parent_to_wait(v_pq, v_pid, p_now);
    END IF;
  ELSIF COALESCE((v_opts->>'ignoreDependencyOnFailure')::boolean, false) THEN
    UPDATE job_dependency
       SET status = 'ignored', value = to_jsonb(p_reason)
     WHERE parent_queue = v_pq AND parent_id = v_pid
       AND child_key = v_child_key AND status = 'pending';
    IF FOUND THEN
      UPDATE job SET pending_deps = GREATEST(pending_deps - 1, 0)
       WHERE queue = v_pq AND id = v_pid
      RETURNING pending_deps INTO v_remaining;
      IF v_remaining = 0 THEN
        PERFORM move_parent_to_wait(v_pq, v_pid, p_now);
      END IF;
    END IF;
  ELSIF COALESCE((v_opts->>'removeDependencyOnFailure')::boolean, false) THEN
    DELETE FROM job_dependency
     WHERE parent_queue = v_pq AND parent_id = v_pid
       AND child_key = v_child_key AND status = 'pending';
    IF FOUND THEN
      UPDATE job SET pending_deps = GREATEST(pending_deps - 1, 0)
       WHERE queue = v_pq AND id = v_pid
      RETURNING pending_deps INTO v_remaining;
      IF v_remaining = 0 THEN
        PERFORM move_parent_to_wait(v_pq, v_pid, p_now);
      END IF;
    END IF;
  END IF;
END;
$$;
CREATE FUNCTION paperclip.handle_duplicated_job(p_queue text, p_id text, p_parent_queue text, p_parent_id text, p_parent_key text, p_now bigint, p_defer_release boolean DEFAULT false) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_ex_pq     text;
  v_ex_pid    text;
  v_state     job_state;
  v_rv        jsonb;
  v_remaining integer;
  v_added     boolean;
BEGIN
  -- No new parent to attach: still a duplicate add, so announce it.
  IF p_parent_id IS NULL OR p_parent_queue IS NULL THEN
    PERFORM publish_event(p_queue, 'duplicated',
      jsonb_build_object('jobId', p_id));
    RETURN 0;
  END IF;
  SELECT parent_queue, parent_id, state, return_value
    INTO v_ex_pq, v_ex_pid, v_state, v_rv
    FROM job WHERE queue = p_queue AND id = p_id;
  -- The existing job already belongs to a different (still-existing) parent.
  IF v_ex_pq IS NOT NULL
     AND (v_ex_pq IS DISTINCT FROM p_parent_queue
          OR v_ex_pid IS DISTINCT FROM p_parent_id)
     AND EXISTS (
       SELECT 1 FROM job WHERE queue = v_ex_pq AND id = v_ex_pid
     ) THEN
    RETURN -7;
  END IF;
  IF v_state = 'completed' THEN
    -- Already finished: record a processed dependency (no pending increment)
    -- and release the parent if this was its last outstanding dependency.
    INSERT INTO job_dependency (
      parent_queue, parent_id, child_queue, child_id, child_key, status, value
    ) VALUES (
      p_parent_queue, p_parent_id, p_queue, p_id,
      p_queue || ':' || p_id, 'processed', v_rv
    )
    ON CONFLICT (parent_queue, parent_id, child_key)
      DO UPDATE SET status = 'processed', value = v_rv;
    -- Within a flow insert the parent may still be waiting for siblings that
    -- have not been inserted yet, so the release is validated by the caller
    -- once the whole tree is in.
    IF NOT p_defer_release THEN
      SELECT pending_deps INTO v_remaining
        FROM job WHERE queue = p_parent_queue AND id = p_parent_id;
      IF COALESCE(v_remaining, 0) = 0 THEN
        PERFORM move_parent_to_wait(p_parent_queue, p_parent_id, p_now);
      END IF;
    END IF;
  ELSE
    -- Still pending: register a pending dependency and count it on the parent.
    INSERT INTO job_dependency (
      parent_queue, parent_id, child_queue, child_id, child_key, status
    ) VALUES (
      p_parent_queue, p_parent_id, p_queue, p_id,
      p_queue || ':' || p_id, 'pending'
    )
    ON CONFLICT (parent_queue, parent_id, child_key) DO NOTHING;
    GET DIAGNOSTICS v_added = ROW_COUNT;
    IF v_added THEN
      UPDATE job SET pending_deps = pending_deps + 1
       WHERE queue = p_parent_queue AND id = p_parent_id;
    END IF;
  END IF;
  -- Point the existing job at its new parent.
  UPDATE job
     SET parent_queue = p_parent_queue,
         parent_id    = p_parent_id,
         parent_key   = p_parent_key
   WHERE queue = p_queue AND id = p_id;
  PERFORM publish_event(p_queue, 'duplicated',
    jsonb_build_object('jobId', p_id));
  RETURN 0;
END;
$$;
CREATE FUNCTION paperclip.job_id_seq_name(p_queue text) RETURNS text
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT 'bullmq_jid_' || md5(p_queue)
$$;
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
CREATE FUNCTION paperclip.lock_finalization_queues(p_queue text, p_id text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_key integer;
BEGIN
  FOR v_key IN
    SELECT DISTINCT hashtext(q)
      FROM (
        SELECT p_queue AS q
        UNION ALL
        SELECT parent_queue FROM job WHERE queue = p_queue AND id = p_id
      ) AS queues
     WHERE q IS NOT NULL
     ORDER BY 1
  LOOP
    PERFORM pg_advisory_xact_lock_shared(hashtext('bullmq:finalization'), v_key);
  END LOOP;
END;
$$;
CREATE FUNCTION paperclip.lock_producer_queues(p_entries jsonb) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_key integer;
BEGIN
  FOR v_key IN
    SELECT DISTINCT hashtext(q)
      FROM (
        SELECT entry ->> 'queue' AS q
          FROM jsonb_array_elements(p_entries) AS entries(entry)
        UNION ALL
        SELECT entry ->> 'parentQueue'
          FROM jsonb_array_elements(p_entries) AS entries(entry)
      ) AS queues
     WHERE q IS NOT NULL
     ORDER BY 1
  LOOP
    PERFORM pg_advisory_xact_lock_shared(
      hashtext('bullmq:finalization'), v_key);
  END LOOP;
END;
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
CREATE FUNCTION paperclip.move_active_to_wait(p_queue text, p_id text, p_token text, p_now bigint) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state    job_state;
  v_lock     text;
  v_until    bigint;
  v_priority integer;
  v_seq      bigint;
  v_expire   bigint;
BEGIN
  SELECT state, lock_token, locked_until_ms, priority
    INTO v_state, v_lock, v_until, v_priority
    FROM job WHERE queue = p_queue AND id = p_id
    FOR UPDATE;
  IF NOT FOUND THEN
    RETURN -1;
  END IF;
  IF p_token <> '0' THEN
    IF v_lock IS NULL OR v_until IS NULL OR v_until <= p_now THEN
      RETURN -2;
    ELSIF v_lock <> p_token THEN
      RETURN -6;
    END IF;
  END IF;
  IF v_state = 'active' THEN
    IF v_priority > 0 THEN
      v_seq := -nextval('job_seq');
    ELSE
      v_seq := nextval('job_seq');
    END IF;
    UPDATE job
       SET state = 'waiting',
           seq = v_seq,
           lock_token = NULL,
           locked_until_ms = NULL
     WHERE queue = p_queue AND id = p_id;
    PERFORM pg_notify('bullmq_jobs', p_queue);
    PERFORM publish_event(p_queue, 'waiting',
      jsonb_build_object('jobId', p_id, 'prev', 'active'));
  END IF;
  -- Remaining limiter window (mirrors Redis returning PTTL of the limiter key).
  SELECT expire_at_ms INTO v_expire
    FROM rate_limit WHERE queue = p_queue;
  IF v_expire IS NOT NULL AND v_expire > p_now THEN
    RETURN v_expire - p_now;
  END IF;
  RETURN 0;
END;
$$;
CREATE FUNCTION paperclip.move_parent_to_wait(p_parent_queue text, p_parent_id text, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_delay      bigint;
  v_process_at bigint;
BEGIN
  SELECT delay_ms INTO v_delay
    FROM job
   WHERE queue = p_parent_queue AND id = p_parent_id
     AND state = 'waiting-children';
  IF NOT FOUND THEN
    RETURN;
  END IF;
  IF v_delay > 0 THEN
    -- The parent carries a delay: release it into the delayed set (mirrors the
    -- delay branch of moveParentToWait), scored from the release moment.
    v_process_at := p_now + v_delay;
    UPDATE job
       SET state = 'delayed', process_at_ms = v_process_at,
           seq = nextval('job_seq')
     WHERE queue = p_parent_queue AND id = p_parent_id;
    PERFORM pg_notify('bullmq_jobs', p_parent_queue);
    PERFORM publish_event(p_parent_queue, 'delayed',
      jsonb_build_object('jobId', p_parent_id, 'delay', v_process_at));
  ELSE
    -- No delay: release to wait. Priority is preserved by the row's `priority`
    -- column, so a prioritized parent stays prioritized.
    UPDATE job
       SET state = 'waiting', seq = nextval('job_seq')
     WHERE queue = p_parent_queue AND id = p_parent_id;
    PERFORM pg_notify('bullmq_jobs', p_parent_queue);
    PERFORM publish_event(p_parent_queue, 'waiting',
      jsonb_build_object('jobId', p_parent_id, 'prev', 'waiting-children'));
  END IF;
END;
$$;
CREATE FUNCTION paperclip.move_stalled_jobs_to_wait(p_queue text, p_max_stalled integer, p_now bigint, p_max_check_time bigint) RETURNS SETOF text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_last       bigint;
  r            record;
  v_count      integer;
  v_repeatable boolean;
  v_reclaimed  boolean := false;
BEGIN
  -- Throttle: only run once per `max_check_time` window (mirrors the Redis
  -- `stalled-check` key with `PX maxCheckTime`).
  SELECT value::bigint INTO v_last
    FROM meta WHERE queue = p_queue AND field = 'stalled-check';
  IF v_last IS NOT NULL AND p_now < v_last + p_max_check_time THEN
    RETURN;
  END IF;
  INSERT INTO meta (queue, field, value)
    VALUES (p_queue, 'stalled-check', p_now::text)
    ON CONFLICT (queue, field) DO UPDATE SET value = EXCLUDED.value;
  -- Phase 1 (sweep): reclaim jobs that were marked on a PREVIOUS pass and are
  -- still active with an expired lock.
  FOR r IN
    SELECT id, scheduler_id, stalled_count
      FROM job
     WHERE queue = p_queue
       AND state = 'active'
       AND stalled_marked
       AND locked_until_ms IS NOT NULL
       AND locked_until_ms < p_now
     FOR UPDATE SKIP LOCKED
  LOOP
    v_count := r.stalled_count + 1;
    -- Scheduler jobs are recovered but never permanently failed.
    v_repeatable := r.scheduler_id IS NOT NULL AND EXISTS (
      SELECT 1 FROM scheduler
       WHERE queue = p_queue AND scheduler_id = r.scheduler_id
    );
    UPDATE job
       SET state = 'waiting',
           lock_token = NULL,
           locked_until_ms = NULL,
           stalled_marked = false,
           stalled_count = v_count,
           seq = nextval('job_seq'),
           deferred_failure = CASE
             WHEN v_count > p_max_stalled AND NOT v_repeatable
               THEN 'job stalled more than allowable limit'
             ELSE deferred_failure
           END
     WHERE queue = p_queue AND id = r.id;
    PERFORM publish_event(p_queue, 'stalled',
      jsonb_build_object('jobId', r.id));
    v_reclaimed := true;
    RETURN NEXT r.id;
  END LOOP;
  -- Clear all old marks (mirrors `DEL stalledKey`) …
  UPDATE job SET stalled_marked = false
   WHERE queue = p_queue AND stalled_marked;
  -- … then mark every currently-active job for the NEXT pass (mirrors
  -- `SADD stalledKey <active>`). Freshly-claimed jobs are therefore never
  -- reclaimed on the pass that first observes them.
  UPDATE job SET stalled_marked = true
   WHERE queue = p_queue AND state = 'active';
  -- Wake a worker for any jobs pushed back to wait.
  IF v_reclaimed THEN
    PERFORM pg_notify('bullmq_jobs', p_queue);
  END IF;
  RETURN;
END;
$$;
CREATE TABLE paperclip.job (
    queue text NOT NULL,
    id text NOT NULL,
    seq bigint NOT NULL,
    name text NOT NULL,
    state paperclip.job_state NOT NULL,
    data jsonb DEFAULT '{}'::jsonb NOT NULL,
    opts jsonb DEFAULT '{}'::jsonb NOT NULL,
    priority integer DEFAULT 0 NOT NULL,
    delay_ms bigint DEFAULT 0 NOT NULL,
    max_attempts integer DEFAULT 1 NOT NULL,
    attempts_made integer DEFAULT 0 NOT NULL,
    attempts_started integer DEFAULT 0 NOT NULL,
    progress jsonb,
    return_value jsonb,
    failed_reason text,
    stacktrace jsonb,
    deferred_failure text,
    processed_by text,
    added_at_ms bigint NOT NULL,
    process_at_ms bigint,
    processed_at_ms bigint,
    finished_at_ms bigint,
    lock_token text,
    locked_until_ms bigint,
    stalled_count integer DEFAULT 0 NOT NULL,
    dedup_id text,
    scheduler_id text,
    parent_queue text,
    parent_id text,
    parent_key text,
    pending_deps integer DEFAULT 0 NOT NULL,
    stalled_marked boolean DEFAULT false NOT NULL
);
CREATE FUNCTION paperclip.move_to_active(p_queue text, p_token text, p_lock_ms bigint, p_now bigint, p_name text, p_limiter_max integer, p_limiter_duration bigint) RETURNS SETOF paperclip.job
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_id       text;
  v_job      job;
  v_meta_max integer;
  v_max      integer;
  v_duration bigint;
  v_concurrency integer;
BEGIN
  -- Promote due delayed jobs first, regardless of pause. Redis promotes delayed
  -- jobs via a delay timer that routes through getTargetQueueList, so while the
  -- queue is paused they land in the paused list and still surface (counted as
  -- paused) even though they are not processed. Running this before the pause
  -- early-return reproduces that: the jobs become 'waiting' (reported as paused)
  -- but the claim/activate below is skipped.
  FOR v_id IN
    WITH promoted AS (
      UPDATE job
         SET state = 'waiting', delay_ms = 0
       WHERE queue = p_queue
         AND state = 'delayed'
         AND process_at_ms <= p_now
      RETURNING id
    )
    SELECT id FROM promoted
  LOOP
    PERFORM publish_event(p_queue, 'waiting',
      jsonb_build_object('jobId', v_id, 'prev', 'delayed'));
  END LOOP;
  IF EXISTS (
    SELECT 1 FROM meta
     WHERE queue = p_queue AND field = 'paused' AND value = '1'
  ) THEN
    RETURN;
  END IF;
  -- Global concurrency: never run more than meta.concurrency jobs active at
  -- once (mirrors isQueueMaxed). Serialized per queue with a transaction-scoped
  -- advisory lock so concurrent workers cannot all pass the check and overshoot;
  -- it releases at commit, once this claim is reflected in the active count.
  SELECT value::integer INTO v_concurrency
    FROM meta WHERE queue = p_queue AND field = 'concurrency';
  IF v_concurrency IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(hashtext('bullmq:concurrency:' || p_queue));
    IF (
      SELECT count(*) FROM job
       WHERE queue = p_queue AND state = 'active'
    ) >= v_concurrency THEN
      RETURN;
    END IF;
  END IF;
  -- Rate limit: meta `max` wins, else the worker's `limiter.max`.
  SELECT value::integer INTO v_meta_max
    FROM meta WHERE queue = p_queue AND field = 'max';
  v_max := COALESCE(v_meta_max, p_limiter_max);
  IF v_max IS NOT NULL THEN
    -- Redis evaluates moveToActive atomically on a single-threaded server, so a
    -- worker's limiter check and its token consumption can never interleave with
    -- another worker's. Postgres runs each worker's call under its own snapshot,
    -- so without serialization several concurrent workers could all read
    -- counter < max, each claim a (distinct) job, and each consume a token —
    -- overshooting the limit. A transaction-scoped advisory lock serializes the
    -- check-and-consume per queue exactly like Redis; under READ COMMITTED the
    -- effective check below then runs on a fresh snapshot that sees the token a
    -- preceding worker just committed. The lock auto-releases at statement end
    -- (this function is always called standalone) and is only taken when a
    -- limiter actually applies, so unlimited queues pay nothing.
    PERFORM pg_advisory_xact_lock(hashtext('bullmq:limiter:' || p_queue));
    IF rate_limit_effective(p_queue, p_limiter_max, p_now) > 0 THEN
      RETURN;
    END IF;
  END IF;
  SELECT id INTO v_id
    FROM job
   WHERE queue = p_queue AND state = 'waiting'
   ORDER BY priority, seq
   FOR UPDATE SKIP LOCKED
   LIMIT 1;
  IF v_id IS NULL THEN
    RETURN;
  END IF;
  -- Consume a token now that a job is actually being claimed. Duration: the
  -- worker's `limiter.duration` wins, else meta `duration`.
  IF v_max IS NOT NULL THEN
    SELECT value::bigint INTO v_duration
      FROM meta WHERE queue = p_queue AND field = 'duration';
    v_duration := COALESCE(p_limiter_duration, v_duration);
    IF v_duration IS NOT NULL THEN
      PERFORM rate_limit_consume(p_queue, v_duration, p_now);
    END IF;
  END IF;
  UPDATE job
     SET state = 'active',
         lock_token = p_token,
         locked_until_ms = p_now + p_lock_ms,
         processed_at_ms = p_now,
         processed_by = p_name,
         attempts_started = attempts_started + 1
   WHERE queue = p_queue AND id = v_id
  RETURNING * INTO v_job;
  PERFORM publish_event(p_queue, 'active',
    jsonb_build_object('jobId', v_id, 'prev', 'waiting'));
  RETURN NEXT v_job;
END;
$$;
CREATE FUNCTION paperclip.move_to_completed(p_queue text, p_id text, p_token text, p_return_value jsonb, p_finished_on bigint, p_remove_all boolean, p_keep_age bigint, p_keep_count integer) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
  v_lock text;
  v_pq text;
  v_pid text;
  v_dedup_id text;
  v_remaining integer;
BEGIN
  PERFORM lock_finalization_queues(p_queue, p_id);
  SELECT parent_queue, parent_id INTO v_pq, v_pid
    FROM job WHERE queue = p_queue AND id = p_id;
  IF v_pq IS NOT NULL AND v_pid IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(
      hashtext('bullmq:parent:' || v_pq || ':' || v_pid));
  END IF;
  SELECT state, lock_token, parent_queue, parent_id, dedup_id
    INTO v_state, v_lock, v_pq, v_pid, v_dedup_id
    FROM job WHERE queue = p_queue AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'bullmq: missing job %', p_id USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  IF v_state <> 'active' THEN
    RAISE EXCEPTION 'bullmq: job % not active', p_id USING ERRCODE = 'BM001', DETAIL = '-3';
  END IF;
  IF p_token <> '0' AND v_lock IS DISTINCT FROM p_token THEN
    RAISE EXCEPTION 'bullmq: job % lock mismatch', p_id USING ERRCODE = 'BM001', DETAIL = '-6';
  END IF;
  IF EXISTS (
    SELECT 1 FROM job_dependency
     WHERE parent_queue = p_queue AND parent_id = p_id AND status = 'pending'
  ) THEN
    RAISE EXCEPTION 'bullmq: job % has pending dependencies', p_id
      USING ERRCODE = 'BM001', DETAIL = '-4';
  END IF;
  IF EXISTS (
    SELECT 1 FROM job_dependency
     WHERE parent_queue = p_queue AND parent_id = p_id AND status = 'failed'
  ) THEN
    RAISE EXCEPTION 'bullmq: job % has failed dependencies', p_id
      USING ERRCODE = 'BM001', DETAIL = '-9';
  END IF;
  UPDATE job
     SET state = 'completed',
         return_value = p_return_value,
         finished_at_ms = p_finished_on,
         lock_token = NULL,
         locked_until_ms = NULL,
         attempts_made = attempts_made + 1
   WHERE queue = p_queue AND id = p_id;
  PERFORM publish_event(p_queue, 'completed',
    jsonb_build_object('jobId', p_id, 'returnvalue',
      COALESCE(p_return_value, 'null'::jsonb)::text, 'prev', 'active'));
  IF v_pid IS NOT NULL AND v_pq IS NOT NULL THEN
    UPDATE job_dependency
       SET status = 'processed', value = p_return_value
     WHERE parent_queue = v_pq AND parent_id = v_pid
       AND child_key = p_queue || ':' || p_id;
    UPDATE job
       SET pending_deps = GREATEST(pending_deps - 1, 0)
     WHERE queue = v_pq AND id = v_pid
    RETURNING pending_deps INTO v_remaining;
    IF v_remaining = 0 THEN
      PERFORM move_parent_to_wait(v_pq, v_pid, p_finished_on);
    END IF;
  END IF;
  PERFORM apply_retention(
    p_queue, p_id, 'completed', p_finished_on, p_remove_all, p_keep_age, p_keep_count
  );
  IF v_dedup_id IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(
      hashtext('bullmq:dedup:' || p_queue || ':' || v_dedup_id));
  END IF;
  PERFORM dedup_finalize(p_queue, v_dedup_id, p_id, p_finished_on);
  PERFORM requeue_dedup_next(p_queue, v_dedup_id, p_finished_on);
  IF NOT EXISTS (
       SELECT 1 FROM job WHERE queue = p_queue AND state = 'active'
     )
     AND (
       EXISTS (
         SELECT 1 FROM meta
          WHERE queue = p_queue AND field = 'paused' AND value = '1'
       )
       OR NOT EXISTS (
         SELECT 1 FROM job WHERE queue = p_queue AND state = 'waiting'
       )
     ) THEN
    PERFORM publish_event(p_queue, 'drained', '{}'::jsonb);
  END IF;
  RETURN p_finished_on;
END;
$$;
CREATE FUNCTION paperclip.move_to_completed_fetch(p_queue text, p_id text, p_token text, p_return_value jsonb, p_finished_on bigint, p_remove_all boolean, p_keep_age bigint, p_keep_count integer, p_lock_ms bigint, p_now bigint, p_name text, p_limiter_max integer, p_limiter_duration bigint) RETURNS SETOF paperclip.job
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  PERFORM move_to_completed(
    p_queue, p_id, p_token, p_return_value,
    p_finished_on, p_remove_all, p_keep_age, p_keep_count);
  RETURN QUERY SELECT * FROM move_to_active(
    p_queue, p_token, p_lock_ms, p_now, p_name, p_limiter_max, p_limiter_duration);
END;
$$;
CREATE FUNCTION paperclip.move_to_delayed(p_queue text, p_id text, p_token text, p_process_at bigint, p_delay bigint, p_skip_attempt boolean, p_failed_reason text, p_stacktrace jsonb) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
  v_lock  text;
BEGIN
  SELECT state, lock_token INTO v_state, v_lock
    FROM job WHERE queue = p_queue AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'bullmq: missing job %', p_id USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  IF v_state <> 'active' THEN
    RAISE EXCEPTION 'bullmq: job % not active', p_id USING ERRCODE = 'BM001', DETAIL = '-3';
  END IF;
  IF p_token <> '0' AND v_lock IS DISTINCT FROM p_token THEN
    RAISE EXCEPTION 'bullmq: job % lock mismatch', p_id USING ERRCODE = 'BM001', DETAIL = '-6';
  END IF;
  UPDATE job
     SET state = 'delayed',
         process_at_ms = p_process_at,
         delay_ms = p_delay,
         failed_reason = COALESCE(p_failed_reason, failed_reason),
         stacktrace = COALESCE(p_stacktrace, stacktrace),
         lock_token = NULL,
         locked_until_ms = NULL,
         attempts_made = attempts_made + (CASE WHEN p_skip_attempt THEN 0 ELSE 1 END)
   WHERE queue = p_queue AND id = p_id;
  -- Announce the delay on the event stream (mirrors moveToDelayed's XADD
  -- 'delayed'); QueueEvents consumers rely on this. `delay` carries the
  -- absolute timestamp the job becomes due, matching the Redis payload.
  PERFORM publish_event(p_queue, 'delayed',
    jsonb_build_object('jobId', p_id, 'delay', p_process_at));
  PERFORM pg_notify('bullmq_jobs', p_queue);
  RETURN 1;
END;
$$;
CREATE FUNCTION paperclip.move_to_failed(p_queue text, p_id text, p_token text, p_failed_reason text, p_stacktrace jsonb, p_finished_on bigint, p_remove_all boolean, p_keep_age bigint, p_keep_count integer) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
  v_lock text;
  v_dedup_id text;
  v_attempts integer;
BEGIN
  PERFORM lock_finalization_queues(p_queue, p_id);
  PERFORM pg_advisory_xact_lock(
    hashtext('bullmq:parent:' || p_queue || ':' || p_id));
  SELECT state, lock_token, dedup_id INTO v_state, v_lock, v_dedup_id
    FROM job WHERE queue = p_queue AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'bullmq: missing job %', p_id USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  IF v_state <> 'active' THEN
    RAISE EXCEPTION 'bullmq: job % not active', p_id USING ERRCODE = 'BM001', DETAIL = '-3';
  END IF;
  IF p_token <> '0' AND v_lock IS DISTINCT FROM p_token THEN
    RAISE EXCEPTION 'bullmq: job % lock mismatch', p_id USING ERRCODE = 'BM001', DETAIL = '-6';
  END IF;
  UPDATE job
     SET state = 'failed',
         failed_reason = p_failed_reason,
         stacktrace = COALESCE(p_stacktrace, stacktrace),
         finished_at_ms = p_finished_on,
         lock_token = NULL,
         locked_until_ms = NULL,
         deferred_failure = NULL,
         attempts_made = attempts_made + 1
   WHERE queue = p_queue AND id = p_id
  RETURNING attempts_made INTO v_attempts;
  PERFORM publish_event(p_queue, 'failed',
    jsonb_build_object('jobId', p_id, 'failedReason', p_failed_reason, 'prev', 'active'));
  PERFORM publish_event(p_queue, 'retries-exhausted',
    jsonb_build_object('jobId', p_id, 'attemptsMade', v_attempts));
  PERFORM handle_child_failure(p_queue, p_id, p_failed_reason, p_finished_on);
  PERFORM apply_retention(
    p_queue, p_id, 'failed', p_finished_on, p_remove_all, p_keep_age, p_keep_count
  );
  IF v_dedup_id IS NOT NULL THEN
    PERFORM pg_advisory_xact_lock(
      hashtext('bullmq:dedup:' || p_queue || ':' || v_dedup_id));
  END IF;
  PERFORM dedup_finalize(p_queue, v_dedup_id, p_id, p_finished_on);
  PERFORM requeue_dedup_next(p_queue, v_dedup_id, p_finished_on);
  IF NOT EXISTS (
       SELECT 1 FROM job WHERE queue = p_queue AND state = 'active'
     )
     AND (
       EXISTS (
         SELECT 1 FROM meta
          WHERE queue = p_queue AND field = 'paused' AND value = '1'
       )
       OR NOT EXISTS (
         SELECT 1 FROM job WHERE queue = p_queue AND state = 'waiting'
       )
     ) THEN
    PERFORM publish_event(p_queue, 'drained', '{}'::jsonb);
  END IF;
  RETURN p_finished_on;
END;
$$;
CREATE FUNCTION paperclip.move_to_failed_fetch(p_queue text, p_id text, p_token text, p_failed_reason text, p_stacktrace jsonb, p_finished_on bigint, p_remove_all boolean, p_keep_age bigint, p_keep_count integer, p_lock_ms bigint, p_now bigint, p_name text, p_limiter_max integer, p_limiter_duration bigint) RETURNS SETOF paperclip.job
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  PERFORM move_to_failed(
    p_queue, p_id, p_token, p_failed_reason, p_stacktrace,
    p_finished_on, p_remove_all, p_keep_age, p_keep_count);
  RETURN QUERY SELECT * FROM move_to_active(
    p_queue, p_token, p_lock_ms, p_now, p_name, p_limiter_max, p_limiter_duration);
END;
$$;
CREATE FUNCTION paperclip.move_to_waiting_children(p_queue text, p_id text, p_token text) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state   job_state;
  v_lock    text;
  v_pending integer;
BEGIN
  SELECT state, lock_token, pending_deps INTO v_state, v_lock, v_pending
    FROM job WHERE queue = p_queue AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'bullmq: missing job %', p_id USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  -- A parent with a failed child (failParentOnFailure) can never complete its
  -- children step; surface it as an unrecoverable failure (mirrors the
  -- `:unsuccessful` set check in moveToWaitingChildren-7.lua).
  IF EXISTS (
    SELECT 1 FROM job_dependency
     WHERE parent_queue = p_queue AND parent_id = p_id AND status = 'failed'
  ) THEN
    RAISE EXCEPTION 'bullmq: job % has failed children', p_id
      USING ERRCODE = 'BM001', DETAIL = '-9';
  END IF;
  -- Lock check (mirrors removeLock, taken before the active-state check): a
  -- missing lock is -2, a mismatched one is -6; token '0' skips the check.
  IF p_token <> '0' THEN
    IF v_lock IS NULL THEN
      RAISE EXCEPTION 'bullmq: job % missing lock', p_id
        USING ERRCODE = 'BM001', DETAIL = '-2';
    ELSIF v_lock <> p_token THEN
      RAISE EXCEPTION 'bullmq: job % lock mismatch', p_id
        USING ERRCODE = 'BM001', DETAIL = '-6';
    END IF;
  END IF;
  IF v_state <> 'active' THEN
    RAISE EXCEPTION 'bullmq: job % not active', p_id USING ERRCODE = 'BM001', DETAIL = '-3';
  END IF;
  IF v_pending > 0 THEN
    UPDATE job
       SET state = 'waiting-children', lock_token = NULL, locked_until_ms = NULL
     WHERE queue = p_queue AND id = p_id;
    RETURN 1; -- should wait
  END IF;
  RETURN 0; -- no pending children: proceed
END;
$$;
CREATE FUNCTION paperclip.next_delay(p_queue text) RETURNS bigint
    LANGUAGE sql
    SET search_path TO 'paperclip'
    AS $$
  SELECT MIN(process_at_ms)
    FROM job
   WHERE queue = p_queue AND state = 'delayed';
$$;
CREATE FUNCTION paperclip.next_job_id(p_queue text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_seq text := job_id_seq_name(p_queue);
BEGIN
  -- Fast path once the sequence exists: a cached catalog lookup + a lock-free
  -- `nextval`. Only the first add(s) for a queue take the creation path; the
  -- advisory lock serializes those racing first-adds so exactly one issues the
  -- DDL (and it is released the moment that add commits).
  IF to_regclass(v_seq) IS NULL THEN
    PERFORM pg_advisory_xact_lock(hashtext('bullmq:jidseq:' || p_queue));
    EXECUTE format('CREATE SEQUENCE IF NOT EXISTS %I', v_seq);
  END IF;
  RETURN nextval(v_seq::regclass)::text;
END;
$$;
CREATE FUNCTION paperclip.next_signal(p_queue text, p_limiter_max integer, p_now bigint) RETURNS TABLE(rate_limit_ttl bigint, next_delay bigint)
    LANGUAGE sql STABLE
    SET search_path TO 'paperclip'
    AS $$
  SELECT rate_limit_effective(p_queue, p_limiter_max, p_now),
         next_delay(p_queue);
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
CREATE FUNCTION paperclip.obliterate(p_queue text, p_count integer, p_force boolean) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_ids text[];
  v_final boolean;
BEGIN
  PERFORM pg_advisory_xact_lock(hashtext('bullmq:finalization'), hashtext(p_queue));
  IF NOT EXISTS (
    SELECT 1 FROM meta
     WHERE queue = p_queue AND field = 'paused' AND value = '1'
  ) THEN
    RETURN -1;
  END IF;
  IF NOT p_force AND EXISTS (
    SELECT 1 FROM job WHERE queue = p_queue AND state = 'active'
  ) THEN
    RETURN -2;
  END IF;
  SELECT COALESCE(array_agg(id), ARRAY[]::text[]) INTO v_ids
    FROM (
      SELECT id FROM job WHERE queue = p_queue ORDER BY id LIMIT p_count
    ) AS batch;
  v_final := cardinality(v_ids) < p_count;
  IF v_final THEN
    PERFORM dedup_id FROM dedup
     WHERE queue = p_queue
     ORDER BY dedup_id
     FOR UPDATE;
  ELSE
    PERFORM dedup_id FROM dedup
     WHERE queue = p_queue AND job_id = ANY(v_ids)
     ORDER BY dedup_id
     FOR UPDATE;
  END IF;
  DELETE FROM job WHERE queue = p_queue AND id = ANY(v_ids);
  IF NOT v_final THEN
    RETURN 1;
  END IF;
  DELETE FROM scheduler  WHERE queue = p_queue;
  DELETE FROM rate_limit WHERE queue = p_queue;
  DELETE FROM event      WHERE queue = p_queue;
  DELETE FROM metrics    WHERE queue = p_queue;
  DELETE FROM dedup      WHERE queue = p_queue;
  DELETE FROM dedup_next WHERE queue = p_queue;
  DELETE FROM meta       WHERE queue = p_queue;
  EXECUTE format(
    'DROP SEQUENCE IF EXISTS %I', job_id_seq_name(p_queue));
  RETURN 0;
END;
$$;
CREATE FUNCTION paperclip.pause(p_queue text, p_paused boolean) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
BEGIN
  IF p_paused THEN
    INSERT INTO meta (queue, field, value)
    VALUES (p_queue, 'paused', '1')
    ON CONFLICT (queue, field) DO UPDATE SET value = '1';
  ELSE
    -- Resume mirrors Redis `HDEL meta paused`: the field is removed entirely,
    -- so `isPaused` (hasQueueMetaField 'paused') reports false rather than
    -- finding a lingering '0'.
    DELETE FROM meta WHERE queue = p_queue AND field = 'paused';
    -- Wake any worker blocked in waitForJob (LISTEN bullmq_jobs): jobs that were
    -- unclaimable only because the queue was paused are now claimable, but no
    -- `add` (which would notify) is involved. Without this the worker sleeps
    -- until its drainDelay times out. The Redis backend wakes the blocking
    -- fetch via a marker on resume; this is the LISTEN/NOTIFY analogue.
    PERFORM pg_notify('bullmq_jobs', p_queue);
  END IF;
  PERFORM publish_event(
    p_queue, CASE WHEN p_paused THEN 'paused' ELSE 'resumed' END, '{}'::jsonb
  );
END;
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
    TRUNCATE filler;
  END IF;
  RETURN latest;
END $$;
CREATE FUNCTION paperclip.promote(p_queue text, p_id text) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
BEGIN
  SELECT state INTO v_state FROM job WHERE queue = p_queue AND id = p_id;
  IF NOT FOUND THEN
    RETURN -1;
  END IF;
  IF v_state <> 'delayed' THEN
    RETURN -3;
  END IF;
  UPDATE job
     SET state = 'waiting',
         process_at_ms = NULL,
         delay_ms = 0,
         seq = nextval('job_seq')
   WHERE queue = p_queue AND id = p_id;
  PERFORM pg_notify('bullmq_jobs', p_queue);
  PERFORM publish_event(p_queue, 'waiting',
    jsonb_build_object('jobId', p_id, 'prev', 'delayed'));
  RETURN 0;
END;
$$;
CREATE FUNCTION paperclip.promote_jobs(p_queue text, p_count integer) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_moved integer;
BEGIN
  WITH batch AS (
    SELECT id FROM job
     WHERE queue = p_queue AND state = 'delayed'
     ORDER BY process_at_ms
     LIMIT p_count
  )
  UPDATE job j
     SET state = 'waiting', process_at_ms = NULL, seq = nextval('job_seq')
    FROM batch
   WHERE j.queue = p_queue AND j.id = batch.id;
  GET DIAGNOSTICS v_moved = ROW_COUNT;
  IF v_moved > 0 THEN
    PERFORM pg_notify('bullmq_jobs', p_queue);
  END IF;
  RETURN v_moved;
END;
$$;
CREATE FUNCTION paperclip.publish_event(p_queue text, p_event text, p_data jsonb) RETURNS bigint
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_id      bigint;
  v_max     integer;
BEGIN
  INSERT INTO event (queue, event, data, created_at_ms)
  VALUES (
    p_queue, p_event, COALESCE(p_data, '{}'::jsonb),
    (extract(epoch FROM clock_timestamp()) * 1000)::bigint
  )
  RETURNING id INTO v_id;
  -- Wake event consumers — but coalesce the wakeup under concurrency. Postgres
  -- serializes *every* transaction that issues NOTIFY on a single database-wide
  -- lock at commit (to deliver notifications in commit order), so a NOTIFY on
  -- each of N concurrent workers' commits forces them single-file through that
  -- lock — the dominant processing bottleneck under load (and it caps throughput
  -- across *all* queues and processes, since the lock is global).
  --
  -- A per-queue, transaction-scoped try-lock collapses that: only one committer
  -- per queue actually issues the NOTIFY at a time; concurrent committers skip
  -- it. Skipping is safe because a consumer reads *all* pending events by cursor
  -- on any wake (see readEvents/waitForEvent), and waitForEvent also polls on a
  -- timeout — so a skipped wakeup only defers to the next committer's NOTIFY,
  -- and as concurrency winds down the final committer is uncontended and always
  -- fires. Under low concurrency (e.g. tests) the lock is always free, so every
  -- event notifies exactly as before.
  IF pg_try_advisory_xact_lock(hashtext('bullmq:evnotify:' || p_queue)) THEN
    PERFORM pg_notify('bullmq_events', p_queue);
  END IF;
  SELECT value::integer INTO v_max
    FROM meta
   WHERE queue = p_queue AND field = 'opts.maxLenEvents';
  IF v_max IS NULL THEN
    v_max := 10000;
  END IF;
  -- Trim to (approximately) the most recent `v_max` events. `event.id`
  -- comes from a monotonic sequence, so the cutoff is simply `id - v_max` — an
  -- O(number-of-deleted-rows) DELETE.
  --
  -- Trimming is *chunked*, not per-publish: only every 256th event even attempts
  -- it. Redis's `XADD MAXLEN ~` likewise trims a whole macro-node at a time
  -- rather than on every add — trimming eagerly turns a bulk/concurrent insert
  -- into a stream of DELETEs that contend (and previously deadlocked) with the
  -- concurrent INSERTs on `event`. At 1/256 the table stays within
  -- `v_max + 256`, which is well inside the "approximate" contract. A
  -- non-blocking, per-queue advisory lock further ensures at most one trimmer
  -- per queue at a time; publishers that miss it simply skip (the next one
  -- covers the same rows).
  IF v_max > 0 AND v_id > v_max AND (v_id % 256) = 0 THEN
    IF pg_try_advisory_xact_lock(hashtext('bullmq:evtrim:' || p_queue)) THEN
      DELETE FROM event
       WHERE queue = p_queue AND id <= v_id - v_max;
    END IF;
  END IF;
  RETURN v_id;
END;
$$;
CREATE FUNCTION paperclip.rate_limit_consume(p_queue text, p_duration bigint, p_now bigint) RETURNS void
    LANGUAGE sql
    SET search_path TO 'paperclip'
    AS $$
  INSERT INTO rate_limit (queue, points, expire_at_ms)
    VALUES (p_queue, 1, p_now + p_duration)
  ON CONFLICT (queue) DO UPDATE SET
    points = CASE WHEN rate_limit.expire_at_ms <= p_now
                  THEN 1 ELSE rate_limit.points + 1 END,
    expire_at_ms = CASE WHEN rate_limit.expire_at_ms <= p_now
                        THEN p_now + p_duration
                        ELSE rate_limit.expire_at_ms END;
$$;
CREATE FUNCTION paperclip.rate_limit_effective(p_queue text, p_limiter_max integer, p_now bigint) RETURNS bigint
    LANGUAGE plpgsql STABLE
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_meta_max integer;
  v_max      integer;
  v_points   bigint;
  v_expire   bigint;
BEGIN
  SELECT value::integer INTO v_meta_max
    FROM meta WHERE queue = p_queue AND field = 'max';
  v_max := COALESCE(v_meta_max, p_limiter_max);
  IF v_max IS NULL THEN
    RETURN 0;
  END IF;
  SELECT points, expire_at_ms INTO v_points, v_expire
    FROM rate_limit WHERE queue = p_queue;
  IF v_expire IS NULL OR v_expire <= p_now THEN
    RETURN 0;
  END IF;
  IF v_max <= v_points THEN
    RETURN v_expire - p_now;
  END IF;
  RETURN 0;
END;
$$;
CREATE FUNCTION paperclip.rate_limit_ttl(p_queue text, p_max_jobs integer, p_now bigint) RETURNS bigint
    LANGUAGE plpgsql STABLE
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_points  bigint;
  v_expire  bigint;
  v_active  boolean;
  v_counter bigint;
  v_pttl    bigint;
  v_max     integer;
BEGIN
  SELECT points, expire_at_ms INTO v_points, v_expire
    FROM rate_limit WHERE queue = p_queue;
  v_active  := v_expire IS NOT NULL AND v_expire > p_now;
  v_counter := CASE WHEN v_active THEN v_points ELSE 0 END;
  v_pttl    := CASE WHEN v_active THEN v_expire - p_now ELSE -2 END;
  IF p_max_jobs IS NOT NULL AND p_max_jobs > 0 THEN
    IF p_max_jobs <= v_counter AND v_pttl > 0 THEN
      RETURN v_pttl;
    END IF;
    RETURN 0;
  END IF;
  SELECT value::integer INTO v_max
    FROM meta WHERE queue = p_queue AND field = 'max';
  IF v_max IS NOT NULL THEN
    IF v_max <= v_counter AND v_pttl > 0 THEN
      RETURN v_pttl;
    END IF;
    RETURN 0;
  END IF;
  RETURN v_pttl;
END;
$$;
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
CREATE FUNCTION paperclip.relay_delete_retained(p_ns text, p_topic text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF relay_parse_topic(p_topic, false) IS NULL THEN
    RAISE EXCEPTION 'bullmq: relay invalid topic %', p_topic
      USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  -- Same lock as publishes and exact subscriptions of the topic.
  PERFORM pg_advisory_xact_lock(hashtext(p_ns), hashtext(p_topic));
  DELETE FROM relay_retained
   WHERE ns = p_ns AND topic = p_topic
     AND expires_at >= clock_timestamp();
  RETURN FOUND;
END;
$$;
CREATE FUNCTION paperclip.relay_get_counts(p_ns text) RETURNS TABLE(nodes integer, subscriptions integer, patterns integer, retained integer)
    LANGUAGE sql STABLE
    AS $$
  SELECT
    (SELECT count(*)::integer FROM relay_node WHERE ns = p_ns),
    (SELECT count(*)::integer FROM relay_subscription WHERE ns = p_ns),
    (SELECT count(DISTINCT pattern)::integer
       FROM relay_subscription WHERE ns = p_ns),
    (SELECT count(*)::integer FROM relay_retained
      WHERE ns = p_ns AND expires_at > clock_timestamp());
$$;
CREATE FUNCTION paperclip.relay_get_namespaces() RETURNS SETOF text
    LANGUAGE sql STABLE
    AS $$
  SELECT u.ns FROM (
    SELECT ns FROM relay_node WHERE lease_until > clock_timestamp()
    UNION
    SELECT ns FROM relay_retained WHERE expires_at > clock_timestamp()
  ) u
  ORDER BY u.ns COLLATE "C";
$$;
CREATE FUNCTION paperclip.relay_get_nodes(p_ns text, p_start integer, p_end integer) RETURNS TABLE(node_id text, registered_at bigint, lease_until bigint, info jsonb, last_heartbeat bigint, backlog integer, dropped bigint, subscriptions integer)
    LANGUAGE sql STABLE
    AS $$
  SELECT n.node_id, relay_ms(n.registered_at), relay_ms(n.lease_until),
         CASE WHEN n.lease_until > clock_timestamp() THEN n.info END,
         CASE WHEN n.lease_until > clock_timestamp()
              THEN relay_ms(n.last_heartbeat) END,
         CASE WHEN n.lease_until > clock_timestamp() THEN n.backlog ELSE 0 END,
         CASE WHEN n.lease_until > clock_timestamp() THEN n.dropped ELSE 0 END,
         (SELECT count(*)::integer FROM relay_subscription s
           WHERE s.ns = n.ns AND s.node_id = n.node_id)
    FROM relay_node n
   WHERE n.ns = p_ns
   ORDER BY n.registered_at, n.node_id COLLATE "C"
  OFFSET p_start
   LIMIT relay_page_limit(p_start, p_end);
$$;
CREATE FUNCTION paperclip.relay_get_patterns(p_ns text, p_start integer, p_end integer) RETURNS TABLE(pattern text, subscriptions integer)
    LANGUAGE sql STABLE
    AS $$
  SELECT s.pattern, count(*)::integer
    FROM relay_subscription s
   WHERE s.ns = p_ns
   GROUP BY s.pattern
   ORDER BY s.pattern COLLATE "C"
  OFFSET p_start
   LIMIT relay_page_limit(p_start, p_end);
$$;
CREATE FUNCTION paperclip.relay_get_retained(p_ns text, p_start integer, p_end integer) RETURNS TABLE(topic text, expires_at bigint, mid bigint, ts bigint, data text)
    LANGUAGE sql STABLE
    AS $$
  SELECT r.topic, relay_ms(r.expires_at), r.mid, r.ts, r.data
    FROM relay_retained r
   WHERE r.ns = p_ns AND r.expires_at > clock_timestamp()
   ORDER BY r.expires_at, r.topic COLLATE "C"
  OFFSET p_start
   LIMIT relay_page_limit(p_start, p_end);
$$;
CREATE FUNCTION paperclip.relay_get_subscriptions(p_ns text, p_node text, p_pattern text, p_start integer, p_end integer) RETURNS TABLE(node_id text, endpoint_id text, pattern text)
    LANGUAGE sql STABLE
    AS $$
  SELECT s.node_id, s.endpoint_id, s.pattern
    FROM relay_subscription s
   WHERE s.ns = p_ns
     AND (p_node IS NULL OR s.node_id = p_node)
     AND (p_pattern IS NULL OR s.pattern = p_pattern)
   ORDER BY (CASE
              WHEN p_node IS NOT NULL THEN s.endpoint_id || '|' || s.pattern
              WHEN p_pattern IS NOT NULL THEN s.node_id || '|' || s.endpoint_id
              ELSE s.node_id || '|' || s.endpoint_id || '|' || s.pattern
            END) COLLATE "C"
  OFFSET p_start
   LIMIT relay_page_limit(p_start, p_end);
$$;
CREATE FUNCTION paperclip.relay_heartbeat(p_ns text, p_node text, p_lease_ms bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  UPDATE relay_node
     SET lease_until = clock_timestamp() + p_lease_ms * interval '1 millisecond',
         last_heartbeat = clock_timestamp()
   WHERE ns = p_ns AND node_id = p_node
     AND lease_until > clock_timestamp();
  RETURN FOUND;
END;
$$;
CREATE FUNCTION paperclip.relay_is_valid_id(p_id text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    AS $_$
  SELECT p_id IS NOT NULL AND p_id ~ '^[A-Za-z0-9_-]{1,64}$';
$_$;
CREATE FUNCTION paperclip.relay_match_topic(p_pattern text[], p_topic text[]) RETURNS boolean
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
  v_topic_count integer := cardinality(p_topic);
  v_pattern_count integer := cardinality(p_pattern);
BEGIN
  FOR i IN 1..v_pattern_count LOOP
    IF p_pattern[i] = '>' THEN
      RETURN v_topic_count >= i;
    END IF;
    IF i > v_topic_count THEN
      RETURN false;
    END IF;
    IF p_pattern[i] <> '*' AND p_pattern[i] <> p_topic[i] THEN
      RETURN false;
    END IF;
  END LOOP;
  RETURN v_pattern_count = v_topic_count;
END;
$$;
CREATE FUNCTION paperclip.relay_ms(p_time timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT floor(extract(epoch FROM p_time) * 1000)::bigint;
$$;
CREATE FUNCTION paperclip.relay_page_limit(p_start integer, p_end integer) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT CASE WHEN p_end < 0 THEN NULL ELSE greatest(p_end - p_start + 1, 0) END;
$$;
CREATE FUNCTION paperclip.relay_parse_topic(p_value text, p_allow_wildcards boolean) RETURNS text[]
    LANGUAGE plpgsql IMMUTABLE
    AS $_$
DECLARE
  v_segments text[];
  v_count integer;
  v_segment text;
BEGIN
  IF p_value IS NULL OR octet_length(p_value) = 0
     OR octet_length(p_value) > 512 THEN
    RETURN NULL;
  END IF;
  v_segments := string_to_array(p_value, '.');
  v_count := cardinality(v_segments);
  IF v_count > 16 THEN
    RETURN NULL;
  END IF;
  FOR i IN 1..v_count LOOP
    v_segment := v_segments[i];
    IF p_allow_wildcards AND v_segment = '*' THEN
      CONTINUE;
    END IF;
    IF p_allow_wildcards AND v_segment = '>' THEN
      IF i <> v_count THEN
        RETURN NULL;
      END IF;
      CONTINUE;
    END IF;
    IF v_segment !~ '^[A-Za-z0-9_:%-]+$' THEN
      RETURN NULL;
    END IF;
  END LOOP;
  RETURN v_segments;
END;
$_$;
CREATE FUNCTION paperclip.relay_publish(p_ns text, p_topic text, p_data text, p_ts bigint, p_retain_ms bigint, p_max_size integer) RETURNS TABLE(message_id bigint, node_count integer, endpoint_count integer)
    LANGUAGE plpgsql
    AS $$
DECLARE
  v_segments text[];
  v_row record;
BEGIN
  v_segments := relay_parse_topic(p_topic, false);
  IF v_segments IS NULL THEN
    RAISE EXCEPTION 'bullmq: relay invalid topic %', p_topic
      USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  IF octet_length(p_data) > p_max_size THEN
    RAISE EXCEPTION 'bullmq: relay data too large'
      USING ERRCODE = 'BM001', DETAIL = '-4';
  END IF;
  -- See relay_subscribe.
  PERFORM pg_advisory_xact_lock(hashtext(p_ns), hashtext(p_topic));
  message_id := nextval('relay_mid_seq');
  node_count := 0;
  endpoint_count := 0;
  IF p_retain_ms > 0 THEN
    INSERT INTO relay_retained (ns, topic, mid, ts, data, expires_at)
    VALUES (
      p_ns, p_topic, message_id, p_ts, p_data,
      clock_timestamp() + p_retain_ms * interval '1 millisecond'
    )
    ON CONFLICT (ns, topic) DO UPDATE
      SET mid = EXCLUDED.mid, ts = EXCLUDED.ts, data = EXCLUDED.data,
          expires_at = EXCLUDED.expires_at;
  END IF;
  FOR v_row IN
    WITH matched AS (
      -- Exact subscriptions: a primary-key lookup, whatever their number.
      SELECT s.node_id, s.endpoint_id
        FROM relay_subscription s
       WHERE s.ns = p_ns AND s.pattern = p_topic
      UNION ALL
      -- Wildcard subscriptions: only those indexed under the topic's first
      -- segment (or a wildcard root) are matched one by one.
      SELECT s.node_id, s.endpoint_id
        FROM relay_subscription s
       WHERE s.ns = p_ns
         AND s.root IN (v_segments[1], '*')
         AND relay_match_topic(string_to_array(s.pattern, '.'), v_segments)
    ), live AS (
      -- Locks the target nodes so a concurrent sweep can't delete them before
      -- their inbox rows are inserted (the sweep skips locked nodes; a node it
      -- deleted first is simply not returned here).
      SELECT n.node_id
        FROM relay_node n
       WHERE n.ns = p_ns
         AND n.node_id IN (SELECT matched.node_id FROM matched)
         AND n.lease_until >= clock_timestamp()
         FOR KEY SHARE
    )
    INSERT INTO relay_inbox (ns, node_id, kind, topic, mid, ts, data, endpoints)
    SELECT p_ns, m.node_id, 'msg', p_topic, message_id, p_ts, p_data,
           array_agg(DISTINCT m.endpoint_id ORDER BY m.endpoint_id)
      FROM matched m
      JOIN live l ON l.node_id = m.node_id
     GROUP BY m.node_id
    RETURNING relay_inbox.node_id AS node_id,
              cardinality(relay_inbox.endpoints) AS endpoint_total
  LOOP
    node_count := node_count + 1;
    endpoint_count := endpoint_count + v_row.endpoint_total;
    PERFORM pg_notify('bullmq_relay', p_ns || ':' || v_row.node_id);
  END LOOP;
  RETURN NEXT;
END;
$$;
CREATE TABLE paperclip.relay_inbox (
    id bigint NOT NULL,
    ns text NOT NULL,
    node_id text NOT NULL,
    kind text NOT NULL,
    topic text NOT NULL,
    mid bigint NOT NULL,
    ts bigint NOT NULL,
    data text NOT NULL,
    endpoints text[] NOT NULL
);
CREATE FUNCTION paperclip.relay_read_inbox(p_ns text, p_node text, p_ack bigint[], p_limit integer) RETURNS SETOF paperclip.relay_inbox
    LANGUAGE plpgsql
    AS $$
DECLARE
  v_rows relay_inbox[];
BEGIN
  -- Lock the node before its inbox rows, as relay_trim_inbox does.
  PERFORM 1 FROM relay_node
    WHERE ns = p_ns AND node_id = p_node
    FOR NO KEY UPDATE;
  IF cardinality(p_ack) > 0 THEN
    DELETE FROM relay_inbox
     WHERE ns = p_ns AND node_id = p_node AND id = ANY (p_ack);
  END IF;
  SELECT coalesce(array_agg(b ORDER BY b.id), '{}') INTO v_rows
    FROM (
      SELECT i.*
        FROM relay_inbox i
       WHERE i.ns = p_ns AND i.node_id = p_node
         AND EXISTS (
           SELECT 1
             FROM relay_node n
            WHERE n.ns = p_ns AND n.node_id = p_node
              AND n.lease_until > clock_timestamp()
         )
       ORDER BY i.id
       LIMIT p_limit
    ) b;
  UPDATE relay_node
     SET in_flight = ARRAY(SELECT r.id FROM unnest(v_rows) r)
   WHERE ns = p_ns AND node_id = p_node;
  RETURN QUERY SELECT r.* FROM unnest(v_rows) r ORDER BY r.id;
END;
$$;
CREATE FUNCTION paperclip.relay_register_node(p_ns text, p_node text, p_lease_ms bigint, p_info jsonb) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF NOT relay_is_valid_id(p_node) THEN
    RAISE EXCEPTION 'bullmq: relay invalid node id %', p_node
      USING ERRCODE = 'BM001', DETAIL = '-5';
  END IF;
  DELETE FROM relay_node
   WHERE ns = p_ns AND node_id = p_node
     AND lease_until <= clock_timestamp();
  INSERT INTO relay_node (ns, node_id, lease_until, last_heartbeat, info)
  VALUES (
    p_ns, p_node, clock_timestamp() + p_lease_ms * interval '1 millisecond',
    clock_timestamp(), p_info
  )
  ON CONFLICT (ns, node_id)
  DO UPDATE SET lease_until = EXCLUDED.lease_until,
                last_heartbeat = EXCLUDED.last_heartbeat,
                info = EXCLUDED.info;
END;
$$;
CREATE FUNCTION paperclip.relay_remove_endpoint(p_ns text, p_node text, p_endpoint text) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
  v_count integer;
BEGIN
  WITH removed AS (
    DELETE FROM relay_subscription
     WHERE ns = p_ns AND node_id = p_node AND endpoint_id = p_endpoint
    RETURNING 1
  )
  SELECT count(*) INTO v_count FROM removed;
  RETURN v_count;
END;
$$;
CREATE FUNCTION paperclip.relay_subscribe(p_ns text, p_node text, p_endpoint text, p_pattern text) RETURNS TABLE(added boolean, retained_mid bigint, retained_ts bigint, retained_data text)
    LANGUAGE plpgsql
    AS $$
DECLARE
  v_segments text[];
  v_has_wildcards boolean;
BEGIN
  IF NOT relay_is_valid_id(p_node) OR NOT relay_is_valid_id(p_endpoint) THEN
    RAISE EXCEPTION 'bullmq: relay invalid id'
      USING ERRCODE = 'BM001', DETAIL = '-5';
  END IF;
  v_segments := relay_parse_topic(p_pattern, true);
  IF v_segments IS NULL THEN
    RAISE EXCEPTION 'bullmq: relay invalid pattern %', p_pattern
      USING ERRCODE = 'BM001', DETAIL = '-2';
  END IF;
  v_has_wildcards := '*' = ANY (v_segments) OR '>' = ANY (v_segments);
  IF NOT v_has_wildcards THEN
    PERFORM pg_advisory_xact_lock(hashtext(p_ns), hashtext(p_pattern));
  END IF;
  -- Keep the live node registered until its subscription is stored.
  PERFORM 1 FROM relay_node
    WHERE ns = p_ns AND node_id = p_node
      AND lease_until > clock_timestamp()
    FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'bullmq: relay node % not registered', p_node
      USING ERRCODE = 'BM001', DETAIL = '-3';
  END IF;
  INSERT INTO relay_subscription (ns, node_id, endpoint_id, pattern, root)
  VALUES (
    p_ns, p_node, p_endpoint, p_pattern,
    CASE
      WHEN NOT v_has_wildcards THEN NULL
      WHEN v_segments[1] IN ('*', '>') THEN '*'
      ELSE v_segments[1]
    END
  )
  ON CONFLICT DO NOTHING;
  added := FOUND;
  IF NOT v_has_wildcards THEN
    SELECT r.mid, r.ts, r.data
      INTO retained_mid, retained_ts, retained_data
      FROM relay_retained r
     WHERE r.ns = p_ns AND r.topic = p_pattern
       AND r.expires_at >= clock_timestamp();
  END IF;
  RETURN NEXT;
END;
$$;
CREATE FUNCTION paperclip.relay_sweep(p_ns text, p_limit integer) RETURNS SETOF text
    LANGUAGE plpgsql
    AS $$
BEGIN
  WITH expired AS (
    SELECT r.ns, r.topic
      FROM relay_retained r
     WHERE r.expires_at < statement_timestamp()
     ORDER BY r.expires_at
     LIMIT p_limit
       FOR UPDATE SKIP LOCKED
  )
  DELETE FROM relay_retained r
   USING expired e
   WHERE r.ns = e.ns AND r.topic = e.topic;
  RETURN QUERY
    WITH expired AS (
      SELECT n.ns, n.node_id
        FROM relay_node n
       WHERE n.lease_until < clock_timestamp()
       ORDER BY n.lease_until
       LIMIT p_limit
         FOR UPDATE SKIP LOCKED
    ), removed AS (
      DELETE FROM relay_node n
       USING expired e
       WHERE n.ns = e.ns AND n.node_id = e.node_id
      RETURNING n.ns, n.node_id
    )
    SELECT removed.node_id FROM removed WHERE removed.ns = p_ns;
END;
$$;
CREATE FUNCTION paperclip.relay_trim_inbox(p_ns text, p_node text, p_ack bigint[], p_max_len integer) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
  v_oldest_kept bigint;
  v_dropped integer := 0;
  v_count integer;
  v_in_flight bigint[];
BEGIN
  -- Lock the node before its inbox rows, in the same order as unregistering
  -- and sweeping (which delete the node, then cascade to its inbox).
  SELECT in_flight INTO v_in_flight FROM relay_node
    WHERE ns = p_ns AND node_id = p_node
    FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    RETURN 0;
  END IF;
  IF cardinality(p_ack) > 0 THEN
    DELETE FROM relay_inbox
     WHERE ns = p_ns AND node_id = p_node AND id = ANY (p_ack);
  END IF;
  SELECT id INTO v_oldest_kept
    FROM relay_inbox
   WHERE ns = p_ns AND node_id = p_node
   ORDER BY id DESC
  OFFSET p_max_len - 1
   LIMIT 1;
  IF v_oldest_kept IS NOT NULL THEN
    WITH removed AS (
      DELETE FROM relay_inbox
       WHERE ns = p_ns AND node_id = p_node AND id < v_oldest_kept
      RETURNING id
    )
    SELECT count(*)::integer INTO v_dropped
      FROM removed
     WHERE removed.id <> ALL (v_in_flight);
  END IF;
  SELECT count(*)::integer INTO v_count
    FROM relay_inbox
   WHERE ns = p_ns AND node_id = p_node;
  UPDATE relay_node
     SET backlog = v_count, dropped = dropped + v_dropped
   WHERE ns = p_ns AND node_id = p_node;
  RETURN v_count;
END;
$$;
CREATE FUNCTION paperclip.relay_unregister_node(p_ns text, p_node text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM relay_node WHERE ns = p_ns AND node_id = p_node;
  RETURN FOUND;
END;
$$;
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
CREATE FUNCTION paperclip.remove(p_queue text, p_id text, p_remove_children boolean) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_found     boolean := false;
  v_scheduler text;
  v_pq        text;
  v_pid       text;
  v_locked    boolean;
  v_remaining integer;
  v_deleted   integer := 0;
  v_now       bigint := (extract(epoch from clock_timestamp()) * 1000)::bigint;
  r           RECORD;
BEGIN
  SELECT true, scheduler_id, parent_queue, parent_id
    INTO v_found, v_scheduler, v_pq, v_pid
    FROM job WHERE queue = p_queue AND id = p_id;
  IF NOT COALESCE(v_found, false) THEN
    RETURN 0;
  END IF;
  IF v_scheduler IS NOT NULL THEN
    RAISE EXCEPTION 'job belongs to a scheduler'
      USING ERRCODE = 'BM001', DETAIL = '-8';
  END IF;
  -- Lock check. A job cannot be removed while it is locked; with removeChildren
  -- the check recurses through still-pending descendants (mirrors isLocked()).
  IF p_remove_children THEN
    WITH RECURSIVE subtree AS (
      SELECT p_queue AS q, p_id AS id
      UNION
      SELECT d.child_queue, d.child_id
        FROM subtree s
        JOIN job_dependency d
          ON d.parent_queue = s.q AND d.parent_id = s.id
         AND d.status = 'pending'
    )
    SELECT EXISTS (
      SELECT 1 FROM subtree s
       JOIN job j ON j.queue = s.q AND j.id = s.id
      WHERE j.lock_token IS NOT NULL AND j.locked_until_ms > v_now
    ) INTO v_locked;
  ELSE
    SELECT lock_token IS NOT NULL AND locked_until_ms > v_now INTO v_locked
      FROM job WHERE queue = p_queue AND id = p_id;
  END IF;
  IF v_locked THEN
    RETURN 0;
  END IF;
  -- Detach the removed root from its parent's pending dependency set; if that
  -- clears the parent's last pending dependency, promote it to wait. Only
  -- pending links matter (a processed/failed child was already accounted for).
  IF v_pq IS NOT NULL AND v_pid IS NOT NULL THEN
    DELETE FROM job_dependency
     WHERE parent_queue = v_pq AND parent_id = v_pid
       AND child_key = p_queue || ':' || p_id
       AND status = 'pending';
    IF FOUND THEN
      UPDATE job SET pending_deps = GREATEST(pending_deps - 1, 0)
       WHERE queue = v_pq AND id = v_pid
      RETURNING pending_deps INTO v_remaining;
      IF v_remaining = 0 THEN
        PERFORM move_parent_to_wait(v_pq, v_pid, v_now);
      END IF;
    END IF;
  END IF;
  IF p_remove_children THEN
    -- Delete the whole subtree (root + descendants via parent_queue/parent_id).
    FOR r IN
      WITH RECURSIVE subtree AS (
        SELECT p_queue AS q, p_id AS id, dedup_id AS dd
          FROM job WHERE queue = p_queue AND id = p_id
        UNION
        SELECT j.queue, j.id, j.dedup_id
          FROM subtree s
          JOIN job j ON j.parent_queue = s.q AND j.parent_id = s.id
      )
      SELECT q, id, dd FROM subtree
    LOOP
      PERFORM dedup_on_removal(r.q, r.id, r.dd);
      DELETE FROM job WHERE queue = r.q AND id = r.id;
      v_deleted := v_deleted + 1;
    END LOOP;
  ELSE
    PERFORM dedup_on_removal(
      p_queue, p_id,
      (SELECT dedup_id FROM job WHERE queue = p_queue AND id = p_id));
    DELETE FROM job WHERE queue = p_queue AND id = p_id;
    GET DIAGNOSTICS v_deleted = ROW_COUNT;
  END IF;
  RETURN v_deleted;
END;
$$;
CREATE FUNCTION paperclip.remove_child_dependency(p_queue text, p_id text, p_parent_key text, p_now bigint) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_pq        text;
  v_pid       text;
  v_deleted   integer;
  v_remaining integer;
BEGIN
  SELECT parent_queue, parent_id INTO v_pq, v_pid
    FROM job WHERE queue = p_queue AND id = p_id;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'bullmq: missing job %', p_id
      USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  IF v_pq IS NULL OR v_pid IS NULL THEN
    RETURN 1; -- no relationship
  END IF;
  IF NOT EXISTS (
    SELECT 1 FROM job WHERE queue = v_pq AND id = v_pid
  ) THEN
    RAISE EXCEPTION 'bullmq: missing parent %', p_parent_key
      USING ERRCODE = 'BM001', DETAIL = '-5';
  END IF;
  DELETE FROM job_dependency
   WHERE parent_queue = v_pq AND parent_id = v_pid
     AND child_key = p_queue || ':' || p_id;
  GET DIAGNOSTICS v_deleted = ROW_COUNT;
  IF v_deleted = 0 THEN
    RETURN 1;
  END IF;
  -- Detach the child and release the parent if it has no more pending deps.
  UPDATE job
     SET parent_queue = NULL, parent_id = NULL, parent_key = NULL
   WHERE queue = p_queue AND id = p_id;
  -- Serialize with concurrent child resolutions of the same parent (see
  -- move_to_completed) to avoid a pending_deps deadlock.
  PERFORM pg_advisory_xact_lock(
    hashtext('bullmq:parent:' || v_pq || ':' || v_pid));
  UPDATE job SET pending_deps = GREATEST(pending_deps - 1, 0)
   WHERE queue = v_pq AND id = v_pid
  RETURNING pending_deps INTO v_remaining;
  IF v_remaining = 0 THEN
    PERFORM move_parent_to_wait(v_pq, v_pid, p_now);
  END IF;
  RETURN 0;
END;
$$;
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
  RETURN to_jsonb(EXISTS (SELECT FROM erased_runs) OR EXISTS (SELECT FROM erased_conversations));
END
$$;
CREATE FUNCTION paperclip.remove_job_scheduler(p_queue text, p_scheduler_id text) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_next    bigint;
  v_jobid   text;
  v_removed integer;
BEGIN
  -- Remove only the scheduler's *next* programmed job, and only while it is
  -- still delayed (mirrors removeJobScheduler-3.lua, which ZREMs the id
  -- `repeat:<id>:<next_run_ms>` from the delayed set). A job that has already
  -- been promoted (waiting/active/…) or processed survives — that surviving
  -- job is what later collides with a re-created scheduler to emit
  -- 'duplicated'. Deleting every delayed/waiting job of the scheduler would
  -- wrongly reap the promoted job.
  SELECT next_run_ms INTO v_next
    FROM scheduler
   WHERE queue = p_queue AND scheduler_id = p_scheduler_id;
  IF v_next IS NOT NULL THEN
    v_jobid := 'repeat:' || p_scheduler_id || ':' || v_next;
    DELETE FROM job
     WHERE queue = p_queue AND id = v_jobid AND state = 'delayed';
    IF FOUND THEN
      PERFORM publish_event(p_queue, 'removed',
        jsonb_build_object('jobId', v_jobid, 'prev', 'delayed'));
    END IF;
  END IF;
  DELETE FROM scheduler
   WHERE queue = p_queue AND scheduler_id = p_scheduler_id;
  GET DIAGNOSTICS v_removed = ROW_COUNT;
  RETURN CASE WHEN v_removed > 0 THEN 0 ELSE 1 END;
END;
$$;
CREATE FUNCTION paperclip.remove_message(args jsonb, commit_id text) RETURNS jsonb
    LANGUAGE plpgsql
    AS $$

BEGIN
  DELETE FROM outbox WHERE name = args ->> 'name';
  RETURN NULL;
END
$$;
CREATE FUNCTION paperclip.remove_unprocessed_children(p_queue text, p_id text) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  r RECORD;
BEGIN
  FOR r IN
    WITH RECURSIVE subtree AS (
      SELECT j.queue AS q, j.id AS id
        FROM job_dependency d
        JOIN job j ON j.queue = d.child_queue AND j.id = d.child_id
       WHERE d.parent_queue = p_queue AND d.parent_id = p_id
         AND d.status = 'pending'
         AND j.state NOT IN ('active', 'failed', 'completed')
         AND j.lock_token IS NULL
      UNION
      SELECT j.queue, j.id
        FROM subtree s
        JOIN job_dependency d
          ON d.parent_queue = s.q AND d.parent_id = s.id AND d.status = 'pending'
        JOIN job j ON j.queue = d.child_queue AND j.id = d.child_id
       WHERE j.state NOT IN ('active', 'failed', 'completed')
         AND j.lock_token IS NULL
    )
    SELECT q, id FROM subtree
  LOOP
    -- Decrement the (live) parent's pending counter for direct children.
    UPDATE job p SET pending_deps = GREATEST(pending_deps - 1, 0)
      FROM job_dependency d
     WHERE d.child_queue = r.q AND d.child_id = r.id AND d.status = 'pending'
       AND p.queue = d.parent_queue AND p.id = d.parent_id;
    DELETE FROM job WHERE queue = r.q AND id = r.id;
    PERFORM publish_event(r.q, 'removed',
      jsonb_build_object('jobId', r.id, 'prev', 'waiting'));
  END LOOP;
END;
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
CREATE FUNCTION paperclip.reprocess_job(p_queue text, p_id text, p_state text, p_lifo boolean, p_reset_made boolean, p_reset_started boolean) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
  v_seq   bigint;
  v_pq    text;
  v_pid   text;
BEGIN
  SELECT state, parent_queue, parent_id INTO v_state, v_pq, v_pid
    FROM job WHERE queue = p_queue AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RETURN -1;
  END IF;
  IF v_state <> p_state::job_state THEN
    RETURN -3;
  END IF;
  v_seq := nextval('job_seq');
  IF p_lifo THEN
    v_seq := -v_seq;
  END IF;
  UPDATE job
     SET state = 'waiting',
         seq = v_seq,
         process_at_ms = NULL,
         processed_at_ms = NULL,
         finished_at_ms = NULL,
         return_value = NULL,
         failed_reason = NULL,
         stacktrace = NULL,
         attempts_made = CASE WHEN p_reset_made THEN 0 ELSE attempts_made END,
         attempts_started =
           CASE WHEN p_reset_started THEN 0 ELSE attempts_started END
   WHERE queue = p_queue AND id = p_id;
  -- A retried child must be awaited again by its parent: move its dependency
  -- back to pending and re-count it (mirrors reprocessJob-8.lua re-adding the
  -- job to the parent's :dependencies set).
  IF v_pq IS NOT NULL AND v_pid IS NOT NULL
     AND EXISTS (SELECT 1 FROM job WHERE queue = v_pq AND id = v_pid) THEN
    UPDATE job_dependency
       SET status = 'pending', value = NULL
     WHERE parent_queue = v_pq AND parent_id = v_pid
       AND child_key = p_queue || ':' || p_id
       AND status = (CASE WHEN p_state = 'failed' THEN 'failed'
                          ELSE 'processed' END)::dep_status;
    IF FOUND THEN
      UPDATE job SET pending_deps = pending_deps + 1
       WHERE queue = v_pq AND id = v_pid;
    END IF;
  END IF;
  PERFORM pg_notify('bullmq_jobs', p_queue);
  PERFORM publish_event(p_queue, 'waiting',
    jsonb_build_object('jobId', p_id, 'prev', p_state));
  RETURN 1;
END;
$$;
CREATE FUNCTION paperclip.requeue_dedup_next(p_queue text, p_dedup_id text, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_payload  jsonb;
  v_name     text;
  v_data     jsonb;
  v_opts     jsonb;
  v_job_id   text;
  v_de       jsonb;
  v_delay    bigint;
  v_priority integer;
  v_lifo     boolean;
  v_keeplast boolean;
  v_ttl      bigint;
  v_seq      bigint;
  v_state    job_state;
  v_process_at bigint;
BEGIN
  IF p_dedup_id IS NULL OR p_dedup_id = '' THEN
    RETURN;
  END IF;
  SELECT payload INTO v_payload
    FROM dedup_next WHERE queue = p_queue AND dedup_id = p_dedup_id;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  v_name   := v_payload->>'name';
  v_data   := COALESCE(v_payload->'data', '{}'::jsonb);
  v_opts   := COALESCE(v_payload->'opts', '{}'::jsonb);
  v_job_id := v_payload->>'jobId';
  IF v_job_id IS NULL OR v_job_id = '' THEN
    v_job_id := next_job_id(p_queue);
  END IF;
  v_de       := COALESCE(v_opts->'deduplication', v_opts->'debounce');
  v_delay    := COALESCE((v_opts->>'delay')::bigint, 0);
  v_priority := COALESCE((v_opts->>'priority')::integer, 0);
  v_lifo     := COALESCE((v_opts->>'lifo')::boolean, false);
  v_keeplast := COALESCE((v_de->>'keepLastIfActive')::boolean, false);
  v_ttl      := NULLIF(v_de->>'ttl', '')::bigint;
  v_seq := nextval('job_seq');
  IF v_lifo THEN
    v_seq := -v_seq;
  END IF;
  IF v_delay > 0 THEN
    v_state := 'delayed';
    v_process_at := p_now + v_delay;
  ELSE
    v_state := 'waiting';
    v_process_at := NULL;
  END IF;
  INSERT INTO job (
    queue, id, seq, name, state, data, opts, priority, delay_ms,
    max_attempts, added_at_ms, process_at_ms, dedup_id
  ) VALUES (
    p_queue, v_job_id, v_seq, v_name, v_state, v_data, v_opts, v_priority,
    v_delay, COALESCE((v_opts->>'attempts')::integer, 1), p_now, v_process_at,
    p_dedup_id
  )
  ON CONFLICT (queue, id) DO NOTHING;
  -- New winner key (no expiry while keepLastIfActive, else honour ttl).
  INSERT INTO dedup (queue, dedup_id, job_id, expire_at_ms)
    VALUES (p_queue, p_dedup_id, v_job_id,
      CASE WHEN v_keeplast OR COALESCE(v_ttl, 0) <= 0
           THEN NULL ELSE p_now + v_ttl END)
  ON CONFLICT (queue, dedup_id) DO UPDATE
    SET job_id = EXCLUDED.job_id, expire_at_ms = EXCLUDED.expire_at_ms;
  DELETE FROM dedup_next WHERE queue = p_queue AND dedup_id = p_dedup_id;
  PERFORM pg_notify('bullmq_jobs', p_queue);
  IF v_state = 'delayed' THEN
    PERFORM publish_event(p_queue, 'delayed',
      jsonb_build_object('jobId', v_job_id, 'delay', v_process_at));
  ELSE
    PERFORM publish_event(p_queue, 'waiting',
      jsonb_build_object('jobId', v_job_id));
  END IF;
END;
$$;
CREATE FUNCTION paperclip.retry_job(p_queue text, p_id text, p_token text, p_lifo boolean, p_failed_reason text, p_stacktrace jsonb) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_state job_state;
  v_lock  text;
  v_seq   bigint;
BEGIN
  SELECT state, lock_token INTO v_state, v_lock
    FROM job WHERE queue = p_queue AND id = p_id FOR UPDATE;
  IF NOT FOUND THEN
    RAISE EXCEPTION 'bullmq: missing job %', p_id USING ERRCODE = 'BM001', DETAIL = '-1';
  END IF;
  IF v_state <> 'active' THEN
    RAISE EXCEPTION 'bullmq: job % not active', p_id USING ERRCODE = 'BM001', DETAIL = '-3';
  END IF;
  IF p_token <> '0' AND v_lock IS DISTINCT FROM p_token THEN
    RAISE EXCEPTION 'bullmq: job % lock mismatch', p_id USING ERRCODE = 'BM001', DETAIL = '-6';
  END IF;
  v_seq := nextval('job_seq');
  IF p_lifo THEN
    v_seq := -v_seq;
  END IF;
  UPDATE job
     SET state = 'waiting',
         seq = v_seq,
         process_at_ms = NULL,
         failed_reason = COALESCE(p_failed_reason, failed_reason),
         stacktrace = COALESCE(p_stacktrace, stacktrace),
         lock_token = NULL,
         locked_until_ms = NULL,
         attempts_made = attempts_made + 1
   WHERE queue = p_queue AND id = p_id;
  PERFORM pg_notify('bullmq_jobs', p_queue);
  PERFORM publish_event(p_queue, 'waiting',
    jsonb_build_object('jobId', p_id, 'prev', 'active'));
  RETURN 1;
END;
$$;
CREATE FUNCTION paperclip.retry_jobs(p_queue text, p_state text, p_count integer, p_timestamp bigint) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_moved integer;
BEGIN
  WITH batch AS (
    SELECT id FROM job
     WHERE queue = p_queue
       AND state = p_state::job_state
       AND (p_timestamp IS NULL OR finished_at_ms <= p_timestamp)
     ORDER BY finished_at_ms
     LIMIT p_count
  )
  UPDATE job j
     SET state = 'waiting',
         seq = nextval('job_seq'),
         finished_at_ms = NULL,
         processed_at_ms = NULL,
         return_value = NULL,
         failed_reason = NULL,
         stacktrace = NULL,
         attempts_made = 0,
         attempts_started = 0,
         lock_token = NULL,
         locked_until_ms = NULL
    FROM batch
   WHERE j.queue = p_queue AND j.id = batch.id;
  GET DIAGNOSTICS v_moved = ROW_COUNT;
  IF v_moved > 0 THEN
    PERFORM pg_notify('bullmq_jobs', p_queue);
  END IF;
  RETURN v_moved;
END;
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
CREATE FUNCTION paperclip.scheduler_every_next_millis(p_prev bigint, p_every bigint, p_now bigint, p_offset bigint, p_start bigint) RETURNS bigint[]
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
  v_next   bigint;
  v_offset bigint := p_offset;
BEGIN
  IF p_prev IS NULL THEN
    IF p_start IS NOT NULL THEN
      v_next := GREATEST(p_start, p_now);
    ELSE
      v_next := p_now;
      IF p_offset IS NOT NULL AND p_offset > 0 THEN
        v_next := (p_now / p_every) * p_every + p_offset;
        IF v_next <= p_now THEN
          v_next := v_next + p_every;
        END IF;
      END IF;
    END IF;
  ELSE
    v_next := p_prev + p_every;
    IF v_next < p_now THEN
      v_next := (p_now / p_every) * p_every + p_every + COALESCE(p_offset, 0);
    END IF;
  END IF;
  IF v_offset IS NULL OR v_offset = 0 THEN
    v_offset := v_next - (v_next / p_every) * p_every;
  END IF;
  RETURN ARRAY[v_next, v_offset];
END;
$$;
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
CREATE FUNCTION paperclip.set_rate_limit(p_queue text, p_expire_ms bigint, p_now bigint) RETURNS void
    LANGUAGE sql
    SET search_path TO 'paperclip'
    AS $$
  INSERT INTO rate_limit (queue, points, expire_at_ms)
    VALUES (p_queue, 9007199254740991, p_now + p_expire_ms)
  ON CONFLICT (queue) DO UPDATE SET
    points = 9007199254740991,
    expire_at_ms = p_now + p_expire_ms;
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
CREATE FUNCTION paperclip.update_job_scheduler_next_millis(p_queue text, p_scheduler_id text, p_next_millis bigint, p_template_data jsonb, p_delayed_opts jsonb, p_now bigint, p_producer_id text) RETURNS text
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_name   text;
  v_prev   bigint;
  v_every  bigint;
  v_start  bigint;
  v_offset bigint;
  v_data   jsonb;
  v_next   bigint := p_next_millis;
  v_new_offset bigint;
  v_em     bigint[];
  v_jobid  text;
  v_current text;
  v_delay  bigint;
  v_state  job_state;
  v_seq    bigint;
BEGIN
  SELECT name, next_run_ms, every_ms, start_date_ms, offset_ms, template_data
    INTO v_name, v_prev, v_every, v_start, v_offset, v_data
    FROM scheduler WHERE queue = p_queue AND scheduler_id = p_scheduler_id;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  IF v_every IS NULL THEN
    v_every := (p_delayed_opts #>> '{repeat,every}')::bigint;
  END IF;
  IF v_every IS NOT NULL THEN
    v_offset := COALESCE(v_offset, (p_delayed_opts #>> '{repeat,offset}')::bigint, 0);
    v_em := scheduler_every_next_millis(v_prev, v_every, p_now, v_offset, v_start);
    v_next := v_em[1];
    v_new_offset := v_em[2];
  END IF;
  -- Only the producer of the current iteration may advance the scheduler;
  -- this guards against duplicate iterations from stale/concurrent finishes.
  v_current := 'repeat:' || p_scheduler_id || ':' || v_prev;
  IF p_producer_id IS DISTINCT FROM v_current THEN
    RETURN NULL;
  END IF;
  v_jobid := 'repeat:' || p_scheduler_id || ':' || v_next;
  -- If the next iteration's job already exists, this is a duplicate.
  IF EXISTS (SELECT 1 FROM job WHERE queue = p_queue AND id = v_jobid) THEN
    PERFORM publish_event(p_queue, 'duplicated',
      jsonb_build_object('jobId', v_jobid));
    RETURN NULL;
  END IF;
  v_delay := GREATEST(v_next - p_now, 0);
  UPDATE scheduler
     SET next_run_ms = v_next,
         iteration_count = iteration_count + 1,
         offset_ms = COALESCE(offset_ms, v_new_offset),
         template_data = CASE
           WHEN p_template_data IS NOT NULL AND p_template_data <> '{}'::jsonb
             THEN p_template_data
           ELSE template_data
         END
   WHERE queue = p_queue AND scheduler_id = p_scheduler_id;
  v_seq := nextval('job_seq');
  v_state := CASE WHEN v_delay > 0 THEN 'delayed' ELSE 'waiting' END;
  INSERT INTO job (
    queue, id, seq, name, state, data, opts, priority, delay_ms, max_attempts,
    added_at_ms, process_at_ms, scheduler_id
  ) VALUES (
    p_queue, v_jobid, v_seq, v_name, v_state,
    COALESCE(NULLIF(v_data, '{}'::jsonb), p_template_data, '{}'::jsonb),
    COALESCE(p_delayed_opts, '{}'::jsonb)
      || jsonb_build_object('delay', v_delay, 'jobId', v_jobid),
    COALESCE((p_delayed_opts ->> 'priority')::integer, 0), v_delay,
    COALESCE((p_delayed_opts ->> 'attempts')::integer, 1),
    COALESCE((p_delayed_opts ->> 'timestamp')::bigint, p_now),
    CASE WHEN v_delay > 0 THEN v_next ELSE NULL END, p_scheduler_id
  )
  ON CONFLICT (queue, id) DO NOTHING;
  PERFORM pg_notify('bullmq_jobs', p_queue);
  RETURN v_jobid;
END;
$$;
CREATE FUNCTION paperclip.update_progress(p_queue text, p_id text, p_progress jsonb) RETURNS integer
    LANGUAGE plpgsql
    SET search_path TO 'paperclip'
    AS $$
DECLARE
  v_updated integer;
BEGIN
  UPDATE job SET progress = p_progress
   WHERE queue = p_queue AND id = p_id;
  GET DIAGNOSTICS v_updated = ROW_COUNT;
  IF v_updated > 0 THEN
    PERFORM publish_event(p_queue, 'progress',
      jsonb_build_object('jobId', p_id, 'data', p_progress::text));
  END IF;
  RETURN v_updated;
END;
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
    new_status text, ended_at float8, cache_key text, extras jsonb, release jsonb)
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
        run.state := asked.state; run.wrote := mark;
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
    UPDATE runs SET (status, ended_at, cache_key, state, wrote) = (
      SELECT (listing).status, (listing).ended_at, (listing).cache_key, (listing).state, (listing).wrote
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
CREATE TABLE paperclip.dedup (
    queue text NOT NULL,
    dedup_id text NOT NULL,
    job_id text NOT NULL,
    expire_at_ms bigint
);
CREATE TABLE paperclip.dedup_next (
    queue text NOT NULL,
    dedup_id text NOT NULL,
    payload jsonb NOT NULL
);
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
CREATE TABLE paperclip.erased_runs (
    n bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE SEQUENCE paperclip.event_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE paperclip.event (
    queue text NOT NULL,
    id bigint DEFAULT nextval('paperclip.event_seq'::regclass) NOT NULL,
    event text NOT NULL,
    data jsonb DEFAULT '{}'::jsonb NOT NULL,
    created_at_ms bigint NOT NULL
);
CREATE TABLE paperclip.filler (
    body text
);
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
CREATE TABLE paperclip.job_dependency (
    parent_queue text NOT NULL,
    parent_id text NOT NULL,
    child_queue text NOT NULL,
    child_id text NOT NULL,
    child_key text NOT NULL,
    status paperclip.dep_status DEFAULT 'pending'::paperclip.dep_status NOT NULL,
    value jsonb
);
CREATE TABLE paperclip.job_log (
    queue text NOT NULL,
    job_id text NOT NULL,
    idx bigint NOT NULL,
    "row" text NOT NULL
);
CREATE SEQUENCE paperclip.job_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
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
CREATE TABLE paperclip.meta (
    queue text NOT NULL,
    field text NOT NULL,
    value text
);
CREATE TABLE paperclip.metrics (
    queue text NOT NULL,
    kind text NOT NULL,
    count bigint DEFAULT 0 NOT NULL,
    prev_ts bigint,
    prev_count bigint DEFAULT 0 NOT NULL,
    data bigint[] DEFAULT '{}'::bigint[] NOT NULL
);
CREATE TABLE paperclip.migration (
    version integer NOT NULL,
    name text NOT NULL,
    min_client_version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);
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
CREATE TABLE paperclip.rate_limit (
    queue text NOT NULL,
    points bigint DEFAULT 0 NOT NULL,
    expire_at_ms bigint NOT NULL
);
CREATE SEQUENCE paperclip.relay_inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE paperclip.relay_inbox_id_seq OWNED BY paperclip.relay_inbox.id;
CREATE SEQUENCE paperclip.relay_mid_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE paperclip.relay_node (
    ns text NOT NULL,
    node_id text NOT NULL,
    lease_until timestamp with time zone NOT NULL,
    registered_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    last_heartbeat timestamp with time zone,
    info jsonb DEFAULT '{}'::jsonb NOT NULL,
    backlog integer DEFAULT 0 NOT NULL,
    dropped bigint DEFAULT 0 NOT NULL,
    in_flight bigint[] DEFAULT '{}'::bigint[] NOT NULL
);
CREATE TABLE paperclip.relay_retained (
    ns text NOT NULL,
    topic text NOT NULL,
    mid bigint NOT NULL,
    ts bigint NOT NULL,
    data text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE paperclip.relay_subscription (
    ns text NOT NULL,
    node_id text NOT NULL,
    endpoint_id text NOT NULL,
    pattern text NOT NULL,
    root text
);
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
    session_id paperclip.key,
    parent_id paperclip.key,
    visible_to paperclip.key,
    cache_key paperclip.key,
    status paperclip.key NOT NULL,
    header text NOT NULL,
    state text,
    cancel text,
    answer text
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_analyze_scale_factor='0.02');
CREATE TABLE paperclip.scheduler (
    queue text NOT NULL,
    scheduler_id text NOT NULL,
    name text,
    next_run_ms bigint,
    pattern text,
    every_ms bigint,
    tz text,
    start_date_ms bigint,
    end_date_ms bigint,
    limit_count integer,
    iteration_count integer DEFAULT 0 NOT NULL,
    template_data jsonb,
    template_opts jsonb,
    producer_id text,
    offset_ms bigint
);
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
ALTER TABLE ONLY paperclip.relay_inbox ALTER COLUMN id SET DEFAULT nextval('paperclip.relay_inbox_id_seq'::regclass);
INSERT INTO paperclip.agents VALUES ('helper', 0, 0, '2026-12-31 03:09:04.11336+00');
INSERT INTO paperclip.agents VALUES ('worker', 0, 0, '2026-12-31 03:09:04.11336+00');
INSERT INTO paperclip.chunks VALUES (1, 3, '{"paperclip_id":"pc-01a2ca12-878d-738e-897c-5c579ad97ac2","event":"started","payload":{},"timestamp":"2026-12-31T03:09:01.858Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca12-878d-738e-897c-5c579ad97ac2","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T03:09:01.864Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca12-878d-738e-897c-5c579ad97ac2","event":"queued","payload":{"wake_at":"2026-12-31T03:19:01.689Z"},"timestamp":"2026-12-31T03:09:01.864Z","seq":3,"attempt":1}');
INSERT INTO paperclip.chunks VALUES (2, 3, '{"paperclip_id":"pc-01a2ca12-88a9-7c54-9ab0-9664297cc4b8","event":"started","payload":{},"timestamp":"2026-12-31T03:09:02.081Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca12-88a9-7c54-9ab0-9664297cc4b8","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T03:09:02.082Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca12-88a9-7c54-9ab0-9664297cc4b8","event":"input_required","payload":{"question_id":"q1","question":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","scope":"refunds"},"timestamp":"2026-12-31T03:09:02.082Z","seq":3,"attempt":1}');
INSERT INTO paperclip.event VALUES ('agent-worker', 1, 'added', '{"name": "run", "jobId": "fc8903dc-a08e-4450-9da6-55a3b33bd7be"}', 1798686541750);
INSERT INTO paperclip.event VALUES ('agent-worker', 2, 'waiting', '{"jobId": "fc8903dc-a08e-4450-9da6-55a3b33bd7be"}', 1798686541751);
INSERT INTO paperclip.event VALUES ('agent-worker', 3, 'active', '{"prev": "waiting", "jobId": "fc8903dc-a08e-4450-9da6-55a3b33bd7be"}', 1798686541761);
INSERT INTO paperclip.event VALUES ('agent-worker', 4, 'completed', '{"prev": "active", "jobId": "fc8903dc-a08e-4450-9da6-55a3b33bd7be", "returnvalue": "null"}', 1798686541962);
INSERT INTO paperclip.event VALUES ('agent-worker', 5, 'drained', '{}', 1798686541966);
INSERT INTO paperclip.event VALUES ('agent-worker', 6, 'added', '{"name": "run", "jobId": "64737d9d-16c9-41ff-b1f9-20b9590acb23"}', 1798686542006);
INSERT INTO paperclip.event VALUES ('agent-worker', 7, 'waiting', '{"jobId": "64737d9d-16c9-41ff-b1f9-20b9590acb23"}', 1798686542007);
INSERT INTO paperclip.event VALUES ('agent-worker', 8, 'active', '{"prev": "waiting", "jobId": "64737d9d-16c9-41ff-b1f9-20b9590acb23"}', 1798686542021);
INSERT INTO paperclip.event VALUES ('agent-worker', 9, 'completed', '{"prev": "active", "jobId": "64737d9d-16c9-41ff-b1f9-20b9590acb23", "returnvalue": "null"}', 1798686542123);
INSERT INTO paperclip.event VALUES ('agent-worker', 10, 'drained', '{}', 1798686542127);
INSERT INTO paperclip.gateways VALUES ('b25a5adb-b36e-4fc5-ae84-836a9ed9931c', '2026-12-31 03:09:03.846049+00');
INSERT INTO paperclip.live VALUES (2, 4294967300, 1, NULL, false, 'pc-01a2ca12-88a9-7c54-9ab0-9664297cc4b8', 'worker', 'cgrhHqSmghEB0BI5IOMOLZ', '{"status":"input_required","last_seq":3,"journal_bytes":619,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798690142021,"question":{"question_id":"q1","seq":3,"asked_at":1798686542082,"scope":"refunds","durable":true},"steps":{"records":1,"bytes":132,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":3,"restated_to":0},"begun":true},"parked":{"look_at":1798772942082,"question":true},"clock_at":1798686542110}');
INSERT INTO paperclip.live VALUES (1, 4294967300, 1, NULL, false, 'pc-01a2ca12-878d-738e-897c-5c579ad97ac2', 'worker', 'cgrhHqSmghEB0BI5IOMOLZ', '{"status":"queued","last_seq":3,"journal_bytes":536,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798690141762,"steps":{"records":2,"bytes":205,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":2,"restated_to":0},"begun":true},"parked":{"look_at":1798687141689,"wake_at":1798687141689},"sleep":{"from":1798686541864},"clock_at":1798686541916,"pauses":[[1798686541864,1798686541864]]}');
INSERT INTO paperclip.meta VALUES ('agent-worker', 'opts.maxLenEvents', '100');
INSERT INTO paperclip.meta VALUES ('agent-worker', 'version', 'bullmq:6.9.0');
INSERT INTO paperclip.migration VALUES (1, '0001_schema', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (2, '0002_functions', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (3, '0003_dedup_stale_key', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (4, '0004_relay', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (5, '0005_flow_parent_release', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (6, '0006_dedup_reschedule', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (7, '0007_obliterate_dedup_lock_order', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (8, '0008_bulk_dedup_lock_order', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (9, '0009_obliterate_bounded_dedup_locks', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (10, '0010_obliterate_finalization_lock', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (11, '0011_obliterate_producer_lock', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (12, '0012_move_active_to_wait_lock_check', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.migration VALUES (13, '0013_get_range_ascending', 6, '2026-12-31 03:09:01.099306+00');
INSERT INTO paperclip.named_values VALUES ('scope_key', '["scope_key","nndocuDwaeldUpIyk0FmEx9Bx0wzFc_5pRv-4RCOQfg"]');
INSERT INTO paperclip.named_values VALUES ('id_key', '["id_key","03erq9z5zYEj47H4-bLxRTBgH0k0-Kf2qMURD9s9Sds"]');
INSERT INTO paperclip.named_values VALUES ('address:7qNJtudmpskmOrHEQlWJJb', '["address:7qNJtudmpskmOrHEQlWJJb","[\"http://127.0.0.1:37209\",\"RBNvo1WzZ4oRRq0W9-hknp\"]"]');
INSERT INTO paperclip.named_values VALUES ('address:dAqAzXZ4JuR8posR04REiv', '["address:dAqAzXZ4JuR8posR04REiv","[\"http://127.0.0.1:38915\",\"RBNvo1WzZ4oRRq0W9-hknp\"]"]');
INSERT INTO paperclip.named_values VALUES ('contract:M2iZda2ZlN9nhYD5gb591x', '["contract:M2iZda2ZlN9nhYD5gb591x","{\"agent_id\":\"worker\",\"version\":\"1.0.0\",\"resumable\":true,\"actions\":{\"work\":{\"durable\":true}}}"]');
INSERT INTO paperclip.named_values VALUES ('contract:238Fhxp4nLYEw6zE15fFCg', '["contract:238Fhxp4nLYEw6zE15fFCg","{\"agent_id\":\"helper\",\"version\":\"1.0.0\",\"actions\":{\"work\":{\"idempotent\":true,\"input\":{\"properties\":{\"n\":{\"type\":\"number\"}}}}}}"]');
INSERT INTO paperclip.named_values VALUES ('agent:worker', '["agent:worker","M2iZda2ZlN9nhYD5gb591x"]');
INSERT INTO paperclip.named_values VALUES ('agent:helper', '["agent:helper","238Fhxp4nLYEw6zE15fFCg"]');
INSERT INTO paperclip.news VALUES (1, '2026-12-31 03:09:01.866278+00', '[["events", "pc-01a2ca12-878d-738e-897c-5c579ad97ac2", 1, 3]]');
INSERT INTO paperclip.news VALUES (2, '2026-12-31 03:09:02.106987+00', '[["events", "pc-01a2ca12-88a9-7c54-9ab0-9664297cc4b8", 2, 3]]');
INSERT INTO paperclip.parked VALUES (1, 1798687141689);
INSERT INTO paperclip.parked VALUES (2, 1798772942082);
INSERT INTO paperclip.questions VALUES (2, 1798686542082, 'scope:\"refunds\"');
INSERT INTO paperclip.requests VALUES (1, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-bb3465ca44a049e3a9135bd186846007-b745659718db7ce0-01","gateway_url":"http://127.0.0.1:39017/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO paperclip.requests VALUES (2, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-54fc09c99f144cd38c9f8a1bead4431e-a76910b08f8ba26e-01","gateway_url":"http://127.0.0.1:39017/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO paperclip.runs VALUES (1, 1798686541710, NULL, NULL, NULL, NULL, false, 'pc-01a2ca12-878d-738e-897c-5c579ad97ac2', 'ada', 'worker', NULL, NULL, NULL, NULL, 'queued', '{"id":"pc-01a2ca12-878d-738e-897c-5c579ad97ac2","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798686541710}', NULL, NULL, NULL);
INSERT INTO paperclip.runs VALUES (2, 1798686541993, NULL, NULL, NULL, NULL, false, 'pc-01a2ca12-88a9-7c54-9ab0-9664297cc4b8', 'ada', 'worker', NULL, NULL, NULL, NULL, 'input_required', '{"id":"pc-01a2ca12-88a9-7c54-9ab0-9664297cc4b8","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798686541993}', NULL, NULL, NULL);
INSERT INTO paperclip.steps VALUES (1, 2, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}
{"kind":"sleep","name":"rest","status":"started","wake_at":1798687141689}');
INSERT INTO paperclip.steps VALUES (2, 1, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}');
INSERT INTO paperclip.store VALUES (3, 'x7PY3nBo_bTRrndgx8l5M0Hfi1MUdQMcVyZv8mmNuSE', 2);
SELECT pg_catalog.setval('paperclip.conversations_c_seq', 1, false);
SELECT pg_catalog.setval('paperclip.event_seq', 10, true);
SELECT pg_catalog.setval('paperclip.granted_place_seq', 2, true);
SELECT pg_catalog.setval('paperclip.job_seq', 2, true);
SELECT pg_catalog.setval('paperclip.relay_inbox_id_seq', 1, false);
SELECT pg_catalog.setval('paperclip.relay_mid_seq', 1, false);
SELECT pg_catalog.setval('paperclip.run_numbers', 2, true);
ALTER TABLE ONLY paperclip.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (agent_id);
ALTER TABLE ONLY paperclip.answers
    ADD CONSTRAINT answers_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.callbacks
    ADD CONSTRAINT callbacks_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY paperclip.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (n, last);
ALTER TABLE ONLY paperclip.conversations
    ADD CONSTRAINT conversations_conversation_id_user_id_key UNIQUE (conversation_id, user_id);
ALTER TABLE ONLY paperclip.conversations
    ADD CONSTRAINT conversations_pkey PRIMARY KEY (c);
ALTER TABLE ONLY paperclip.dedup_next
    ADD CONSTRAINT dedup_next_pkey PRIMARY KEY (queue, dedup_id);
ALTER TABLE ONLY paperclip.dedup
    ADD CONSTRAINT dedup_pkey PRIMARY KEY (queue, dedup_id);
ALTER TABLE ONLY paperclip.early_cancels
    ADD CONSTRAINT early_cancels_pkey PRIMARY KEY (id, user_id);
ALTER TABLE ONLY paperclip.erased_conversations
    ADD CONSTRAINT erased_conversations_pkey PRIMARY KEY (c);
ALTER TABLE ONLY paperclip.erased_runs
    ADD CONSTRAINT erased_runs_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (queue, id);
ALTER TABLE ONLY paperclip.gateways
    ADD CONSTRAINT gateways_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paperclip.granted
    ADD CONSTRAINT granted_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.handoffs
    ADD CONSTRAINT handoffs_pkey PRIMARY KEY (job, agent_id);
ALTER TABLE ONLY paperclip.job_dependency
    ADD CONSTRAINT job_dependency_pkey PRIMARY KEY (parent_queue, parent_id, child_key);
ALTER TABLE ONLY paperclip.job_log
    ADD CONSTRAINT job_log_pkey PRIMARY KEY (queue, job_id, idx);
ALTER TABLE ONLY paperclip.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (queue, id);
ALTER TABLE ONLY paperclip.lanes
    ADD CONSTRAINT lanes_pkey PRIMARY KEY (party, agent_id, child);
ALTER TABLE ONLY paperclip.live
    ADD CONSTRAINT live_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.meta
    ADD CONSTRAINT meta_pkey PRIMARY KEY (queue, field);
ALTER TABLE ONLY paperclip.metrics
    ADD CONSTRAINT metrics_pkey PRIMARY KEY (queue, kind);
ALTER TABLE ONLY paperclip.migration
    ADD CONSTRAINT migration_pkey PRIMARY KEY (version);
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
ALTER TABLE ONLY paperclip.rate_limit
    ADD CONSTRAINT rate_limit_pkey PRIMARY KEY (queue);
ALTER TABLE ONLY paperclip.relay_inbox
    ADD CONSTRAINT relay_inbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY paperclip.relay_node
    ADD CONSTRAINT relay_node_pkey PRIMARY KEY (ns, node_id);
ALTER TABLE ONLY paperclip.relay_retained
    ADD CONSTRAINT relay_retained_pkey PRIMARY KEY (ns, topic);
ALTER TABLE ONLY paperclip.relay_subscription
    ADD CONSTRAINT relay_subscription_pkey PRIMARY KEY (ns, pattern, node_id, endpoint_id);
ALTER TABLE ONLY paperclip.requests
    ADD CONSTRAINT requests_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.runs
    ADD CONSTRAINT runs_id_key UNIQUE (id);
ALTER TABLE ONLY paperclip.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (n);
ALTER TABLE ONLY paperclip.scheduler
    ADD CONSTRAINT scheduler_pkey PRIMARY KEY (queue, scheduler_id);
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
CREATE INDEX conversations_by_ending ON paperclip.conversations USING btree (ended_at) WHERE (open_turns = 0);
CREATE INDEX conversations_by_user ON paperclip.conversations USING btree (user_id, updated_at, conversation_id);
CREATE INDEX dedup_expire_idx ON paperclip.dedup USING btree (queue, expire_at_ms) WHERE (expire_at_ms IS NOT NULL);
CREATE INDEX dedup_job_idx ON paperclip.dedup USING btree (queue, job_id);
CREATE INDEX dep_child_idx ON paperclip.job_dependency USING btree (child_queue, child_id);
CREATE INDEX dep_parent_status_idx ON paperclip.job_dependency USING btree (parent_queue, parent_id, status);
CREATE INDEX early_cancels_by_time ON paperclip.early_cancels USING btree (at);
CREATE INDEX granted_by_job ON paperclip.granted USING btree (job);
CREATE INDEX granted_by_party ON paperclip.granted USING btree (agent_id, party);
CREATE INDEX job_active_idx ON paperclip.job USING btree (queue, locked_until_ms) WHERE (state = 'active'::paperclip.job_state);
CREATE INDEX job_delayed_idx ON paperclip.job USING btree (queue, process_at_ms) WHERE (state = 'delayed'::paperclip.job_state);
CREATE INDEX job_finished_idx ON paperclip.job USING btree (queue, state, finished_at_ms) WHERE (state = ANY (ARRAY['completed'::paperclip.job_state, 'failed'::paperclip.job_state]));
CREATE INDEX job_parent_idx ON paperclip.job USING btree (parent_queue, parent_id) WHERE (parent_id IS NOT NULL);
CREATE INDEX job_ready_idx ON paperclip.job USING btree (queue, priority, seq) WHERE (state = 'waiting'::paperclip.job_state);
CREATE INDEX job_scheduler_idx ON paperclip.job USING btree (queue, scheduler_id) WHERE (scheduler_id IS NOT NULL);
CREATE INDEX job_waiting_children_idx ON paperclip.job USING btree (queue, seq) WHERE (state = 'waiting-children'::paperclip.job_state);
CREATE INDEX lanes_in_order ON paperclip.lanes USING btree (agent_id, band, running, rank);
CREATE INDEX outbox_by_claim ON paperclip.outbox USING btree (claimed_until);
CREATE INDEX parked_by_time ON paperclip.parked USING btree (look_at, n);
CREATE INDEX questions_by_audience ON paperclip.questions USING btree (audience, asked_at, n);
CREATE INDEX questions_by_time ON paperclip.questions USING btree (asked_at, n);
CREATE INDEX relay_inbox_node_idx ON paperclip.relay_inbox USING btree (ns, node_id, id);
CREATE INDEX relay_node_lease_idx ON paperclip.relay_node USING btree (lease_until);
CREATE INDEX relay_node_registered_idx ON paperclip.relay_node USING btree (ns, registered_at);
CREATE INDEX relay_retained_expiry_idx ON paperclip.relay_retained USING btree (expires_at);
CREATE INDEX relay_subscription_endpoint_idx ON paperclip.relay_subscription USING btree (ns, node_id, endpoint_id);
CREATE INDEX relay_subscription_root_idx ON paperclip.relay_subscription USING btree (ns, root);
CREATE INDEX runs_by_agent ON paperclip.runs USING btree (agent_id, n);
CREATE INDEX runs_by_agent_and_status ON paperclip.runs USING btree (agent_id, status, n) WHERE ((status)::text <> 'completed'::text);
CREATE INDEX runs_by_cache_key ON paperclip.runs USING btree (cache_key, ended_at) WHERE (cache_key IS NOT NULL);
CREATE INDEX runs_by_ending ON paperclip.runs USING btree (ended_at) WHERE ((ended_at IS NOT NULL) AND (NOT open_turn));
CREATE INDEX runs_by_parent ON paperclip.runs USING btree (parent_id, n) WHERE (parent_id IS NOT NULL);
CREATE INDEX runs_by_scope ON paperclip.runs USING btree (visible_to, n) WHERE (visible_to IS NOT NULL);
CREATE INDEX runs_by_scope_and_agent ON paperclip.runs USING btree (visible_to, agent_id, n) WHERE (visible_to IS NOT NULL);
CREATE INDEX runs_by_scope_and_status ON paperclip.runs USING btree (visible_to, status, n) WHERE ((visible_to IS NOT NULL) AND ((status)::text <> 'completed'::text));
CREATE INDEX runs_by_session ON paperclip.runs USING btree (session_id, n) WHERE (session_id IS NOT NULL);
CREATE INDEX runs_by_status ON paperclip.runs USING btree (status, n) WHERE ((status)::text <> 'completed'::text);
CREATE INDEX runs_by_user ON paperclip.runs USING btree (user_id, n);
CREATE INDEX runs_by_user_and_agent ON paperclip.runs USING btree (user_id, agent_id, n);
CREATE INDEX runs_by_user_and_status ON paperclip.runs USING btree (user_id, status, n) WHERE ((status)::text <> 'completed'::text);
CREATE INDEX scheduler_next_idx ON paperclip.scheduler USING btree (queue, next_run_ms);
CREATE INDEX tracebacks_by_id ON paperclip.tracebacks USING btree (id);
CREATE INDEX turns_by_run ON paperclip.turns USING btree (run_id, c);
CREATE INDEX turns_that_are_open ON paperclip.turns USING btree (c, n) WHERE open;
CREATE INDEX usage_by_scope ON paperclip.usage_records USING btree (visible_to, created_at, id) WHERE (visible_to IS NOT NULL);
CREATE INDEX usage_by_user ON paperclip.usage_records USING btree (user_id, created_at, id) WHERE (user_id IS NOT NULL);
CREATE INDEX waiting_by_due_time ON paperclip.waiting USING btree (agent_id, due_at);
CREATE INDEX waiting_by_lane ON paperclip.waiting USING btree (agent_id, party, child, rank) WHERE (ready_at IS NULL);
CREATE INDEX waiting_by_readiness ON paperclip.waiting USING btree (agent_id, ready_at) WHERE (ready_at IS NOT NULL);
CREATE TRIGGER added AFTER INSERT ON paperclip.granted REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
CREATE TRIGGER added AFTER INSERT ON paperclip.waiting REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
CREATE TRIGGER removed AFTER DELETE ON paperclip.granted REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
CREATE TRIGGER removed AFTER DELETE ON paperclip.waiting REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION paperclip.recount();
ALTER TABLE ONLY paperclip.job_dependency
    ADD CONSTRAINT job_dependency_parent_queue_parent_id_fkey FOREIGN KEY (parent_queue, parent_id) REFERENCES paperclip.job(queue, id) ON DELETE CASCADE;
ALTER TABLE ONLY paperclip.job_log
    ADD CONSTRAINT job_log_queue_job_id_fkey FOREIGN KEY (queue, job_id) REFERENCES paperclip.job(queue, id) ON DELETE CASCADE;
ALTER TABLE ONLY paperclip.relay_inbox
    ADD CONSTRAINT relay_inbox_ns_node_id_fkey FOREIGN KEY (ns, node_id) REFERENCES paperclip.relay_node(ns, node_id) ON DELETE CASCADE;
ALTER TABLE ONLY paperclip.relay_subscription
    ADD CONSTRAINT relay_subscription_ns_node_id_fkey FOREIGN KEY (ns, node_id) REFERENCES paperclip.relay_node(ns, node_id) ON DELETE CASCADE;
