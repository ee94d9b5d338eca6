PRAGMA auto_vacuum = 0;
PRAGMA application_id = 1346587728;
PRAGMA user_version = 2;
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
INSERT INTO runs VALUES (1, 'pc-01a2c053-d33b-7b78-977b-990bc51e7b22', '"ada"', 'worker', NULL, NULL, NULL, 1798523048763, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":3,"journal_bytes":536,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526648797,"steps":{"records":2,"bytes":205,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":2,"restated_to":0},"begun":true},"parked":{"look_at":1798523648593,"wake_at":1798523648593},"sleep":{"from":1798523049084},"clock_at":1798523049118,"pauses":[[1798523049084,1798523049084]]}', '{}', '{"id":"pc-01a2c053-d33b-7b78-977b-990bc51e7b22","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523048763}');
INSERT INTO runs VALUES (2, 'pc-01a2c053-d4f2-7f1b-a19d-95b47a681eec', '"ada"', 'worker', NULL, NULL, NULL, 1798523049202, 'parked:input_required', 1, NULL, NULL, '{"status":"input_required","last_seq":3,"journal_bytes":619,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526649211,"question":{"question_id":"q1","seq":3,"asked_at":1798523049266,"scope":"refunds","durable":true},"steps":{"records":1,"bytes":132,"count":1,"first_record":0,"first_attempt":1,"failures":0,"text":{"from":0,"to":3,"restated_to":0},"begun":true},"parked":{"look_at":1798609449266,"question":true},"clock_at":1798523049275}', '{}', '{"id":"pc-01a2c053-d4f2-7f1b-a19d-95b47a681eec","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523049202}');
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
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-285eccdef2ff413c8442a5d9b364c87c-ba7f464027e68eae-01","gateway_url":"http://127.0.0.1:38827/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2c053-d33b-7b78-977b-990bc51e7b22","event":"started","payload":{},"timestamp":"2026-12-29T05:44:09.068Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c053-d33b-7b78-977b-990bc51e7b22","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-29T05:44:09.082Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c053-d33b-7b78-977b-990bc51e7b22","event":"queued","payload":{"wake_at":"2026-12-29T05:54:08.593Z"},"timestamp":"2026-12-29T05:44:09.084Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-291bfe590b43410f8d5ad4685ae392b8-a848b6553002c470-01","gateway_url":"http://127.0.0.1:38827/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2c053-d4f2-7f1b-a19d-95b47a681eec","event":"started","payload":{},"timestamp":"2026-12-29T05:44:09.264Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c053-d4f2-7f1b-a19d-95b47a681eec","event":"paperclip_step","payload":{"name":"load","status":"completed","duration_ms":0},"timestamp":"2026-12-29T05:44:09.266Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2c053-d4f2-7f1b-a19d-95b47a681eec","event":"input_required","payload":{"question_id":"q1","question":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e","scope":"refunds"},"timestamp":"2026-12-29T05:44:09.266Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', '9V7wL9IaI5U2YaXLp9hRodQrgDze4MaYXnc6hZDt5jM');
INSERT INTO notes VALUES ('value:id_key', 'ty2mTAbRGyvrgMNvpnMqiiK3VBwzLkucnQ9VkSs4lCI');
INSERT INTO notes VALUES ('value:address:wtYeIylnGr7LANCWIv8GXL', '["http://127.0.0.1:36187","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:pg3kMTS1lsJXLQtOVLeKx6', '["http://127.0.0.1:35331","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:M2iZda2ZlN9nhYD5gb591x', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"durable":true}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'M2iZda2ZlN9nhYD5gb591x');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO steps VALUES (1048578, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}
{"kind":"sleep","name":"rest","status":"started","wake_at":1798523648593}');
INSERT INTO steps VALUES (2097153, '{"kind":"step","name":"load","status":"completed","result":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}}');
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (1, 1798523648593, 'queued', '"ada"', 'worker', NULL);
INSERT INTO parked VALUES (2, 1798609449266, 'input_required', '"ada"', 'worker', NULL);
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
INSERT INTO questions VALUES (2, 1798523049266, 'scope:"refunds"');
CREATE INDEX questions_by_time ON questions (asked_at);
CREATE INDEX questions_by_audience ON questions (audience, asked_at);
CREATE TABLE passed_over (ended_at INTEGER, n INTEGER, PRIMARY KEY (ended_at, n)) WITHOUT ROWID;
CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL);
