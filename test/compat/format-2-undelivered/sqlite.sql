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
INSERT INTO runs VALUES (1, 'pc-01a2c053-9620-7bd2-adce-6a6eeeff579b', '"ada"', 'worker', NULL, NULL, NULL, 1798523033120, 'completed', 1, 1798523033367, NULL, '{"status":"completed","last_seq":4,"journal_bytes":904,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526633177,"past":[{"agent_id":"worker","handshake_ms":21}],"clock_at":1798523033292,"pauses":[[1798523033226,1798523033283]],"answered":2,"ended_at":1798523033367}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2c053-9620-7bd2-adce-6a6eeeff579b","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523033120}');
INSERT INTO runs VALUES (2, 'pc-01a2c053-9773-7a94-b762-520819957453', '"ada"', 'worker', NULL, NULL, NULL, 1798523033459, 'cancelled', 1, 1798523033667, NULL, '{"status":"cancelled","last_seq":3,"journal_bytes":521,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526633459,"past":[{"agent_id":"worker","handshake_ms":17.4,"traceback_id":"tb-1798523033667-7453"}],"pauses":[[1798523033500,1798523033667]],"ended_at":1798523033667}', '{"cancel":{"reason":"no longer needed"}}', '{"id":"pc-01a2c053-9773-7a94-b762-520819957453","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523033459}');
INSERT INTO runs VALUES (3, 'pc-01a2c053-97ea-79b3-a633-814ea8ab6566', '"ada"', 'worker', NULL, NULL, NULL, 1798523033578, 'running', 1, NULL, NULL, '{"status":"running","last_seq":3,"journal_bytes":608,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798526633674,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"brW8mfvVsVTI6v5-8zheiv","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798523033579,"handshake_ms":6.4},"clock_at":1798523033694,"pauses":[[1798523033598,1798523033694]],"answered":2}', '{"answer":{"seq":2,"attempt":1,"question_id":"q1","user_id":"ada"}}', '{"id":"pc-01a2c053-97ea-79b3-a633-814ea8ab6566","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798523033578}');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798523033667-7453');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-ffb3cbb3b4e74fa09c574ad23c309ebd-84719ef704990a7f-01","gateway_url":"http://127.0.0.1:34091/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048578, '{"paperclip_id":"pc-01a2c053-9620-7bd2-adce-6a6eeeff579b","event":"started","payload":{},"timestamp":"2026-12-29T05:43:53.211Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c053-9620-7bd2-adce-6a6eeeff579b","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T05:43:53.226Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (1048579, '{"paperclip_id":"pc-01a2c053-9620-7bd2-adce-6a6eeeff579b","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-29T05:43:53.283Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (1048580, '{"paperclip_id":"pc-01a2c053-9620-7bd2-adce-6a6eeeff579b","event":"completed","payload":{"data":{},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":247,"paperclip_id":"pc-01a2c053-9620-7bd2-adce-6a6eeeff579b"}},"timestamp":"2026-12-29T05:43:53.367Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-50c037176c964edc90f003c93dc8639a-8d9d973cbacf194d-01","gateway_url":"http://127.0.0.1:34091/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097154, '{"paperclip_id":"pc-01a2c053-9773-7a94-b762-520819957453","event":"started","payload":{},"timestamp":"2026-12-29T05:43:53.499Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c053-9773-7a94-b762-520819957453","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T05:43:53.500Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2c053-9773-7a94-b762-520819957453","event":"cancelled","payload":{"reason":"no longer needed"},"timestamp":"2026-12-29T05:43:53.667Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{},"context":{},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-18e063c26e1c4c7cbfde1838fa96ef9c-a9a594d41a021f00-01","gateway_url":"http://127.0.0.1:34091/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145730, '{"paperclip_id":"pc-01a2c053-97ea-79b3-a633-814ea8ab6566","event":"started","payload":{},"timestamp":"2026-12-29T05:43:53.598Z","seq":1,"attempt":1}
{"paperclip_id":"pc-01a2c053-97ea-79b3-a633-814ea8ab6566","event":"input_required","payload":{"question_id":"q1","question":"Go ahead?"},"timestamp":"2026-12-29T05:43:53.598Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (3145731, '{"paperclip_id":"pc-01a2c053-97ea-79b3-a633-814ea8ab6566","event":"answered","payload":{"question_id":"q1","value":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"user_id":"ada"},"timestamp":"2026-12-29T05:43:53.694Z","seq":3,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'H0SW0WV5w2qQtlgfJQGALvDjVlo7KXiMo-zTrx9ohC4');
INSERT INTO notes VALUES ('value:id_key', '5xzZkgZZoQHc7lab_enHHIowK0BiLMLW2QL1560VA80');
INSERT INTO notes VALUES ('value:address:brW8mfvVsVTI6v5-8zheiv', '["http://127.0.0.1:42489","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:_YP1VPIqWWO-qZhHofuNQm', '["http://127.0.0.1:40851","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:cancel:pc-01a2c053-9773-7a94-b762-520819957453:1798523033459:1:', '{"key":"cancel:pc-01a2c053-9773-7a94-b762-520819957453:1798523033459:1:","kind":"cancel","body":{"id":"pc-01a2c053-9773-7a94-b762-520819957453","created_at":1798523033459,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"brW8mfvVsVTI6v5-8zheiv","reason":"no longer needed"},"until":1798523093667}');
INSERT INTO notes VALUES ('outbox:answer:pc-01a2c053-97ea-79b3-a633-814ea8ab6566:1798523033578:1:2', '{"key":"answer:pc-01a2c053-97ea-79b3-a633-814ea8ab6566:1798523033578:1:2","kind":"answer","body":{"id":"pc-01a2c053-97ea-79b3-a633-814ea8ab6566","created_at":1798523033578,"user":"ada","action":"work","attempt":1,"agent_id":"worker","backend":"brW8mfvVsVTI6v5-8zheiv","seq":2,"question_id":"q1","user_id":"ada"},"until":1798523093694}');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
CREATE INDEX questions_by_time ON questions (asked_at);
CREATE INDEX questions_by_audience ON questions (audience, asked_at);
CREATE TABLE passed_over (ended_at INTEGER, n INTEGER, PRIMARY KEY (ended_at, n)) WITHOUT ROWID;
CREATE TABLE answers (n INTEGER PRIMARY KEY, seq INTEGER NOT NULL, value TEXT NOT NULL);
INSERT INTO answers VALUES (1, 2, '{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}');
INSERT INTO answers VALUES (3, 2, '{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}');
