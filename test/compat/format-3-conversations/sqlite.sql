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
INSERT INTO runs VALUES (1, 'pc-01a2ca05-fedd-7df0-a950-d056eb351715', '"ada"', 'worker', '"branches"', NULL, NULL, 1798685720285, 'completed', 1, 1798685720367, NULL, '{"status":"completed","last_seq":8,"journal_bytes":1797,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689320285,"past":[{"agent_id":"worker","handshake_ms":3.8}],"spent":[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798685720367}', '{}', '{"id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685720285,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715"}}');
INSERT INTO runs VALUES (2, 'pc-01a2ca05-ff74-7d54-aeba-2ea87626c13c', '"ada"', 'worker', '"branches"', NULL, NULL, 1798685720436, 'failed', 1, 1798685720493, NULL, '{"status":"failed","last_seq":3,"journal_bytes":579,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689320436,"past":[{"agent_id":"worker","handshake_ms":0.7,"traceback_id":"tb-1798685720493-36c9"}],"ended_at":1798685720493}', '{}', '{"id":"pc-01a2ca05-ff74-7d54-aeba-2ea87626c13c","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685720436,"session_id":"branches","turn":{"conversation_id":"branches","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715"}}');
INSERT INTO runs VALUES (3, 'pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a', '"ada"', 'worker', '"branches"', NULL, NULL, 1798685720508, 'completed', 1, 1798685720569, NULL, '{"status":"completed","last_seq":4,"journal_bytes":814,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689320508,"past":[{"agent_id":"worker","handshake_ms":10}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798685720569}', '{}', '{"id":"pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685720508,"session_id":"branches","turn":{"conversation_id":"branches","n":3,"follows":1,"depth":2,"branch_id":"pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a"}}');
INSERT INTO runs VALUES (5, 'pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11', '"o''鲍勃"', 'worker', '"branches"', NULL, NULL, 1798685720756, 'completed', 1, 1798685720823, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689320756,"past":[{"agent_id":"worker","handshake_ms":1.2}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798685720823}', '{}', '{"id":"pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11","user":"o''鲍勃","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685720756,"session_id":"branches","turn":{"conversation_id":"branches","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11"}}');
INSERT INTO runs VALUES (7, 'pc-01a2ca06-01b7-7223-9e69-7fd53ee83118', '"ada"', 'worker', '"unclosed"', NULL, NULL, 1798685721015, 'completed', 1, 1798685721077, NULL, '{"status":"completed","last_seq":4,"journal_bytes":810,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689321015,"past":[{"agent_id":"worker","handshake_ms":1}],"spent":[{"agent_id":"worker","input_tokens":10,"output_tokens":3}],"ended_at":1798685721077}', '{}', '{"id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685721015,"session_id":"unclosed","turn":{"conversation_id":"unclosed","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118"}}');
INSERT INTO runs VALUES (8, 'pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251', '"ada"', 'worker', '"busy"', NULL, NULL, 1798685721135, 'running', 1, NULL, NULL, '{"status":"running","last_seq":2,"journal_bytes":309,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689321135,"sent":{"phase":"started","contract":"CFFXN3y5MRsFSTo2Vpai73","backend":"vRyUrXzyqkgHwfGa-kHzxA","idempotent":false,"resumable":true,"agent_seq":2,"reattached":0,"sent_at":1798685721136,"handshake_ms":1.8}}', '{}', '{"id":"pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685721135,"session_id":"busy","turn":{"conversation_id":"busy","n":1,"follows":0,"depth":1,"branch_id":"pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251"}}');
INSERT INTO runs VALUES (9, 'pc-01a2ca06-026c-777b-8851-4b39379f9096', '"ada"', 'worker', '"busy"', NULL, NULL, 1798685721196, 'parked:queued', 1, NULL, NULL, '{"status":"queued","last_seq":1,"journal_bytes":147,"attempt":1,"agent_id":"worker","fallbacks_used":0,"due_at":1798689321198,"parked":{"look_at":1798686321201,"turn":true},"sleep":{"from":1798685721196},"nudges_seen":1,"clock_at":1798685721198}', '{"nudges":1}', '{"id":"pc-01a2ca06-026c-777b-8851-4b39379f9096","user":"ada","scopes":[],"agent_id":"worker","action":"work","priority":"normal","timeout_ms":3600000,"created_at":1798685721196,"session_id":"busy","turn":{"conversation_id":"busy","n":2,"follows":1,"depth":2,"branch_id":"pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251"}}');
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
INSERT INTO tracebacks VALUES (2, 'tb-1798685720493-36c9');
CREATE INDEX tracebacks_by_id ON tracebacks (id);
CREATE TABLE chunks (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO chunks VALUES (1048576, '{"input":{"messages":[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-cbed8b8c89cb4d20b58c97c6a9327eb3-a502891802b7d78f-01","gateway_url":"http://127.0.0.1:44903/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (1048577, '{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"started","payload":{},"timestamp":"2026-12-31T02:55:20.317Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (1048584, '{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"delta","payload":{"text":"Checking."},"timestamp":"2026-12-31T02:55:20.364Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"running","input":{"order":7}},"timestamp":"2026-12-31T02:55:20.365Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"paperclip_tool","payload":{"id":"call-1","name":"find","status":"completed","output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},"timestamp":"2026-12-31T02:55:20.366Z","seq":4,"attempt":1}
{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3,"model":"small"},"timestamp":"2026-12-31T02:55:20.366Z","seq":5,"attempt":1}
{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"delta","payload":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"timestamp":"2026-12-31T02:55:20.366Z","seq":6,"attempt":1}
{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T02:55:20.366Z","seq":7,"attempt":1}
{"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715","event":"completed","payload":{"data":{"text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":82,"paperclip_id":"pc-01a2ca05-fedd-7df0-a950-d056eb351715"}},"timestamp":"2026-12-31T02:55:20.367Z","seq":8,"attempt":1}');
INSERT INTO chunks VALUES (2097152, '{"input":{"messages":[{"role":"user","content":"second"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-8f10affdfaf94d2db237c69e6d4e7cd1-945bad0c15e95cf2-01","gateway_url":"http://127.0.0.1:44903/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (2097153, '{"paperclip_id":"pc-01a2ca05-ff74-7d54-aeba-2ea87626c13c","event":"started","payload":{},"timestamp":"2026-12-31T02:55:20.445Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (2097155, '{"paperclip_id":"pc-01a2ca05-ff74-7d54-aeba-2ea87626c13c","event":"delta","payload":{"text":"Half"},"timestamp":"2026-12-31T02:55:20.493Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca05-ff74-7d54-aeba-2ea87626c13c","event":"failed","payload":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798685720493-36c9"},"timestamp":"2026-12-31T02:55:20.493Z","seq":3,"attempt":1}');
INSERT INTO chunks VALUES (3145728, '{"input":{"messages":[{"role":"user","content":"edited"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-d14880dea6a1486ab328908baeb1ee3e-936668fccd84a837-01","gateway_url":"http://127.0.0.1:44903/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (3145729, '{"paperclip_id":"pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a","event":"started","payload":{},"timestamp":"2026-12-31T02:55:20.525Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (3145732, '{"paperclip_id":"pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a","event":"delta","payload":{"text":"Shipped."},"timestamp":"2026-12-31T02:55:20.567Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T02:55:20.568Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a","event":"completed","payload":{"data":{"text":"Shipped."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":61,"paperclip_id":"pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a"}},"timestamp":"2026-12-31T02:55:20.569Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (5242880, '{"input":{"messages":[{"role":"user","content":"mine"}]},"context":{"session_id":"branches"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-706ebcbe0f264cd78360c971c840c26a-ae4c893b978bc74a-01","gateway_url":"http://127.0.0.1:44903/api/paperclip","user_id":"o''鲍勃","claims":{}}}');
INSERT INTO chunks VALUES (5242881, '{"paperclip_id":"pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11","event":"started","payload":{},"timestamp":"2026-12-31T02:55:20.772Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (5242884, '{"paperclip_id":"pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11","event":"delta","payload":{"text":"Yours."},"timestamp":"2026-12-31T02:55:20.822Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T02:55:20.822Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11","event":"completed","payload":{"data":{"text":"Yours."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":67,"paperclip_id":"pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11"}},"timestamp":"2026-12-31T02:55:20.823Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (7340032, '{"input":{"messages":[{"role":"user","content":"hello"}]},"context":{"session_id":"unclosed"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-60fd2329de874ba2a5e9b106ff17e0d1-abb4d888c63ff235-01","gateway_url":"http://127.0.0.1:44903/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (7340033, '{"paperclip_id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118","event":"started","payload":{},"timestamp":"2026-12-31T02:55:21.021Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (7340036, '{"paperclip_id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118","event":"delta","payload":{"text":"Hello."},"timestamp":"2026-12-31T02:55:21.077Z","seq":2,"attempt":1}
{"paperclip_id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118","event":"paperclip_usage","payload":{"input_tokens":10,"output_tokens":3},"timestamp":"2026-12-31T02:55:21.077Z","seq":3,"attempt":1}
{"paperclip_id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118","event":"completed","payload":{"data":{"text":"Hello."},"status":"success","metadata":{"agent_version":"1.0.0","execution_time_ms":62,"paperclip_id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118"}},"timestamp":"2026-12-31T02:55:21.077Z","seq":4,"attempt":1}');
INSERT INTO chunks VALUES (8388608, '{"input":{"messages":[{"role":"user","content":"live"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-7031feb3bdc341afb3dcef90a9c2d311-ba9c74ad06d356c7-01","gateway_url":"http://127.0.0.1:44903/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (8388609, '{"paperclip_id":"pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251","event":"started","payload":{},"timestamp":"2026-12-31T02:55:21.140Z","seq":1,"attempt":1}');
INSERT INTO chunks VALUES (8388610, '{"paperclip_id":"pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251","event":"delta","payload":{"text":"before"},"timestamp":"2026-12-31T02:55:21.190Z","seq":2,"attempt":1}');
INSERT INTO chunks VALUES (9437184, '{"input":{"messages":[{"role":"user","content":"waiting"}]},"context":{"session_id":"busy"},"injected":{"request_ip":"127.0.0.1","user_agent":"node","traceparent":"00-9a089badbdbb4a6eafaa8ebd52f4fefa-8105749e70b43d75-01","gateway_url":"http://127.0.0.1:44903/api/paperclip","user_id":"ada","claims":{}}}');
INSERT INTO chunks VALUES (9437185, '{"paperclip_id":"pc-01a2ca06-026c-777b-8851-4b39379f9096","event":"queued","payload":{},"timestamp":"2026-12-31T02:55:21.196Z","seq":1,"attempt":1}');
CREATE TABLE erased (n INTEGER PRIMARY KEY);
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO notes VALUES ('value:scope_key', 'PT8UNHAzmWInuDSxW67sEs2DnHPBD8YP53QIUOw2CII');
INSERT INTO notes VALUES ('value:id_key', '-NXevoK87aaKLP3XWTNwlW5yG09N8aRiE3nx_q_kzxY');
INSERT INTO notes VALUES ('value:address:vRyUrXzyqkgHwfGa-kHzxA', '["http://127.0.0.1:44279","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:address:qEWixZxiTCcanyGduBAxvm', '["http://127.0.0.1:35737","RBNvo1WzZ4oRRq0W9-hknp"]');
INSERT INTO notes VALUES ('value:contract:CFFXN3y5MRsFSTo2Vpai73', '{"agent_id":"worker","version":"1.0.0","resumable":true,"actions":{"work":{"events":{"page":{"type":"object","required":["number"]}}}}}');
INSERT INTO notes VALUES ('value:agent:worker', 'CFFXN3y5MRsFSTo2Vpai73');
INSERT INTO notes VALUES ('value:contract:238Fhxp4nLYEw6zE15fFCg', '{"agent_id":"helper","version":"1.0.0","actions":{"work":{"idempotent":true,"input":{"properties":{"n":{"type":"number"}}}}}}');
INSERT INTO notes VALUES ('value:agent:helper', '238Fhxp4nLYEw6zE15fFCg');
INSERT INTO notes VALUES ('outbox:close_turn:pc-01a2ca06-01b7-7223-9e69-7fd53ee83118:1798685721015::', '{"key":"close_turn:pc-01a2ca06-01b7-7223-9e69-7fd53ee83118:1798685721015::","kind":"close_turn","body":{"id":"pc-01a2ca06-01b7-7223-9e69-7fd53ee83118","created_at":1798685721015,"user":"ada","conversation_id":"unclosed","n":1},"until":1798772121077}');
CREATE TABLE steps (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE parked (
    n INTEGER PRIMARY KEY,
    look_at INTEGER,
    status TEXT NOT NULL,
    user TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    visible_to TEXT
  );
INSERT INTO parked VALUES (9, 1798686321201, 'queued', '"ada"', 'worker', NULL);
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
INSERT INTO conversations VALUES (1, '"ada"', 'branches', 1798685720285, 1798685720576, 4, 0, 1798685720636, '"合同 é 🧷 ''a'' \"b\" \\ ; -- \u0000 half \ud83e"');
INSERT INTO conversations VALUES (5, '"o''鲍勃"', 'branches', 1798685720756, 1798685720756, 1, 0, 1798685720823, '"mine"');
INSERT INTO conversations VALUES (7, '"ada"', 'unclosed', 1798685721015, 1798685721015, 1, 1, 0, '"hello"');
INSERT INTO conversations VALUES (8, '"ada"', 'busy', 1798685721135, 1798685721196, 2, 2, 0, '"live"');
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
INSERT INTO turns VALUES (1, 1, 'pc-01a2ca05-fedd-7df0-a950-d056eb351715', 1798685720285, 0, 1, 'pc-01a2ca05-fedd-7df0-a950-d056eb351715', 1, 2);
INSERT INTO turns VALUES (1, 2, 'pc-01a2ca05-ff74-7d54-aeba-2ea87626c13c', 1798685720436, 1, 2, 'pc-01a2ca05-fedd-7df0-a950-d056eb351715', 3, 4);
INSERT INTO turns VALUES (1, 3, 'pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a', 1798685720508, 1, 2, 'pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a', 5, 6);
INSERT INTO turns VALUES (1, 4, 'pc-01a2ca06-0000-70c7-9699-2aaf387a98a5', 1798685720576, 3, 3, 'pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a', 7, 8);
INSERT INTO turns VALUES (5, 1, 'pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11', 1798685720756, 0, 1, 'pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11', 9, 10);
INSERT INTO turns VALUES (7, 1, 'pc-01a2ca06-01b7-7223-9e69-7fd53ee83118', 1798685721015, 0, 1, 'pc-01a2ca06-01b7-7223-9e69-7fd53ee83118', 11, NULL);
INSERT INTO turns VALUES (8, 1, 'pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251', 1798685721135, 0, 1, 'pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251', 12, NULL);
INSERT INTO turns VALUES (8, 2, 'pc-01a2ca06-026c-777b-8851-4b39379f9096', 1798685721196, 1, 2, 'pc-01a2ca06-022f-74bc-9ee3-3f9b7eeb4251', 13, NULL);
CREATE UNIQUE INDEX turns_by_number ON turns (c, n);
CREATE INDEX turns_by_id ON turns (id, c);
CREATE INDEX open_turns ON turns (c, n) WHERE ending IS NULL;
CREATE TABLE turn_texts (key INTEGER PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO turn_texts VALUES (1, '[{"role":"user","content":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}]');
INSERT INTO turn_texts VALUES (2, '{"status":"completed","last_seq":8,"ended_at":1798685720367,"parts":[{"type":"text","text":"Checking."},{"type":"tool","id":"call-1","name":"find","status":"completed","input":{"order":7},"output":{"note":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}},{"type":"text","text":"合同 é 🧷 ''a'' \"b\" \\ ; -- \r\n\t\u0000   half \ud83e"}],"usage":{"input_tokens":20,"output_tokens":6}}');
INSERT INTO turn_texts VALUES (3, '[{"role":"user","content":"second"}]');
INSERT INTO turn_texts VALUES (4, '{"status":"failed","last_seq":3,"ended_at":1798685720493,"parts":[{"type":"text","text":"Half"}],"failure":{"code":"no_file","error":"It broke","retryable":false,"retry_strategy":{"type":"none"},"traceback_id":"tb-1798685720493-36c9"}}');
INSERT INTO turn_texts VALUES (5, '[{"role":"user","content":"edited"}]');
INSERT INTO turn_texts VALUES (6, '{"status":"completed","last_seq":4,"ended_at":1798685720569,"parts":[{"type":"text","text":"Shipped."}],"usage":{"input_tokens":10,"output_tokens":3}}');
INSERT INTO turn_texts VALUES (7, '[]');
INSERT INTO turn_texts VALUES (8, '{"status":"completed","ended_at":1798685720636,"last_seq":0,"parts":[]}');
INSERT INTO turn_texts VALUES (9, '[{"role":"user","content":"mine"}]');
INSERT INTO turn_texts VALUES (10, '{"status":"completed","last_seq":4,"ended_at":1798685720823,"parts":[{"type":"text","text":"Yours."}],"usage":{"input_tokens":10,"output_tokens":3}}');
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
INSERT INTO usage VALUES (1798685720285, 'pc-01a2ca05-fedd-7df0-a950-d056eb351715', '"ada"', NULL, NULL, '[{"agent_id":"worker","model":"small","input_tokens":10,"output_tokens":3},{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798685720508, 'pc-01a2ca05-ffbc-73e5-bbf7-163625668f8a', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798685720576, 'pc-01a2ca06-0000-70c7-9699-2aaf387a98a5', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798685720756, 'pc-01a2ca06-00b4-7e3a-bf32-cbdc48f9ea11', '"o''鲍勃"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798685720889, 'pc-01a2ca06-0139-71b7-8115-cacfb9d731cb', NULL, NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
INSERT INTO usage VALUES (1798685721015, 'pc-01a2ca06-01b7-7223-9e69-7fd53ee83118', '"ada"', NULL, NULL, '[{"agent_id":"worker","input_tokens":10,"output_tokens":3}]');
CREATE INDEX usage_by_user ON usage (user, created_at, id) WHERE user IS NOT NULL;
CREATE INDEX usage_by_visible_to ON usage (visible_to, created_at, id) WHERE visible_to IS NOT NULL;
