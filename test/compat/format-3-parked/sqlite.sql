PRAGMA auto_vacuum = 0;
PRAGMA application_id = 1346587728;
PRAGMA user_version = 3;
CREATE TABLE runs (
    n INTEGER PRIMARY KEY, -- the order of arrival
    id TEXT NOT NULL UNIQUE,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    session_id TEXT,
    parent_id TEXT,
    visible_to TEXT,
    created_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    epoch INTEGER NOT NULL,
    ended_at INTEGER,
    cache_key TEXT,
    state TEXT NOT NULL,
    signals TEXT NOT NULL,
    header TEXT NOT NULL
  );
INSERT INTO runs VALUES (1, 'pc-01a2ca05-e22e-7a18-afa4-15c97f29bac8', '"ada"', 'worker', NULL, NULL, NULL, 1798685712942, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":3,"journal_bytes":536,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689312945,"steps":{"records":2,"bytes":205,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":2,"restated_to":0},"begun":true},"parked":{"look_at":1798686312927,"wake_at":1798686312927},"sleep":{"from":1798685713008},"clock_at":1798685713011,"pauses":[[1798685713008,1798685713008]]}', '{}', '{"id":"pc-01a2ca05-e22e-7a18-afa4-15c97f29bac8","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685712942}');
INSERT INTO runs VALUES (2, 'pc-01a2ca05-e282-7dd7-bf7c-09adbed45072', '"ada"', 'worker', NULL, NULL, NULL, 1798685713026, 'parked:input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":3,"journal_bytes":619,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689313028,"question":{"question_id":"q1","seq":3,"asked_at":1798685713080,"scope":"refunds","durable":true},"steps":{"records":1,"bytes":132,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":3,"restated_to":0},"begun":true},"parked":{"look_at":1798772113080,"question":true},"clock_at":1798685713082}', '{}', '{"id":"pc-01a2ca05-e282-7dd7-bf7c-09adbed45072","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685713026}');
CREATE INDEX runs_by_user ON runs (user);
CREATE INDEX runs_by_agent ON runs (agent_id);
CREATE INDEX runs_by_user_and_agent ON runs (user, agent_id);
CREATE INDEX runs_by_session ON runs (session_id) WHERE session_id IS NOT NULL;
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_cache_key ON runs (cache_key, ended_at) WHERE cache_key IS NOT NULL;
CREATE INDEX runs_by_status ON runs (status) WHERE status != 'completed';
CREATE INDEX runs_by_scope ON runs (visible_to) WHERE visible_to IS NOT NULL;
CREATE INDEX runs_by_scope_and_agent ON runs (visible_to, agent_id) WHERE visible_to IS NOT NULL;
CREATE INDEX runs_by_user_and_status ON runs (user, status) WHERE status IN ('failed', 'cancelled');
CREATE INDEX runs_by_agent_and_status ON runs (agent_id, status) WHERE status IN ('failed', 'cancelled');
CREATE INDEX runs_by_scope_and_status ON runs (visible_to, status)
    WHERE visible_to IS NOT NULL AND status IN ('failed', 'cancelled');
CREATE TABLE tracebacks (n INTEGER, id TEXT, PRIMARY KEY (n, id)) WITHOUT ROWID;
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-544ab8399dbf4cce930fab5f40ca32ef-a1dde6d6c29b2dab-01","gateway_url":"http://127.0.0.1:38991/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2ca05-e22e-7a18-afa4-15c97f29bac8","event":"started","payload":{},"timestamp":"2026-12-31T02:55:13.003Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca05-e22e-7a18-afa4-15c97f29bac8","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T02:55:13.008Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca05-e22e-7a18-afa4-15c97f29bac8","event":"queued","payload":{"wake_at":"2026-12-31T03:05:12.927Z"},"timestamp":"2026-12-31T02:55:13.008Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-00c7158780d34e51ba5dabbdff0a8bc8-b993d7d04d6e5c70-01","gateway_url":"http://127.0.0.1:38991/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca05-e282-7dd7-bf7c-09adbed45072","event":"started","payload":{},"timestamp":"2026-12-31T02:55:13.079Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2ca05-e282-7dd7-bf7c-09adbed45072","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-31T02:55:13.080Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca05-e282-7dd7-bf7c-09adbed45072","event":"input_required","payload":{"question_id":"q1","question":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","scope":"refunds"},"timestamp":"2026-12-31T02:55:13.080Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'dQ9JLZwHaUpXO58OhF_N7mOSF64bJFKrE93a6li9jXw');
INSERT INTO notes VALUES ('value:id_key', '0E4RlX_9IoiMfOohqryN0tstF8wMwsGLbpqUJZede2Y');
INSERT INTO notes VALUES ('value:address:II8EuWKLX-WmAD7s-VvjFl', '["http://127.0.0.1:43759","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:oeesimuKZNwLCeKcL3GfmM', '["http://127.0.0.1:37473","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:M2iZda2ZlN9nhYD5gb591x', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"durable":true}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'M2iZda2ZlN9nhYD5gb591x');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO steps VALUES (1048578, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}
{"kind":"sleep","name":"rest","status":"started","wake_at":1798686312927}');
INSERT INTO steps VALUES (2097153, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}');
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (1, 1798686312927, 'queued', '"ada"', 'worker', NULL);
INSERT INTO parked VALUES (2, 1798772113080, 'input_required', '"ada"', 'worker', NULL);
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
INSERT INTO questions VALUES (2, 1798685713080, 'scope:"refunds"');
CREATE INDEX questions_by_time ON questions (asked_at);
CREATE INDEX questions_by_audience ON questions (audience, asked_at);
CREATE TABLE passed_over (ended_at INTEGER, n INTEGER, PRIMARY KEY (ended_at, n)) WITHOUT ROWID;
CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL);
CREATE TABLE conversations (
    c INTEGER PRIMARY KEY AUTOINCREMENT,
    user TEXT NOT NULL,
    id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    turns INTEGER NOT NULL,
    open INTEGER NOT NULL, -- how many of its turns are
    ended_at INTEGER NOT NULL, -- the latest among the closed ones
    title TEXT NOT NULL,
    UNIQUE (user, id)
  );
CREATE INDEX conversations_by_time ON conversations (user, updated_at, id);
CREATE INDEX conversations_by_end ON conversations (ended_at) WHERE open = 0;
CREATE TABLE turns (
    c INTEGER NOT NULL,
    n INTEGER NOT NULL,
    id TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    follows INTEGER NOT NULL,
    depth INTEGER NOT NULL,
    branch_id TEXT NOT NULL,
    messages INTEGER NOT NULL, -- this and the next are keys of turn_texts
    ending INTEGER
  );
CREATE UNIQUE INDEX turns_by_number ON turns (c, n);
CREATE INDEX turns_by_id ON turns (id, c);
CREATE INDEX open_turns ON turns (c, n) WHERE ending IS NULL;
CREATE TABLE turn_texts (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE erased_conversations (c INTEGER PRIMARY KEY);
CREATE TABLE usage (
    created_at INTEGER,
    id TEXT,
    user TEXT,
    tenant TEXT,
    visible_to TEXT,
    spent TEXT NOT NULL,
    PRIMARY KEY (created_at, id)
  ) WITHOUT ROWID;
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
