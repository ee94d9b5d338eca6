/** The routines for files. `args` names one by `id`. */
import { NAMES_A_STEP } from '../../file-store.js'

export const fileHelpers = `
-- Adds to a user's total, unless that would grow past the quota.
CREATE OR REPLACE FUNCTION count_bytes(whose text, more bigint, quota float8) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE total bigint := more + coalesce((SELECT bytes FROM file_totals WHERE user_id = whose), 0);
BEGIN
  IF more >= 0 AND total > quota THEN RETURN false; END IF;
  IF more = 0 THEN RETURN true; END IF;
  IF total <= 0 THEN DELETE FROM file_totals WHERE user_id = whose;
  ELSE INSERT INTO file_totals VALUES (whose, total) ON CONFLICT (user_id) DO UPDATE SET bytes = total;
  END IF;
  RETURN true;
END $$;

-- Removes some of the names of erased holders. Gives whether more may be left.
CREATE OR REPLACE FUNCTION release_files() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE gone text; ids text[]; room integer := ${NAMES_A_STEP};
BEGIN
  FOR gone IN SELECT holder FROM erased_holders ORDER BY holder LIMIT ${NAMES_A_STEP} LOOP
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
END $$;`

/** Leaves a holder that has names to `release_files`. `holder` is the SQL for what `holderColumn` gives. */
export const eraseHolder = (holder: string, from = ''): string => `
  INSERT INTO erased_holders SELECT holder FROM ${from} LATERAL (
    SELECT holder FROM file_names WHERE holder = ${holder} ORDER BY holder, file_id LIMIT 1) named
  ON CONFLICT DO NOTHING;`

const FIND = `SELECT * INTO stored FROM files WHERE id = args ->> 'id';`
const LOOK_AT = `look_at = (args -> 'look_at')::float8`

export const fileChanges = {
  reserve_file: `
DECLARE added files := jsonb_populate_record(NULL::files, args);
BEGIN
  IF NOT count_bytes(added.user_id, added.bytes, (args -> 'quota')::float8) THEN RETURN 'false'; END IF;
  INSERT INTO files VALUES (added.*);
  RETURN 'true';
END`,

  renew_file: `
DECLARE stored files; wanted bigint := args -> 'bytes';
BEGIN
  ${FIND}
  IF NOT FOUND OR stored.status <> 'uploading' THEN RETURN '"gone"'; END IF;
  IF wanted <> stored.bytes THEN
    IF NOT count_bytes(stored.user_id, wanted - stored.bytes, (args -> 'quota')::float8) THEN
      RETURN '"full"';
    END IF;
  END IF;
  UPDATE files SET bytes = wanted, ${LOOK_AT}, version = version + 1 WHERE id = stored.id;
  RETURN '"renewed"';
END`,

  complete_file: `
DECLARE stored files; size bigint := args -> 'size';
BEGIN
  ${FIND}
  IF NOT FOUND OR stored.status <> 'uploading' OR stored.bytes < size THEN RETURN 'false'; END IF;
  PERFORM count_bytes(stored.user_id, size - stored.bytes, 'Infinity');
  UPDATE files SET status = 'stored', bytes = size, ${LOOK_AT}, version = version + 1,
    reference = args ->> 'reference' WHERE id = stored.id;
  RETURN 'true';
END`,

  // Gives the positions of those that are missing.
  name_files: `
DECLARE ids text[] := ARRAY(SELECT jsonb_array_elements_text(args -> 'ids')); missing jsonb;
BEGIN
  SELECT jsonb_agg(place - 1) INTO missing FROM unnest(ids) WITH ORDINALITY asked (one, place)
  WHERE (SELECT status FROM files WHERE id = one) IS DISTINCT FROM 'stored';
  IF missing IS NOT NULL THEN RETURN missing; END IF;
  WITH named AS (UPDATE files SET version = version + 1 WHERE id = ANY (ids) RETURNING id)
  INSERT INTO file_names SELECT args ->> 'holder', id, (args -> 'named_at')::float8, args ->> 'whole' FROM named
  ON CONFLICT (holder, file_id) DO UPDATE SET named_at = excluded.named_at;
  RETURN '[]';
END`,

  // The name is found as a range, or the index of the holder's names might be read through.
  unname_file: `
BEGIN
  DELETE FROM file_names WHERE ctid = (
    SELECT ctid FROM file_names WHERE (file_id, holder) >= (args ->> 'id', args ->> 'holder')
    ORDER BY file_id, holder LIMIT 1)
  AND ((file_id, holder, named_at) = (args ->> 'id', args ->> 'holder', (args -> 'named_at')::float8)) IS TRUE;
  RETURN NULL;
END`,

  postpone_file: `
BEGIN
  UPDATE files SET ${LOOK_AT} WHERE id = args ->> 'id' AND version = (args -> 'version')::bigint;
  RETURN NULL;
END`,

  mark_file: `
DECLARE stored files;
BEGIN
  ${FIND}
  IF NOT FOUND OR stored.version <> (args -> 'version')::bigint THEN RETURN 'false'; END IF;
  PERFORM count_bytes(stored.user_id, -stored.bytes, 'Infinity');
  UPDATE files SET status = 'deleting', bytes = 0, ${LOOK_AT}, version = version + 1, reference = NULL
  WHERE id = stored.id;
  RETURN 'true';
END`,

  // Gives whether it must be called again.
  remove_file: `
DECLARE stored files; removed integer;
BEGIN
  ${FIND}
  IF NOT FOUND OR stored.status <> 'deleting' THEN RETURN 'false'; END IF;
  DELETE FROM file_names WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM file_names WHERE file_id = stored.id ORDER BY file_id, holder LIMIT ${NAMES_A_STEP}));
  GET DIAGNOSTICS removed = ROW_COUNT;
  IF removed = ${NAMES_A_STEP} THEN RETURN 'true'; END IF;
  DELETE FROM files WHERE id = stored.id;
  RETURN 'false';
END`,
}
