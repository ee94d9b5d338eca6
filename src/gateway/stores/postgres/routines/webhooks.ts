/** The routines for pending webhooks. A write of a run adds them. */
import { CLAIM_MS, WEBHOOKS_A_STEP } from '../../webhook-store.js'

/** A part of `write_extras`. */
export const WRITE_WEBHOOKS = `
  IF extras ? 'webhooks' THEN
    INSERT INTO webhooks
    SELECT name, receiver, user_id, run, until, due_at, 0, one.message,
      CASE WHEN has_response THEN extras ->> 'webhook_response' END
    FROM jsonb_to_recordset(extras -> 'webhooks') AS one (name text, receiver text, user_id text,
      run text, until float8, due_at float8, message text, has_response boolean)
    ON CONFLICT DO NOTHING;
  END IF;`

const CLAIMED = `due_at = (args -> 'now')::float8 + ${CLAIM_MS}`

export const webhookChanges = {
  take_webhooks: `
DECLARE one record; bytes bigint := args -> 'bytes'; taken jsonb := '[]';
BEGIN
  FOR one IN SELECT name, tries, message, response FROM webhooks
    WHERE receiver = args ->> 'receiver' AND due_at <= (args -> 'now')::float8
    ORDER BY due_at LIMIT (args -> 'limit')::integer
  LOOP
    EXIT WHEN bytes <= 0;
    UPDATE webhooks SET ${CLAIMED} WHERE name = one.name;
    taken := taken || jsonb_build_array(jsonb_build_array(one.tries, one.message, one.response));
    bytes := bytes - coalesce(octet_length(one.response), 0);
  END LOOP;
  RETURN taken;
END`,

  renew_webhooks: `
BEGIN
  UPDATE webhooks SET ${CLAIMED} WHERE name = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'keys')));
  RETURN NULL;
END`,

  settle_webhooks: `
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
END`,

  expire_webhooks: `
DECLARE names text[] := ARRAY(SELECT name::text FROM webhooks
  WHERE until < (args -> 'now')::float8 ORDER BY until LIMIT ${WEBHOOKS_A_STEP});
BEGIN
  DELETE FROM webhooks WHERE name = ANY (names COLLATE "C");
  RETURN to_jsonb(names);
END`,

  erase_webhook_responses: `
BEGIN
  UPDATE webhooks SET response = NULL
  WHERE user_id = args ->> 'user' AND run = ANY (ARRAY(SELECT jsonb_array_elements_text(args -> 'runs')));
  RETURN NULL;
END`,

  erase_user_webhooks: `
BEGIN
  DELETE FROM webhooks WHERE name = ANY (ARRAY(
    SELECT name FROM webhooks WHERE user_id = args ->> 'user' ORDER BY run LIMIT ${WEBHOOKS_A_STEP}));
  RETURN to_jsonb(FOUND);
END`,
}
