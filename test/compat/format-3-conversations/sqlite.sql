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
INSERT INTO runs VALUES (1, 'pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d', '"ada"', 'worker', '"branches"', NULL, NULL, 1798689412572, 'completed', 1, 1798689412636, NULL, '{"status":"completed","last_seq":8,"journal_bytes":1797,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693012572,"past":[{"agent_id":"worker","handshake_ms":2.7}],"spent":[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798689412636}', '{}', '{"id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689412572,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d"}}', 'branches');
INSERT INTO runs VALUES (2, 'pc-01a2ca3e-5658-7145-811b-e27cba419afb', '"ada"', 'worker', '"branches"', NULL, NULL, 1798689412696, 'failed', 1, 1798689412755, NULL, '{"status":"failed","last_seq":3,"journal_bytes":579,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693012696,"past":[{"agent_id":"worker","handshake_ms":2.4,"traceback_id":"tb-1798689412755-f113"}],"ended_at":1798689412755}', '{}', '{"id":"pc-01a2ca3e-5658-7145-811b-e27cba419afb","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689412696,"session_id":"branches","turn":{"conversation_id":"branches","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d"}}', 'branches');
INSERT INTO runs VALUES (3, 'pc-01a2ca3e-569b-7712-ac51-a871ecf5afae', '"ada"', 'worker', '"branches"', NULL, NULL, 1798689412763, 'completed', 1, 1798689412820, NULL, '{"status":"completed","last_seq":4,"journal_bytes":814,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693012763,"past":[{"agent_id":"worker","handshake_ms":1.6}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798689412820}', '{}', '{"id":"pc-01a2ca3e-569b-7712-ac51-a871ecf5afae","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689412763,"session_id":"branches","turn":{"conversation_id":"branches","n":3,"follows":1,"depth":2,"branch_id":"pc-01a2ca3e-569b-7712-ac51-a871ecf5afae"}}', 'branches');
INSERT INTO runs VALUES (5, 'pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f', '"o''鲍勃"', 'worker', '"branches"', NULL, NULL, 1798689412901, 'completed', 1, 1798689412958, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693012901,"past":[{"agent_id":"worker","handshake_ms":2.7}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798689412958}', '{}', '{"id":"pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689412901,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f"}}', 'branches');
INSERT INTO runs VALUES (7, 'pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248', '"ada"', 'worker', '"unclosed"', NULL, NULL, 1798689413037, 'completed', 1, 1798689413093, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693013037,"past":[{"agent_id":"worker","handshake_ms":1.5}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798689413093}', '{}', '{"id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689413037,"session_id":"unclosed","turn":{"conversation_id":"unclosed","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248"}}', 'unclosed');
INSERT INTO runs VALUES (8, 'pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3', '"ada"', 'worker', '"busy"', NULL, NULL, 1798689413098, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693013098,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"S0YkfgieZx9SZogVt0rl55","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798689413099,"handshake_ms":0.6}}', '{}', '{"id":"pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689413098,"session_id":"busy","turn":{"conversation_id":"busy","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3"}}', 'busy');
INSERT INTO runs VALUES (9, 'pc-01a2ca3e-5826-784b-b1d3-d6aeb4fad479', '"ada"', 'worker', '"busy"', NULL, NULL, 1798689413158, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798693013161,"parked":{"look_at":1798690013162,"turn":true},"sleep":{"from":1798689413158},"nudges_seen":1,"clock_at":1798689413161}', '{"nudges":1}', '{"id":"pc-01a2ca3e-5826-784b-b1d3-d6aeb4fad479","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798689413158,"session_id":"busy","turn":{"conversation_id":"busy","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3"}}', 'busy');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798689412755-f113');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"messages":[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-66c709bc03604df1ad8f96b0b857d88c-9d72d814ed95f2c4-01","gateway_url":"http://127.0.0.1:43937/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"started","payload":{},"timestamp":"2026-12-31T03:56:52.584Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048584, '{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"delta","payload":{"text":"Checking."},"timestamp":"2026-12-31T03:56:52.634Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"running","input":{"order":7}},"timestamp":"2026-12-31T03:56:52.634Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"completed","output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-31T03:56:52.634Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3,"model":"small"},"timestamp":"2026-12-31T03:56:52.635Z","seq":5,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T03:56:52.635Z","seq":6,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T03:56:52.635Z","seq":7,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":64,"paperclip_id":"pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d"}},"timestamp":"2026-12-31T03:56:52.636Z","seq":8,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"messages":[{"role":"user","content":"second"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-a54e444fe94f4bc1acb0727af1124bc5-aaf5e7b93e3e25d0-01","gateway_url":"http://127.0.0.1:43937/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2ca3e-5658-7145-811b-e27cba419afb","event":"started","payload":{},"timestamp":"2026-12-31T03:56:52.704Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca3e-5658-7145-811b-e27cba419afb","event":"delta","payload":{"text":"Half"},"timestamp":"2026-12-31T03:56:52.755Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-5658-7145-811b-e27cba419afb","event":"failed","payload":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798689412755-f113"},"timestamp":"2026-12-31T03:56:52.755Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"messages":[{"role":"user","content":"edited"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-9a139cd5c0e94868a9dfd94c6b9ed395-a4283940de94917a-01","gateway_url":"http://127.0.0.1:43937/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2ca3e-569b-7712-ac51-a871ecf5afae","event":"started","payload":{},"timestamp":"2026-12-31T03:56:52.769Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145732, '{"paperclip_id":"pc-01a2ca3e-569b-7712-ac51-a871ecf5afae","event":"delta","payload":{"text":"Shipped."},"timestamp":"2026-12-31T03:56:52.819Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-569b-7712-ac51-a871ecf5afae","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T03:56:52.819Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-569b-7712-ac51-a871ecf5afae","event":"completed","payload":{"data":{"text":"Shipped."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":57,"paperclip_id":"pc-01a2ca3e-569b-7712-ac51-a871ecf5afae"}},"timestamp":"2026-12-31T03:56:52.820Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"messages":[{"role":"user","content":"mine"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-4c74e59ab6de40f194b26e0dd957c175-986fb6b7f7709f88-01","gateway_url":"http://127.0.0.1:43937/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f","event":"started","payload":{},"timestamp":"2026-12-31T03:56:52.907Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242884, '{"paperclip_id":"pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f","event":"delta","payload":{"text":"Yours."},"timestamp":"2026-12-31T03:56:52.957Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T03:56:52.958Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f","event":"completed","payload":{"data":{"text":"Yours."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":57,"paperclip_id":"pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f"}},"timestamp":"2026-12-31T03:56:52.958Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (7340032, '{"input":{"messages":[{"role":"user","content":"hello"}]},"context":{"session_id":"unclosed"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-e0750cf749d94e308c289e6b3b3b8da8-82509fd0443437db-01","gateway_url":"http://127.0.0.1:43937/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248","event":"started","payload":{},"timestamp":"2026-12-31T03:56:53.043Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340036, '{"paperclip_id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248","event":"delta","payload":{"text":"Hello."},"timestamp":"2026-12-31T03:56:53.093Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T03:56:53.093Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248","event":"completed","payload":{"data":{"text":"Hello."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":56,"paperclip_id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248"}},"timestamp":"2026-12-31T03:56:53.093Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"messages":[{"role":"user","content":"live"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-9ce4292744aa4dc78efd3fe002a42105-b9aeee8aff5433e2-01","gateway_url":"http://127.0.0.1:43937/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388609, '{"paperclip_id":"pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3","event":"started","payload":{},"timestamp":"2026-12-31T03:56:53.102Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-31T03:56:53.153Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"messages":[{"role":"user","content":"waiting"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-bf53e787098f4ee9b8417b8d9137900d-9baafec669873ab8-01","gateway_url":"http://127.0.0.1:43937/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437185, '{"paperclip_id":"pc-01a2ca3e-5826-784b-b1d3-d6aeb4fad479","event":"queued","payload":{},"timestamp":"2026-12-31T03:56:53.158Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'JFqUk3fJeq8VEzpNpDp6SGo45ajJgQ4jDWFRn4d9__M');
INSERT INTO notes VALUES ('value:id_key', '6JWSebpwJ1SwZQ2UqjtJjMH-kjqfOB2BTkMZVCGdtwM');
INSERT INTO notes VALUES ('value:address:S0YkfgieZx9SZogVt0rl55', '["http://127.0.0.1:34489","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:Kz0INNlFniKGCzWhy-tuXy', '["http://127.0.0.1:39367","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:close_turn:pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248:1798689413037::', '{"key":"close_turn:pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248:1798689413037::","kind":"close_turn","body":{"id":"pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248","created_at":1798689413037,"user":"ada","conversation_id":"unclosed","n":1},"until":1798775813093}');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (9, 1798690013162, 'queued', '"ada"', 'worker', NULL);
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
INSERT INTO conversations VALUES (1, '"ada"', 'branches', 1798689412572, 1798689412825, 4, 0, 1798689412882, '"合同 é 🧷 ''a'' \"b\" \\ ; -- \u0000 half \ud83e"');
INSERT INTO conversations VALUES (5, '"o''鲍勃"', 'branches', 1798689412901, 1798689412901, 1, 0, 1798689412958, '"mine"');
INSERT INTO conversations VALUES (7, '"ada"', 'unclosed', 1798689413037, 1798689413037, 1, 1, 0, '"hello"');
INSERT INTO conversations VALUES (8, '"ada"', 'busy', 1798689413098, 1798689413158, 2, 2, 0, '"live"');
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
INSERT INTO turns VALUES (1, 1, 'pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d', 1798689412572, 0, 1, 'pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d', 1, 2);
INSERT INTO turns VALUES (1, 2, 'pc-01a2ca3e-5658-7145-811b-e27cba419afb', 1798689412696, 1, 2, 'pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d', 3, 4);
INSERT INTO turns VALUES (1, 3, 'pc-01a2ca3e-569b-7712-ac51-a871ecf5afae', 1798689412763, 1, 2, 'pc-01a2ca3e-569b-7712-ac51-a871ecf5afae', 5, 6);
INSERT INTO turns VALUES (1, 4, 'pc-01a2ca3e-56d9-73ca-8d1a-ed4455e187d3', 1798689412825, 3, 3, 'pc-01a2ca3e-569b-7712-ac51-a871ecf5afae', 7, 8);
INSERT INTO turns VALUES (5, 1, 'pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f', 1798689412901, 0, 1, 'pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f', 9, 10);
INSERT INTO turns VALUES (7, 1, 'pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248', 1798689413037, 0, 1, 'pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248', 11, NULL);
INSERT INTO turns VALUES (8, 1, 'pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3', 1798689413098, 0, 1, 'pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3', 12, NULL);
INSERT INTO turns VALUES (8, 2, 'pc-01a2ca3e-5826-784b-b1d3-d6aeb4fad479', 1798689413158, 1, 2, 'pc-01a2ca3e-57ea-77c3-a8d7-e2fd0bb8dca3', 13, NULL);
CREATE UNIQUE INDEX turns_by_number ON turns (c, n);
CREATE INDEX turns_by_id ON turns (id, c);
CREATE INDEX open_turns ON turns (c, n) WHERE ending IS NULL;
CREATE TABLE turn_texts (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO turn_texts VALUES (1, '[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]');
INSERT INTO turn_texts VALUES (2, '{"status":"completed","last_seq":8,"ended_at":1798689412636,"parts":[{"type":"text","text":"Checking."},{"type":"tool","id":"call-1","name":"find","status":"completed","input":{"order":7},"output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},{"type":"text","text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}],"usage":{"input_tokens":20,"output_tokens":6}}');
INSERT INTO turn_texts VALUES (3, '[{"role":"user","content":"second"}]');
INSERT INTO turn_texts VALUES (4, '{"status":"failed","last_seq":3,"ended_at":1798689412755,"parts":[{"type":"text","text":"Half"}],"failure":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798689412755-f113"}}');
INSERT INTO turn_texts VALUES (5, '[{"role":"user","content":"edited"}]');
INSERT INTO turn_texts VALUES (6, '{"status":"completed","last_seq":4,"ended_at":1798689412820,"parts":[{"type":"text","text":"Shipped."}],"usage":{"input_tokens":10,"output_tokens":3}}');
INSERT INTO turn_texts VALUES (7, '[]');
INSERT INTO turn_texts VALUES (8, '{"status":"completed","ended_at":1798689412882,"last_seq":0,"parts":[]}');
INSERT INTO turn_texts VALUES (9, '[{"role":"user","content":"mine"}]');
INSERT INTO turn_texts VALUES (10, '{"status":"completed","last_seq":4,"ended_at":1798689412958,"parts":[{"type":"text","text":"Yours."}],"usage":{"input_tokens":10,"output_tokens":3}}');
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
INSERT INTO usage VALUES (1798689412572, 'pc-01a2ca3e-55dc-7d7c-9a01-f7a31c46907d', '"ada"', NULL, NULL, '[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798689412763, 'pc-01a2ca3e-569b-7712-ac51-a871ecf5afae', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798689412825, 'pc-01a2ca3e-56d9-73ca-8d1a-ed4455e187d3', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798689412901, 'pc-01a2ca3e-5725-7a62-bea1-f9d5b08b762f', '"o''鲍勃"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798689412964, 'pc-01a2ca3e-5764-7cca-b637-18f126d406ed', NULL, NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798689413037, 'pc-01a2ca3e-57ad-7e98-93fe-6a0bd7900248', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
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
INSERT INTO blocks VALUES (0, 'worker', '"work"', 1798689412572, 1798689413158);
