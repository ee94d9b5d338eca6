/** The routines for conversations. `args` names one by `user_id` and `conversation_id`. */
import { eraseHolder } from './files.js'

const HOLDER = `stored.created_at::bigint || ':"' || stored.user_id || '":' || stored.conversation_id`
const CHANGED = `jsonb_build_array('conversation', args -> 'listeners', args -> 'conversation_id')`

export const conversationHelpers = `
-- All null if there is none. It is asked for as a range, or the user's index might be read through.
CREATE OR REPLACE FUNCTION conversation_in(args jsonb) RETURNS conversations LANGUAGE plpgsql AS $$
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

CREATE OR REPLACE FUNCTION admits_turn(args jsonb) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE stored conversations := conversation_in(args); number integer := args -> 'turn' -> 'n';
BEGIN
  IF stored.c IS NULL THEN RETURN number = 1; END IF;
  RETURN stored.created_at = (args -> 'created_at')::float8 AND stored.turns = number - 1;
END $$;

-- Gives its news. A later turn leaves the title alone, which may have been erased since it was read.
CREATE OR REPLACE FUNCTION add_turn(args jsonb) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE turn turns := jsonb_populate_record(NULL::turns, args -> 'turn');
BEGIN
  INSERT INTO conversations (created_at, updated_at, turns, open_turns, user_id, conversation_id, owner, title)
  VALUES ((args -> 'created_at')::float8, (args -> 'updated_at')::float8, turn.n, 1,
    args ->> 'user_id', args ->> 'conversation_id', args ->> 'owner', args ->> 'title')
  ON CONFLICT (conversation_id, user_id) DO UPDATE
  SET updated_at = excluded.updated_at, turns = excluded.turns, open_turns = conversations.open_turns + 1
  RETURNING c INTO turn.c;
  INSERT INTO turns VALUES (turn.*);
  RETURN ${CHANGED};
END $$;

CREATE OR REPLACE FUNCTION return_to_sweep(turn turns) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE runs SET open_turn = false WHERE id = turn.run_id AND created_at = turn.run_created_at AND open_turn;
END $$;`

export const conversationChanges = {
  // Closes a turn, or with `blank` replaces it whether it is open or not.
  replace_turn: `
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
  IF blank THEN PERFORM tell(${CHANGED}); END IF;
  RETURN NULL;
END`,

  // Its turns are left to `remove_erased`.
  erase_conversation: `
DECLARE stored conversations := conversation_in(args);
BEGIN
  IF stored.c IS NULL THEN RETURN 'true'; END IF;
  IF stored.created_at <> (args -> 'created_at')::float8 OR stored.turns <> (args -> 'turns')::integer THEN
    RETURN 'false';
  END IF;
  PERFORM return_to_sweep(turns) FROM turns WHERE c = stored.c AND open;
  DELETE FROM conversations WHERE c = stored.c;
  INSERT INTO erased_conversations VALUES (stored.c);${eraseHolder(HOLDER)}
  PERFORM tell(${CHANGED});
  RETURN 'true';
END`,
}
