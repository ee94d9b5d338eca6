/** The routines that lease runs, and that store what their holders write. */
import { SMALL_REQUEST_BYTES } from '../../shared/limits.js'
import { WRITE_WEBHOOKS } from './webhooks.js'

export const leaseHelpers = `
-- What only some writes have.
CREATE OR REPLACE FUNCTION write_extras(number bigint, extras jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE question jsonb := extras -> 'question'; message jsonb;
BEGIN
  IF extras ? 'tracebacks' THEN
    INSERT INTO tracebacks SELECT number, jsonb_array_elements_text(extras -> 'tracebacks') ON CONFLICT DO NOTHING;
  END IF;
  FOR place IN 0 .. coalesce(jsonb_array_length(extras -> 'outbox'), 0) - 1 LOOP
    message := extras -> 'outbox' -> place;
    INSERT INTO outbox VALUES (message ->> 0, from_now(extras -> 'claim_ms'), message ->> 1)
    ON CONFLICT (name) DO UPDATE SET claimed_until = excluded.claimed_until, message = excluded.message;
  END LOOP;${WRITE_WEBHOOKS}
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

-- Only the store knows which signals the run has by the time that it is released.
CREATE OR REPLACE FUNCTION release_run(number bigint, places jsonb) RETURNS void LANGUAGE plpgsql AS $$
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
END $$;`

export const leaseChanges = {
  // A gateway that was frozen may ask with a delivery that a later one has replaced.
  lease_runs: `
DECLARE
  asked record; stored record; own boolean; handed text;
  replies jsonb[] := '{}'; told jsonb[] := '{}';
BEGIN
  FOR asked IN SELECT * FROM jsonb_to_recordset(args) AS (id text, job text, count integer, own_epoch integer) LOOP
    SELECT n, header, cancel, answer, nudges, child_asked, live.state, epoch, held, job, granted.agent_id,
      (SELECT body FROM requests WHERE n = runs.n AND octet_length(body) <= ${SMALL_REQUEST_BYTES}) AS request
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
END`,

  // A write whose reply was lost is sent again, and the first may even come late. So each is numbered.
  write_runs: `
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
      UPDATE live SET state = asked.state, wrote = mark WHERE ${holds()};
    ELSE
      DELETE FROM live WHERE ${holds()};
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
END`,
}

/** The lease still holds the run, and this write is its next. */
function holds(): string {
  return `n = asked.n AND id = asked.id AND epoch = asked.epoch AND held IS NOT NULL
        AND (wrote = mark - 1 OR asked.serial = 1 AND wrote < mark)`
}
