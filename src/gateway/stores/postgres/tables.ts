/**
 * The tables of format 3. BullMQ keeps its own beside them, whose names are singular.
 *
 * JSON is kept as text, since jsonb would reorder its keys and refuse some strings. A column of the
 * type `key` holds a name in the form that `keyOf` gives it. A `moment` is a gateway's time, in
 * milliseconds since 1970, and a `timestamptz` is the server's.
 */

/** For a table whose rows come and go: it is vacuumed however large it is, and never pauses for it. */
const BUSY = `autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000,
  autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false`
/** For one that is swept: room is taken back when a fiftieth is dead, not a fifth. */
const SWEPT = 'autovacuum_vacuum_scale_factor = 0.02, autovacuum_analyze_scale_factor = 0.02'

export const TABLES = `
CREATE DOMAIN key AS text COLLATE "C";
CREATE DOMAIN moment AS double precision;

-- One row, which each commit locks. "routines" is a digest, and "news" the number of the latest.
CREATE TABLE store (format integer NOT NULL, routines text NOT NULL, news bigint NOT NULL)
  WITH (fillfactor = 10, ${BUSY});
INSERT INTO store VALUES (3, '', 0);

CREATE SEQUENCE run_numbers;
CREATE TABLE runs (
  n bigint PRIMARY KEY, -- the order of arrival
  created_at moment NOT NULL,
  ended_at moment,
  wrote bigint, -- as in live, once the run has ended
  nudges integer,
  child_asked integer,
  open_turn boolean NOT NULL DEFAULT false, -- no sweep takes it until its turn has closed
  id key NOT NULL UNIQUE,
  user_id key NOT NULL,
  agent_id key NOT NULL,
  action key NOT NULL,
  conversation_id key,
  session_id key,
  parent_id key,
  visible_to key,
  cache_key key,
  failure_code key,
  status key NOT NULL,
  header text NOT NULL,
  state text, -- in live until the run has ended
  cancel text,
  answer text
) WITH (${SWEPT});
CREATE INDEX runs_by_user ON runs (user_id, n);
CREATE INDEX runs_by_agent ON runs (agent_id, n);
CREATE INDEX runs_by_user_and_agent ON runs (user_id, agent_id, n);
CREATE INDEX runs_by_ending ON runs (ended_at) WHERE ended_at IS NOT NULL AND NOT open_turn;
-- A plain run that has completed is in none of the rest.
CREATE INDEX runs_by_session ON runs (session_id, n) WHERE session_id IS NOT NULL;
CREATE INDEX runs_by_conversation ON runs (conversation_id, n) WHERE conversation_id IS NOT NULL;
CREATE INDEX runs_by_user_and_conversation ON runs (user_id, conversation_id, n)
  WHERE conversation_id IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (parent_id, n) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_cache_key ON runs (cache_key, ended_at) WHERE cache_key IS NOT NULL;
CREATE INDEX runs_by_scope ON runs (visible_to, n) WHERE visible_to IS NOT NULL;
CREATE INDEX runs_by_scope_and_agent ON runs (visible_to, agent_id, n) WHERE visible_to IS NOT NULL;
CREATE INDEX runs_by_status ON runs (status, n) WHERE status <> 'completed';
CREATE INDEX runs_by_user_and_status ON runs (user_id, status, n) WHERE status <> 'completed';
CREATE INDEX runs_by_agent_and_status ON runs (agent_id, status, n) WHERE status <> 'completed';
CREATE INDEX runs_by_scope_and_status ON runs (visible_to, status, n)
  WHERE visible_to IS NOT NULL AND status <> 'completed';
CREATE INDEX runs_by_code ON runs (failure_code, n) WHERE failure_code IS NOT NULL;
CREATE INDEX runs_by_user_and_code ON runs (user_id, failure_code, n) WHERE failure_code IS NOT NULL;
CREATE INDEX runs_by_agent_and_code ON runs (agent_id, failure_code, n) WHERE failure_code IS NOT NULL;

-- When the runs of one block and action were created: see blocks.ts.
CREATE TABLE blocks (
  block bigint,
  earliest moment NOT NULL,
  latest moment NOT NULL,
  agent_id key,
  action key,
  PRIMARY KEY (block, agent_id, action)
) WITH (fillfactor = 70, ${BUSY});

CREATE TABLE requests (n bigint PRIMARY KEY, body text NOT NULL) WITH (${SWEPT});
-- Events, and step records, up to the one numbered "last", one a line.
CREATE TABLE chunks (n bigint, last integer, body text NOT NULL, PRIMARY KEY (n, last)) WITH (${SWEPT});
CREATE TABLE steps (n bigint, last integer, body text NOT NULL, PRIMARY KEY (n, last)) WITH (${SWEPT});
-- The value of a run's latest answer, as {"value": …}.
CREATE TABLE answers (n bigint PRIMARY KEY, seq integer NOT NULL, body text NOT NULL) WITH (${SWEPT});
CREATE TABLE tracebacks (n bigint, id key, PRIMARY KEY (n, id)) WITH (${SWEPT});
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE questions (n bigint PRIMARY KEY, asked_at moment NOT NULL, audience key NOT NULL)
  WITH (${BUSY});
CREATE INDEX questions_by_time ON questions (asked_at, n);
CREATE INDEX questions_by_audience ON questions (audience, asked_at, n);
CREATE TABLE early_cancels (
  id key, user_id key, signal text NOT NULL, at timestamptz NOT NULL, PRIMARY KEY (id, user_id)
) WITH (${BUSY});
CREATE INDEX early_cancels_by_time ON early_cancels (at);

-- The runs that have not ended. A commit changes no indexed column here, and so stays in its page.
CREATE TABLE live (
  n bigint PRIMARY KEY,
  wrote bigint NOT NULL DEFAULT 0, -- the latest write: its epoch times 2^32, and its serial number
  epoch integer NOT NULL DEFAULT 0,
  held integer, -- while it is leased, how many times BullMQ had delivered its job
  child boolean NOT NULL,
  id key NOT NULL,
  agent_id key NOT NULL, -- whose turn it is
  party key NOT NULL,
  state text NOT NULL
) WITH (fillfactor = 40, ${BUSY});

-- Each of those is in one of the next three, whose rows are added and removed, and never changed.
CREATE TABLE parked (n bigint PRIMARY KEY, look_at moment NOT NULL) WITH (${BUSY});
CREATE INDEX parked_by_time ON parked (look_at, n);
CREATE TABLE waiting (
  n bigint PRIMARY KEY,
  rank bigint NOT NULL,
  ready_at moment, -- null once it is ready
  due_at moment NOT NULL,
  child boolean NOT NULL,
  id key NOT NULL,
  agent_id key NOT NULL,
  party key NOT NULL
) WITH (${BUSY});
CREATE INDEX waiting_by_lane ON waiting (agent_id, party, child, rank) WHERE ready_at IS NULL;
CREATE INDEX waiting_by_readiness ON waiting (agent_id, ready_at) WHERE ready_at IS NOT NULL;
CREATE INDEX waiting_by_due_time ON waiting (agent_id, due_at);
CREATE TABLE granted (
  n bigint PRIMARY KEY,
  place bigint GENERATED ALWAYS AS IDENTITY,
  id key NOT NULL,
  agent_id key NOT NULL, -- whose slot it has, or ''
  party key NOT NULL,
  job key NOT NULL -- the only job that may lease it
) WITH (${BUSY});
CREATE INDEX granted_by_party ON granted (agent_id, party);
CREATE INDEX granted_by_job ON granted (job);

-- Triggers on waiting and granted keep the counts in agents, and all of lanes.
CREATE TABLE agents (
  agent_id key PRIMARY KEY,
  active integer NOT NULL DEFAULT 0,
  waiting integer NOT NULL DEFAULT 0,
  served_until timestamptz
) WITH (fillfactor = 10, ${BUSY});
CREATE TABLE lanes (
  agent_id key,
  party key,
  child boolean,
  band integer NOT NULL,
  running integer NOT NULL,
  rank bigint NOT NULL, -- that of its first run
  PRIMARY KEY (party, agent_id, child)
) WITH (${BUSY});
CREATE INDEX lanes_in_order ON lanes (agent_id, band, running, rank);

-- The gateways that have the store open. One that stops removes its row.
CREATE TABLE gateways (id key PRIMARY KEY, alive_until timestamptz NOT NULL) WITH (fillfactor = 10, ${BUSY});

-- Jobs that no gateway has taken, and that BullMQ may not have yet.
CREATE TABLE handoffs (job key, agent_id key, named_at timestamptz NOT NULL, PRIMARY KEY (job, agent_id))
  WITH (${BUSY});

-- What gateways tell each other, for half a minute. The numbers have no gaps.
CREATE TABLE news (seq bigint PRIMARY KEY, at timestamptz NOT NULL, items jsonb NOT NULL)
  WITH (${BUSY});
CREATE TABLE callbacks (seq bigint PRIMARY KEY, body text NOT NULL) WITH (${BUSY});

CREATE TABLE outbox (name key PRIMARY KEY, claimed_until timestamptz NOT NULL, message text NOT NULL)
  WITH (${BUSY});
CREATE INDEX outbox_by_claim ON outbox (claimed_until);

CREATE TABLE webhooks (
  name key PRIMARY KEY,
  receiver key NOT NULL,
  user_id key NOT NULL,
  run key NOT NULL,
  until moment NOT NULL,
  due_at moment NOT NULL,
  tries integer NOT NULL,
  message text NOT NULL,
  response text
) WITH (${BUSY});
CREATE INDEX webhooks_by_due ON webhooks (receiver, due_at);
CREATE INDEX webhooks_by_user ON webhooks (user_id, run);
CREATE INDEX webhooks_by_until ON webhooks (until);

-- "entry" is the JSON of [key, value].
CREATE TABLE named_values (name key PRIMARY KEY, entry text NOT NULL);

CREATE TABLE conversations (
  c bigint PRIMARY KEY GENERATED BY DEFAULT AS IDENTITY,
  created_at moment NOT NULL,
  updated_at moment NOT NULL,
  ended_at moment NOT NULL DEFAULT 0, -- the latest ending of a turn
  turns integer NOT NULL,
  open_turns integer NOT NULL,
  user_id key NOT NULL,
  conversation_id key NOT NULL,
  owner text NOT NULL, -- the user, as JSON
  title text NOT NULL, -- as JSON
  UNIQUE (conversation_id, user_id)
) WITH (${SWEPT});
CREATE INDEX conversations_by_user ON conversations (user_id, updated_at, conversation_id);
CREATE INDEX conversations_by_ending ON conversations (ended_at) WHERE open_turns = 0;
CREATE TABLE turns (
  c bigint,
  run_created_at moment NOT NULL,
  n integer,
  follows integer NOT NULL,
  open boolean NOT NULL,
  run_id key NOT NULL,
  link text NOT NULL,
  body text NOT NULL, -- its messages and its ending
  PRIMARY KEY (c, n)
) WITH (${SWEPT});
CREATE INDEX turns_by_run ON turns (run_id, c);
CREATE INDEX turns_that_are_open ON turns (c, n) WHERE open;

CREATE TABLE usage_records (
  created_at moment,
  id key,
  user_id key,
  visible_to key,
  owner text, -- the user, as JSON. Null, like user_id, once they are erased
  record text NOT NULL, -- without its user
  PRIMARY KEY (created_at, id)
) WITH (fillfactor = 90, ${SWEPT});
CREATE INDEX usage_by_user ON usage_records (user_id, created_at, id) WHERE user_id IS NOT NULL;
CREATE INDEX usage_by_scope ON usage_records (visible_to, created_at, id) WHERE visible_to IS NOT NULL;

CREATE TABLE counters (
  until moment, count bigint NOT NULL, series key, name key, PRIMARY KEY (until, series, name)
) WITH (fillfactor = 70, ${BUSY});

CREATE TABLE files (
  bytes bigint NOT NULL,
  look_at moment NOT NULL,
  version bigint NOT NULL,
  id key PRIMARY KEY,
  user_id key NOT NULL,
  status key NOT NULL,
  owner text NOT NULL, -- the user. This and the rest are JSON
  saved_by text,
  reference text
) WITH (fillfactor = 90, ${SWEPT});
CREATE INDEX files_by_user ON files (user_id, id);
CREATE INDEX files_by_look ON files (look_at);
CREATE TABLE file_totals (user_id key PRIMARY KEY, bytes bigint NOT NULL) WITH (fillfactor = 50, ${BUSY});
CREATE TABLE file_names (
  holder key,
  file_id key,
  named_at moment NOT NULL,
  whole text NOT NULL, -- the holderKey, of which holder may have a digest
  PRIMARY KEY (holder, file_id)
) WITH (${SWEPT});
CREATE INDEX file_names_by_file ON file_names (file_id, holder);

-- Runs and conversations that are gone, and whose chunks, steps, turns or names are still being removed.
CREATE TABLE erased_runs (n bigint PRIMARY KEY) WITH (${BUSY});
CREATE TABLE erased_conversations (c bigint PRIMARY KEY) WITH (${BUSY});
CREATE TABLE erased_holders (holder key PRIMARY KEY) WITH (${BUSY});

-- Written only to find out whether a disk that was full has room again.
CREATE TABLE filler (body text) WITH (autovacuum_vacuum_threshold = 0);

-- Where the server has LZ4, it compresses large values many times as fast as the default does.
DO $$ DECLARE name text; BEGIN
  FOREACH name IN ARRAY ARRAY['requests', 'chunks', 'steps', 'answers', 'turns', 'callbacks'] LOOP
    EXECUTE format('ALTER TABLE %I ALTER body SET COMPRESSION lz4', name);
  END LOOP;
  ALTER TABLE news ALTER items SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
`
