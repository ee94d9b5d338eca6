/** The routines for the store's lock, its news, its outbox, its values and its upkeep. */
import { GRACE_MS } from '../../../../protocol/limits.js'
import { SETTINGS, STEP } from './define.js'

/** A gateway that falls further behind than this reads its runs again. */
const NEWS_MS = 30_000

export const storeHelpers = `
-- Gives the number of the latest news.
CREATE OR REPLACE FUNCTION lock_store(known_format integer) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE stored store;
BEGIN
  SELECT * INTO STRICT stored FROM store FOR UPDATE;
  IF stored.format <> known_format THEN
    RAISE object_not_in_prerequisite_state
    USING MESSAGE = format('it now holds format %s. Restart this gateway', stored.format);
  END IF;
  RETURN stored.news;
END $$;

-- A write that shows whether the store works again. After a full disk, it must take new room too.
CREATE OR REPLACE FUNCTION probe_store(known_format integer, was_full boolean) RETURNS bigint
LANGUAGE plpgsql ${SETTINGS} SET lock_timeout = '5s' AS $$
DECLARE latest bigint := lock_store(known_format);
BEGIN
  UPDATE store SET news = latest;
  IF was_full THEN
    INSERT INTO filler SELECT repeat('x', 1000) FROM generate_series(1, 1000);
    DELETE FROM filler;
  END IF;
  RETURN latest;
END $$;

CREATE OR REPLACE FUNCTION from_now(ms jsonb) RETURNS timestamptz LANGUAGE sql STABLE
AS $$ SELECT now() + ms::float8 * interval '1 ms' $$;

-- The items are those of news.ts.
CREATE OR REPLACE FUNCTION tell(VARIADIC told jsonb[]) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE latest bigint;
BEGIN
  IF cardinality(told) = 0 THEN RETURN NULL; END IF;
  UPDATE store SET news = news + 1 RETURNING news INTO latest;
  INSERT INTO news VALUES (latest, now(), to_jsonb(told));
  RETURN latest;
END $$;`

export const storeChanges = {
  announce_gateway: `
BEGIN
  INSERT INTO gateways VALUES (args ->> 'id', from_now(args -> 'ms'))
  ON CONFLICT (id) DO UPDATE SET alive_until = excluded.alive_until;
  DELETE FROM gateways WHERE alive_until <= now();
  RETURN NULL;
END`,

  forget_old: `
DECLARE stale bigint;
BEGIN
  SELECT max(seq) INTO stale FROM (SELECT seq, at FROM news ORDER BY seq LIMIT ${4 * STEP}) oldest
  WHERE at < from_now('-${NEWS_MS}');
  DELETE FROM news WHERE seq <= stale;
  DELETE FROM callbacks WHERE seq <= stale;
  DELETE FROM early_cancels WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM early_cancels WHERE at < from_now('-${GRACE_MS}') LIMIT ${STEP}));
  RETURN NULL;
END`,

  // Takes messages that no gateway has claimed.
  take_messages: `
DECLARE taken jsonb;
BEGIN
  WITH claimed AS (
    UPDATE outbox SET claimed_until = from_now(args -> 'ms')
    WHERE name = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'names')))
      AND (claimed_until <= now()) IS TRUE
    RETURNING message)
  SELECT coalesce(jsonb_agg(message), '[]') INTO taken FROM claimed;
  RETURN taken;
END`,

  claim_messages: `
BEGIN
  UPDATE outbox SET claimed_until = from_now(args -> 'ms')
  WHERE name = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'names')));
  RETURN NULL;
END`,

  remove_message: `
BEGIN
  DELETE FROM outbox WHERE name = args ->> 'name';
  RETURN NULL;
END`,

  // Gives the entry that stands.
  set_value: `
BEGIN
  INSERT INTO named_values VALUES (args ->> 'name', args ->> 'entry')
  ON CONFLICT (name) DO UPDATE SET entry = excluded.entry
  WHERE args ->> 'existing' = 'replace' AND named_values.entry <> excluded.entry;
  RETURN (SELECT to_jsonb(entry) FROM named_values WHERE name = args ->> 'name');
END`,

  delete_value: `
BEGIN
  DELETE FROM named_values WHERE name = args ->> 'name';
  RETURN NULL;
END`,
}
