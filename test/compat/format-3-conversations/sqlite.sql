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
  , conversation_id TEXT);
INSERT INTO runs VALUES (1, 'pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76', '"ada"', 'worker', '"branches"', NULL, NULL, 1798691586847, 'completed', 1, 1798691586970, NULL, '{"status":"completed","last_seq":8,"journal_bytes":1798,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695186847,"past":[{"agent_id":"worker","handshake_ms":18.5}],"spent":[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798691586970}', '{}', '{"id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691586847,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76"}}', 'branches');
INSERT INTO runs VALUES (2, 'pc-01a2ca5f-840e-75fe-88a6-39d5753f6d3d', '"ada"', 'worker', '"branches"', NULL, NULL, 1798691587086, 'failed', 1, 1798691587163, NULL, '{"status":"failed","last_seq":3,"journal_bytes":579,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695187086,"past":[{"agent_id":"worker","handshake_ms":5.8,"traceback_id":"tb-1798691587163-2007"}],"ended_at":1798691587163,"failure_code":"no_file"}', '{}', '{"id":"pc-01a2ca5f-840e-75fe-88a6-39d5753f6d3d","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691587086,"session_id":"branches","turn":{"conversation_id":"branches","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76"}}', 'branches');
INSERT INTO runs VALUES (3, 'pc-01a2ca5f-846e-7d48-913d-ae36b3471944', '"ada"', 'worker', '"branches"', NULL, NULL, 1798691587182, 'completed', 1, 1798691587251, NULL, '{"status":"completed","last_seq":4,"journal_bytes":814,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695187182,"past":[{"agent_id":"worker","handshake_ms":7.5}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798691587251}', '{}', '{"id":"pc-01a2ca5f-846e-7d48-913d-ae36b3471944","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691587182,"session_id":"branches","turn":{"conversation_id":"branches","n":3,"follows":1,"depth":2,"branch_id":"pc-01a2ca5f-846e-7d48-913d-ae36b3471944"}}', 'branches');
INSERT INTO runs VALUES (5, 'pc-01a2ca5f-8562-7976-912a-943f5d594430', '"o''鲍勃"', 'worker', '"branches"', NULL, NULL, 1798691587426, 'completed', 1, 1798691587497, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695187426,"past":[{"agent_id":"worker","handshake_ms":19.7}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798691587497}', '{}', '{"id":"pc-01a2ca5f-8562-7976-912a-943f5d594430","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691587426,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca5f-8562-7976-912a-943f5d594430"}}', 'branches');
INSERT INTO runs VALUES (7, 'pc-01a2ca5f-8639-7560-8219-41bcae37f704', '"ada"', 'worker', '"unclosed"', NULL, NULL, 1798691587641, 'completed', 1, 1798691587705, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695187641,"past":[{"agent_id":"worker","handshake_ms":10}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798691587705}', '{}', '{"id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691587641,"session_id":"unclosed","turn":{"conversation_id":"unclosed","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704"}}', 'unclosed');
INSERT INTO runs VALUES (8, 'pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09', '"ada"', 'worker', '"busy"', NULL, NULL, 1798691587719, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695187719,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"lk31t22nNTtDfILR0ku2Ba","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798691587720,"handshake_ms":1.7}}', '{}', '{"id":"pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691587719,"session_id":"busy","turn":{"conversation_id":"busy","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09"}}', 'busy');
INSERT INTO runs VALUES (9, 'pc-01a2ca5f-86e2-7e6a-99e9-1e404cd78c9e', '"ada"', 'worker', '"busy"', NULL, NULL, 1798691587810, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798695187813,"parked":{"look_at":1798692187814,"turn":true},"sleep":{"from":1798691587810},"nudges_seen":1,"clock_at":1798691587813}', '{"nudges":1}', '{"id":"pc-01a2ca5f-86e2-7e6a-99e9-1e404cd78c9e","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798691587810,"session_id":"busy","turn":{"conversation_id":"busy","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09"}}', 'busy');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798691587163-2007');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"messages":[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-02334eec92064599b508c681cb91e147-9f9add31856423e1-01","gateway_url":"http://127.0.0.1:36949/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"started","payload":{},"timestamp":"2026-12-31T04:33:06.935Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048584, '{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"delta","payload":{"text":"Checking."},"timestamp":"2026-12-31T04:33:06.967Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"running","input":{"order":7}},"timestamp":"2026-12-31T04:33:06.968Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"completed","output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-31T04:33:06.968Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3,"model":"small"},"timestamp":"2026-12-31T04:33:06.969Z","seq":5,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T04:33:06.969Z","seq":6,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T04:33:06.969Z","seq":7,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":123,"paperclip_id":"pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76"}},"timestamp":"2026-12-31T04:33:06.970Z","seq":8,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"messages":[{"role":"user","content":"second"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-103a2d7f0e6e4f4c8d18d484709c9260-9f1337eb2b165b1c-01","gateway_url":"http://127.0.0.1:36949/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2ca5f-840e-75fe-88a6-39d5753f6d3d","event":"started","payload":{},"timestamp":"2026-12-31T04:33:07.114Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca5f-840e-75fe-88a6-39d5753f6d3d","event":"delta","payload":{"text":"Half"},"timestamp":"2026-12-31T04:33:07.162Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-840e-75fe-88a6-39d5753f6d3d","event":"failed","payload":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798691587163-2007"},"timestamp":"2026-12-31T04:33:07.163Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"messages":[{"role":"user","content":"edited"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-2400d93ba1c24ac980238bf51ad55cc0-86c592017b045085-01","gateway_url":"http://127.0.0.1:36949/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2ca5f-846e-7d48-913d-ae36b3471944","event":"started","payload":{},"timestamp":"2026-12-31T04:33:07.202Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145732, '{"paperclip_id":"pc-01a2ca5f-846e-7d48-913d-ae36b3471944","event":"delta","payload":{"text":"Shipped."},"timestamp":"2026-12-31T04:33:07.251Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-846e-7d48-913d-ae36b3471944","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T04:33:07.251Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-846e-7d48-913d-ae36b3471944","event":"completed","payload":{"data":{"text":"Shipped."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":69,"paperclip_id":"pc-01a2ca5f-846e-7d48-913d-ae36b3471944"}},"timestamp":"2026-12-31T04:33:07.251Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"messages":[{"role":"user","content":"mine"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e95b3c35b01c4b3b9ce693528a9c04c0-995b6348ec8cb627-01","gateway_url":"http://127.0.0.1:36949/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2ca5f-8562-7976-912a-943f5d594430","event":"started","payload":{},"timestamp":"2026-12-31T04:33:07.456Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242884, '{"paperclip_id":"pc-01a2ca5f-8562-7976-912a-943f5d594430","event":"delta","payload":{"text":"Yours."},"timestamp":"2026-12-31T04:33:07.496Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-8562-7976-912a-943f5d594430","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T04:33:07.496Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-8562-7976-912a-943f5d594430","event":"completed","payload":{"data":{"text":"Yours."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":71,"paperclip_id":"pc-01a2ca5f-8562-7976-912a-943f5d594430"}},"timestamp":"2026-12-31T04:33:07.497Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (7340032, '{"input":{"messages":[{"role":"user","content":"hello"}]},"context":{"session_id":"unclosed"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-97753ad87108432eb47d9476e60d7d6b-a891771b2ebbf3ba-01","gateway_url":"http://127.0.0.1:36949/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704","event":"started","payload":{},"timestamp":"2026-12-31T04:33:07.661Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340036, '{"paperclip_id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704","event":"delta","payload":{"text":"Hello."},"timestamp":"2026-12-31T04:33:07.704Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T04:33:07.704Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704","event":"completed","payload":{"data":{"text":"Hello."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":64,"paperclip_id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704"}},"timestamp":"2026-12-31T04:33:07.705Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"messages":[{"role":"user","content":"live"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-2beb1321701c47af8f63271f89488903-a84362e14219f1f7-01","gateway_url":"http://127.0.0.1:36949/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388609, '{"paperclip_id":"pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09","event":"started","payload":{},"timestamp":"2026-12-31T04:33:07.730Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-31T04:33:07.780Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"messages":[{"role":"user","content":"waiting"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-c18310b84d7c452fb73c52ce6a3e3d50-ae475c9e40ff04f3-01","gateway_url":"http://127.0.0.1:36949/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437185, '{"paperclip_id":"pc-01a2ca5f-86e2-7e6a-99e9-1e404cd78c9e","event":"queued","payload":{},"timestamp":"2026-12-31T04:33:07.810Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'l7zs0KinRCtcDccqgA1k6pkNaKNsdyeQYKZs8b8FZJE');
INSERT INTO notes VALUES ('value:id_key', '8mvqSce3SgqXBNvXwvsjNHacSdDYRlLoimJzPjam-8s');
INSERT INTO notes VALUES ('value:address:lk31t22nNTtDfILR0ku2Ba', '["http://127.0.0.1:34907","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:fY_vZ6drt_fTGPcPXrOoKD', '["http://127.0.0.1:46519","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:close_turn:pc-01a2ca5f-8639-7560-8219-41bcae37f704:1798691587641::', '{"key":"close_turn:pc-01a2ca5f-8639-7560-8219-41bcae37f704:1798691587641::","kind":"close_turn","body":{"id":"pc-01a2ca5f-8639-7560-8219-41bcae37f704","created_at":1798691587641,"user":"ada","conversation_id":"unclosed","n":1},"until":1798777987705}');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (9, 1798692187814, 'queued', '"ada"', 'worker', NULL);
CREATE INDEX parked_by_time ON parked (look_at);
CREATE INDEX parked_by_user ON parked (user, status);
CREATE INDEX parked_by_agent_id ON parked (agent_id, status);
CREATE INDEX parked_by_visible_to ON parked (visible_to, status) WHERE visible_to IS NOT NULL;
CREATE TABLE questions (n INTEGER PRIMARY KEY, asked_at INTEGER NOT NULL, audience TEXT NOT NULL);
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
INSERT INTO conversations VALUES (1, '"ada"', 'branches', 1798691586847, 1798691587271, 4, 0, 1798691587337, '"合同 é 🧷 ''a'' \"b\" \\ ; -- \u0000 half \ud83e"');
INSERT INTO conversations VALUES (5, '"o''鲍勃"', 'branches', 1798691587426, 1798691587426, 1, 0, 1798691587497, '"mine"');
INSERT INTO conversations VALUES (7, '"ada"', 'unclosed', 1798691587641, 1798691587641, 1, 1, 0, '"hello"');
INSERT INTO conversations VALUES (8, '"ada"', 'busy', 1798691587719, 1798691587810, 2, 2, 0, '"live"');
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
INSERT INTO turns VALUES (1, 1, 'pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76', 1798691586847, 0, 1, 'pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76', 1, 2);
INSERT INTO turns VALUES (1, 2, 'pc-01a2ca5f-840e-75fe-88a6-39d5753f6d3d', 1798691587086, 1, 2, 'pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76', 3, 4);
INSERT INTO turns VALUES (1, 3, 'pc-01a2ca5f-846e-7d48-913d-ae36b3471944', 1798691587182, 1, 2, 'pc-01a2ca5f-846e-7d48-913d-ae36b3471944', 5, 6);
INSERT INTO turns VALUES (1, 4, 'pc-01a2ca5f-84c7-7baa-a216-248a11008f38', 1798691587271, 3, 3, 'pc-01a2ca5f-846e-7d48-913d-ae36b3471944', 7, 8);
INSERT INTO turns VALUES (5, 1, 'pc-01a2ca5f-8562-7976-912a-943f5d594430', 1798691587426, 0, 1, 'pc-01a2ca5f-8562-7976-912a-943f5d594430', 9, 10);
INSERT INTO turns VALUES (7, 1, 'pc-01a2ca5f-8639-7560-8219-41bcae37f704', 1798691587641, 0, 1, 'pc-01a2ca5f-8639-7560-8219-41bcae37f704', 11, NULL);
INSERT INTO turns VALUES (8, 1, 'pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09', 1798691587719, 0, 1, 'pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09', 12, NULL);
INSERT INTO turns VALUES (8, 2, 'pc-01a2ca5f-86e2-7e6a-99e9-1e404cd78c9e', 1798691587810, 1, 2, 'pc-01a2ca5f-8687-7625-a1bb-b14ab3e81d09', 13, NULL);
CREATE UNIQUE INDEX turns_by_number ON turns (c, n);
CREATE INDEX turns_by_id ON turns (id, c);
CREATE INDEX open_turns ON turns (c, n) WHERE ending IS NULL;
CREATE TABLE turn_texts (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO turn_texts VALUES (1, '[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]');
INSERT INTO turn_texts VALUES (2, '{"status":"completed","last_seq":8,"ended_at":1798691586970,"parts":[{"type":"text","text":"Checking."},{"type":"tool","id":"call-1","name":"find","status":"completed","input":{"order":7},"output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},{"type":"text","text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}],"usage":{"input_tokens":20,"output_tokens":6}}');
INSERT INTO turn_texts VALUES (3, '[{"role":"user","content":"second"}]');
INSERT INTO turn_texts VALUES (4, '{"status":"failed","last_seq":3,"ended_at":1798691587163,"parts":[{"type":"text","text":"Half"}],"failure":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798691587163-2007"}}');
INSERT INTO turn_texts VALUES (5, '[{"role":"user","content":"edited"}]');
INSERT INTO turn_texts VALUES (6, '{"status":"completed","last_seq":4,"ended_at":1798691587251,"parts":[{"type":"text","text":"Shipped."}],"usage":{"input_tokens":10,"output_tokens":3}}');
INSERT INTO turn_texts VALUES (7, '[]');
INSERT INTO turn_texts VALUES (8, '{"status":"completed","ended_at":1798691587337,"last_seq":0,"parts":[]}');
INSERT INTO turn_texts VALUES (9, '[{"role":"user","content":"mine"}]');
INSERT INTO turn_texts VALUES (10, '{"status":"completed","last_seq":4,"ended_at":1798691587497,"parts":[{"type":"text","text":"Yours."}],"usage":{"input_tokens":10,"output_tokens":3}}');
INSERT INTO turn_texts VALUES (11, '[{"role":"user","content":"hello"}]');
INSERT INTO turn_texts VALUES (12, '[{"role":"user","content":"live"}]');
INSERT INTO turn_texts VALUES (13, '[{"role":"user","content":"waiting"}]');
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
INSERT INTO usage VALUES (1798691586847, 'pc-01a2ca5f-831f-76d1-a5d1-3f0fd1033c76', '"ada"', NULL, NULL, '[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798691587182, 'pc-01a2ca5f-846e-7d48-913d-ae36b3471944', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798691587271, 'pc-01a2ca5f-84c7-7baa-a216-248a11008f38', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798691587426, 'pc-01a2ca5f-8562-7976-912a-943f5d594430', '"o''鲍勃"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798691587532, 'pc-01a2ca5f-85cc-74be-8871-9094744034f6', NULL, NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798691587641, 'pc-01a2ca5f-8639-7560-8219-41bcae37f704', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
CREATE TABLE counters (
    until INTEGER,
    series TEXT,
    name TEXT,
    count INTEGER NOT NULL,
    PRIMARY KEY (until, series, name)
  ) WITHOUT ROWID;
CREATE TABLE webhooks (
    key TEXT PRIMARY KEY,
    receiver TEXT NOT NULL,
    user TEXT NOT NULL,
    until INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    tries INTEGER NOT NULL,
    message TEXT NOT NULL,
    response TEXT
  );
CREATE INDEX webhooks_by_due ON webhooks (receiver, due_at);
CREATE INDEX webhooks_by_user ON webhooks (user);
CREATE INDEX webhooks_by_until ON webhooks (until);
CREATE TABLE files (
    id TEXT PRIMARY KEY,
    user TEXT NOT NULL, -- as JSON
    bytes INTEGER NOT NULL,
    look_at INTEGER NOT NULL,
    status TEXT NOT NULL,
    version INTEGER NOT NULL,
    saved_by TEXT, -- as JSON
    reference INTEGER -- a key of file_references, which like turn_texts is never updated
  ) WITHOUT ROWID;
CREATE INDEX files_by_user ON files (user, id);
CREATE INDEX files_by_look ON files (look_at);
CREATE TABLE file_references (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE file_totals (user TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE file_names (
    holder TEXT,
    file_id TEXT,
    named_at INTEGER NOT NULL,
    PRIMARY KEY (holder, file_id)
  ) WITHOUT ROWID;
CREATE INDEX file_names_by_file ON file_names (file_id, holder);
CREATE TABLE erased_holders (holder TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TRIGGER run_erased AFTER DELETE ON runs BEGIN
    INSERT OR IGNORE INTO erased_holders SELECT holder FROM file_names
      WHERE holder = old.created_at || ':' || old.id LIMIT 1;
  END;
CREATE TRIGGER conversation_erased AFTER DELETE ON conversations BEGIN
    INSERT OR IGNORE INTO erased_holders SELECT holder FROM file_names
      WHERE holder = old.created_at || ':' || old.user || ':' || old.id LIMIT 1;
  END;
CREATE INDEX runs_by_conversation ON runs (conversation_id) WHERE conversation_id IS NOT NULL;
CREATE INDEX runs_by_conversation_and_user ON runs (conversation_id, user)
    WHERE conversation_id IS NOT NULL;
CREATE TABLE blocks (
    block INTEGER,
    agent_id TEXT,
    action TEXT,
    earliest INTEGER NOT NULL,
    latest INTEGER NOT NULL,
    PRIMARY KEY (block, agent_id, action)
  ) WITHOUT ROWID;
INSERT INTO blocks VALUES (0, 'worker', '"work"', 1798691586847, 1798691587810);
CREATE INDEX runs_by_code ON runs (iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_user_and_code ON runs (user, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
CREATE INDEX runs_by_agent_and_code ON runs (agent_id, iif(json_valid(state), state -> '$.failure_code', NULL)) WHERE status = 'failed';
